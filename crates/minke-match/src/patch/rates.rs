//! For the cost model: the share of positions that each filter lets through.

use super::Patch;
use super::filters::Hits;
use super::kernel::UNROLLED;
use crate::Pattern;
use crate::model::{Frequencies, share};
use crate::pattern::fold_case;
use crate::vector::{Kernel, Simd, WINDOW};

/// Without filters 1 and 2, `first` is zero and `second` is one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PatchRates {
    pub(crate) first: f64,
    pub(crate) second: f64,
    /// The share of the kernel's steps in which any lane passes filter 2.
    pub(crate) second_any_lane: f64,
    /// Passing filters 2 and 3.
    pub(crate) third: f64,
    /// Passing filter 3, if nothing stood before it.
    pub(crate) third_alone: f64,
}

impl Patch {
    /// Whether there are short patterns, and so filters 1 and 2.
    pub(crate) fn has_pair_filters(&self) -> bool {
        self.filters.pairs.is_some()
    }

    /// The positions that go through filter 3 together, or skip it together.
    pub(crate) fn step(&self) -> usize {
        let mut positions = 1;
        self.cpu.run(Step(&mut positions));
        positions
    }

    /// `patterns` are those that the filters were built from.
    pub(crate) fn predict_rates(&self, patterns: &[Pattern], input: &Frequencies) -> PatchRates {
        let mut folded = Frequencies([0.0; 256]);
        for (byte, frequency) in (0..).zip(input.0) {
            folded.0[fold_case(byte) as usize] += frequency;
        }
        // For each pair with its case folded, the chance of a spelling that passes filter 2.
        let mut passing = vec![0.0; 1 << 16];
        let mut first = 0.0;
        for pair in 0..=u16::MAX {
            let (hits, chance) = (self.test_pair(pair), input.chance(&pair.to_le_bytes()));
            first += hits.short as f64 * chance;
            passing[fold_case(pair.into()) as usize] += hits.long as f64 * chance;
        }
        let second = passing.iter().sum::<f64>().min(1.0);

        // Filter 3 passes the windows that patterns start with, and others by accident.
        let windows = patterns.iter().filter_map(|pattern| pattern.bytes.first_chunk());
        let fold = |&window| fold_case(u32::from_le_bytes(window).into()) as u32;
        let mut windows: Vec<_> = windows.map(fold).collect();
        windows.sort_unstable();
        windows.dedup();
        let (mut entered, mut entered_alone) = (0.0, 0.0);
        for window in windows {
            let bytes = window.to_le_bytes();
            entered += passing[usize::from(window as u16)] * folded.chance(&bytes[2..]);
            entered_alone += folded.chance(&bytes);
        }
        let accident = self.filters.windows.false_hit_rate();
        PatchRates {
            first,
            second,
            second_any_lane: 1.0 - (1.0 - second).powi(self.step() as i32),
            third: entered + (second - entered) * accident,
            third_alone: entered_alone + (1.0 - entered_alone) * accident,
        }
    }

    pub(crate) fn count_rates(&self, input: &[u8]) -> PatchRates {
        let (mut first, mut second, mut steps, mut third, mut third_alone) = (0, 0, 0, 0, 0);
        let (step, mut last_step) = (self.step(), None);
        for (position, &window) in input.array_windows::<WINDOW>().enumerate() {
            let hits = self.test_pair(u32::from_le_bytes(window) as u16);
            let passes_third = usize::from(self.filters.windows.test(window));
            first += hits.short as usize;
            third_alone += passes_third;
            if hits.long != 0 {
                second += 1;
                third += passes_third;
                steps += usize::from(last_step.replace(position / step) != Some(position / step));
            }
        }
        let positions = input.len().saturating_sub(WINDOW - 1);
        PatchRates {
            first: share(first, positions),
            second: share(second, positions),
            second_any_lane: share(steps, positions.div_ceil(step)),
            third: share(third, positions),
            third_alone: share(third_alone, positions),
        }
    }

    fn test_pair(&self, pair: u16) -> Hits {
        self.filters.pairs.as_ref().map_or(Hits { short: 0, long: 1 }, |pairs| pairs.test(pair))
    }
}

struct Step<'a>(&'a mut usize);

impl Kernel for Step<'_> {
    fn run_scalar(self) {}

    fn run_vector<S: Simd>(self, _: S) {
        *self.0 = UNROLLED * S::LANES;
    }
}
