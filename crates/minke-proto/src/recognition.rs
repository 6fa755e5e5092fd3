//! Finding a flow's protocol from the first bytes of either direction.

use minke_net::{Direction, PerDirection};
use minke_rules::{ProtocolId, ProtocolSet};

use crate::memory::Held;
use crate::parser::{Sample, Transport, Verdict};
use crate::{Context, protocol, protocols};

/// How much of a direction is kept while the other may still reveal the protocol.
const BACKLOG_LIMIT: usize = 64 * 1024;

/// What all the protocols make of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    Nothing,
    /// A protocol knows these bytes, but from the other side.
    WrongWay,
    Undecided,
    Found {
        protocol: ProtocolId,
        reversed: bool,
    },
}

/// Asks each protocol in turn. An undecided one holds up those after it, or else the winner would
/// depend on how many bytes came at once.
pub(crate) fn identify(
    sample: &Sample<'_>,
    enabled: ProtocolSet,
    expected: Option<ProtocolId>,
) -> Finding {
    let candidates = expected.map(protocol).into_iter().chain(protocols());
    let mut finding = Finding::Nothing;
    for candidate in candidates {
        if !enabled.contains(candidate.id) || !candidate.runs_over(sample.transport) {
            continue;
        }
        match (candidate.probe)(sample) {
            Verdict::Yes(direction) if direction == sample.direction || sample.unsure => {
                let reversed = direction != sample.direction;
                return Finding::Found { protocol: candidate.id, reversed };
            }
            Verdict::Undecided if sample.transport == Transport::Stream => {
                return Finding::Undecided;
            }
            Verdict::Yes(_) => finding = Finding::WrongWay,
            _ => {}
        }
    }
    finding
}

/// What a stream said before its protocol was known.
#[derive(Debug, Default)]
pub(crate) struct Backlog {
    pub sides: PerDirection<BacklogSide>,
    /// The protocol that the flow's previous protocol announced.
    pub expected: Option<ProtocolId>,
    pub first_transaction: u64,
}

#[derive(Debug, Default)]
pub(crate) struct BacklogSide {
    pub bytes: Held,
    /// How much followed `bytes` and was not kept.
    pub missed: u64,
    pub ended: bool,
}

impl BacklogSide {
    pub fn keep(&mut self, context: &mut Context, bytes: &[u8]) {
        let room = if self.missed == 0 { BACKLOG_LIMIT - self.bytes.len() } else { 0 };
        let front = &bytes[..bytes.len().min(room)];
        let kept = if self.bytes.push(context, front) { front.len() } else { 0 };
        self.missed = self.missed.saturating_add((bytes.len() - kept) as u64);
    }

    pub fn forget(&mut self, context: &mut Context) {
        self.missed = self.missed.saturating_add(self.bytes.take(context).len() as u64);
    }
}

impl Backlog {
    pub fn clear(&mut self, context: &mut Context) {
        for direction in Direction::BOTH {
            self.sides[direction].bytes.clear(context);
        }
    }
}
