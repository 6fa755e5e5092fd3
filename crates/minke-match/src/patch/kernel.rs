//! The first round: one block of input through the filters.

use std::ops::ControlFlow;

use super::filters::{Filters, Hits, PairFilters, WindowFilter};
use crate::vector::{Kernel, Simd, WINDOW};

/// The positions that one word of a [`Positions`] covers.
const GROUP: usize = u64::BITS as usize;

/// The positions that are filtered before any is verified.
pub(super) const BLOCK: usize = 8 * GROUP;

/// The vectors that are filtered together, so that one's gather overlaps the other's work.
pub(super) const UNROLLED: usize = 2;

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
    pub(super) fn drain<B>(
        &mut self,
        mut visit: impl FnMut(usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut occupied = std::mem::take(&mut self.occupied);
        while occupied != 0 {
            let index = occupied.trailing_zeros() as usize;
            let mut bits = self.groups[index];
            while bits != 0 {
                visit(index * GROUP + bits.trailing_zeros() as usize)?;
                bits &= bits - 1;
            }
            occupied &= occupied - 1;
        }
        ControlFlow::Continue(())
    }

    /// Counts the positions, and leaves the set empty.
    pub(super) fn take_count(&mut self) -> usize {
        let occupied = std::mem::take(&mut self.occupied);
        let groups = self.groups.iter().enumerate();
        groups.map(|(index, bits)| (bits.count_ones() * (occupied >> index & 1)) as usize).sum()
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
    let Some(pairs) = &filters.pairs else {
        return Hits { short: 0, long: scalar_windows(&filters.windows, input, count) };
    };
    // Filter 3 has a loop of its own, so that neither loop branches on what a filter says.
    let mut hits = scalar_pairs(pairs, input, count);
    let mut undecided = hits.long;
    while undecided != 0 {
        let offset = undecided.trailing_zeros();
        let window = input[offset as usize..].first_chunk();
        hits.long ^=
            u64::from(!window.is_some_and(|&window| filters.windows.test(window))) << offset;
        undecided &= undecided - 1;
    }
    hits
}

#[inline(always)]
fn scalar_pairs(filters: &PairFilters, input: &[u8], count: usize) -> Hits {
    // Going backwards, the pair takes one new byte a step. A zero stands in for the byte past the end.
    let mut pair = input.get(count).map_or(0, |&byte| u16::from(byte));
    let mut hits = Hits::default();
    for &byte in input[..count].iter().rev() {
        pair = pair << 8 | u16::from(byte);
        let Hits { short, long } = filters.test(pair);
        hits = Hits { short: hits.short * 2 + short, long: hits.long * 2 + long };
    }
    hits
}

#[inline(always)]
fn scalar_windows(filter: &WindowFilter, input: &[u8], count: usize) -> u64 {
    let windows = input[..input.len().min(count + WINDOW - 1)].array_windows();
    windows.rfold(0, |hits, &window| hits * 2 + u64::from(filter.test(window)))
}

/// Filters the first `VECTORS * S::LANES` positions of `input`.
#[inline(always)]
fn vectors<S: Simd, const VECTORS: usize>(simd: S, filters: &Filters, input: &[u8]) -> Hits {
    let input = &input[..VECTORS * S::LANES + WINDOW - 1];
    let mut windows = [simd.splat(0); VECTORS];
    for (index, window) in windows.iter_mut().enumerate() {
        *window = simd.windows(&input[index * S::LANES..]);
    }
    let mut hits = Hits { short: 0, long: u64::MAX };
    if let Some(pairs) = &filters.pairs {
        hits.long = 0;
        for (index, &window) in windows.iter().enumerate() {
            hits.add(pairs.test_vector(simd, window), index * S::LANES);
        }
        if hits.long == 0 {
            return hits;
        }
    }
    // Every lane goes through filter 3: that is cheaper than packing those that passed filter 2.
    let mut third = 0;
    for (index, &window) in windows.iter().enumerate() {
        third |= filters.windows.test_vector(simd, window) << (index * S::LANES);
    }
    hits.long &= third;
    hits
}

/// Filters `GROUP` positions.
#[inline(always)]
fn whole_group<S: Simd>(simd: S, filters: &Filters, input: &[u8]) -> Hits {
    let input = &input[..GROUP + WINDOW - 1];
    let mut hits = Hits::default();
    for step in 0..GROUP / (UNROLLED * S::LANES) {
        let offset = step * UNROLLED * S::LANES;
        hits.add(vectors::<S, UNROLLED>(simd, filters, &input[offset..]), offset);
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
            hits.add(vectors::<S, 1>(simd, filters, &input[offset..]), offset);
            done = offset + S::LANES;
        }
    }
    if done < count {
        hits.add(scalar_group(filters, &input[done..], count - done), done);
    }
    hits
}
