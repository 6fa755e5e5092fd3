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
    pub(crate) bytes: Vec<u8>,
    pub(crate) frames: Vec<Frame>,
    /// One slot for each frame; atomic, so that workers can share a batch.
    pub(crate) dropped: Vec<AtomicBool>,
}

impl Batch {
    /// The memory that all frames point into.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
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

    /// Records the verdict on the frame at `index`.
    pub fn set_verdict(&self, index: usize, verdict: Verdict) {
        self.dropped[index].store(verdict == Verdict::Drop, Ordering::Relaxed);
    }
}
