use std::sync::atomic::{AtomicU8, Ordering};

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

const DROPPED: u8 = 1;

/// What is known of a live frame beyond its bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Label {
    /// Whether its checksums have been checked already, or are yet to be filled in.
    pub is_vouched_for: bool,
    /// Whether the filter expression leaves it out. Inline, it is forwarded unseen.
    pub is_filtered_out: bool,
    /// Whether it is forwarded unseen, because minke has fallen behind.
    pub is_bypassed: bool,
    /// The index of its interface or queue.
    pub port: usize,
    /// Its id in its queue.
    pub(crate) ticket: u32,
    /// The kernel's `virtio_net_hdr`: how to cut it into segments, and which checksum to fill in.
    pub(crate) offload: [u8; 10],
}

/// Frames that travel through every stage together. A batch is refilled, never reallocated.
#[derive(Debug, Default)]
pub struct Batch {
    /// It never shrinks, so that refilling it zeroes nothing. Only `used` bytes are current.
    pub(crate) bytes: Vec<u8>,
    pub(crate) used: usize,
    pub(crate) frames: Vec<Frame>,
    /// One slot for each frame; atomic, so that workers can share a batch.
    pub(crate) dropped: Vec<AtomicU8>,
    /// One for each live frame.
    pub(crate) labels: Vec<Label>,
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
        if self.dropped[index].load(Ordering::Relaxed) & DROPPED != 0 {
            Verdict::Drop
        } else {
            Verdict::Forward
        }
    }

    /// Records the verdict on the frame at `index`, and says whether that changed it. A drop is final.
    pub fn set_verdict(&self, index: usize, verdict: Verdict) -> bool {
        verdict == Verdict::Drop
            && self.dropped[index].fetch_or(DROPPED, Ordering::Relaxed) & DROPPED == 0
    }

    /// Notes whether a frame's sender, and whether its receiver, should be told that it was refused.
    pub fn reject(&self, index: usize, [sender, receiver]: [bool; 2]) {
        self.dropped[index]
            .fetch_or(u8::from(sender) << 1 | u8::from(receiver) << 2, Ordering::Relaxed);
    }

    /// What [`Self::reject`] has noted.
    pub fn rejections(&self, index: usize) -> [bool; 2] {
        [1, 2].map(|bit| self.dropped[index].load(Ordering::Relaxed) >> bit & 1 == 1)
    }

    /// What the kernel said of the frame at `index`, if it was captured live.
    #[inline]
    pub fn label(&self, index: usize) -> Option<&Label> {
        self.labels.get(index)
    }

    /// Forgets every frame, and keeps the memory.
    pub fn clear(&mut self) {
        self.used = 0;
        self.frames.clear();
        self.dropped.clear();
        self.labels.clear();
    }

    /// Copies a whole frame in, numbered after the batch's last frame, or 1.
    ///
    /// # Panics
    ///
    /// If the batch would reach 4 GiB.
    pub fn push(&mut self, time: Timestamp, link: LinkType, bytes: &[u8]) {
        let (sequence, length) =
            (self.frames.last().map_or(1, |last| last.sequence + 1), bytes.len() as u32);
        self.push_frame(
            Frame { sequence, time, link, start: 0, length, wire_length: length },
            bytes,
        );
    }

    /// The same for a frame from another batch, which keeps its number and its length on the wire.
    pub fn push_frame(&mut self, frame: Frame, bytes: &[u8]) {
        let (start, end) = (self.used, self.used + bytes.len());
        assert!(u32::try_from(end).is_ok(), "a batch holds less than 4 GiB");
        self.room(end).copy_from_slice(bytes);
        self.used = end;
        self.frames.push(Frame { start: start as u32, length: bytes.len() as u32, ..frame });
        self.dropped.push(AtomicU8::new(0));
    }

    /// The memory from the bytes in use up to `end`.
    pub(crate) fn room(&mut self, end: usize) -> &mut [u8] {
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        &mut self.bytes[self.used..end]
    }
}
