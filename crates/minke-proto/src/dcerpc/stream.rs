//! DCERPC straight over TCP.

use minke_net::Direction;

use super::association::Association;
use super::calls::Host;
use super::fields::Event;
use super::wire::{is_plausible_header, is_reply};
use crate::parser::{Opening, Outcome, Parser, Sample, Verdict};
use crate::{Context, ids};

pub(super) fn probe(sample: &Sample<'_>) -> Verdict {
    match sample.bytes.first_chunk::<8>() {
        None if matches!(sample.bytes, [5] | [5, 0, ..]) => Verdict::Undecided,
        Some(header @ [_, 0, kind, ..]) if is_plausible_header(header) => {
            Verdict::Yes(if is_reply(*kind) { Direction::ToClient } else { Direction::ToServer })
        }
        _ => Verdict::No,
    }
}

pub(super) fn host(next_transaction: &mut u64) -> Host<'_> {
    let malformed = Event::MalformedData.into();
    Host { protocol: ids::DCERPC, next_transaction, malformed, label: &|_| {} }
}

#[derive(Debug)]
pub(super) struct StreamParser {
    association: Association,
    next_transaction: u64,
}

impl StreamParser {
    pub fn new(opening: Opening) -> Self {
        Self { association: Association::default(), next_transaction: opening.first_transaction }
    }
}

impl Parser for StreamParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) -> Outcome {
        self.association.feed(context, &mut host(&mut self.next_transaction), direction, bytes);
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, _length: u64) -> Outcome {
        context.counters.lost_place += 1;
        self.end(context, direction);
        Outcome::Continue
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        self.association.interrupt(context, &mut host(&mut self.next_transaction), direction);
    }

    fn close(&mut self, context: &mut Context) {
        self.association.close(context, &mut host(&mut self.next_transaction));
    }
}
