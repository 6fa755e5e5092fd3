//! Takes a packet through its flow, and a flow to its end.

use minke_capture::Verdict;
use minke_detect::{Ends, FlowFacts, Origin, Place, Plan, View};
use minke_net::{
    Delivery, Direction, Extent, Fate, Flow, FlowIndex, Packet, PerDirection, Transport,
};
use minke_proto::{PacketEvents, Recognition};

use super::application::Followed;
use super::lookahead::Upcoming;
use super::{FlowSnapshot, FlowState, Occasion, Tracker};
use crate::round::{Arrival, Round};
use crate::schedule::Rank;
use crate::shard::{SHARDS, Shard, ShardId};

/// A [`Delivery`] that no longer borrows the flow.
#[derive(Clone, Copy, Debug)]
pub(super) enum Delivered {
    Data { direction: Direction, place: Place, is_payload: bool },
    Gap { direction: Direction, length: u64 },
    End { direction: Direction },
}

/// Stored pieces are joined up to this size, or one-byte segments would each cost a step of the plan.
const JOINED_BYTES: usize = 1024;

impl Delivered {
    /// Adds a delivery to `list`. `payload` is the place of the present packet's.
    #[inline]
    fn note(list: &mut Vec<Self>, delivery: Delivery, plan: &mut Plan, payload: Option<Place>) {
        let next = match (delivery, payload) {
            (Delivery::Data { direction, whole_payload: true, .. }, Some(place)) => {
                Self::Data { direction, place, is_payload: true }
            }
            (Delivery::Data { direction, bytes, .. }, _) => {
                let place = plan.keep(bytes);
                if let Some(Self::Data {
                    direction: way,
                    place: Place::Arena(last),
                    is_payload: false,
                }) = list.last_mut()
                    && *way == direction
                    && last.len() + bytes.len() <= JOINED_BYTES
                {
                    // Nothing else has been kept since.
                    return last.end += bytes.len() as u32;
                }
                Self::Data { direction, place, is_payload: false }
            }
            (Delivery::Gap { direction, length }, _) => Self::Gap { direction, length },
            (Delivery::End { direction }, _) => Self::End { direction },
        };
        list.push(next);
    }
}

/// A packet and its bytes, both as they are and as the plan knows them.
struct Sighting<'a> {
    packet: &'a Packet,
    bytes: &'a [u8],
    payload: Place,
    frames: &'a [u8],
}

