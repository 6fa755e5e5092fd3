//! The names of handles, and the files that are being read and written.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};

use minke_net::{Direction, PerDirection};

use super::record::note;
use crate::file::Transfer;
use crate::file::{Carrier, NAME_LIMIT};
use crate::memory::Held;
use crate::{Context, Stage, ids};

/// How many names are remembered, and how many files may be open. The oldest gives way.
const NAMED_LIMIT: usize = 1024;
const OPEN_LIMIT: usize = 128;

/// A digest of a file handle. Its lower half is the CRC-32 that records show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Handle(u64);

impl Handle {
    pub fn of(bytes: &[u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        let mut checksum = flate2::Crc::new();
        checksum.update(bytes);
        Self(hasher.finish() << 32 | u64::from(checksum.sum()))
    }

    pub fn checksum(self) -> u32 {
        self.0 as u32
    }
}

/// The data of a write, or of the reply to a read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chunk<'a> {
    pub handle: Handle,
    pub offset: u64,
    pub length: u32,
    /// What was gathered of the message from the data's start on.
    pub front: &'a [u8],
    /// Whether the file ends with it.
    pub is_last: bool,
}

#[derive(Debug)]
struct File {
    handle: Handle,
    transfer: Transfer,
    chunks: u64,
    is_ending: bool,
}

#[derive(Debug, Default)]
pub(super) struct Files {
    names: VecDeque<(Handle, Held)>,
    open: Vec<File>,
    /// The file whose data is arriving, and how much of that is still to come.
    arriving: PerDirection<Option<(Handle, usize)>>,
}

impl Files {
    pub fn name(&self, handle: Handle) -> &[u8] {
        self.names.iter().rfind(|named| named.0 == handle).map_or(&[], |named| &named.1)
    }

    pub fn set_name(&mut self, context: &mut Context, handle: Handle, name: Held) {
        let known = self.names.iter().rposition(|named| named.0 == handle);
        let dropped = known.or((self.names.len() == NAMED_LIMIT).then_some(0));
        if let Some((_, mut name)) = dropped.and_then(|index| self.names.remove(index)) {
            name.clear(context);
        }
        self.names.push_back((handle, name));
    }

    pub fn hold_name(context: &mut Context, name: &[u8]) -> Held {
        let mut held = Held::default();
        // Without memory the file is still inspected, nameless.
        let _ = held.push(context, &name[..name.len().min(NAME_LIMIT)]);
        held
    }

    pub fn is_open(&self, handle: Handle, direction: Direction) -> bool {
        self.index(handle, direction).is_some()
    }

    pub fn open(&mut self, context: &mut Context, handle: Handle, carrier: Carrier) {
        if self.open.len() == OPEN_LIMIT {
            context.counters.pipeline_overflows += 1;
            let transaction = self.open.remove(0).close(context, false);
            context.finish(ids::NFS, transaction);
        }
        let transfer = Transfer::new(context, carrier, self.name(handle));
        self.open.push(File { handle, transfer, chunks: 0, is_ending: false });
    }

    /// Starts a chunk of a file that is open.
    pub fn begin(&mut self, context: &mut Context, direction: Direction, chunk: Chunk<'_>) {
        let Some(index) = self.index(chunk.handle, direction) else { return };
        let file = &mut self.open[index];
        (file.chunks, file.is_ending) = (file.chunks + 1, file.is_ending || chunk.is_last);
        // NFS has no events for disorder: retransmission is part of the protocol.
        file.transfer.begin(context, chunk.offset, chunk.length.into());
        self.arriving[direction] = Some((chunk.handle, chunk.length as usize));
        self.pour(context, direction, chunk.front);
    }

    pub fn pour(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) {
        if let Some((transfer, count)) = self.advance(direction, bytes.len() as u64) {
            transfer.push(context, &bytes[..count]);
        }
    }

    pub fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) {
        if let Some((transfer, count)) = self.advance(direction, length) {
            transfer.gap(context, count as u64);
        }
    }

    /// Ends the chunk that was arriving, and gives its handle if the file's last has been seen.
    pub fn end_chunk(&mut self, direction: Direction) -> Option<Handle> {
        let (handle, _) = self.arriving[direction].take()?;
        self.open[self.index(handle, direction)?].is_ending.then_some(handle)
    }

    /// Ends a file, and gives its transaction, which is still to be finished.
    pub fn end(
        &mut self,
        context: &mut Context,
        handle: Handle,
        direction: Direction,
    ) -> Option<u64> {
        let index = self.index(handle, direction)?;
        Some(self.open.remove(index).close(context, true))
    }

    pub fn close(&mut self, context: &mut Context) {
        for file in self.open.drain(..) {
            let transaction = file.close(context, false);
            context.finish(ids::NFS, transaction);
        }
        self.names.drain(..).for_each(|(_, mut name)| name.clear(context));
    }

    fn index(&self, handle: Handle, direction: Direction) -> Option<usize> {
        self.open
            .iter()
            .rposition(|file| (file.handle, file.transfer.carrier.direction) == (handle, direction))
    }

    /// The file that the next `length` bytes of a message reach, and how many of them do.
    fn advance(&mut self, direction: Direction, length: u64) -> Option<(&mut Transfer, usize)> {
        let (handle, left) = self.arriving[direction].filter(|&(_, left)| left > 0)?;
        let count = length.min(left as u64) as usize;
        self.arriving[direction] = Some((handle, left - count));
        let index = self.index(handle, direction)?;
        Some((&mut self.open[index].transfer, count))
    }
}

impl File {
    fn close(self, context: &mut Context, is_whole: bool) -> u64 {
        let Carrier { transaction, direction, .. } = self.transfer.carrier;
        let mut part = context.part(ids::NFS, transaction, direction, Stage::Head);
        part.note_number(note::CHUNKS, self.chunks);
        part.note_number(note::IS_WHOLE, is_whole.into());
        context.emit(part);
        self.transfer.close(context, is_whole);
        transaction
    }
}
