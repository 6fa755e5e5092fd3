//! Feeds a flow's bytes to its parser, and notes both the bytes and the parser's output in the plan.

use minke_detect::{Ends, Origin, Place, Plan, View};
use minke_net::{Direction, Extent, Flow, TcpSession};
use minke_proto::{Context, Parsed, Ports};

use super::announced::Announced;
use super::flow::Delivered;
use super::{FlowState, Tracker};
use crate::talkers::Namer;

/// One flow, for the length of one packet.
pub(super) struct Talk<'t, 'db> {
    pub(super) flow: &'t mut Flow,
    pub(super) state: &'t mut FlowState,
    parsers: &'t mut Context,
    plan: &'t mut Plan<'db>,
    namer: &'t mut Option<Namer<'db>>,
    announced: &'t mut Announced,
    frames: &'t [u8],
    inline: bool,
    /// Whether client and server have changed places since the packet was tracked.
    reversed: bool,
}

/// A flow, and what its shard keeps with it.
pub(super) struct Followed<'t> {
    pub(super) flow: &'t mut Flow,
    pub(super) state: &'t mut FlowState,
    pub(super) announced: &'t mut Announced,
}

impl<'db> Tracker<'db> {
    #[inline]
    pub(super) fn talk<'t>(
        &'t mut self,
        followed: Followed<'t>,
        frames: &'t [u8],
    ) -> Talk<'t, 'db> {
        let Followed { flow, state, announced } = followed;
        self.parsers.set_time(flow.last_seen().seconds());
        let (parsers, plan, inline) =
            (&mut self.parsers, &mut self.work.plan, self.settings.inline);
        Talk {
            flow,
            state,
            parsers,
            plan,
            namer: &mut self.namer,
            announced,
            frames,
            inline,
            reversed: false,
        }
    }
}

pub(crate) fn ends_of(flow: &Flow, direction: Direction) -> Ends {
    let ends = Ends {
        source: flow.client(),
        destination: flow.server(),
        version: flow.version(),
        protocol: flow.protocol(),
    };
    if direction == Direction::ToServer { ends } else { ends.reversed() }
}

impl Talk<'_, '_> {
    /// What a direction from before any reversal is now.
    pub(super) fn corrected(&self, direction: Direction) -> Direction {
        if self.reversed { direction.opposite() } else { direction }
    }

    pub(super) fn packet(&mut self, direction: Direction, payload: Place, view: View) {
        self.plan.packet(&self.origin(direction), payload, view);
    }

    /// Notes a packet that is a message by itself, and gives its corrected direction.
    pub(super) fn datagram(
        &mut self,
        direction: Direction,
        payload: Place,
        is_parsed: bool,
    ) -> Direction {
        if is_parsed {
            let (bytes, ports) = (payload.bytes(self.frames, self.plan.arena()), self.ports());
            self.state.conversation.allow_reversal();
            self.state.conversation.feed_datagram(self.parsers, direction, bytes, ports);
            self.follow_reversal();
        }
        let direction = self.corrected(direction);
        self.packet(direction, payload, View::Alone);
        self.note_parsed();
        direction
    }

    /// Notes a delivery, and says whether that has noted the current packet too.
    pub(super) fn stream(&mut self, delivery: Delivered) -> bool {
        let direction = match delivery {
            Delivered::Data { direction, place, is_payload } => {
                return self.data(direction, place, is_payload);
            }
            Delivered::Gap { direction, length } => {
                let direction = self.corrected(direction);
                self.state.conversation.gap(self.parsers, direction, length);
                direction
            }
            Delivered::End { direction } => {
                let direction = self.corrected(direction);
                self.state.conversation.end(self.parsers, direction);
                direction
            }
        };
        self.plan.pause_stream(&self.state.tails, direction);
        self.note_parsed();
        self.plan.end_stream(&mut self.state.tails, direction);
        false
    }

    pub(super) fn close(&mut self) {
        self.state.conversation.close(self.parsers);
        Direction::BOTH
            .into_iter()
            .for_each(|direction| self.plan.pause_stream(&self.state.tails, direction));
        self.note_parsed();
        self.end_streams();
    }

