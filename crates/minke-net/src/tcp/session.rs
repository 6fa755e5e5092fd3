//! One connection: its state, from the first packet to the close.

use super::backlog::Backlog;
use super::header::Header;
use super::sequence::Sequence;
use super::stream::{MAX_DEPTH, Stream};
use super::turn::Turn;
use super::{Delivery, Fate, Segment, StreamContext, StreamEvent};
use crate::{Direction, Packet, PerDirection, Reach, TcpFields, TcpFlags};

/// The states of a connection. As in Suricata, the closing ones are named from the server's side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    #[default]
    Untracked,
    SynSent,
    SynReceived,
    /// Reset during the handshake. The peer may not have obeyed, so the handshake can go on.
    Refused,
    Established,
    FinWait1,
    FinWait2,
    CloseWait,
    TimeWait,
    LastAck,
    Closed,
}

impl State {
    /// Whether both streams' first numbers are settled.
    pub fn is_synchronised(self) -> bool {
        self >= Self::Established
    }
}

/// The state of one TCP connection.
#[derive(Debug, Default)]
pub struct TcpSession {
    pub(super) streams: PerDirection<Stream>,
    /// Borrowed from the context only while there is something to remember.
    pub(super) backlogs: Option<Box<PerDirection<Backlog>>>,
    pub(super) state: State,
    /// Who has sent a SYN that does not fit its stream.
    pub(super) other_syn: Option<Direction>,
    /// Where a stream would start if the peer confirmed it: after that SYN, or after a missed SYN-ACK.
    pub(super) other_origin: Sequence,
    /// Who has sent SYN-ACKs with different numbers.
    pub(super) other_syn_ack: Option<Direction>,
    /// [`MIDSTREAM`], [`UNLIMITED`] and a count of attempts, in one byte because a flow has none to spare.
    pub(super) marks: u8,
}

/// The connection was picked up without its SYN.
pub(super) const MIDSTREAM: u8 = 1;
/// The depth limit was lifted.
const UNLIMITED: u8 = 2;
/// The upper half of the marks counts repeated SYNs or SYN-ACKs.
const ATTEMPTS_SHIFT: u8 = 4;

impl TcpSession {
    /// The sequence space that a side has used, as `stream_size` counts it: data, SYN and FIN.
    pub fn stream_size(&self, direction: Direction) -> u64 {
        let stream = &self.streams[direction];
        let undelivered = stream.highest.since(stream.next).max(0) as u64;
        u64::from(stream.is_opened()) + stream.position() + undelivered + u64::from(stream.has_fin)
    }

    /// Every flag that was seen in `direction`.
    pub fn flags(&self, direction: Direction) -> TcpFlags {
        self.streams[direction].flags
    }

    /// Whether the connection was picked up without its SYN.
    pub fn is_midstream(&self) -> bool {
        self.marks & MIDSTREAM != 0
    }

    #[inline]
    pub(crate) fn prefetch(&self, reach: Reach) {
        match (self.backlogs.as_deref(), reach) {
            (Some(both), Reach::Boxes) => crate::prefetch(both),
            (Some(both), Reach::Buffers) => both.0.iter().for_each(Backlog::prefetch),
            (None, _) => {}
        }
    }

    pub(crate) fn lift_depth_limit(&mut self) {
        self.marks |= UNLIMITED;
    }

    /// How many bytes of each stream are delivered at most.
    pub(super) fn depth(&self, context: &StreamContext) -> u64 {
        if self.marks & UNLIMITED == 0 { context.config.depth } else { MAX_DEPTH }
    }

    pub(super) fn attempts(&self) -> u8 {
        self.marks >> ATTEMPTS_SHIFT
    }

    pub(super) fn set_attempts(&mut self, attempts: u8) {
        self.marks = self.marks & (MIDSTREAM | UNLIMITED) | attempts << ATTEMPTS_SHIFT;
    }

