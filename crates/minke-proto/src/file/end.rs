//! The part that ends a file.

use minke_net::Direction;
use minke_rules::ProtocolId;

use super::record::Note;
use super::{AT_LEAST, SIZE};
use crate::{Context, Part, Stage};

/// The transaction that a file belongs to, and the way it travels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carrier {
    pub protocol: ProtocolId,
    pub transaction: u64,
    pub direction: Direction,
}

/// How much of a file was seen, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ending {
    Whole,
    CutShort,
    Gapped,
}

impl Carrier {
    pub(super) fn part(self, context: &mut Context, stage: Stage) -> Part {
        context.part(self.protocol, self.transaction, self.direction, stage)
    }

    pub(super) fn end(self, context: &mut Context, size: u64, ending: Ending) -> Part {
        let mut part = self.part(context, Stage::End);
        part.set_number(SIZE, if ending == Ending::Whole { size } else { size | AT_LEAST });
        part.note_number(Note::Size as u8, size);
        part.note_number(Note::Ending as u8, ending as u64);
        part
    }
}
