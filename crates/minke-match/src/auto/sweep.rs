//! Runs a filter over a block of input, a vector at a time, and lists the places that pass.

use crate::stack_list::{StackList, Writer};
use crate::vector::{Simd, prefetch};

/// The bytes that go through each round together: a packet's payload, and a multiple of any step.
pub(super) const BLOCK: usize = 1536;
/// How far past a step a filter may read.
const MARGIN: usize = 8;
const WIDEST_STEP: usize = 64;
const PREFETCH_DISTANCE: usize = 512;

/// Room for each position, and for the slack of a vector's store.
const CAPACITY: usize = BLOCK + 16;

/// A position in a block in the low half, and what its filter says of it in the high half.
pub(super) type Candidate = u32;
pub(super) type Candidates = StackList<Candidate, CAPACITY>;

/// The bit of a candidate that says it has passed.
pub(super) const PASSED: u32 = 1 << 31;

#[inline(always)]
pub(super) fn position(candidate: Candidate) -> usize {
    usize::from(candidate as u16)
}

pub(super) trait Filter {
    /// What it reads from its table for one step.
    type Words<S: Simd>: Copy;

    /// The slow half of a step. It runs one step ahead, so that the other half has no need to wait.
    fn fetch<S: Simd>(&self, simd: S, bytes: &[u8]) -> Self::Words<S>;

    /// Notes the candidates among a step's positions.
    fn sift<S: Simd>(&self, step: Step<S>, words: Self::Words<S>);
}

/// One vector's worth of input.
pub(super) struct Step<'a, 'w, S> {
    pub(super) simd: S,
    /// The step's bytes and the margin, with zeros for any past the end of the haystack.
    bytes: &'a [u8],
    /// Where it starts in the block: a multiple of its length.
    start: usize,
    /// How many of its positions count.
    length: usize,
    candidates: &'a mut Writer<'w, Candidate, CAPACITY>,
}

impl<S: Simd> Step<'_, '_, S> {
    /// The four bytes from position `4 * i + offset`, in each lane `i`.
    #[inline(always)]
    pub(super) fn load(&self, offset: usize) -> S::Vector {
        self.simd.load(&self.bytes[offset..])
    }

    /// Notes position `4 * i + offset` for each lane `i` of `verdicts` that has [`PASSED`].
    #[inline(always)]
    pub(super) fn note_lanes(&mut self, offset: usize, verdicts: S::Vector) {
        let simd = self.simd;
        let lanes = self.length.saturating_sub(offset).div_ceil(4);
        let passed = simd.top_bits(verdicts) & ((1 << lanes) - 1);
        let positions = simd.or(simd.load(&LANE_STARTS), simd.splat((self.start + offset) as u32));
        let packed = simd.pack(simd.or(verdicts, positions), passed);
        self.candidates.push_first(passed.count_ones() as usize, packed.as_ref());
    }

    /// Notes position `i` for each bit `i` that is set. It suits few of them.
    #[inline(always)]
    pub(super) fn note_bits(&mut self, mut passed: u64) {
        passed &= u64::MAX >> (64 - self.length);
        while passed != 0 {
            self.candidates.push_if(true, self.start as u32 + passed.trailing_zeros());
            passed &= passed - 1;
        }
    }
}

const LANE_STARTS: [u8; WIDEST_STEP] = {
    let mut bytes = [0; WIDEST_STEP];
    let mut start = 0;
    while start < bytes.len() {
        bytes[start] = start as u8;
        start += 4;
    }
    bytes
};

/// The first [`BLOCK`] positions of some input, ready for any number of filters.
pub(super) struct Sweeper<'a, S> {
    simd: S,
    input: &'a [u8],
    /// Where the steps begin that would read past the end of the input.
    tail: usize,
    /// The bytes from there, and then zeros.
    padded: [u8; 2 * (WIDEST_STEP + MARGIN)],
}

impl<'a, S: Simd> Sweeper<'a, S> {
    const STEP: usize = 4 * S::LANES;

    #[inline(always)]
    pub(super) fn new(simd: S, input: &'a [u8]) -> Self {
        let tail = (input.len().saturating_sub(MARGIN) / Self::STEP * Self::STEP).min(BLOCK);
        let mut padded = [0; _];
        if tail < BLOCK {
            padded[..input.len() - tail].copy_from_slice(&input[tail..]);
        }
        Self { simd, input, tail, padded }
    }

    /// Adds the positions that pass `filter` to `candidates`.
    #[inline(always)]
    pub(super) fn sweep(&self, filter: &impl Filter, candidates: &mut Candidates) {
        let (simd, length, candidates) = (self.simd, Self::STEP, &mut candidates.writer());
        let mut start = 0;
        if self.tail > 0 {
            let input = &self.input[..self.tail + MARGIN];
            let mut bytes = &input[..length + MARGIN];
            let mut words = filter.fetch(simd, bytes);
            while let Some(next) = input.get(start + length..start + 2 * length + MARGIN) {
                prefetch(input, start + PREFETCH_DISTANCE);
                let next_words = filter.fetch(simd, next);
                filter.sift(Step { simd, bytes, start, length, candidates }, words);
                (bytes, words, start) = (next, next_words, start + length);
            }
            filter.sift(Step { simd, bytes, start, length, candidates }, words);
            start += length;
        }
        let end = BLOCK.min(self.input.len());
        while start < end {
            let bytes = &self.padded[start - self.tail..][..length + MARGIN];
            let step = Step { simd, bytes, start, length: length.min(end - start), candidates };
            filter.sift(step, filter.fetch(simd, bytes));
            start += length;
        }
    }
}
