//! Takes a packet through its flow, and a flow to its end.

use minke_capture::Frame;
use minke_detect::{FlowFacts, Place, View};
use minke_net::{Delivery, Direction, Fate, FlowIndex, IpVersion, PerDirection, Transport};
use minke_proto::PacketEvents;

use super::{FlowSnapshot, Occasion, Sighting, Tracker};

const ICMP_UNREACHABLE: u8 = 3;

/// A [`Delivery`] that no longer borrows the flow.
#[derive(Clone, Copy, Debug)]
pub(super) enum Delivered {
    Data { direction: Direction, place: Place, is_payload: bool },
    Gap { direction: Direction, length: u64 },
    End { direction: Direction },
}

impl Delivered {
    fn of(delivery: Delivery, mut place: impl FnMut(&[u8], bool) -> Place) -> Self {
        match delivery {
            Delivery::Data { direction, bytes, whole_payload } => Self::Data {
                direction,
                place: place(bytes, whole_payload),
                is_payload: whole_payload,
            },
            Delivery::Gap { direction, length } => Self::Gap { direction, length },
            Delivery::End { direction } => Self::End { direction },
        }
    }
}

impl Tracker<'_> {
    pub(super) fn track_packet(
        &mut self,
        sighting: &Sighting,
        frame: &Frame,
        frames: &[u8],
        events: &mut PacketEvents,
    ) -> Option<FlowSnapshot> {
        let packet = &sighting.packet;
        let payload = sighting.bytes.part(packet.payload);
        // No host accepts a packet that is shorter than it claims, so it must not fill a stream.
        let is_forged = packet.is_cut_short() && frame.wire_length <= frame.length;
        let found = if is_forged { None } else { self.flows.touch(packet, frame) };
        let Some((index, direction)) = found else {
            return self.track_stray(sighting, frame, frames);
        };
        let is_first = self.flows.get(index).0.packets()[direction] == 1;
        let (direction, established) = match packet.transport {
            Transport::Tcp(_) => self.track_segment(index, direction, sighting, frames, events),
            transport => {
                let mut talk = self.talk(index, frames);
                let direction = talk.datagram(direction, payload, transport == Transport::Udp);
                (direction, talk.flow.is_established())
            }
        };
        events.recognition = self.parsers.take_events();
        Some(self.snapshot(index, direction, established, is_first))
    }

    /// A packet that has no flow of its own. "Destination unreachable" is judged in the flow that it is about.
    fn track_stray(
        &mut self,
        sighting: &Sighting,
        frame: &Frame,
        frames: &[u8],
    ) -> Option<FlowSnapshot> {
        self.track_flowless(sighting);
        if !matches!(
            (sighting.packet.version, sighting.packet.transport),
            (IpVersion::V4, Transport::Icmp { kind: ICMP_UNREACHABLE, .. })
        ) {
            return None;
        }
        let quoted = sighting.packet.quoted(sighting.bytes.bytes(frames, self.plan.arena()))?;
        let (index, direction) = self.flows.touch_quoted(&quoted, frame)?;
        let established = self.flows.get(index).0.is_established();
        Some(self.snapshot(index, direction, established, false))
    }

    fn track_segment(
        &mut self,
        index: FlowIndex,
        direction: Direction,
        sighting: &Sighting,
        frames: &[u8],
        events: &mut PacketEvents,
    ) -> (Direction, bool) {
        let packet = &sighting.packet;
        let payload = sighting.bytes.part(packet.payload);
        let bytes = match sighting.bytes {
            Place::Frames(extent) => extent.of(frames),
            // The plan's memory cannot be read while deliveries are added to it.
            Place::Arena(_) => &self.datagram,
        };
        let mut delivered = std::mem::take(&mut self.delivered);
        let (flow, _) = self.flows.get_mut(index);
        let segment = flow.track_tcp(&mut self.streams, direction, packet, bytes, |delivery| {
            delivered.push(Delivered::of(delivery, |bytes, whole| {
                if whole { payload } else { self.plan.keep(bytes) }
            }));
        });

        let mut talk = self.talk(index, frames);
        let was_encrypted = talk.state.encrypted;
        let mut is_noted = false;
        for delivery in delivered.drain(..) {
            is_noted |= talk.stream(delivery);
        }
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
        (direction, segment.established)
    }

    /// Closes up to `limit` retired flows, and says whether there were any.
    pub(crate) fn close_retired(&mut self, limit: usize) -> bool {
        while self.occasions.len() < limit
            && let Some(index) = self.flows.pop_retired()
        {
            let mut delivered = std::mem::take(&mut self.delivered);
            let (flow, _) = self.flows.get_mut(index);
            let established = flow.is_established();
            flow.flush_tcp(&mut self.streams, |delivery| {
                delivered.push(Delivered::of(delivery, |bytes, _| self.plan.keep(bytes)));
            });
            let mut talk = self.talk(index, &[]);
            for delivery in delivered.drain(..) {
                talk.stream(delivery);
            }
            talk.close();
            // There is no packet for them to belong to.
            self.parsers.take_events();
            self.delivered = delivered;
            let flow = Some(self.snapshot(index, Direction::ToServer, established, false));
            self.occasions.push(Occasion {
                steps_end: self.plan.position(),
                frame: None,
                packet: None,
                events: PacketEvents::default(),
                flow,
            });
        }
        !self.occasions.is_empty()
    }

    fn snapshot(
        &self,
        index: FlowIndex,
        direction: Direction,
        established: bool,
        first_this_way: bool,
    ) -> FlowSnapshot {
        let (flow, state) = self.flows.get(index);
        let stream_sizes = flow
            .tcp()
            .map(|tcp| PerDirection(Direction::BOTH.map(|direction| tcp.stream_size(direction))));
        let recognition = state.conversation.recognition();
        let facts = FlowFacts {
            established,
            first_this_way,
            recognition,
            original: state.conversation.original(),
            packets: flow.packets(),
            bytes: flow.bytes(),
            stream_sizes,
            started: flow.started(),
        };
        FlowSnapshot { index, direction, facts }
    }
}
