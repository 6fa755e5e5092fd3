//! How connections open, and how a new one is told from an old one on the same ports.
//!
//! A sender can send any number of SYNs, so only its peer's acknowledgement settles which one counts.

use super::StreamContext;
use super::backlog::Backlog;
use super::header::{Header, MAX_SCALE};
use super::sequence::Sequence;
use super::session::{MIDSTREAM, State, TcpSession};
use crate::{Direction, PerDirection, TcpFields, TcpFlags};

/// How far into a stream data is kept until the handshake is complete: more than a first flight.
const EARLY_DATA_LIMIT: usize = 16 << 10;

/// Why a packet belongs to a new connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reuse {
    /// It is a SYN, and the old connection is over or was never followed.
    Syn,
    /// It accepts a SYN that the old connection, which seemed alive, ignored.
    SynAck,
}

impl TcpSession {
    /// A connection whose client has sent the SYN that `syn_ack` acknowledges.
    pub(crate) fn awaiting(syn_ack: TcpFields) -> Self {
        let mut session = Self::default();
        session.streams[Direction::ToServer].open(Sequence(syn_ack.acknowledgement));
        session.streams[Direction::ToServer].scale = Some(MAX_SCALE);
        session.state = State::SynSent;
        session
    }

    /// Whether this packet starts another connection.
    pub(crate) fn reuse(&self, direction: Direction, fields: TcpFields) -> Option<Reuse> {
        if !fields.flags.contains(TcpFlags::SYN) || fields.flags.contains(TcpFlags::RST) {
            return None;
        }
        if fields.flags.contains(TcpFlags::ACK) {
            let accepted = self.other_syn == Some(direction.opposite())
                && self.other_origin == Sequence(fields.acknowledgement)
                && self.state.is_synchronised();
            return accepted.then_some(Reuse::SynAck);
        }
        let is_repeat = self.streams[direction].origin == Sequence(fields.sequence) + 1;
        let is_over = match self.state {
            State::Untracked | State::Closed => true,
            State::SynSent | State::SynReceived | State::Established => false,
            _ => !is_repeat,
        };
        is_over.then_some(Reuse::Syn)
    }

    /// Takes a packet of a connection that is not yet established.
    pub(super) fn shake_hands(
        &mut self,
        context: &mut StreamContext,
        backlogs: &mut PerDirection<Backlog>,
        direction: Direction,
        header: &Header,
    ) {
        if header.has(TcpFlags::RST) {
            if self.is_refused_by(direction, header) {
                self.state = State::Refused;
            }
            return;
        }
        let origins = Direction::BOTH.map(|direction| self.streams[direction].origin);
        match (header.has(TcpFlags::SYN), header.acknowledgement) {
            (true, None) => self.on_syn(context, direction, header),
            (true, Some(acknowledgement)) => {
                self.on_syn_ack(context, backlogs, direction, header, acknowledgement)
            }
            (false, Some(acknowledgement)) => {
                self.on_ack(context, direction, header, acknowledgement)
            }
            (false, None) => return,
        }
        for (direction, origin) in Direction::BOTH.into_iter().zip(origins) {
            if self.streams[direction].origin != origin {
                backlogs[direction].clear(&mut context.budget);
            }
        }
        if !self.state.is_synchronised() {
            self.keep_early_data(context, &mut backlogs[direction], direction, header);
        }
    }

    fn is_refused_by(&self, direction: Direction, header: &Header) -> bool {
        let (own, peer) = (&self.streams[direction], &self.streams[direction.opposite()]);
        let answers = header
            .acknowledgement
            .is_some_and(|number| number.is_within(peer.origin, peer.highest));
        (own.is_opened() && header.start.is_within(own.origin, own.highest))
            || (peer.is_opened() && answers)
    }

    fn on_syn(&mut self, context: &mut StreamContext, direction: Direction, header: &Header) {
        let own = &mut self.streams[direction];
        if !own.is_opened() {
            own.open(header.start);
        } else if own.origin != header.start {
            self.other_syn = Some(direction);
        }
        own.scale = own.scale.max(header.window_scale());
        if self.state == State::Untracked {
            context.counters.sessions += 1;
            self.state = State::SynSent;
        }
    }

