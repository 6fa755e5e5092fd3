//! From a key to the patterns that have it, and one word of each to compare.

use std::ops::Range;

use super::crowd::Crowds;
use super::keys::Key;
use super::shape::Shape;
use crate::Pattern;
use crate::vector::prefetch;
use crate::verify::load;

/// A bucket with more entries is split by a tree.
pub(super) const BUCKET_LIMIT: usize = 8;

/// A few entries, or a node of a crowd's tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Bucket(u32);

impl Bucket {
    const CROWDED: u32 = 15;

    pub(super) fn of_entries(entries: Range<usize>) -> Self {
        debug_assert!(entries.len() <= BUCKET_LIMIT);
        Self((entries.start << 4 | entries.len()) as u32)
    }

    pub(super) fn of_node(node: usize) -> Self {
        Self((node as u32) << 4 | Self::CROWDED)
    }

    #[inline(always)]
    pub(super) fn is_crowded(self) -> bool {
        self.0 & 15 == Self::CROWDED
    }

    /// The first entry, or the node.
    #[inline(always)]
    pub(super) fn index(self) -> u32 {
        self.0 >> 4
    }

    #[inline(always)]
    pub(super) fn len(self) -> usize {
        (self.0 & 15) as usize
    }
}

/// A pattern under one of its keys, with the whole of it if it fits a word, else one of its ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    value: u64,
    pub(super) pattern: u32,
    /// Where the word is, from the sample.
    distance: i16,
    /// A bit for each byte whose case is ignored.
    caseless: u8,
    /// The pattern's length, or `HEAD` or `TAIL`.
    extent: u8,
}

const HEAD: u8 = 9;
const TAIL: u8 = 10;

impl Entry {
    fn new(key: Key, patterns: &[Pattern]) -> Self {
        let pattern = patterns[key.pattern as usize];
        let length = pattern.bytes.len();
        // The end that is further from the key has more to tell.
        let (at, extent) = match length.checked_sub(9) {
            None => (0, length as u8),
            Some(_) if 2 * usize::from(key.offset) < length - 8 && length < i16::MAX as usize => {
                (length - 8, TAIL)
            }
            Some(_) => (0, HEAD),
        };
        let letters = pattern.bytes[at..].iter().take(8);
        let caseless =
            letters.rfold(0, |bits, &byte| bits << 1 | u8::from(pattern.ignored_bits(byte) != 0));
        let distance = (at as isize - key.sample()) as i16;
        let entry = Self { value: 0, pattern: key.pattern, distance, caseless, extent };
        Self { value: load(pattern.bytes, at) & entry.mask(), ..entry }
    }

    #[inline(always)]
    fn mask(&self) -> u64 {
        WIDTH_MASKS[usize::from(self.extent & 15)] & CASE_MASKS[usize::from(self.caseless)]
    }

    /// Where its word would be, if its key's sample is at `sample`. This may wrap around.
    #[inline(always)]
    pub(super) fn word_start(&self, sample: usize) -> usize {
        sample.wrapping_add_signed(self.distance.into())
    }

    #[inline(always)]
    pub(super) fn word_is_at(&self, haystack: &[u8], at: usize) -> bool {
        match haystack.get(at..).and_then(<[u8]>::first_chunk) {
            Some(&word) => u64::from_le_bytes(word) & self.mask() == self.value,
            None => {
                let fits = haystack
                    .len()
                    .checked_sub(at)
                    .is_some_and(|rest| rest >= usize::from(self.extent));
                fits && load(haystack, at) & self.mask() == self.value
            }
        }
    }

    /// Whether its word is the whole pattern.
    #[inline(always)]
    pub(super) fn is_whole(&self) -> bool {
        self.extent < HEAD
    }

    /// Where the pattern would start, given its length. This may wrap around.
    #[inline(always)]
    pub(super) fn pattern_start(&self, sample: usize, length: usize) -> usize {
        self.word_start(sample).wrapping_sub(if self.extent == TAIL { length - 8 } else { 0 })
    }
}

static WIDTH_MASKS: [u64; 16] = {
    let mut masks = [u64::MAX; 16];
    let mut width = 0;
    while width < 8 {
        masks[width] = (1 << (8 * width)) - 1;
        width += 1;
    }
    masks
};

