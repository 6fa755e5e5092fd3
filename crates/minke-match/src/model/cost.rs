//! The model's equations. Every cost is in nanoseconds, and every result is for one byte of input.

use crate::dfc::DfcRates;
use crate::patch::PatchRates;

/// The constants of S-PATCH, or of V-PATCH.
#[derive(Clone, Copy, Debug)]
pub(super) struct PatchCosts {
    /// Filters 1 and 2: the paper's c₁,₂.
    pub(super) pairs: f64,
    /// Filter 3 behind filter 2: the paper's c₃.
    pub(super) third: f64,
    /// Filter 3 on every position.
    pub(super) third_alone: f64,
    pub(super) verify_short: f64,
    pub(super) verify_long: f64,
    /// A lookup at every position. It nearly always misses, so the CPU predicts it, and it costs
    /// less than one behind a filter.
    pub(super) unfiltered: f64,
}

/// Which of filters 1, 2 and 3 a design has.
pub(super) type Kept = [bool; 3];

impl PatchCosts {
    /// With all three filters, these are the paper's equations 8 and 9. A scalar kernel has one
    /// lane, so they are the same.
    pub(super) fn time(&self, kept: Kept, has_short: bool, rates: &PatchRates) -> f64 {
        let [first, second, third] = kept;
        let pairs = if first || second { self.pairs } else { 0.0 };
        let unfiltered_short = if has_short && !first { self.unfiltered } else { 0.0 };
        let long = match (second, third) {
            (true, true) => self.third * rates.second_any_lane + self.verify_long * rates.third,
            (true, false) => self.verify_long * rates.second,
            (false, true) => self.third_alone + self.verify_long * rates.third_alone,
            (false, false) => self.unfiltered + self.verify_long * rates.third,
        };
        pairs + unfiltered_short + self.verify_short * rates.first + long
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct DfcCosts {
    pub(super) initial: f64,
    /// The filters of all classes, for one hit in the initial filter.
    pub(super) classes: f64,
    pub(super) verify_short: f64,
    pub(super) verify_long: f64,
}

impl DfcCosts {
    pub(super) fn time(&self, rates: &DfcRates) -> f64 {
        self.initial + self.classes * rates.initial + self.verification(rates.classes)
    }

    /// Each hit in the initial filter is looked up in the table of every class.
    pub(super) fn time_without_class_filters(&self, rates: &DfcRates) -> f64 {
        self.initial + self.verification(rates.classes.map(|class| class.and(Some(rates.initial))))
    }

    fn verification(&self, lookups: [Option<f64>; 4]) -> f64 {
        let costs = [self.verify_short, self.verify_short, self.verify_long, self.verify_long];
        lookups.into_iter().zip(costs).map(|(rate, cost)| rate.unwrap_or(0.0) * cost).sum()
    }
}

/// The paper's equation 2: the hit rate of a filter of 64 Kbit with `entries` random ones.
pub(super) fn random_hit_rate(entries: usize) -> f64 {
    1.0 - (1.0 - 1.0 / 65_536.0_f64).powf(entries as f64)
}
