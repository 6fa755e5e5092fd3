//! Internal, for `minke model`: the cost model of the V-PATCH paper, extended to DFC.
//!
//! The time for a byte is a sum over the steps of a search: what the step costs, times the share
//! of positions that reach it. The shares follow from the filters' bits and the input's byte
//! frequencies. The costs are fitted on this machine.

mod cost;
mod fit;
mod frequencies;
mod random;
#[cfg(test)]
mod tests;

use crate::dfc::{Dfc, DfcRates};
use crate::patch::{Patch, PatchRates};
use crate::vector::{Cpu, WINDOW};
use crate::{Algorithm, InstructionSet, Pattern};
use cost::{DfcCosts, Kept, PatchCosts, random_hit_rate};
use fit::Workloads;
pub(crate) use frequencies::{Frequencies, share};

/// What the model says of one algorithm, beside what happens.
#[derive(Debug)]
pub struct Estimate {
    pub algorithm: Algorithm,
    pub instruction_set: InstructionSet,
    /// Names and nanoseconds.
    pub constants: Vec<(&'static str, f64)>,
    pub filters: Vec<HitRate>,
    /// The algorithm as it is built, then with filters removed.
    pub designs: Vec<Design>,
}

/// The share of positions that pass a filter, and those before it.
#[derive(Debug)]
pub struct HitRate {
    pub filter: &'static str,
    /// The paper's estimate, which knows only how many patterns there are.
    pub paper: Option<f64>,
    pub predicted: f64,
    pub counted: f64,
}

/// Nanoseconds for each byte.
#[derive(Debug)]
pub struct Design {
    pub name: &'static str,
    pub predicted: f64,
    /// The same equation with the counted rates, to tell its error from that of the rates.
    pub from_counted: f64,
    pub measured: Option<f64>,
}

const AS_BUILT: &str = "as built";
const UNFILTERED: (&str, Kept) = ("without filters", [false; 3]);

const WITH_SHORT_PATTERNS: &[(&str, Kept)] = &[
    (AS_BUILT, [true; 3]),
    ("without filter 1", [false, true, true]),
    ("without filter 2", [true, false, true]),
    ("without filter 3", [true, true, false]),
    UNFILTERED,
];
const WITHOUT_SHORT_PATTERNS: &[(&str, Kept)] = &[(AS_BUILT, [false, false, true]), UNFILTERED];

/// The same random bytes on every call.
pub fn random_input(length: usize) -> Vec<u8> {
    random::Random(1).bytes(length)
}

/// Models DFC, S-PATCH and V-PATCH. `patterns` must be a set that a matcher accepts.
pub fn estimate(patterns: &[Pattern], input: &[u8]) -> [Estimate; 3] {
    let case = Case { patterns, input, frequencies: Frequencies::of(input) };
    let workloads = Workloads::new();
    let unfiltered = workloads.fit_unfiltered();
    let patch = |algorithm, cpu| case.patch(algorithm, cpu, workloads.fit_patch(cpu, unfiltered));
    let best = Cpu::check(InstructionSet::detect()).unwrap_or(Cpu::Portable);
    [
        case.dfc(workloads.fit_dfc()),
        patch(Algorithm::SPatch, Cpu::Portable),
        patch(Algorithm::VPatch, best),
    ]
}

struct Case<'a> {
    patterns: &'a [Pattern<'a>],
    input: &'a [u8],
    frequencies: Frequencies,
}

impl Case<'_> {
    fn dfc(&self, costs: DfcCosts) -> Estimate {
        let dfc = Dfc::new(self.patterns);
        let (predicted, counted) =
            (dfc.predict_rates(&self.frequencies), dfc.count_rates(self.input));
        let row = |filter, predicted, counted| HitRate { filter, paper: None, predicted, counted };
        let mut filters = vec![row("initial", predicted.initial, counted.initial)];
        let names = ["class of 1 byte", "class of 2 to 3", "class of 4 to 7", "class of 8 or more"];
        filters.extend(names.into_iter().enumerate().filter_map(|(class, name)| {
            Some(row(name, predicted.classes[class]?, counted.classes[class]?))
        }));
        let design = |name, time: fn(&DfcCosts, &DfcRates) -> f64, measured| Design {
            name,
            predicted: time(&costs, &predicted),
            from_counted: time(&costs, &counted),
            measured,
        };
        Estimate {
            algorithm: Algorithm::Dfc,
            instruction_set: InstructionSet::Portable,
            constants: vec![
                ("initial filter", costs.initial),
                ("class filters", costs.classes),
                ("verify short", costs.verify_short),
                ("verify long", costs.verify_long),
            ],
            filters,
            designs: vec![
                design(AS_BUILT, DfcCosts::time, Some(fit::time_dfc(&dfc, self.input))),
                design("without class filters", DfcCosts::time_without_class_filters, None),
            ],
        }
    }

    fn patch(&self, algorithm: Algorithm, cpu: Cpu, costs: PatchCosts) -> Estimate {
        let patch = Patch::new(self.patterns, cpu);
        let predicted = patch.predict_rates(self.patterns, &self.frequencies);
        let counted = patch.count_rates(self.input);
        let row = |filter, paper, rate: fn(&PatchRates) -> f64| HitRate {
            filter,
            paper: Some(paper),
            predicted: rate(&predicted),
            counted: rate(&counted),
        };
        let (first, second) = self.paper_rates();
        let has_short = patch.has_pair_filters();
        let mut filters = Vec::new();
        if has_short {
            filters.push(row("filter 1", first, |rates| rates.first));
            filters.push(row("filter 2", second, |rates| rates.second));
        }
        if has_short && patch.step() > 1 {
            let any_lane = 1.0 - (1.0 - second).powi(patch.step() as i32);
            filters.push(row("filter 2, any lane", any_lane, |rates| rates.second_any_lane));
        }
        let third = if has_short { second * second } else { second };
        filters.push(row("filter 3", third, |rates| rates.third));

        let designs = if has_short { WITH_SHORT_PATTERNS } else { WITHOUT_SHORT_PATTERNS };
        let design = |&(name, kept)| Design {
            name,
            predicted: costs.time(kept, has_short, &predicted),
            from_counted: costs.time(kept, has_short, &counted),
            measured: (name == AS_BUILT).then(|| fit::time_patch(&patch, self.input)),
        };
        Estimate {
            algorithm,
            instruction_set: cpu.instruction_set(),
            constants: vec![
                ("filters 1 and 2", costs.pairs),
                ("filter 3", costs.third),
                ("filter 3 alone", costs.third_alone),
                ("verify short", costs.verify_short),
                ("verify long", costs.verify_long),
                ("verify unfiltered", costs.unfiltered),
            ],
            filters,
            designs: designs.iter().map(design).collect(),
        }
    }

    /// Of filters 1 and 2. A pattern of one byte enters with each second byte.
    fn paper_rates(&self) -> (f64, f64) {
        let (mut short, mut long) = (0, 0);
        for pattern in self.patterns {
            match pattern.bytes.len() {
                1 => short += 256,
                2..WINDOW => short += 1,
                _ => long += 1,
            }
        }
        (random_hit_rate(short), random_hit_rate(long))
    }
}