    /// Says whether the current packet was noted along with the bytes.
    fn data(&mut self, direction: Direction, place: Place, mut is_payload: bool) -> bool {
        if self.state.encrypted {
            // Raw rules are done with the flow, but its parser may still follow the records.
            if !self.state.conversation.is_over() {
                let (bytes, ports) = (place.bytes(self.frames, self.plan.arena()), self.ports());
                let direction = self.corrected(direction);
                self.state.conversation.feed_stream(self.parsers, direction, bytes, ports);
                self.note_parsed();
            }
            return false;
        }
        if self.flow.tcp().is_some_and(TcpSession::is_midstream) {
            self.state.conversation.allow_reversal();
        }
        let (bytes, ports) = (place.bytes(self.frames, self.plan.arena()), self.ports());
        let (mut readable, sent) = (bytes.len(), self.corrected(direction));
        if self.state.conversation.is_silent()
            && let Some(announcement) = self.announced.take(self.flow)
        {
            self.state.conversation.assume(self.parsers, announcement, ports);
        }
        self.state.conversation.feed_stream(self.parsers, sent, bytes, ports);
        self.follow_reversal();

        let direction = self.corrected(direction);
        let mut message_ended = false;
        for parsed in self.parsers.output() {
            match *parsed {
                Parsed::MessageEnd(ended) => message_ended |= ended == direction,
                Parsed::Encrypted { unread } => {
                    (readable, is_payload) = (readable.saturating_sub(unread), false)
                }
                _ => {}
            }
        }
        let (origin, place) =
            (self.origin(direction), place.part(Extent { start: 0, end: readable as u32 }));
        self.plan.stream(&mut self.state.tails, &origin, place, self.frames, is_payload);
        // Raw rules go before those on transactions, which may test the flowbits that they set.
        if message_ended {
            let exactly = self.state.conversation.is_between_messages(direction);
            self.plan.end_message(&mut self.state.tails, direction, exactly);
        } else if self.inline {
            self.plan.pause_stream(&self.state.tails, direction);
        }
        self.note_parsed();
        is_payload
    }

    fn follow_reversal(&mut self) {
        if self.parsers.output().iter().any(|parsed| matches!(parsed, Parsed::Reversed)) {
            self.flow.reverse();
            self.state.guarded.iter_mut().for_each(|guarded| guarded.forwarded.reverse());
            self.plan.reverse(&mut self.state.tails);
            self.reversed = !self.reversed;
        }
    }

    #[inline]
    fn note_parsed(&mut self) {
        if !self.parsers.output().is_empty() {
            self.note_each_parsed();
        }
    }

    fn note_each_parsed(&mut self) {
        for parsed in self.parsers.drain() {
            match parsed {
                Parsed::Part(part) => {
                    self.namer
                        .iter_mut()
                        .for_each(|namer| namer.read(&part, &mut self.state.names));
                    self.plan.part(part);
                }
                Parsed::Finished { protocol, transaction } => {
                    self.plan.finish_transaction(protocol, transaction)
                }
                Parsed::Encrypted { .. } => self.state.encrypted = true,
                Parsed::Announced(announcement) => self.announced.add(self.flow, announcement),
                Parsed::LongLived => self.flow.lift_depth_limit(),
                Parsed::MessageEnd(_) | Parsed::Reversed => {}
            }
        }
        if self.state.encrypted {
            self.end_streams();
        }
    }

    fn end_streams(&mut self) {
        Direction::BOTH
            .into_iter()
            .for_each(|direction| self.plan.end_stream(&mut self.state.tails, direction));
    }

    fn ports(&self) -> Ports {
        Ports { client: self.flow.client().1, server: self.flow.server().1 }
    }

    fn origin(&self, direction: Direction) -> Origin {
        Origin {
            ends: ends_of(self.flow, direction),
            direction,
            recognition: self.state.conversation.recognition(),
        }
    }
}
