//! Timing that holds on a noisy machine.

use std::fmt;
use std::hint::black_box;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::engine::{Contender, Engine, Tally};

/// Blocks are timed in laps of about this length, so an interruption spoils a lap and not a round.
const LAP_BYTES: usize = 1 << 18;

/// How much of the input one call searches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Block {
    Bytes(usize),
    Whole,
}

impl Block {
    /// The payload of a full TCP segment.
    pub const SEGMENT: Self = Self::Bytes(1460);
    pub const ALL: [Self; 3] = [Self::Bytes(64), Self::SEGMENT, Self::Whole];
}

impl fmt::Display for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(length) => length.fmt(formatter),
            Self::Whole => formatter.write_str("whole"),
        }
    }
}

/// One way to search a block.
pub type Search<'a> = Box<dyn Fn(&[u8], &mut Tally) + 'a>;

pub struct Timing {
    /// In MB/s.
    pub speed: f64,
    pub tally: Tally,
}

/// Runs the searches in turn, `rounds` times over, and adds up each one's best time for each lap.
/// A turn covers the whole input, so that no search is timed on caches that another has just filled.
pub fn time(searches: &[Search], input: &[u8], block: Block, rounds: u16) -> Vec<Timing> {
    let block_bytes = match block {
        Block::Bytes(length) => length,
        Block::Whole => input.len(),
    };
    let laps = input.chunks(LAP_BYTES.next_multiple_of(block_bytes));
    let mut records = vec![(vec![f64::INFINITY; laps.len()], Tally::default()); searches.len()];
    for _ in 0..rounds {
        for (search, (best_seconds, tally)) in searches.iter().zip(&mut records) {
            *tally = Tally::default();
            for (lap, best) in laps.clone().zip(best_seconds) {
                let start = Instant::now();
                lap.chunks(block_bytes).for_each(|block| search(black_box(block), tally));
                *best = best.min(start.elapsed().as_secs_f64());
            }
        }
    }
    let timing = |(best_seconds, tally): (Vec<f64>, Tally)| Timing {
        speed: input.len() as f64 / 1e6 / best_seconds.iter().sum::<f64>(),
        tally,
    };
    records.into_iter().map(timing).collect()
}

/// The engines that search for one set.
#[derive(Clone)]
pub struct Field(pub Vec<(Contender, Rc<Engine>)>);

impl Field {
    pub fn without(&self, absent: Contender) -> Self {
        Self(self.0.iter().filter(|(contender, _)| *contender != absent).cloned().collect())
    }

    /// Times every engine, and fails unless all find the same occurrences.
    pub fn race(&self, input: &[u8], block: Block, rounds: u16) -> Result<Speeds> {
        let searches = self
            .0
            .iter()
            .map(|(_, engine)| -> Search { Box::new(|block, tally| engine.scan(block, tally)) });
        let timings = time(&searches.collect::<Vec<_>>(), input, block, rounds);
        let results: Vec<_> = self.0.iter().map(|(contender, _)| *contender).zip(timings).collect();
        for ((one, first), (other, second)) in results.iter().zip(results.iter().skip(1)) {
            let (first, second) = (first.tally, second.tally);
            ensure!(
                first == second,
                "the engines disagree: {one} has {first:?}, {other} {second:?}"
            );
        }
        Ok(Speeds(results))
    }
}

/// The result of one race. A contender that took no part has no speed.
pub struct Speeds(pub Vec<(Contender, Timing)>);

impl Speeds {
    pub fn of(&self, wanted: Contender) -> Option<f64> {
        self.0.iter().find(|(contender, _)| *contender == wanted).map(|(_, timing)| timing.speed)
    }

    pub fn ratio(&self, contender: Contender, baseline: Contender) -> Option<f64> {
        Some(self.of(contender)? / self.of(baseline)?)
    }

    pub fn occurrences_per_kilobyte(&self, input: &[u8]) -> Option<f64> {
        self.0.first().map(|(_, timing)| timing.tally.per_kilobyte(input))
    }
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = values.into_iter().map(f64::ln).collect();
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    (!logarithms.is_empty()).then(|| mean.exp())
}

pub fn lowest(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    values.into_iter().reduce(f64::min)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::patterns::PatternSet;

    fn searching_for(pattern: &str) -> (Contender, Rc<Engine>) {
        let set = PatternSet::exact(String::new(), [pattern.into()]);
        (Contender::ours(), Rc::new(Contender::ours().build(&set.literals).unwrap()))
    }

    #[test]
    fn equal_counts_at_other_places_are_a_disagreement() {
        let race = |other| {
            Field(vec![searching_for("ab"), searching_for(other)]).race(b"abc", Block::Whole, 1)
        };
        assert!(race("b").is_ok());
        assert!(race("bc").is_err());
    }

    #[test]
    fn laps_never_cut_a_block() {
        let input = vec![b'a'; 1460 * 400];
        let speeds = Field(vec![searching_for("aa")]).race(&input, Block::SEGMENT, 2).unwrap();
        assert_eq!(speeds.0[0].1.tally.count, 1459 * 400);
    }

    #[test]
    fn a_mean_of_ratios_is_geometric() {
        assert!((geometric_mean([0.5, 8.0]).unwrap() - 2.0).abs() < 1e-9);
        assert_eq!(geometric_mean([]), None);
    }
}
