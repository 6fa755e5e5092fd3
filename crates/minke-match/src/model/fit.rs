//! Fits the constants on this machine. As in the paper, they come from random patterns, and never
//! from the set whose time is predicted.

use std::convert::Infallible;
use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::cost::{DfcCosts, PatchCosts};
use super::random::Random;
use crate::dfc::Dfc;
use crate::patch::Patch;
use crate::vector::{Cpu, WINDOW};
use crate::verify::{Verifier, WORD};
use crate::{Match, Pattern};

/// Too long for a branch predictor to learn.
const INPUT_BYTES: usize = 1 << 20;
/// Enough to give filter 2 a hit rate of 6%, and nearly every vector a hit.
const MANY: usize = 4000;
/// How long a measurement is repeated.
const PATIENCE: Duration = Duration::from_millis(50);

pub(super) struct Workloads {
    /// Of two and three bytes.
    short: Vec<Vec<u8>>,
    long: Vec<Vec<u8>>,
    random: Vec<u8>,
    /// With the starts of long patterns. Random bytes reach their tables too seldom to be timed.
    planted: Vec<u8>,
}

impl Workloads {
    pub(super) fn new() -> Self {
        let mut source = Random(2);
        let (short, long) = (source.strings(MANY, 2..WINDOW), source.strings(MANY, WINDOW..51));
        let random = source.bytes(INPUT_BYTES);
        let mut planted = random.clone();
        for stretch in planted.chunks_exact_mut(4 * WORD) {
            let pattern = &long[source.below(MANY)];
            let start = &pattern[..pattern.len().min(WORD)];
            stretch[source.below(3 * WORD)..][..start.len()].copy_from_slice(start);
        }
        Self { short, long, random, planted }
    }

    fn patterns(&self, short: usize, long: usize) -> Vec<Pattern<'_>> {
        self.short[..short].iter().chain(&self.long[..long]).map(|it| Pattern::new(it)).collect()
    }

    pub(super) fn fit_patch(&self, cpu: Cpu, unfiltered: f64) -> PatchCosts {
        let build = |short, long| Patch::new(&self.patterns(short, long), cpu);
        let filtering = |patch: &Patch, input| time(input, || patch.count_candidates(input));
        let point = |patch: Patch| {
            (patch.count_rates(&self.random).second_any_lane, filtering(&patch, &self.random))
        };
        let (pairs, third) = line(point(build(1, 1)), point(build(1, MANY)));
        let verifying = |patch: &Patch, input| {
            let extra = time_patch(patch, input) - filtering(patch, input);
            for_each_of(extra, patch.count_candidates(input), input)
        };
        let long_only = build(0, MANY);
        PatchCosts {
            pairs,
            third,
            third_alone: filtering(&long_only, &self.random),
            verify_short: verifying(&build(MANY, 0), &self.random),
            verify_long: verifying(&long_only, &self.planted),
            unfiltered,
        }
    }

    pub(super) fn fit_unfiltered(&self) -> f64 {
        let verifier = Verifier::new(&self.patterns(0, MANY), |_| true);
        let input = &self.random;
        time(input, || {
            (0..input.len()).try_for_each(|start| verifier.verify(input, start, &mut consume))
        })
    }

    pub(super) fn fit_dfc(&self) -> DfcCosts {
        let (few, many) = (Dfc::new(&self.patterns(1, 1)), Dfc::new(&self.patterns(1, MANY)));
        let filtering = |dfc: &Dfc, input| time(input, || dfc.count_candidates(input));
        let point =
            |dfc: &Dfc| (dfc.count_rates(&self.random).initial, filtering(dfc, &self.random));
        let (initial, classes) = line(point(&few), point(&many));
        let verifying = |dfc: &Dfc, input| {
            let extra = time_dfc(dfc, input) - filtering(dfc, input);
            for_each_of(extra, dfc.count_candidates(input), input)
        };
        DfcCosts {
            initial,
            classes,
            verify_short: verifying(&Dfc::new(&self.patterns(MANY, 0)), &self.random),
            verify_long: verifying(&many, &self.planted),
        }
    }
}

/// The intercept and slope through two points. Noise never makes a cost negative.
fn line((low_rate, low_time): (f64, f64), (high_rate, high_time): (f64, f64)) -> (f64, f64) {
    let slope = ((high_time - low_time) / (high_rate - low_rate)).max(0.0);
    ((low_time - slope * low_rate).max(0.0), slope)
}

/// Turns a time for each byte of `input` into one for each of its `candidates`.
fn for_each_of(time: f64, candidates: usize, input: &[u8]) -> f64 {
    time.max(0.0) * input.len() as f64 / candidates as f64
}

pub(super) fn time_patch(patch: &Patch, input: &[u8]) -> f64 {
    time(input, || patch.try_for_each(input, &mut consume))
}

pub(super) fn time_dfc(dfc: &Dfc, input: &[u8]) -> f64 {
    time(input, || dfc.try_for_each(input, &mut consume))
}

fn consume(hit: Match) -> ControlFlow<Infallible> {
    black_box(hit.pattern);
    ControlFlow::Continue(())
}

/// Nanoseconds for each byte of `input`, in the run that other work disturbed least.
fn time<T>(input: &[u8], search: impl Fn() -> T) -> f64 {
    let (began, mut best) = (Instant::now(), Duration::MAX);
    while best == Duration::MAX || began.elapsed() < PATIENCE {
        let start = Instant::now();
        black_box(black_box(&search)());
        best = best.min(start.elapsed());
    }
    best.as_nanos() as f64 / input.len().max(1) as f64
}
