//! What an inline sensor has let through and the receiver has not acknowledged.
//!
//! The receiver may never have got the first copy, so it could take a retransmission that rules have
//! not seen. Fingerprints cannot tell that from an honest one that is cut differently. The bytes can.

use super::backlog::Backlog;
use super::sequence::Sequence;
use super::{StreamContext, TcpSession};
use crate::{Direction, PerDirection};

/// The unacknowledged bytes of a connection. [`Forwarded::clear`] must be its last call.
#[derive(Debug, Default)]
pub struct Forwarded(PerDirection<Backlog>);

impl Forwarded {
    /// Notes a valid segment that `session` has tracked, and says whether it agrees with all earlier ones.
    pub fn agrees(
        &mut self,
        (session, context): (&TcpSession, &mut StreamContext),
        direction: Direction,
        start: u32,
        payload: &[u8],
    ) -> bool {
        let position = |way: Direction, number: Sequence| {
            let stream = &session.streams[way];
            stream.position() as i64 + number.since(stream.next)
        };
        let acknowledged = |way| position(way, session.streams[way].acknowledged).max(0);
        for way in Direction::BOTH {
            self.0[way].forget_before(acknowledged(way) as u64, &mut context.budget);
        }
        let start = position(direction, Sequence(start));
        let first = start.max(acknowledged(direction));
        let in_doubt = payload.get((first - start) as usize..).unwrap_or_default();
        !self.0[direction].store(first as u64, in_doubt, &mut context.budget).differs
    }

    /// Gives its memory back to `context`.
    pub fn clear(&mut self, context: &mut StreamContext) {
        self.0.0.iter_mut().for_each(|side| side.clear(&mut context.budget));
    }

    /// Swaps client and server.
    pub fn reverse(&mut self) {
        self.0.0.reverse();
    }
}
