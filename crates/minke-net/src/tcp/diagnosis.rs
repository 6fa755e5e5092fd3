//! Names what is odd about a segment, from the state in which it finds its connection.
//!
//! Nothing here decides what becomes of the segment. Tracking is more tolerant than these events,
//! because a sensor must follow whatever the receiver might take.

use super::header::Header;
use super::sequence::Sequence;
use super::session::{State, TcpSession};
use super::stream::Stream;
use super::{StreamConfig, StreamEvent, StreamEvent::*, StreamEvents};
use crate::{Direction, TcpFlags};

/// How many further SYNs, and how many further SYN-ACKs, a handshake may have before it is a flood.
const SYN_LIMIT: u8 = 10;
const SYN_ACK_LIMIT: u8 = 5;

const CONTROL_FLAGS: u8 = TcpFlags::SYN.0 | TcpFlags::FIN.0 | TcpFlags::RST.0 | TcpFlags::ACK.0;

impl TcpSession {
    /// To be called before the segment is tracked.
    #[inline]
    pub(super) fn diagnose(
        &mut self,
        config: &StreamConfig,
        direction: Direction,
        header: &Header,
    ) -> StreamEvents {
        let (own, peer) = (&self.streams[direction], &self.streams[direction.opposite()]);
        let is_healthy = self.state == State::Established
            && header.flags.0 & CONTROL_FLAGS == TcpFlags::ACK.0
            && header.start == own.highest
            && !own.acknowledged.is_after(header.start)
            && header.acknowledgement.is_some_and(|number| !number.is_after(peer.highest));
        if is_healthy { StreamEvents::default() } else { self.examine(config, direction, header) }
    }

    #[inline(never)]
    fn examine(
        &mut self,
        config: &StreamConfig,
        direction: Direction,
        header: &Header,
    ) -> StreamEvents {
        let mut case = Case {
            header,
            from_client: direction == Direction::ToServer,
            own: &self.streams[direction],
            peer: &self.streams[direction.opposite()],
            attempts: self.attempts(),
            events: StreamEvents::default(),
        };
        case.events.insert_if(header.has_stray_acknowledgement, BrokenAck);
        match self.state {
            State::Untracked => case.without_session(),
            State::Refused => {}
            State::Closed => case.after_close(),
            _ if header.has(TcpFlags::RST) => case.reset(),
            State::SynSent => case.after_syn(config, self.other_syn.is_some()),
            State::SynReceived => case.after_syn_ack(self.other_syn_ack.is_some()),
            State::Established => case.established(),
            state => case.closing(state),
        }
        if self.state.is_synchronised() {
            case.repeated_data();
        }
        let Case { attempts, events, .. } = case;
        self.set_attempts(attempts);
        events
    }
}

/// One segment, between its sender's stream and its receiver's.
struct Case<'a> {
    header: &'a Header<'a>,
    from_client: bool,
    own: &'a Stream,
    peer: &'a Stream,
    /// How many further SYNs have come or, once one is answered, further SYN-ACKs.
    attempts: u8,
    events: StreamEvents,
}

