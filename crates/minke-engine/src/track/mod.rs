//! The first pass over a batch: from frames to the buffers that rules will look at.

mod announced;
mod application;
mod flow;

use minke_capture::{Batch, Frame};
use minke_detect::{Database, Ends, FlowFacts, FlowMemory, Origin, Place, Plan, StreamTails, View};
use minke_net::{
    Anomaly, Defragmenter, Direction, Extent, FlowConfig, FlowIndex, FlowTable, Packet,
    StreamContext, Undecoded,
};
use minke_proto::{Context, Conversation, PacketEvents, Recognition};
use minke_rules::ProtocolId;

use self::announced::Announced;
pub(crate) use self::application::ends_of;
use self::flow::Delivered;
use crate::counters::PacketCounters;
use crate::{Checksums, Settings};

/// How many tunnels and fragmented datagrams may be wrapped around a packet.
const MAX_WRAPPINGS: usize = 16;

/// All that is known of a flow above the transport. It is one value, so a flow can be moved.
#[derive(Debug, Default)]
pub(crate) struct FlowState {
    pub(crate) conversation: Conversation,
    tails: StreamTails,
    encrypted: bool,
    pub(crate) memory: FlowMemory,
}

/// Something to judge, and the end of its steps in the plan.
#[derive(Debug)]
pub(crate) struct Occasion {
    pub(crate) steps_end: usize,
    /// The index of its frame, or of its last fragment's. `None` at the end of a flow.
    pub(crate) frame: Option<u32>,
    /// `None` also for a frame that is broken before its IP header ends.
    pub(crate) packet: Option<Sighting>,
    pub(crate) events: PacketEvents,
    pub(crate) flow: Option<FlowSnapshot>,
}

/// A packet, and where it was found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    pub(crate) packet: Packet,
    /// The bytes that it was decoded from.
    pub(crate) bytes: Place,
    pub(crate) defragmented: bool,
    /// The occasion of the tunnel's own packet.
    pub(crate) tunnel: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FlowSnapshot {
    pub(crate) index: FlowIndex,
    pub(crate) direction: Direction,
    pub(crate) facts: FlowFacts,
}

pub(crate) struct Tracker<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) defragmenter: Defragmenter,
    pub(crate) flows: FlowTable<FlowState>,
    pub(crate) streams: StreamContext,
    pub(crate) parsers: Context,
    pub(crate) plan: Plan<'a>,
    pub(crate) occasions: Vec<Occasion>,
    pub(crate) counters: PacketCounters,
    announced: Announced,
    datagram: Vec<u8>,
    delivered: Vec<Delivered>,
}

impl<'a> Tracker<'a> {
    /// Parsers will gather what the records of the `described` protocols need.
    pub(crate) fn new(
        database: &'a Database,
        settings: &'a Settings,
        described: Vec<ProtocolId>,
    ) -> Self {
        let syn_ack_names_client = settings.stream.midstream || settings.stream.async_oneside;
        let mut wanted = database.wanted_fields();
        settings.forced_fields.iter().for_each(|&field| wanted.insert(field));
        Self {
            settings,
            defragmenter: Defragmenter::new(settings.defrag),
            flows: FlowTable::new(FlowConfig { syn_ack_names_client, ..settings.flow }),
            streams: StreamContext::new(settings.stream),
            parsers: Context::new(settings.protocols.clone(), wanted, described),
            plan: Plan::new(database),
            occasions: Vec::new(),
            counters: PacketCounters::default(),
            announced: Announced::default(),
            datagram: Vec::new(),
            delivered: Vec::new(),
        }
    }

    pub(crate) fn track_batch(&mut self, batch: &Batch) {
        for (index, frame) in (0..).zip(batch.frames()) {
            self.counters.frames += 1;
            self.counters.bytes += u64::from(frame.length);
            self.counters.cut_short += u64::from(frame.length < frame.wire_length);
            match minke_net::decode(frame.link, batch.bytes_of(frame)) {
                Ok(packet) => {
                    let bytes = Place::Frames(Extent {
                        start: frame.start,
                        end: frame.start + frame.length,
                    });
                    let sighting = Sighting { packet, bytes, defragmented: false, tunnel: None };
                    self.track_frame(sighting, (index, frame), batch.bytes());
                }
                Err(Undecoded::NotIp) => self.counters.not_ip += 1,
                Err(Undecoded::Foreign(anomaly)) => {
                    self.counters.not_ip += 1;
                    self.track_broken(index, anomaly);
                }
                Err(Undecoded::UnsupportedLinkType) => self.counters.unsupported_link += 1,
                Err(Undecoded::Malformed(anomaly)) => {
                    self.counters.undecodable += 1;
                    self.track_broken(index, anomaly);
                }
            }
        }
    }

