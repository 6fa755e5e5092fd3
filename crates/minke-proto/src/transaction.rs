use std::ops::Range;

use minke_net::Direction;
use minke_rules::{FieldId, ProtocolId};

use crate::Stage;

/// The number of the transaction that stands in for a frame.
pub(crate) const FRAME_TRANSACTION: u64 = u64::MAX;

/// A finished piece of a transaction: one stage of one direction.
#[derive(Clone, Debug)]
pub struct Part {
    /// The protocol whose parser made it.
    pub protocol: ProtocolId,
    /// Its transaction, unique within the flow and that protocol, counted from 0.
    pub transaction: u64,
    /// The way it travelled.
    pub direction: Direction,
    /// The stage that it completes.
    pub stage: Stage,
    pub(crate) bytes: Vec<u8>,
    pub(crate) buffers: Vec<(FieldId, u32, u32)>,
    pub(crate) numbers: Vec<(FieldId, u64)>,
    pub(crate) events: Vec<u16>,
    /// What log records need, whether or not a rule wants it. Each protocol has its own keys,
    /// below 224; the rest are those of files.
    pub(crate) notes: Vec<(u8, Note)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Note {
    Text(u32, u32),
    Number(u64),
}

impl Part {
    /// Every buffer. A field may occur several times, as the certificates of a chain do.
    pub fn buffers(&self) -> impl Iterator<Item = (FieldId, &[u8])> {
        self.buffers.iter().map(|&(id, start, end)| (id, &self.bytes[start as usize..end as usize]))
    }

    /// The buffer that [`Self::buffers`] gives at `index`.
    pub fn buffer(&self, index: usize) -> &[u8] {
        self.buffers
            .get(index)
            .map_or(&[], |&(_, start, end)| &self.bytes[start as usize..end as usize])
    }

    /// Every number.
    pub fn numbers(&self) -> &[(FieldId, u64)] {
        &self.numbers
    }

    /// The anomalies found in it, as indices into its protocol's events.
    pub fn events(&self) -> &[u16] {
        &self.events
    }
}

/// Filling a part. Ranges index its bytes, of which a parser adds fewer than 4 GB.
impl Part {
    pub(crate) const BLANK: Self = Self {
        protocol: ProtocolId(0),
        transaction: 0,
        direction: Direction::ToServer,
        stage: Stage::Head,
        bytes: Vec::new(),
        buffers: Vec::new(),
        numbers: Vec::new(),
        events: Vec::new(),
        notes: Vec::new(),
    };

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let entries = self.buffers.capacity() + self.numbers.capacity() + self.notes.capacity();
        size_of::<Self>() + self.bytes.capacity() + entries * size_of::<(u8, Note)>()
    }

    /// Gives up all that it holds, and keeps only its place in its transaction.
    pub fn shed(&mut self) {
        let Self { protocol, transaction, direction, stage, .. } = *self;
        *self = Self { protocol, transaction, direction, stage, ..Self::BLANK };
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.buffers.clear();
        self.numbers.clear();
        self.events.clear();
        self.notes.clear();
    }

    /// The range of the bytes that `write` appends.
    pub(crate) fn write(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Range<usize> {
        let start = self.bytes.len();
        write(&mut self.bytes);
        start..self.bytes.len()
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Range<usize> {
        self.write(|out| out.extend_from_slice(bytes))
    }

    pub(crate) fn set(&mut self, field: FieldId, range: Range<usize>) {
        self.buffers.push((field, range.start as u32, range.end as u32));
    }

    /// Sets a buffer to the bytes that `write` appends.
    pub(crate) fn set_with(&mut self, field: FieldId, write: impl FnOnce(&mut Vec<u8>)) {
        let range = self.write(write);
        self.set(field, range);
    }

    /// Sets a buffer to a copy of `bytes`.
    pub(crate) fn set_bytes(&mut self, field: FieldId, bytes: &[u8]) {
        let range = self.append(bytes);
        self.set(field, range);
    }

    pub(crate) fn set_number(&mut self, field: FieldId, value: u64) {
        self.numbers.push((field, value));
    }

    /// Reports an anomaly, once however often it is met.
    pub(crate) fn raise(&mut self, event: impl Into<u16>) {
        let event = event.into();
        if !self.events.contains(&event) {
            self.events.push(event);
        }
    }

    pub(crate) fn note_text(&mut self, key: u8, range: Range<usize>) {
        self.notes.push((key, Note::Text(range.start as u32, range.end as u32)));
    }

    /// Notes a copy of `bytes`.
    pub(crate) fn note_bytes(&mut self, key: u8, bytes: &[u8]) {
        let range = self.append(bytes);
        self.note_text(key, range);
    }

    pub(crate) fn note_number(&mut self, key: u8, value: u64) {
        self.notes.push((key, Note::Number(value)));
    }

    pub(crate) fn noted_text(&self, key: u8) -> Option<&[u8]> {
        self.noted_texts(key).next()
    }

    pub(crate) fn noted_texts(&self, key: u8) -> impl Iterator<Item = &[u8]> {
        self.notes.iter().filter_map(move |&(noted, note)| match note {
            Note::Text(start, end) if noted == key => self.bytes.get(start as usize..end as usize),
            _ => None,
        })
    }

    pub(crate) fn noted_number(&self, key: u8) -> Option<u64> {
        self.notes.iter().find_map(|&(noted, note)| match note {
            Note::Number(value) if noted == key => Some(value),
            _ => None,
        })
    }
}

/// The parts of one request and its response that have arrived so far.
#[derive(Clone, Debug)]
pub struct Transaction {
    /// Its protocol.
    pub protocol: ProtocolId,
    /// Its number within the flow.
    pub id: u64,
    /// Its parts, in order of arrival.
    pub parts: Vec<Part>,
}

impl Transaction {
    /// Whether it only stands in for a frame, and so has no number and no record.
    pub fn is_frame(&self) -> bool {
        self.id == FRAME_TRANSACTION
    }

    /// The values of a buffer in one direction.
    pub fn buffers(&self, field: FieldId, direction: Direction) -> impl Iterator<Item = &[u8]> {
        self.side(direction).flat_map(move |part| {
            let wanted = part.buffers.iter().filter(move |buffer| buffer.0 == field);
            wanted.map(|&(_, start, end)| &part.bytes[start as usize..end as usize])
        })
    }

    /// The values of a number in one direction.
    pub fn numbers(&self, field: FieldId, direction: Direction) -> impl Iterator<Item = u64> {
        self.side(direction)
            .flat_map(Part::numbers)
            .filter_map(move |&(id, value)| (id == field).then_some(value))
    }

    /// The parts that travelled in one direction.
    pub fn side(&self, direction: Direction) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| part.direction == direction)
    }

    /// The latest text noted.
    pub(crate) fn noted_text(&self, key: u8, direction: Direction) -> Option<&[u8]> {
        self.side(direction).filter_map(|part| part.noted_text(key)).last()
    }

    /// The latest value noted.
    pub(crate) fn noted_number(&self, key: u8, direction: Direction) -> Option<u64> {
        self.side(direction).filter_map(|part| part.noted_number(key)).last()
    }
}