    /// The state, as EVE names it.
    pub fn state_name(&self) -> &'static str {
        match self.state {
            State::Untracked => "none",
            State::SynSent => "syn_sent",
            State::SynReceived => "syn_recv",
            State::Established => "established",
            State::FinWait1 => "fin_wait1",
            State::FinWait2 => "fin_wait2",
            State::CloseWait => "close_wait",
            State::TimeWait => "time_wait",
            State::LastAck => "last_ack",
            State::Refused | State::Closed => "closed",
        }
    }

    pub(crate) fn is_tracked(&self) -> bool {
        self.state != State::Untracked
    }

    /// Whether the handshake is over. For Suricata, a refusal ends it too.
    pub(crate) fn is_established(&self) -> bool {
        self.state >= State::Refused
    }

    pub(crate) fn is_synchronised(&self) -> bool {
        self.state.is_synchronised()
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.state == State::Refused || self.state >= State::TimeWait
    }

    pub(crate) fn reverse(&mut self) {
        self.streams.0.reverse();
        if let Some(backlogs) = &mut self.backlogs {
            backlogs.0.reverse();
        }
        self.other_syn = self.other_syn.map(Direction::opposite);
        self.other_syn_ack = self.other_syn_ack.map(Direction::opposite);
        self.follow_close();
    }

    #[inline(always)]
    pub(crate) fn track(
        &mut self,
        context: &mut StreamContext,
        direction: Direction,
        fields: TcpFields,
        packet: &Packet,
        bytes: &[u8],
        mut deliver: impl FnMut(Delivery),
    ) -> Segment {
        let header = Header::new(fields, packet, bytes);
        match self.take_expected(context, direction, &header, &mut deliver) {
            Some(fate) => Segment { established: true, fate, events: Default::default() },
            None => {
                if self.backlogs.is_some() {
                    context.note_receiver(packet);
                }
                self.track_any(context, direction, &header, deliver)
            }
        }
    }

    #[inline(never)]
    pub(super) fn track_any(
        &mut self,
        context: &mut StreamContext,
        direction: Direction,
        header: &Header,
        mut deliver: impl FnMut(Delivery),
    ) -> Segment {
        context.events = self.diagnose(&context.config, direction, header);
        self.streams[direction].has_data |= !header.payload.is_empty();
        let mut established = self.is_established();
        let mut backlogs = self.backlogs.take().unwrap_or_else(|| context.lend_backlogs());
        let was_synchronised = self.is_synchronised();
        if !was_synchronised {
            self.shake_hands(context, &mut backlogs, direction, header);
        }
        if self.is_tracked() {
            self.streams[direction].flags.0 |= header.flags.0;
        }

        let mut fate = Fate::NoHandshake;
        if self.is_synchronised() {
            let mut turn =
                Turn { session: self, backlogs: &mut backlogs, context, deliver: &mut deliver };
            if !was_synchronised {
                // The bare ACK that completes a handshake is not yet established; one that brings data is.
                established |= !header.payload.is_empty()
                    || turn.backlogs.0.iter().any(|early| !early.is_empty());
                Direction::BOTH.into_iter().for_each(|direction| turn.stream(direction).catch_up());
            }
            fate = turn.take(direction, header);
        }
        if backlogs.0.iter().all(Backlog::is_empty) {
            context.recycle(backlogs);
        } else {
            self.backlogs = Some(backlogs);
        }

        match fate {
            _ if header.payload.is_empty() => fate = Fate::Empty,
            Fate::Retransmitted => context.counters.retransmitted += 1,
            Fate::Conflicting => context.counters.conflicting += 1,
            Fate::Reassembled if context.events.contains(StreamEvent::OverlapWithDifferentData) => {
                context.counters.conflicting += 1
            }
            Fate::Rejected => context.counters.rejected += 1,
            _ => {}
        }
        Segment { established, fate, events: context.events }
    }

    pub(crate) fn flush(&mut self, context: &mut StreamContext, mut deliver: impl FnMut(Delivery)) {
        let mut backlogs = self.backlogs.take().unwrap_or_else(|| context.lend_backlogs());
        if self.is_synchronised() {
            let mut turn =
                Turn { session: self, backlogs: &mut backlogs, context, deliver: &mut deliver };
            Direction::BOTH.into_iter().for_each(|direction| turn.stream(direction).flush());
        } else {
            let had_data = self.streams.0.iter().any(|stream| stream.has_data);
            context.counters.no_handshake += u64::from(had_data);
        }
        backlogs.0.iter_mut().for_each(|backlog| backlog.clear(&mut context.budget));
        context.recycle(backlogs);
    }

    /// Derives the state from the FINs and their acknowledgements.
    pub(super) fn follow_close(&mut self) {
        if !self.is_synchronised() || self.state == State::Closed {
            return;
        }
        let [client, server] = &self.streams.0;
        let is_finished = |stream: &Stream| stream.acknowledged.is_after(stream.highest);
        self.state = match (client.has_fin, server.has_fin) {
            (false, false) => State::Established,
            (true, false) => State::CloseWait,
            (false, true) if is_finished(server) => State::FinWait2,
            (false, true) => State::FinWait1,
            (true, true) if is_finished(client) && is_finished(server) => State::Closed,
            (true, true) if matches!(self.state, State::CloseWait | State::LastAck) => {
                State::LastAck
            }
            (true, true) => State::TimeWait,
        };
    }
}
