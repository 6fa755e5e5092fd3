//! A file while its bytes arrive.

use minke_net::Direction;
use minke_rules::ProtocolId;

use super::record::Note;
use super::{DATA, NAME, SIZE};
use crate::memory::Draft;
use crate::{Context, Stage};

/// The transaction that a file belongs to, and the way it travels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carrier {
    pub protocol: ProtocolId,
    pub transaction: u64,
    pub direction: Direction,
}

/// Emits one part with the file's name and first bytes, and one when it ends. It must be closed
/// before its transaction is finished.
#[derive(Debug)]
pub(crate) struct OpenFile {
    carrier: Carrier,
    name: Box<[u8]>,
    front: Option<Draft>,
    size: u64,
    has_gaps: bool,
}

impl OpenFile {
    pub fn new(context: &mut Context, carrier: Carrier, name: &[u8]) -> Self {
        let Carrier { protocol, transaction, direction } = carrier;
        let front = Draft::new(context.part(protocol, transaction, direction, Stage::Body));
        Self { carrier, name: name.into(), front: Some(front), size: 0, has_gaps: false }
    }

    /// The next decoded bytes.
    pub fn push(&mut self, context: &mut Context, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        let Some(front) = &mut self.front else { return };
        let room = context.config.file_limit - front.part.bytes.len();
        front.part.append(&bytes[..bytes.len().min(room)]);
        if bytes.len() >= room || !front.keep(context) {
            self.emit_front(context);
        }
    }

    /// `length` bytes are missing.
    pub fn gap(&mut self, length: u64) {
        (self.size, self.has_gaps) = (self.size.saturating_add(length), true);
    }

    /// `is_whole` says that the protocol marked the file's end.
    pub fn close(mut self, context: &mut Context, is_whole: bool) {
        self.emit_front(context);
        let Carrier { protocol, transaction, direction } = self.carrier;
        let mut end = context.part(protocol, transaction, direction, Stage::End);
        end.set_number(SIZE, self.size);
        end.note_bytes(Note::Name as u8, &self.name);
        end.note_number(Note::Size as u8, self.size);
        end.note_number(Note::Whole as u8, (is_whole && !self.has_gaps).into());
        context.emit(end);
    }

    fn emit_front(&mut self, context: &mut Context) {
        let Some(front) = self.front.take() else { return };
        let mut part = front.into_part(context);
        part.set(DATA, 0..part.bytes.len());
        part.set_bytes(NAME, &self.name);
        context.emit(part);
    }
}
