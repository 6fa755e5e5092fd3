//! Finds the packets in a batch of frames, and the shard of each.
//!
//! Tunnels are opened and fragments joined here, in frame order, because only the innermost header
//! says which flow a packet belongs to.

use minke_capture::Frame;
use minke_net::{Defragmenter, Extent, Packet, Undecoded};

use crate::counters::{PacketCounters, Totals};
use crate::round::{Arrival, Round};
use crate::shard::ShardId;
use crate::talkers::PeriodClock;
use crate::{Checksums, Settings};

/// Packets without a flow can go to any shard. They change shard after this many frames.
const FLOWLESS_RUN: u64 = 64;

pub(crate) struct Dispatcher<'a> {
    settings: &'a Settings,
    /// What holds for the present frame.
    checksums: Checksums,
    defragmenter: Defragmenter,
    datagram: Vec<u8>,
    periods: Option<PeriodClock>,
    pub(crate) counters: PacketCounters,
}

impl<'a> Dispatcher<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Self {
        let defragmenter =
            Defragmenter::new(settings.defrag).with_policies(settings.host_policies.clone());
        Self {
            settings,
            checksums: settings.checksums,
            defragmenter,
            datagram: Vec::new(),
            periods: PeriodClock::new(&settings.talkers),
            counters: PacketCounters::default(),
        }
    }

    /// Lists the arrivals of a round whose batch has been filled.
    pub(crate) fn dispatch(&mut self, round: &mut Round) {
        round.datagrams.clear();
        round.arrivals.clear();
        round.shards.clear();
        self.periods.iter_mut().for_each(|clock| clock.mark(round));
        for index in 0..round.batch.frames().len() {
            let frame = &round.batch.frames()[index];
            self.counters.frames += 1;
            self.counters.bytes += u64::from(frame.length);
            self.counters.cut_short += u64::from(frame.length < frame.wire_length);
            let (bytes, label) = (round.batch.bytes_of(frame), round.batch.label(index));
            if let Some(label) = label.filter(|label| label.is_filtered_out || label.is_bypassed) {
                *if label.is_filtered_out {
                    &mut self.counters.filtered
                } else {
                    &mut self.counters.bypassed
                } += 1;
                continue;
            }
            self.checksums = if label.is_some_and(|label| label.is_vouched_for) {
                Checksums::Ignore
            } else {
                self.settings.checksums
            };
            match minke_net::decode_common(frame.link, bytes) {
                Some(packet) if packet.inner.is_none() && packet.fragment.is_none() => {
                    let arrival = Arrival {
                        packet: Some(packet),
                        anomalies: packet.anomalies,
                        ..Arrival::of_frame(index)
                    };
                    round.arrivals.push(arrival);
                    // Reading it where it now lies saves a copy.
                    let Some(Arrival { packet: Some(packet), .. }) = round.arrivals.last() else {
                        continue;
                    };
                    if self.admits(packet, bytes) {
                        round.shards.push(shard_of(packet.route(bytes), frame));
                    } else {
                        self.counters.refused_for_checksum += 1;
                        round.arrivals.pop();
                    }
                }
                _ => self.dispatch_any(round, Arrival::of_frame(index)),
            }
        }
        if self.settings.share.is_some() {
            let own = self.settings.shards();
            self.counters.elsewhere +=
                round.by_frame().filter(|&(_, shard)| !own.contains(shard)).count() as u64;
        }
    }

    #[inline(never)]
    fn dispatch_any(&mut self, round: &mut Round, mut arrival: Arrival) {
        match minke_net::decode(round.frame_of(&arrival).link, round.bytes_of(&arrival)) {
            Ok(packet) => self.unwrap(round, arrival, packet),
            Err(undecoded) => {
                *match undecoded {
                    Undecoded::NotIp | Undecoded::Foreign(_) => &mut self.counters.not_ip,
                    Undecoded::UnsupportedLinkType => &mut self.counters.unsupported_link,
                    Undecoded::Malformed(_) => &mut self.counters.undecodable,
                } += 1;
                // A frame without a packet is still judged, by the rules on decoder events.
                if let Some(anomaly) = undecoded.anomaly() {
                    arrival.anomalies.insert(anomaly);
                    push(round, arrival, None);
                }
            }
        }
    }

    /// Gives up on the datagrams that are still incomplete.
    pub(crate) fn finish(&mut self) {
        self.defragmenter.finish();
    }

    pub(crate) fn totals(&self) -> Totals {
        Totals { packets: self.counters, defrag: self.defragmenter.counters(), ..Totals::default() }
    }

    /// Counts a packet, and says whether its checksums let it be inspected.
    #[inline(always)]
    fn admits(&mut self, packet: &Packet, bytes: &[u8]) -> bool {
        if self.checksums != Checksums::Ignore && !packet.has_valid_checksums(bytes) {
            self.counters.bad_checksums += 1;
            if self.checksums == Checksums::Enforce {
                return false;
            }
        }
        self.counters.count(packet, self.settings.home_net.as_deref());
        true
    }

    /// Lists a frame's packet, then whatever that packet completes or carries.
    fn unwrap(&mut self, round: &mut Round, mut arrival: Arrival, mut packet: Packet) {
        for depth in 0..self.settings.frames.layers {
            let bytes = round.bytes_of(&arrival);
            if !self.admits(&packet, bytes) {
                return self.counters.refused_for_checksum += u64::from(depth == 0);
            }
            let route = packet.route(bytes);
            let mut inner = arrival;
            let carried = self.open(round, &mut packet, &mut inner);
            let mut anomalies = packet.anomalies;
            if let Some(anomaly) = carried.err().and_then(Undecoded::anomaly) {
                anomalies.insert(anomaly);
            }
            push(round, Arrival { packet: Some(packet), anomalies, ..arrival }, route);
            match carried {
                Ok(carried) => (arrival, packet) = (inner, carried),
                Err(Undecoded::Malformed(_)) => return self.counters.malformed += 1,
                Err(_) => return,
            }
        }
        self.counters.too_deep += 1;
    }

    /// The packet in a tunnel, or the one that a fragment completes. `arrival` is moved to it.
    fn open(
        &mut self,
        round: &mut Round,
        outer: &mut Packet,
        arrival: &mut Arrival,
    ) -> Result<Packet, Undecoded> {
        let bytes = round.bytes_of(arrival);
        if let Some(tunnel) = outer.inner {
            let carried = minke_net::decode_tunnel(outer, bytes)?;
            if tunnel.hides_outer_payload() {
                outer.payload.end = outer.payload.start;
            }
            arrival.tunnel = Some(round.arrivals.len() as u32);
            return Ok(carried);
        }
        outer.fragment.ok_or(Undecoded::NotIp)?;
        self.datagram.clear();
        let time = round.frame_of(arrival).time;
        let is_whole = self.defragmenter.add(time, outer, bytes, &mut self.datagram);
        if let Some(anomaly) = self.defragmenter.last_anomaly() {
            outer.anomalies.insert(anomaly);
        }
        if !is_whole {
            return Err(Undecoded::NotIp);
        }
        let start = round.datagrams.len() as u32;
        round.datagrams.extend_from_slice(&self.datagram);
        arrival.datagram = Some(Extent { start, end: round.datagrams.len() as u32 });
        minke_net::decode_datagram(outer, &self.datagram)
    }
}

fn push(round: &mut Round, arrival: Arrival, route: Option<u64>) {
    round.shards.push(shard_of(route, round.frame_of(&arrival)));
    round.arrivals.push(arrival);
}

#[inline]
fn shard_of(route: Option<u64>, frame: &Frame) -> ShardId {
    route.map_or(frame.sequence / FLOWLESS_RUN, |hash| hash >> (u64::BITS - ShardId::BITS))
        as ShardId
}
