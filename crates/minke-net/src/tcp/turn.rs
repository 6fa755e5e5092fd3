//! One segment of an established connection: whether it is valid, and what it does to the two streams.

use super::backlog::Backlog;
use super::header::Header;
use super::reassembly::Reassembler;
use super::sequence::Sequence;
use super::session::{State, TcpSession};
use super::stream::Progress;
use super::{Delivery, Fate, StreamContext, StreamEvent};
use crate::{Direction, PerDirection, TcpFlags};

/// A synchronised connection, with all that it needs while one packet is handled.
pub(super) struct Turn<'a, F> {
    pub session: &'a mut TcpSession,
    pub backlogs: &'a mut PerDirection<Backlog>,
    pub context: &'a mut StreamContext,
    pub deliver: &'a mut F,
}

impl<F: FnMut(Delivery)> Turn<'_, F> {
    pub fn stream(&mut self, direction: Direction) -> Reassembler<'_, F> {
        Reassembler {
            direction,
            depth: self.session.depth(self.context),
            stream: &mut self.session.streams[direction],
            backlog: &mut self.backlogs[direction],
            context: self.context,
            deliver: self.deliver,
        }
    }

    pub fn take(&mut self, direction: Direction, header: &Header) -> Fate {
        if header.has(TcpFlags::RST) {
            self.reset(direction, header);
            return Fate::Rejected;
        }
        if header.has(TcpFlags::SYN) {
            if header.acknowledgement.is_none()
                && header.start != self.session.streams[direction].origin
            {
                self.session.other_syn = Some(direction);
                self.session.other_origin = header.start;
            }
            return Fate::Rejected;
        }
        let Some(acknowledgement) = header.acknowledgement else { return Fate::Rejected };
        if !self.validate(direction, header, acknowledgement) {
            return Fate::Rejected;
        }

        let has_data = !header.payload.is_empty();
        self.stream(direction.opposite()).acknowledge(acknowledgement, has_data);
        let fate = if has_data {
            self.stream(direction).add(header.start, header.payload)
        } else {
            Fate::Empty
        };
        if header.has(TcpFlags::FIN) {
            self.finish(direction, header.end());
        }
        self.session.follow_close();
        fate
    }

    /// Whether the receiver might take this segment.
    ///
    /// Even a segment that fails moves the window that it offers, and shows how far its sender has
    /// got. So after the sensor has lost more than a window, the two sides vouch for each other.
    fn validate(
        &mut self,
        direction: Direction,
        header: &Header,
        acknowledgement: Sequence,
    ) -> bool {
        let [client, server] = &mut self.session.streams.0;
        let (own, peer) =
            if direction == Direction::ToServer { (client, server) } else { (server, client) };
        if !peer.acknowledged.is_after(acknowledgement) {
            peer.window_end = acknowledgement + own.scaled(header.window);
        }
        let is_one_sided = peer.is_silent();
        if is_one_sided {
            own.window_end = own.highest + own.scaled(u16::MAX);
        }
        if !own.admits(header.start) {
            return false;
        }
        if !is_one_sided && !peer.could_have_reached(acknowledgement, own.scaled(u16::MAX)) {
            if !own.has_fin {
                own.highest = own.highest.later(header.start);
            }
            return false;
        }
        let is_timely = header.payload.is_empty() || own.accept_timestamp(header);
        self.context.events.insert_if(!is_timely, StreamEvent::InvalidTimestamp);
        is_timely
    }

    fn finish(&mut self, direction: Direction, end: Sequence) {
        let own = &mut self.session.streams[direction];
        if own.has_fin || own.highest.is_after(end) {
            return;
        }
        own.highest = end;
        own.has_fin = true;
        let acknowledged = own.acknowledged;
        let mut stream = self.stream(direction);
        stream.acknowledge(acknowledged, false);
        stream.catch_up();
    }

    fn reset(&mut self, direction: Direction, header: &Header) {
        if !self.session.streams[direction].is_reset_by(header.start) {
            return;
        }
        self.session.state = State::Closed;
        for direction in Direction::BOTH {
            let mut stream = self.stream(direction);
            stream.flush();
            stream.end(Progress::Closed);
        }
    }
}
