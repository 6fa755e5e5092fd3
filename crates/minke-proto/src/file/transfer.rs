//! A file that is read or written in chunks, at offsets, in any order.

use crate::Context;
use crate::file::{Carrier, OpenFile};
use crate::memory::Held;

/// How much may wait for an earlier chunk. Past it, the hole is taken for a gap.
const QUEUE_CHUNKS: usize = 64;
const QUEUE_BYTES: u64 = 16 << 20;

/// What is wrong with a chunk's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Disorder {
    /// Some of its bytes have come before. The earlier ones count.
    Overlap,
    TooManyChunks,
    TooManyBytes,
}

#[derive(Debug)]
pub(crate) struct Transfer {
    pub carrier: Carrier,
    file: OpenFile,
    /// The offset up to which `file` has been given bytes or gaps.
    position: u64,
    /// Chunks that came early, the lowest offset last.
    queue: Vec<(u64, Held)>,
    current: Chunk,
}

#[derive(Debug)]
enum Chunk {
    /// It goes straight to the file. This is the offset of its next byte.
    InOrder(u64),
    Early(u64, Held),
    None,
}

impl Transfer {
    pub fn new(context: &mut Context, carrier: Carrier, name: &[u8]) -> Self {
        let file = OpenFile::new(context, carrier, name);
        Self { carrier, file, position: 0, queue: Vec::new(), current: Chunk::None }
    }

    /// Announces a chunk, whose bytes follow.
    pub fn begin(&mut self, context: &mut Context, offset: u64, length: u64) -> Option<Disorder> {
        self.settle(context);
        if length == 0 {
            return None;
        }
        if offset <= self.position {
            self.current = Chunk::InOrder(offset);
            return (offset < self.position).then_some(Disorder::Overlap);
        }
        let queued: u64 = self.queue.iter().map(|(_, bytes)| bytes.len() as u64).sum();
        let disorder = if self.queue.len() == QUEUE_CHUNKS {
            Disorder::TooManyChunks
        } else if queued + length > QUEUE_BYTES {
            Disorder::TooManyBytes
        } else {
            self.current = Chunk::Early(offset, Held::default());
            return None;
        };
        context.counters.oversized_messages += 1;
        self.skip_to(context, offset);
        self.current = Chunk::InOrder(offset);
        Some(disorder)
    }

    /// The next bytes of the chunk.
    pub fn push(&mut self, context: &mut Context, bytes: &[u8]) {
        if let Chunk::Early(offset, held) = &mut self.current {
            if held.push(context, bytes) {
                return;
            }
            let next = offset.saturating_add(held.len() as u64);
            self.settle(context);
            self.skip_to(context, next);
            self.current = Chunk::InOrder(next);
        }
        if let Chunk::InOrder(offset) = self.current {
            self.place(context, offset, bytes);
            self.current = Chunk::InOrder(offset.saturating_add(bytes.len() as u64));
        }
    }

    /// The next `length` bytes of the chunk are missing.
    pub fn gap(&mut self, context: &mut Context, length: u64) {
        match &self.current {
            Chunk::InOrder(offset) => {
                let next = offset.saturating_add(length);
                self.place(context, next, &[]);
                self.current = Chunk::InOrder(next);
            }
            Chunk::Early(offset, held) => {
                let next = offset.saturating_add(held.len() as u64).saturating_add(length);
                self.begin(context, next, 1);
            }
            Chunk::None => {}
        }
    }

    /// Inspects what is still queued, and ends the file. Its transaction stays open.
    pub fn close(mut self, context: &mut Context, is_whole: bool) {
        self.settle(context);
        while let Some((offset, mut held)) = self.queue.pop() {
            let bytes = held.take(context);
            self.place(context, offset, &bytes);
        }
        self.file.close(context, is_whole);
    }

    /// Ends the chunk, and passes on the queued ones whose turn has come.
    fn settle(&mut self, context: &mut Context) {
        if let Chunk::Early(offset, held) = std::mem::replace(&mut self.current, Chunk::None)
            && !held.is_empty()
        {
            let index = self.queue.partition_point(|&(other, _)| other > offset);
            self.queue.insert(index, (offset, held));
        }
        self.skip_to(context, self.position);
    }

    /// Stops waiting for anything before `target`.
    fn skip_to(&mut self, context: &mut Context, target: u64) {
        loop {
            let due = target.max(self.position);
            let Some((offset, mut held)) = self.queue.pop_if(|(offset, _)| *offset <= due) else {
                return self.place(context, target, &[]);
            };
            let bytes = held.take(context);
            self.place(context, offset, &bytes);
        }
    }

    fn place(&mut self, context: &mut Context, offset: u64, bytes: &[u8]) {
        // No file is this long, and so sizes cannot overflow.
        let offset = offset.min(u64::MAX / 2);
        if offset > self.position {
            self.file.gap(offset - self.position);
            self.position = offset;
        }
        let repeated = (self.position - offset).min(bytes.len() as u64) as usize;
        if repeated < bytes.len() {
            self.file.push(context, &bytes[repeated..]);
            self.position += (bytes.len() - repeated) as u64;
        }
    }
}