    fn on_syn_ack(
        &mut self,
        context: &mut StreamContext,
        backlogs: &mut PerDirection<Backlog>,
        direction: Direction,
        header: &Header,
        acknowledgement: Sequence,
    ) {
        if self.state == State::Untracked {
            if !context.config.midstream && !context.config.async_oneside {
                return;
            }
            self.pick_up(context, direction, header.start, acknowledgement);
        }
        let peer = &mut self.streams[direction.opposite()];
        if !peer.is_opened() {
            return;
        }
        if !acknowledgement.is_within(peer.origin, peer.highest) {
            if self.other_syn != Some(direction.opposite()) {
                return;
            }
            peer.open(acknowledgement);
        } else if acknowledgement == peer.origin && !peer.flags.contains(TcpFlags::ACK) {
            // Any data on the SYN was declined, and other bytes may be sent in its place.
            peer.highest = peer.origin;
            backlogs[direction.opposite()].clear(&mut context.budget);
        }
        peer.window_end = acknowledgement + usize::from(header.window);

        let own = &mut self.streams[direction];
        if !own.is_opened() {
            own.open(header.start);
        } else if own.origin != header.start {
            self.other_syn_ack = Some(direction);
            own.open(header.start);
        }
        own.scale = header.window_scale();
        self.state = State::SynReceived;
    }

    fn on_ack(
        &mut self,
        context: &mut StreamContext,
        direction: Direction,
        header: &Header,
        acknowledgement: Sequence,
    ) {
        let config = context.config;
        let (own, peer) = (&self.streams[direction], &self.streams[direction.opposite()]);
        let continues = own.is_opened()
            && header.start.is_within(own.origin, own.origin + own.scaled(u16::MAX));
        let answers = acknowledgement.is_within(peer.origin, peer.highest + usize::from(u16::MAX));
        match (own.is_opened(), peer.is_opened()) {
            (false, false) if config.midstream => {
                self.pick_up(context, direction, header.start, acknowledgement)
            }
            (true, true) if continues && self.other_syn_ack == Some(direction.opposite()) => {
                if !acknowledgement.is_within(peer.origin, peer.highest) {
                    self.streams[direction.opposite()].open(acknowledgement);
                }
            }
            (true, true) if continues && answers => {}
            // The SYN-ACK was missed. Unless told otherwise, wait for proof that the server is there.
            (true, false) if continues && (config.async_oneside || config.midstream) => {
                self.assume_opened(direction.opposite(), acknowledgement);
            }
            (true, false) if continues && !own.flags.contains(TcpFlags::ACK) => {
                self.other_origin = acknowledgement;
                return;
            }
            (false, true) if answers && peer.flags.contains(TcpFlags::ACK) => {
                if !header
                    .start
                    .is_within(self.other_origin, self.other_origin + usize::from(u16::MAX))
                {
                    return;
                }
                self.assume_opened(direction, self.other_origin);
            }
            _ => return,
        }
        if self.streams.0.iter().any(|stream| stream.scale.is_none()) {
            self.streams.0.iter_mut().for_each(|stream| stream.scale = None);
        }
        self.other_syn = None;
        self.state = State::Established;
    }

    fn pick_up(
        &mut self,
        context: &mut StreamContext,
        direction: Direction,
        start: Sequence,
        peer_start: Sequence,
    ) {
        context.counters.sessions += 1;
        context.counters.midstream_pickups += 1;
        self.marks |= MIDSTREAM;
        self.assume_opened(direction, start);
        self.assume_opened(direction.opposite(), peer_start);
    }

    /// Opens a stream whose SYN was not seen. Its windows are read generously.
    fn assume_opened(&mut self, direction: Direction, origin: Sequence) {
        self.streams[direction].open(origin);
        self.streams[direction].scale = Some(MAX_SCALE);
    }

    /// Keeps data that is sent with a SYN, or after a SYN-ACK that the sensor missed.
    fn keep_early_data(
        &mut self,
        context: &mut StreamContext,
        backlog: &mut Backlog,
        direction: Direction,
        header: &Header,
    ) {
        let own = &mut self.streams[direction];
        if header.payload.is_empty()
            || !own.is_opened()
            || !header.start.is_within(own.origin, own.origin + EARLY_DATA_LIMIT)
        {
            return;
        }
        own.highest = own.highest.later(header.end());
        let position = header.start.since(own.origin) as u64;
        let has_room = backlog.stored() < EARLY_DATA_LIMIT && context.budget.is_ample();
        if has_room && position < context.config.depth {
            backlog.store(position, header.payload, &mut context.budget);
        }
    }
}