impl Tracker<'_> {
    #[inline]
    pub(super) fn track_arrival(&mut self, shard: &mut Shard, round: &Round, next: Upcoming) {
        let (arrival, rank) = (&round.arrivals[next.arrival as usize], (next.arrival.into(), 0));
        let mut events = PacketEvents { decoder: arrival.anomalies, ..PacketEvents::default() };
        let steps_start = self.work.plan.position();
        let flow = match &arrival.packet {
            Some(packet) => self.track_packet(shard, (round, arrival), packet, next, &mut events),
            None => {
                self.note_flowless(Ends::UNKNOWN, Place::Frames(Extent::default()), View::Hidden);
                None
            }
        };
        // The address index must see the first packet each way.
        if flow.as_ref().is_some_and(|flow| !flow.facts.first_this_way) {
            self.work.plan.forget_if_bare(steps_start);
        }
        let steps_end = self.work.plan.position();
        self.work.occasions.push(Occasion {
            rank,
            steps_end,
            arrival: Some(next.arrival),
            events,
            flow,
        });
    }

    #[inline]
    fn track_packet(
        &mut self,
        shard: &mut Shard,
        (round, arrival): (&Round, &Arrival),
        packet: &Packet,
        Upcoming { arrival: number, shard: id, hash, .. }: Upcoming,
        events: &mut PacketEvents,
    ) -> Option<FlowSnapshot> {
        let (frame, bytes, frames) =
            (round.frame_of(arrival), round.bytes_of(arrival), round.batch.bytes());
        let whole = match arrival.datagram {
            Some(_) => self.work.plan.keep(bytes),
            None => Place::Frames(Extent { start: frame.start, end: frame.start + frame.length }),
        };
        let payload = whole.part(packet.payload);

        // No host accepts a packet that is shorter than it claims, so it must not fill a stream.
        let is_forged = packet.is_cut_short() && frame.wire_length <= frame.length;
        shard.flows.set_capacity(self.capacity_of(shard));
        let found = hash
            .filter(|_| !is_forged)
            .and_then(|hash| shard.flows.touch_hashed(packet, frame, hash));
        let Some((index, direction)) = found else {
            self.note_flowless(Ends::of(packet), payload, View::Alone);
            let (index, direction) =
                shard.flows.touch_quoted(&packet.undelivered(bytes)?, frame)?;
            let established = shard.flows.get(index).0.is_established();
            let facts = facts_of(shard.flows.get(index), established, false);
            return Some(FlowSnapshot { shard: id, index, direction, facts });
        };
        if shard.flows.get(index).0.packets().0.iter().sum::<u64>() == 1 {
            self.recount_flows(shard);
            if let Some(label) = round.batch.label(arrival.frame as usize) {
                shard.flows.get_mut(index).1.port = label.port as u16;
            }
            // Any flow that made way for this one ends first.
            while let Some(retired) = shard.flows.pop_retired() {
                self.close_flow((id, shard), retired, (number.into(), 0));
            }
        }

        let (flow, state) = shard.flows.get_mut(index);
        let is_first = flow.packets()[direction] == 1;
        let followed = Followed { flow, state, announced: &mut shard.announced };
        let guard = self.settings.guard.map(|guard| (guard, self.shortages()));
        let (direction, established, fate) = match packet.transport {
            Transport::Tcp(_) => {
                let sighting = Sighting { packet, bytes, payload, frames };
                self.track_segment(followed, direction, &sighting, events)
            }
            transport => {
                let mut talk = self.talk(followed, frames);
                let direction = talk.datagram(direction, payload, transport == Transport::Udp);
                (direction, talk.flow.is_established(), Fate::Empty)
            }
        };
        if guard.is_some_and(|guard| {
            self.must_drop(guard, (flow, state), (packet, bytes), (direction, fate))
        }) {
            round.batch.set_verdict(arrival.frame as usize, Verdict::Drop);
        }
        if let Some(names) = state.names.as_mut().filter(|_| self.settings.talkers.enabled) {
            names.share_out(flow, number, &mut self.work.shares);
        }
        events.recognition = self.parsers.take_events();
        let facts = facts_of((flow, state), established, is_first);
        shard.flows.refile_latest();
        Some(FlowSnapshot { shard: id, index, direction, facts })
    }

    /// Half of the cap is divided equally among the shards, and they borrow the rest as they need it. So a
    /// flood between two hosts cannot push out the flows of others.
    fn capacity_of(&self, shard: &Shard) -> u32 {
        if self.borrowed_flows < self.settings.flow.max_flows as usize - SHARDS * self.equal_share()
        {
            return u32::MAX;
        }
        shard.flows.live().max(self.equal_share()) as u32
    }

    fn equal_share(&self) -> usize {
        self.settings.flow.max_flows as usize / (2 * SHARDS)
    }

    fn recount_flows(&mut self, shard: &mut Shard) {
        let (now, share) = (shard.flows.live(), self.equal_share());
        let before = std::mem::replace(&mut shard.counted_flows, now);
        self.live_flows = self.live_flows + now - before;
        self.borrowed_flows = self.borrowed_flows + now.max(share) - before.max(share);
    }

    fn note_flowless(&mut self, ends: Ends, payload: Place, view: View) {
        let origin =
            Origin { ends, direction: Direction::ToServer, recognition: Recognition::Pending };
        self.work.plan.packet(&origin, payload, view);
    }

    #[inline]
    fn track_segment(
        &mut self,
        followed: Followed,
        direction: Direction,
        &Sighting { packet, bytes, payload, frames }: &Sighting,
        events: &mut PacketEvents,
    ) -> (Direction, bool, Fate) {
        let mut delivered = std::mem::take(&mut self.delivered);
        let segment =
            followed.flow.track_tcp(&mut self.streams, direction, packet, bytes, |delivery| {
                Delivered::note(&mut delivered, delivery, &mut self.work.plan, Some(payload));
            });

        let mut talk = self.talk(followed, frames);
        let was_encrypted = talk.state.encrypted;
        let mut is_noted = false;
        for &delivery in &delivered {
            is_noted |= talk.stream(delivery);
        }
        delivered.clear();
        let direction = talk.corrected(direction);
        events.stream = segment.events;
        if !is_noted {
            let view = match segment.fate {
                _ if was_encrypted => View::Hidden,
                Fate::Empty | Fate::Reassembled => View::InStream,
                Fate::Retransmitted => View::Repeated,
                Fate::Conflicting => View::Conflicting,
                Fate::PastDepth | Fate::NoHandshake | Fate::Rejected => View::Alone,
            };
            talk.packet(direction, payload, view);
        }
        self.counters.encrypted += u64::from(was_encrypted && !packet.payload.is_empty());
        self.delivered = delivered;
        (direction, segment.established, segment.fate)
    }

    pub(super) fn close_flow(
        &mut self,
        (id, shard): (ShardId, &mut Shard),
        index: FlowIndex,
        rank: Rank,
    ) {
        self.recount_flows(shard);
        let mut delivered = std::mem::take(&mut self.delivered);
        let (flow, state) = shard.flows.get_mut(index);
        let established = flow.is_established();
        state.guarded.iter_mut().for_each(|guarded| guarded.forwarded.clear(&mut self.streams));
        flow.flush_tcp(&mut self.streams, |delivery| {
            Delivered::note(&mut delivered, delivery, &mut self.work.plan, None);
        });
        let mut talk = self.talk(Followed { flow, state, announced: &mut shard.announced }, &[]);
        for delivery in delivered.drain(..) {
            talk.stream(delivery);
        }
        talk.close();
        // There is no packet for them to belong to.
        self.parsers.take_events();
        self.delivered = delivered;
        self.work.occasions.push(Occasion {
            rank,
            steps_end: self.work.plan.position(),
            arrival: None,
            events: PacketEvents::default(),
            flow: Some(FlowSnapshot {
                shard: id,
                index,
                direction: Direction::ToServer,
                facts: facts_of((flow, state), established, false),
            }),
        });
    }
}

#[inline(always)]
fn facts_of(
    (flow, state): (&Flow, &FlowState),
    established: bool,
    first_this_way: bool,
) -> FlowFacts {
    let stream_sizes = flow
        .tcp()
        .map(|tcp| PerDirection(Direction::BOTH.map(|direction| tcp.stream_size(direction))));
    FlowFacts {
        established,
        first_this_way,
        recognition: state.conversation.recognition(),
        original: state.conversation.original(),
        packets: flow.packets(),
        bytes: flow.bytes(),
        stream_sizes,
        started: flow.started(),
    }
}
