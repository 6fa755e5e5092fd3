//! A file while its bytes arrive.

use super::digests::Digests;
use super::record::Note;
use super::{Carrier, DATA, Ending, MAGIC, NAME, NAME_LIMIT, magic};
use crate::memory::Draft;
use crate::{Context, Stage};

/// Emits one part with the file's name, type and first bytes, if a rule wants any of them, and one
/// when it ends. It must be closed before its transaction is finished, and before the next file of
/// that transaction and direction is opened.
#[derive(Debug)]
pub(crate) struct OpenFile {
    carrier: Carrier,
    name: Box<[u8]>,
    magic: Vec<u8>,
    front: Option<Draft>,
    digests: Option<Box<Digests>>,
    size: u64,
    has_gaps: bool,
}

impl OpenFile {
    pub fn new(context: &mut Context, carrier: Carrier, name: &[u8]) -> Self {
        let is_inspected = [DATA, NAME, MAGIC].into_iter().any(|field| context.wants(field));
        let name = if super::are_wanted(context) { name } else { &[] };
        Self {
            carrier,
            name: name[..name.len().min(NAME_LIMIT)].into(),
            magic: Vec::new(),
            front: is_inspected.then(|| Draft::new(carrier.part(context, Stage::Body))),
            digests: Digests::wanted(context),
            size: 0,
            has_gaps: false,
        }
    }

    /// The next decoded bytes.
    pub fn push(&mut self, context: &mut Context, bytes: &[u8]) {
        self.size = self.size.saturating_add(bytes.len() as u64);
        if let Some(digests) = &mut self.digests {
            digests.update(bytes);
        }
        let Some(front) = &mut self.front else { return };
        let room = front_limit(context) - front.part.bytes.len();
        let (held, kept) = (&mut front.part.bytes, &bytes[..bytes.len().min(room)]);
        minke_net::reserve_modestly(held, kept.len());
        held.extend_from_slice(kept);
        if bytes.len() >= room || !front.keep(context) {
            self.emit_front(context);
        }
    }

    /// `length` bytes are missing.
    pub fn gap(&mut self, length: u64) {
        (self.size, self.has_gaps, self.digests) = (self.size.saturating_add(length), true, None);
    }

    /// `is_whole` says that the protocol marked the file's end.
    pub fn close(mut self, context: &mut Context, is_whole: bool) {
        self.emit_front(context);
        context.counters.bodies_truncated +=
            u64::from(context.wants(DATA) && self.size > context.config.file_limit as u64);
        let ending = match (self.has_gaps, is_whole) {
            (true, _) => Ending::Gapped,
            (false, true) => Ending::Whole,
            (false, false) => Ending::CutShort,
        };
        let mut end = self.carrier.end(context, self.size, ending);
        end.note_bytes(Note::Name as u8, &self.name);
        if !self.magic.is_empty() {
            end.note_bytes(Note::Magic as u8, &self.magic);
        }
        if let Some(digests) = self.digests.filter(|_| is_whole) {
            digests.finish(&mut end);
        }
        context.emit(end);
    }

    fn emit_front(&mut self, context: &mut Context) {
        let Some(front) = self.front.take() else { return };
        let mut part = front.into_part(context);
        let content = 0..part.bytes.len();
        part.note_text(Note::Content as u8, content.clone());
        if !content.is_empty() {
            part.set(DATA, content);
            if context.wants(MAGIC) {
                magic::describe(&part.bytes, &mut self.magic);
                part.set_bytes(MAGIC, &self.magic);
            }
        }
        part.set_bytes(NAME, &self.name);
        context.emit(part);
    }
}

/// How many of a file's first bytes rules need.
fn front_limit(context: &Context) -> usize {
    match (context.wants(DATA), context.wants(MAGIC)) {
        (true, _) => context.config.file_limit,
        (false, true) => magic::REACH,
        (false, false) => 0,
    }
}