/// The handshake.
impl Case<'_> {
    fn without_session(&mut self) {
        if self.header.has(TcpFlags::RST) {
            self.events.insert(ResetWithoutSession);
        } else if self.header.has(TcpFlags::FIN) {
            self.events.insert(FinWithoutSession);
        }
    }

    fn after_syn(&mut self, config: &StreamConfig, has_other_syn: bool) {
        let Self { header, own, peer, .. } = *self;
        match (header.has(TcpFlags::SYN), header.acknowledgement) {
            // A SYN with a timestamp differs from the one before it even if it is a mere repeat.
            (true, None) if header.start != own.origin || header.timestamp().is_some() => {
                self.count_attempt(SYN_LIMIT, HandshakeSynFlood);
            }
            (true, Some(_)) if !peer.is_opened() => self.events.insert(HandshakeSynAckFromClient),
            (true, Some(number)) if self.from_client => {
                if !number.is_within(peer.origin, peer.highest) {
                    self.events.insert(SplitSynAckWrongAck);
                } else if header.start != own.origin {
                    self.events.insert(SplitSynAckWrongSequence);
                }
            }
            (true, Some(number)) if number == peer.origin || number == peer.highest => {
                self.events.insert_if(number != peer.highest, HandshakeFastOpenDataIgnored);
                self.attempts = 0;
            }
            (true, Some(_)) => self.events.insert_if(!has_other_syn, HandshakeSynAckWrongAck),
            (false, Some(_)) if config.async_oneside && self.from_client => {
                let continues = header.start.is_within(own.origin, own.highest);
                self.events.insert_if(!continues, HandshakeOneSidedWrongSequence);
            }
            _ => {}
        }
    }

    fn after_syn_ack(&mut self, has_other_syn_ack: bool) {
        let Self { header, own, peer, from_client, .. } = *self;
        let is_split = !if from_client { peer } else { own }.flags.contains(TcpFlags::ACK);
        let continues = header.start.is_within(own.origin, own.highest);
        let answers = |number: Sequence| number.is_within(peer.origin, peer.highest);
        match (header.has(TcpFlags::SYN), header.acknowledgement) {
            (true, None) if !from_client => self.events.insert(HandshakeLateSynFromServer),
            (true, None) => self.events.insert_if(!continues, HandshakeLateSynOtherSequence),
            (true, Some(_)) if from_client => self.events.insert(HandshakeSecondSynAckFromClient),
            (true, Some(number)) if !answers(number) => {
                self.events.insert(HandshakeSecondSynAckOtherAck);
            }
            (true, Some(_)) if !continues => {
                self.count_attempt(SYN_ACK_LIMIT, HandshakeSynAckFlood);
            }
            (false, _) if header.has(TcpFlags::FIN) => self.first_fin(),
            (false, Some(_)) if is_split && !from_client => {
                if continues {
                    self.check_acknowledgement(SplitInvalidAck);
                } else {
                    self.events.insert(SplitWrongSequence);
                }
            }
            (false, Some(number)) if from_client && !has_other_syn_ack => {
                let is_in_window = header.start.is_within(own.origin, own.window_end);
                if continues {
                    self.events.insert_if(!answers(number), HandshakeWrongAck);
                } else if !answers(number) || !is_in_window {
                    self.events.insert(HandshakeWrongSequence);
                }
            }
            _ => {}
        }
    }

    fn count_attempt(&mut self, limit: u8, flood: StreamEvent) {
        self.events.insert_if(self.attempts >= limit, flood);
        self.attempts = limit.min(self.attempts + 1);
    }
}

