//! The first round: one block of input through the filters.

use super::filters::{Filters, Hits};
use crate::vector::{Kernel, Simd, WINDOW};

/// The positions that one word of a [`Positions`] covers.
const GROUP: usize = u64::BITS as usize;

/// The positions that are filtered before any is verified.
pub(super) const BLOCK: usize = 8 * GROUP;

/// A set of positions in a block. As bits, it is small enough to live on the stack of every search.
#[derive(Default)]
pub(super) struct Positions {
    groups: [u64; BLOCK / GROUP],
    /// Bit `i` tells that `groups[i]` has a position. Other groups may hold stale bits.
    occupied: u32,
}

impl Positions {
    #[inline(always)]
    fn set_group(&mut self, index: usize, bits: u64) {
        self.groups[index] = bits;
        self.occupied |= u32::from(bits != 0) << index;
    }

    /// Visits each position, and leaves the set empty.
    #[inline(always)]
    pub(super) fn drain(&mut self, mut visit: impl FnMut(usize)) {
        let mut occupied = std::mem::take(&mut self.occupied);
        while occupied != 0 {
            let index = occupied.trailing_zeros() as usize;
            let mut bits = self.groups[index];
            while bits != 0 {
                visit(index * GROUP + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
            occupied &= occupied - 1;
        }
    }
}

/// Where in a block a pattern may start.
#[derive(Default)]
pub(super) struct Candidates {
    pub(super) short: Positions,
    pub(super) long: Positions,
}

impl Candidates {
    #[inline(always)]
    fn set_group(&mut self, index: usize, hits: Hits) {
        self.short.set_group(index, hits.short);
        self.long.set_group(index, hits.long);
    }
}

/// Filters the first `positions` positions of `input` into `candidates`, which starts empty.
pub(super) struct FilterBlock<'a> {
    pub(super) filters: &'a Filters,
    /// From the start of the block to the end of the haystack.
    pub(super) input: &'a [u8],
    /// No more than `BLOCK`, or than the length of `input`.
    pub(super) positions: usize,
    pub(super) candidates: &'a mut Candidates,
}

impl Kernel for FilterBlock<'_> {
    /// S-PATCH.
    #[inline(always)]
    fn run_scalar(self) {
        for index in 0..self.positions.div_ceil(GROUP) {
            let start = index * GROUP;
            let count = GROUP.min(self.positions - start);
            self.candidates
                .set_group(index, scalar_group(self.filters, &self.input[start..], count));
        }
    }

    /// V-PATCH.
    #[inline(always)]
    fn run_vector<S: Simd>(self, simd: S) {
        for index in 0..self.positions.div_ceil(GROUP) {
            let start = index * GROUP;
            let count = GROUP.min(self.positions - start);
            let input = &self.input[start..];
            let hits = if count == GROUP && input.len() >= GROUP + WINDOW - 1 {
                whole_group(simd, self.filters, input)
            } else {
                partial_group(simd, self.filters, input, count)
            };
            self.candidates.set_group(index, hits);
        }
    }
}

impl Hits {
    /// Adds `other`, whose first position is `offset`.
    #[inline(always)]
    fn add(&mut self, other: Self, offset: usize) {
        self.short |= other.short << offset;
        self.long |= other.long << offset;
    }
}

/// Filters the first `count` positions of `input`, one at a time.
#[inline(always)]
fn scalar_group(filters: &Filters, input: &[u8], count: usize) -> Hits {
    // Going backwards, the window takes one new byte a step. Zeros stand in for bytes past the end.
    let (tested, after) = input.split_at(count);
    let slide = |window: u32, &byte: &u8| window << 8 | u32::from(byte);
    let mut window = after.iter().take(WINDOW - 1).rev().fold(0, slide);
    let mut hits = Hits::default();
    for byte in tested.iter().rev() {
        window = slide(window, byte);
        let Hits { short, long } = filters.test(window);
        hits = Hits { short: hits.short << 1 | short, long: hits.long << 1 | long };
    }
    hits
}

/// Filters `GROUP` positions, two vectors at a time so that one's gather overlaps the other's work.
#[inline(always)]
fn whole_group<S: Simd>(simd: S, filters: &Filters, input: &[u8]) -> Hits {
    let input = &input[..GROUP + WINDOW - 1];
    let mut hits = Hits::default();
    for step in 0..GROUP / (2 * S::LANES) {
        let offset = step * 2 * S::LANES;
        hits.add(filters.test_vectors::<S, 2>(simd, &input[offset..]), offset);
    }
    hits
}

/// Filters the first `count` positions of `input` without reading past its end.
#[inline(always)]
fn partial_group<S: Simd>(simd: S, filters: &Filters, input: &[u8], count: usize) -> Hits {
    let with_window = count.min(input.len().saturating_sub(WINDOW - 1));
    let mut hits = Hits::default();
    let mut done = 0;
    if let Some(last_vector) = with_window.checked_sub(S::LANES) {
        while done < with_window {
            // The last vector steps back to fit. A position that is tested twice sets the same bit.
            let offset = done.min(last_vector);
            hits.add(filters.test_vectors::<S, 1>(simd, &input[offset..]), offset);
            done = offset + S::LANES;
        }
    }
    if done < count {
        hits.add(scalar_group(filters, &input[done..], count - done), done);
    }
    hits
}