    pub(crate) fn forget_batch(&mut self) {
        self.plan.clear();
        self.occasions.clear();
    }

    /// Tracks a frame's packet, then whatever that packet completes or carries.
    fn track_frame(
        &mut self,
        mut sighting: Sighting,
        (index, frame): (u32, &Frame),
        frames: &[u8],
    ) {
        for depth in 0..MAX_WRAPPINGS {
            let bytes = sighting.bytes.bytes(frames, self.plan.arena());
            if self.settings.checksums != Checksums::Ignore
                && !sighting.packet.has_valid_checksums(bytes)
            {
                self.counters.bad_checksums += 1;
                if self.settings.checksums == Checksums::Enforce {
                    self.counters.refused_for_checksum += u64::from(depth == 0);
                    return;
                }
            }
            self.counters.count(&sighting.packet, self.settings.home_net.as_deref());
            let carried = sighting.packet.inner.map(|tunnel| {
                let carried = minke_net::decode_tunnel(&sighting.packet, bytes);
                if carried.is_ok() && tunnel.hides_outer_payload() {
                    sighting.packet.payload.end = sighting.packet.payload.start;
                }
                let tunnel = Some(self.occasions.len() as u32);
                carried.map(|packet| Sighting { packet, tunnel, ..sighting })
            });
            let mut events = PacketEvents::default();
            let flow = self.track_packet(&sighting, frame, frames, &mut events);
            let steps_end = self.plan.position();
            let carried = carried.or_else(|| self.defragment(&mut sighting, frame, frames));
            events.decoder = sighting.packet.anomalies;
            if let Some(anomaly) = carried.and_then(|inner| inner.err()?.anomaly()) {
                events.decoder.insert(anomaly);
            }
            self.occasions.push(Occasion {
                steps_end,
                frame: Some(index),
                packet: Some(sighting),
                events,
                flow,
            });
            match carried {
                Some(Ok(inner)) => sighting = inner,
                Some(Err(Undecoded::Malformed(_))) => return self.counters.malformed += 1,
                Some(Err(_)) | None => return,
            }
        }
        self.counters.too_deep += 1;
    }

    /// The datagram that a fragment completes.
    fn defragment(
        &mut self,
        piece: &mut Sighting,
        frame: &Frame,
        frames: &[u8],
    ) -> Option<Result<Sighting, Undecoded>> {
        piece.packet.fragment?;
        let bytes = piece.bytes.bytes(frames, self.plan.arena());
        self.datagram.clear();
        let is_whole = self.defragmenter.add(frame.time, &piece.packet, bytes, &mut self.datagram);
        if let Some(anomaly) = self.defragmenter.last_anomaly() {
            piece.packet.anomalies.insert(anomaly);
        }
        is_whole.then(|| {
            let packet = minke_net::decode_datagram(&piece.packet, &self.datagram)?;
            let bytes = self.plan.keep(&self.datagram);
            Ok(Sighting { packet, bytes, defragmented: true, ..*piece })
        })
    }

    /// A frame without a packet is still judged, by the rules on decoder events.
    fn track_broken(&mut self, frame: u32, anomaly: Anomaly) {
        let origin = Origin {
            ends: Ends::UNKNOWN,
            direction: Direction::ToServer,
            recognition: Recognition::Pending,
        };
        self.plan.packet(&origin, Place::Frames(Extent::default()), View::Hidden);
        let mut events = PacketEvents::default();
        events.decoder.insert(anomaly);
        let steps_end = self.plan.position();
        self.occasions.push(Occasion {
            steps_end,
            frame: Some(frame),
            packet: None,
            events,
            flow: None,
        });
    }

    fn track_flowless(&mut self, sighting: &Sighting) {
        let origin = Origin {
            ends: Ends::of(&sighting.packet),
            direction: Direction::ToServer,
            recognition: Recognition::Pending,
        };
        self.plan.packet(&origin, sighting.bytes.part(sighting.packet.payload), View::Alone);
    }
}