/// From the handshake to the close.
impl Case<'_> {
    fn established(&mut self) {
        let Self { header, own, .. } = *self;
        if header.has(TcpFlags::FIN) {
            self.first_fin();
        } else if header.has(TcpFlags::SYN) {
            self.late_syn();
        } else if header.acknowledgement.is_none() || self.is_keep_alive() {
        } else if self.is_bad_window_update() {
            self.events.insert(BadWindowUpdate);
        } else if self.check_acknowledgement(EstablishedInvalidAck) {
            let is_stale = own.acknowledged.is_after(header.end());
            if is_stale && header.end() != own.highest && !self.precedes_stream() {
                self.events.insert(EstablishedBeforeLastAck);
            } else if header.start != own.highest && self.passes_window() {
                self.events.insert(EstablishedOutOfWindow);
            }
        }
    }

    fn late_syn(&mut self) {
        let Self { header, own, peer, from_client, .. } = *self;
        let is_repeat = header.start == own.origin;
        let event = match header.acknowledgement {
            None if !from_client => EstablishedSynFromServer,
            None if is_repeat => EstablishedSyn,
            None => EstablishedSynOtherSequence,
            Some(_) if from_client => EstablishedSynAckFromClient,
            Some(number) if number != peer.acknowledged => EstablishedSynAckOtherAck,
            Some(_) if !is_repeat => EstablishedSynAckOtherSequence,
            // The third packet may have been lost after it passed the sensor.
            Some(number) if !own.has_data && number == peer.origin => return,
            Some(_) => EstablishedSynAck,
        };
        self.events.insert(event);
    }

    fn first_fin(&mut self) {
        if !self.check_acknowledgement(FinInvalidAck) {
        } else if self.header.has(TcpFlags::SYN) {
            self.events.insert_if(self.from_client, FinWithSyn);
        } else if self.own.acknowledged.is_after(self.header.start) || self.passes_window() {
            self.events.insert(FinOutOfWindow);
        }
    }

    fn closing(&mut self, state: State) {
        let Self { header, own, .. } = *self;
        let is_fin = header.has(TcpFlags::FIN);
        if header.has(TcpFlags::SYN) {
            let is_reported = !is_fin && !matches!(state, State::CloseWait | State::LastAck);
            return self.events.insert_if(is_reported, SynDuringShutdown);
        }
        let is_last = matches!(state, State::LastAck | State::TimeWait);
        if is_last && is_fin || state == State::LastAck && !self.from_client {
            return;
        }
        if header.acknowledgement.is_none() || self.is_keep_alive() {
            return;
        }
        let expected = own.highest + usize::from(own.has_fin);
        let is_old_fin = own.highest.is_after(header.start);
        let (is_misplaced, misplaced, invalid_ack) = match (state, is_fin) {
            (State::FinWait1, false) => {
                (self.passes_window(), FinWait1AckWrongSequence, FinWait1InvalidAck)
            }
            (State::FinWait1, true) => {
                (is_old_fin || self.passes_window(), FinWait1FinWrongSequence, FinWait1InvalidAck)
            }
            (State::FinWait2, false) => {
                (self.passes_window(), FinWait2AckWrongSequence, FinWait2InvalidAck)
            }
            (State::FinWait2, true) => {
                (is_old_fin || self.passes_window(), FinWait2FinWrongSequence, FinWait2InvalidAck)
            }
            (State::CloseWait, false) => {
                (self.passes_window(), CloseWaitAckOutOfWindow, CloseWaitInvalidAck)
            }
            (State::CloseWait, true) => {
                let is_outside = own.acknowledged.is_after(header.start) || self.passes_window();
                (is_outside, CloseWaitFinOutOfWindow, CloseWaitInvalidAck)
            }
            (State::LastAck, _) => {
                (header.start.is_after(expected + 1), LastAckWrongSequence, LastAckInvalidAck)
            }
            _ => {
                let fits = header.start == expected || header.start == own.acknowledged;
                (!fits, TimeWaitWrongSequence, TimeWaitInvalidAck)
            }
        };
        if !header.payload.is_empty() && expected.is_after(header.start) {
            self.events.insert(Retransmission);
            let is_stale = state == State::CloseWait && !header.end().is_after(own.acknowledged);
            self.events.insert_if(is_stale && !is_fin, CloseWaitBeforeLastAck);
        } else if is_misplaced {
            return self.events.insert(misplaced);
        }
        self.check_acknowledgement(invalid_ack);
    }

    fn reset(&mut self) {
        // Many stacks set the flag on a RST and leave the number empty.
        if self.header.acknowledgement != Some(Sequence(0)) {
            self.check_acknowledgement(ResetInvalidAck);
        }
        self.events.insert_if(!self.header.payload.is_empty(), ResetWithData);
    }

    /// A host that really reset a connection has nothing more to say on it.
    fn after_close(&mut self) {
        let Self { header, own, peer, .. } = *self;
        let did_reset = own.flags.contains(TcpFlags::RST) && !peer.flags.contains(TcpFlags::RST);
        let goes_on = !header.has(TcpFlags::RST)
            && !header.payload.is_empty()
            && header.end().is_after(own.highest);
        self.events.insert_if(did_reset && goes_on, SuspectedResetInjection);
    }

    fn repeated_data(&mut self) {
        let Self { header, own, .. } = *self;
        if !header.payload.is_empty() && !header.has(TcpFlags::SYN) && !self.is_keep_alive() {
            self.events.insert_if(!header.end().is_after(own.acknowledged), SpuriousRetransmission);
            self.events.insert_if(self.precedes_stream(), BeforeStreamStart);
        }
    }
}

/// The tests that several states share.
impl Case<'_> {
    /// Whether the acknowledgement is of bytes that were sent, or could have been. Raises `invalid` if not.
    fn check_acknowledgement(&mut self, invalid: StreamEvent) -> bool {
        let peer = self.peer;
        let sent = peer.highest + usize::from(peer.has_fin);
        // Until the receiver has spoken, it has offered no window.
        let limit = if self.own.is_silent() { sent } else { sent.later(peer.window_end) };
        let is_invalid = !peer.is_silent()
            && self.header.acknowledgement.is_some_and(|number| number.is_after(limit));
        self.events.insert_if(is_invalid, invalid);
        self.events.insert_if(is_invalid, InvalidAck);
        !is_invalid
    }

    fn passes_window(&self) -> bool {
        let sent = self.own.highest + usize::from(self.own.has_fin);
        !self.peer.is_silent() && self.header.end().is_after(sent.later(self.own.window_end))
    }

    fn precedes_stream(&self) -> bool {
        // On a long stream the origin says nothing of old numbers: they have wrapped.
        self.own.unbroken_from == self.own.origin && self.own.origin.is_after(self.header.end())
    }

    fn is_keep_alive(&self) -> bool {
        !self.header.has(TcpFlags::FIN)
            && self.header.payload.len() <= 1
            && self.header.start + 1 == self.own.highest + usize::from(self.own.has_fin)
    }

    /// Whether it shrinks the window while both its numbers lie ahead of what was seen.
    fn is_bad_window_update(&self) -> bool {
        let Self { header, own, peer, .. } = *self;
        header.payload.is_empty()
            && header.start.is_after(own.highest)
            && header.acknowledgement.is_some_and(|number| {
                number.is_after(peer.highest)
                    && peer.window_end.is_after(number + own.scaled(header.window))
            })
    }
}
