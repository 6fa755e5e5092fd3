use std::sync::atomic::{AtomicBool, Ordering};

use crate::{LinkType, Timestamp};

/// One captured frame. Its bytes are in the [`Batch`] that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Its place among all frames of the run, from 1.
    pub sequence: u64,
    /// When it was captured.
    pub time: Timestamp,
    /// What its bytes start with.
    pub link: LinkType,
    /// Where its bytes start in [`Batch::bytes`].
    pub start: u32,
    /// How many bytes were captured.
    pub length: u32,
    /// How many bytes were on the wire.
    pub wire_length: u32,
}

/// What should become of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Let it through.
    Forward,
    /// Stop it.
    Drop,
}

/// Frames that travel through every stage together. A batch is refilled, never reallocated.
#[derive(Debug, Default)]
pub struct Batch {
    /// It never shrinks, so that refilling it zeroes nothing. Only `used` bytes are current.
    pub(crate) bytes: Vec<u8>,
    pub(crate) used: usize,
    pub(crate) frames: Vec<Frame>,
    /// One slot for each frame; atomic, so that workers can share a batch.
    pub(crate) dropped: Vec<AtomicBool>,
}

impl Batch {
    /// The memory that all frames point into.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.used]
    }

    /// The frames, in capture order.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The captured bytes of one of this batch's frames.
    pub fn bytes_of(&self, frame: &Frame) -> &[u8] {
        &self.bytes[frame.start as usize..][..frame.length as usize]
    }

    /// The verdict on the frame at `index`: forward, until one is set.
    pub fn verdict(&self, index: usize) -> Verdict {
        if self.dropped[index].load(Ordering::Relaxed) { Verdict::Drop } else { Verdict::Forward }
    }

    /// Records the verdict on the frame at `index`, and says whether that changed it.
    pub fn set_verdict(&self, index: usize, verdict: Verdict) -> bool {
        let drops = verdict == Verdict::Drop;
        self.dropped[index].swap(drops, Ordering::Relaxed) != drops
    }

    /// Forgets every frame, and keeps the memory.
    pub fn clear(&mut self) {
        self.used = 0;
        self.frames.clear();
        self.dropped.clear();
    }

    /// Copies a whole frame in, numbered after the batch's last frame, or 1.
    ///
    /// # Panics
    ///
    /// If the batch would reach 4 GiB.
    pub fn push(&mut self, time: Timestamp, link: LinkType, bytes: &[u8]) {
        let (start, end) = (self.used, self.used + bytes.len());
        assert!(u32::try_from(end).is_ok(), "a batch holds less than 4 GiB");
        self.room(end).copy_from_slice(bytes);
        self.used = end;
        let sequence = self.frames.last().map_or(1, |last| last.sequence + 1);
        let length = bytes.len() as u32;
        self.frames.push(Frame {
            sequence,
            time,
            link,
            start: start as u32,
            length,
            wire_length: length,
        });
        self.dropped.push(AtomicBool::new(false));
    }

    /// The memory from the bytes in use up to `end`.
    pub(crate) fn room(&mut self, end: usize) -> &mut [u8] {
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        &mut self.bytes[self.used..end]
    }
}
