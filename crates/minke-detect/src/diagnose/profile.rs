//! Counts and times the work on each rule.

use std::time::{Duration, Instant};

use crate::{Database, Effort, Pronounced, Thresholds, Tracer};

/// What one rule cost, and what came of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Times that its prefilter let it be tried.
    pub checks: u64,
    /// Those in which its header and conditions held.
    pub searches: u64,
    /// Those in which it matched.
    pub matches: u64,
    /// The matches that were alerts.
    pub alerts: u64,
    /// The time of its checks and searches.
    pub time: Duration,
}

/// A tracer that keeps a [`Cost`] for each rule.
#[derive(Debug, Default)]
pub struct Profile {
    /// In the order of [`Database::rules`].
    pub costs: Vec<Cost>,
    began: Option<Instant>,
    thresholds: Thresholds,
}

impl Profile {
    /// A profile in which nothing has been counted.
    pub fn new(database: &Database) -> Self {
        Self { costs: vec![Cost::default(); database.rules().len()], ..Self::default() }
    }
}

impl Tracer for Profile {
    fn begin(&mut self) {
        self.began = Some(Instant::now());
    }

    fn end(&mut self, rule: usize, effort: Effort) {
        let (elapsed, cost) =
            (self.began.take().map(|began| began.elapsed()), &mut self.costs[rule]);
        cost.time += elapsed.unwrap_or_default();
        match effort {
            Effort::Check => cost.checks += 1,
            Effort::Search => cost.searches += 1,
        }
    }

    fn pronounced(&mut self, verdict: &Pronounced) {
        let cost = &mut self.costs[verdict.index];
        cost.matches += 1;
        cost.alerts += u64::from(verdict.is_alert(&mut self.thresholds));
    }
}