static CASE_MASKS: [u64; 256] = {
    let mut masks = [u64::MAX; 256];
    let mut letters = 1;
    while letters < masks.len() {
        masks[letters] = masks[letters & (letters - 1)] & !(0x20 << (8 * letters.trailing_zeros()));
        letters += 1;
    }
    masks
};

/// A bucket, and a Bloom filter of its keys that spares most visits to it.
#[derive(Clone, Copy)]
struct Slot {
    bucket: Bucket,
    marks: u32,
}

#[derive(Clone)]
pub(super) struct Directory {
    slots: Box<[Slot]>,
    shift: u32,
    pub(super) entries: Box<[Entry]>,
    pub(super) crowds: Crowds,
}

impl Directory {
    pub(super) fn new(patterns: &[Pattern], keys: Vec<Key>) -> Self {
        let bits = keys.len().next_power_of_two().ilog2().max(2);
        let shift = 32 - bits;
        let tickets =
            Vec::from_iter(keys.iter().map(|key| Ticket::new(key.shape, key.word(patterns))));

        // A counting sort. Each bucket holds its size, then its end, and counts down to its start.
        let mut slots: Box<[Slot]> = vec![Slot { bucket: Bucket(0), marks: 0 }; 1 << bits].into();
        for ticket in &tickets {
            let slot = &mut slots[ticket.slot(shift)];
            slot.bucket.0 += 1;
            slot.marks |= ticket.marks();
        }
        let mut total = 0;
        for Slot { bucket, .. } in &mut slots {
            total += bucket.0;
            bucket.0 = total;
        }
        let mut sorted = keys.clone();
        for (key, ticket) in keys.into_iter().zip(tickets).rev() {
            let Bucket(end) = &mut slots[ticket.slot(shift)].bucket;
            *end -= 1;
            sorted[*end as usize] = key;
        }

        let mut crowds = Crowds::default();
        let mut end = sorted.len();
        for Slot { bucket, .. } in slots.iter_mut().rev() {
            let start = bucket.0 as usize;
            *bucket = crowds.organise(patterns, &mut sorted, start..end);
            end = start;
        }
        let entries = sorted.iter().enumerate().map(|(index, &key)| {
            // The keys are in no order of their patterns, which a huge set has far from the cache.
            if let Some([near, .., far]) = sorted.get(index + 8..index + 16) {
                prefetch(patterns, far.pattern as usize);
                prefetch(patterns[near.pattern as usize].bytes, 0);
            }
            Entry::new(key, patterns)
        });
        let entries = entries.collect();
        Self { slots, shift, entries, crowds }
    }

    /// Starts to fetch the slot of the key at the start of `word`, and gives what finds it again.
    #[inline(always)]
    pub(super) fn request(&self, shape: Shape, word: u64) -> Ticket {
        let ticket = Ticket::new(shape, word);
        prefetch(&self.slots, ticket.slot(self.shift));
        ticket
    }

    /// The key's bucket, and whether the key may be in it.
    #[inline(always)]
    pub(super) fn collect(&self, ticket: Ticket) -> (Bucket, bool) {
        let slot = self.slots[ticket.slot(self.shift)];
        (slot.bucket, ticket.marks() & !slot.marks == 0)
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(&*self.slots) + size_of_val(&*self.entries) + self.crowds.memory_usage()
    }
}

/// A key's shape in the low two bits, and a hash of it in the rest. So shapes never share a slot,
/// through which a sample would reach one entry twice.
#[derive(Clone, Copy)]
pub(super) struct Ticket(u32);

impl Ticket {
    #[inline(always)]
    fn new(shape: Shape, word: u64) -> Self {
        Self((shape.hash(word) >> 32) as u32 & !3 | shape as u32)
    }

    #[inline(always)]
    fn slot(self, shift: u32) -> usize {
        (self.0 >> shift & !3 | self.0 & 3) as usize
    }

    #[inline(always)]
    fn marks(self) -> u32 {
        1 << (self.0 >> 2 & 31) | 1 << (self.0 >> 7 & 31)
    }
}
