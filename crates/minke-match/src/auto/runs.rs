//! Finds the patterns that are one byte repeated.
//!
//! Padding, sleds and indentation make such patterns match at every position of a run, and they
//! are most of the matches in real traffic. Measuring the run once gives all of them by arithmetic.

use std::ops::Range;

use super::cost;
use super::output::{Output, Stop};
use super::shape::MIN_KEYED;
use super::sweep::{BLOCK, Candidate, Filter, Step, position};
use crate::Pattern;
use crate::vector::Simd;

/// A longer pattern has keys. A run is measured this far past its block.
const LONGEST: usize = 256;
const CASE_BITS: u32 = 0x2020_2020;

/// Whether one byte, repeated, matches `pattern`.
pub(super) fn is_run(pattern: Pattern) -> bool {
    pattern.bytes.iter().all(|&byte| (byte ^ pattern.bytes[0]) & !pattern.ignored_bits(byte) == 0)
}

/// Whether [`Runs`] finds `pattern`.
pub(super) fn covers(pattern: Pattern) -> bool {
    (MIN_KEYED..=LONGEST).contains(&pattern.bytes.len()) && is_run(pattern)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Repeat {
    /// With the `ignored` bits set.
    byte: u8,
    ignored: u8,
    length: u16,
    pattern: u32,
}

#[derive(Clone)]
pub(super) struct Runs {
    /// Sorted by `byte` without its case bit, and then in their own order.
    repeats: Box<[Repeat]>,
    /// Where each byte's repeats start.
    starts: Box<[u32; 257]>,
}

impl Runs {
    pub(super) fn new(patterns: &[Pattern]) -> Option<Self> {
        let covered = (0..).zip(patterns).filter(|&(_, &pattern)| covers(pattern));
        let mut repeats: Vec<Repeat> = covered
            .map(|(index, pattern)| {
                let ignored = pattern.ignored_bits(pattern.bytes[0]);
                let length = pattern.bytes.len() as u16;
                Repeat { byte: pattern.bytes[0] | ignored, ignored, length, pattern: index }
            })
            .collect();
        repeats.sort_unstable_by_key(|&repeat| (repeat.byte | 0x20, repeat));
        let starts = std::array::from_fn(|byte| {
            repeats.partition_point(|repeat| usize::from(repeat.byte | 0x20) < byte) as u32
        });
        (!repeats.is_empty()).then(|| Self { repeats: repeats.into(), starts: Box::new(starts) })
    }

    /// Reports the patterns that start in the block at the start of `input`. `starts` are where
    /// runs of four or more begin there, case aside.
    #[inline(always)]
    pub(super) fn examine(
        &self,
        input: &[u8],
        starts: &[Candidate],
        output: &mut Output,
    ) -> Result<(), Stop> {
        let input = &input[..input.len().min(BLOCK + LONGEST)];
        output.spent += cost::TINY_CANDIDATE * starts.len();
        for start in starts.iter().copied().map(position) {
            let folded = input[start] | 0x20;
            let [first, end] = [0, 1].map(|nth| self.starts[usize::from(folded) + nth] as usize);
            if first == end {
                continue;
            }
            let run = start..start + run_length(&input[start..], 0x20);
            for alike in
                self.repeats[first..end].chunk_by(|left, right| left.kind() == right.kind())
            {
                output.spent += cost::RUN;
                report_in(input, run.clone(), alike, output)?;
            }
        }
        Ok(())
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(&*self.repeats) + size_of_val(&*self.starts)
    }
}

impl Repeat {
    fn kind(self) -> (u8, u8) {
        (self.byte, self.ignored)
    }
}

/// Reports `alike`, which differ only in length and are in its order, within a run in mixed case.
#[inline(always)]
fn report_in(
    input: &[u8],
    mut run: Range<usize>,
    alike: &[Repeat],
    output: &mut Output,
) -> Result<(), Stop> {
    let Repeat { byte, ignored, length: shortest, .. } = alike[0];
    while run.len() >= shortest.into() && run.start < BLOCK {
        let length = run_length(&input[run.start..], ignored);
        if input[run.start] | ignored == byte {
            for repeat in alike.iter().take_while(|repeat| usize::from(repeat.length) <= length) {
                let end = BLOCK.min(run.start + length + 1 - usize::from(repeat.length));
                output.push_each(repeat.pattern, run.start..end)?;
            }
        }
        run.start += length;
    }
    Ok(())
}

/// How many bytes at the start of `input` are the same as its first, but for the `ignored` bits.
#[inline(always)]
fn run_length(input: &[u8], ignored: u8) -> usize {
    let [first, heeded] = [input[0], !ignored].map(|byte| u64::from_ne_bytes([byte; 8]));
    let (words, rest) = input.as_chunks();
    for (nth, &word) in words.iter().enumerate() {
        let different = (u64::from_le_bytes(word) ^ first) & heeded;
        if different != 0 {
            return 8 * nth + different.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|&&byte| (byte ^ input[0]) & !ignored == 0).count()
}

/// Passes the first position of each run of four bytes or more, case aside.
#[derive(Default)]
pub(super) struct RunStarts {
    /// Whether the position before this step began four equal bytes.
    carry: std::cell::Cell<u64>,
}

impl Filter for RunStarts {
    type Words<S: Simd> = ();

    #[inline(always)]
    fn fetch<S: Simd>(&self, _: S, _: &[u8]) {}

    #[inline(always)]
    fn sift<S: Simd>(&self, mut step: Step<S>, (): ()) {
        let simd = step.simd;
        let mut different = simd.splat(0);
        for offset in [1, 2, 3] {
            different = simd.or(different, simd.xor(step.load(0), step.load(offset)));
        }
        let in_run = !simd.nonzero_bytes(simd.and(different, simd.splat(!CASE_BITS)));
        let before = in_run << 1 | self.carry.replace(in_run >> (4 * S::LANES - 1) & 1);
        step.note_bits(in_run & !before);
    }
}
