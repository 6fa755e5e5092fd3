//! Gathering and decoding one direction's blocks of headers.

use std::ops::Range;

use super::control::set_priority;
use super::fields::{self, Event};
use super::frame::{self, Frame, LOW_31_BITS};
use super::hpack::{Item, Table};
use super::record::Note;
use crate::memory::Held;
use crate::reader::Reader;
use crate::{Context, Part};

/// How many decoded bytes each byte on the wire pays for, so that a full table cannot be replayed
/// again and again for a byte each time.
const EXPANSION_LIMIT: usize = 512;
/// What any item counts for besides its text, as in the compression table.
const ITEM_COST: usize = 32;

/// A `HEADERS` or `PUSH_PROMISE` frame and the `CONTINUATION` frames after it.
#[derive(Debug, Default)]
pub(super) struct Block {
    /// The stream of its frames.
    pub carrier: u32,
    /// The stream that it describes, which for a promise is another.
    pub stream: u32,
    pub is_promise: bool,
    pub ends_stream: bool,
    pub fault: Option<Event>,
    /// One bit for each type of frame.
    kinds: u16,
    weight: Option<u8>,
    bytes: Held,
}

impl Block {
    pub fn new(frame: &Frame<'_>) -> Self {
        Self {
            carrier: frame.stream,
            stream: frame.stream,
            is_promise: frame.kind == frame::PUSH_PROMISE,
            ends_stream: frame.kind == frame::HEADERS && frame.has(frame::END_STREAM),
            fault: (frame.kind == frame::CONTINUATION).then_some(Event::ExtraHeaderData),
            ..Self::default()
        }
    }

    pub fn push(&mut self, context: &mut Context, frame: &Frame<'_>) {
        self.kinds |= 1 << frame.kind;
        let Some(fragment) = self.fragment(frame) else {
            self.fault = Some(Event::InvalidFrameData);
            return;
        };
        if self.fault == Some(Event::ReassemblyLimitReached) {
            return;
        }
        let front = &fragment[..fragment.len().min(context.config.head_limit - self.bytes.len())];
        if !self.bytes.push(context, front) || front.len() < fragment.len() {
            self.fault = Some(Event::ReassemblyLimitReached);
        }
    }

    /// Reads what comes before the frame's share of the block.
    fn fragment<'a>(&mut self, frame: &Frame<'a>) -> Option<&'a [u8]> {
        let mut reader = Reader(frame.unpadded()?);
        match frame.kind {
            frame::PUSH_PROMISE => self.stream = reader.u32()? & LOW_31_BITS,
            frame::HEADERS if frame.has(frame::PRIORITIZED) => {
                self.weight = Some(reader.array::<5>()?[4]);
            }
            _ => {}
        }
        Some(reader.0)
    }
}

/// A header, as ranges of the line `name: value` in a part's bytes.
#[derive(Clone, Debug)]
pub(super) struct Header {
    pub name: Range<usize>,
    pub value: Range<usize>,
}

#[derive(Debug, Default)]
pub(super) struct BlockDecoder {
    table: Table,
    /// How much of the limit of a head has been decoded and not yet paid for.
    debt: usize,
}

impl BlockDecoder {
    /// Writes the headers to the empty `part`, each as `name: value` and CRLF.
    pub fn decode(
        &mut self,
        context: &mut Context,
        block: &mut Block,
        part: &mut Part,
    ) -> Vec<Header> {
        let bytes = block.bytes.take(context);
        self.debt = self.debt.saturating_sub(bytes.len() * EXPANSION_LIMIT);
        let mut headers = Vec::new();
        let result = self.table.decode(&bytes, |item| {
            let cost = match item {
                Item::Header { name, value } => ITEM_COST + name.len() + value.len(),
                Item::SizeUpdate(_) | Item::Unknown => ITEM_COST,
            };
            if self.debt + cost > context.config.head_limit {
                block.fault = Some(Event::ReassemblyLimitReached);
                return;
            }
            self.debt += cost;
            headers.extend(write(item, part));
        });
        if block.fault == Some(Event::ReassemblyLimitReached) {
            context.counters.oversized_messages += 1;
        }
        block.fault.into_iter().chain(result.err()).for_each(|event| part.raise(event));
        for kind in (0..u16::BITS).filter(|kind| block.kinds >> kind & 1 != 0) {
            part.set_number(fields::FRAME_TYPE, kind.into());
        }
        if let Some(weight) = block.weight {
            set_priority(part, weight);
        }
        headers
    }
}

fn write(item: Item<'_>, part: &mut Part) -> Option<Header> {
    match item {
        Item::Header { name, value } => {
            let name = part.append(name);
            part.append(b": ");
            let value = part.append(value);
            part.append(b"\r\n");
            part.note_text(Note::Name as u8, name.clone());
            part.note_text(Note::Value as u8, value.clone());
            return Some(Header { name, value });
        }
        Item::SizeUpdate(size) => {
            part.set_number(fields::SIZE_UPDATE, size as u64);
            part.note_number(Note::SizeUpdate as u8, size as u64);
        }
        Item::Unknown => part.note_number(Note::Unknown as u8, 0),
    }
    None
}
