//! The filters without the verification behind them.

use anyhow::Result;
use minke_match::Algorithm::{self, SPatch, VPatch};
use minke_match::Matcher;

use crate::bench::Bench;
use crate::engine::Contender::{Avx2, Minke};
use crate::engine::Tally;
use crate::race::{Block, Search, Speeds, Timing, geometric_mean, time};
use crate::report::{Report, Table, figure};

pub fn run(bench: &Bench) -> Result<Report> {
    let contenders = bench.chosen(Algorithm::ALL.iter().copied().map(Minke).chain([Avx2]));
    let payload = &bench.payloads[0];
    let mut races = Vec::new();
    for set in &bench.sets {
        let field = bench.field(&contenders, set)?;
        let (entrants, searches): (Vec<_>, Vec<_>) = field
            .0
            .iter()
            .filter_map(|(contender, engine)| Some((*contender, filter_alone(engine.matcher()?)?)))
            .unzip();
        let timings = time(&searches, &payload.bytes, Block::Whole, bench.options.rounds);
        races.push(Speeds(entrants.into_iter().zip(timings).collect()));
    }

    let table = |value: &dyn Fn(&Timing) -> f64| {
        let mut table = Table::new(&["Set"], races[0].0.iter().map(|(contender, _)| contender));
        for (set, race) in bench.sets.iter().zip(&races) {
            let figures = race.0.iter().map(|(_, timing)| figure(Some(value(timing))));
            table.row([set.name.clone()].into_iter().chain(figures));
        }
        table
    };
    let mut report = Report::default();
    report.paragraph(&format!("MB/s of the filters alone, on the whole {} payload:", payload.name));
    report.table(&table(&|timing| timing.speed));
    let gains = races.iter().filter_map(|it| it.ratio(Minke(VPatch), Minke(SPatch)));
    if let gain @ Some(_) = geometric_mean(gains) {
        report.paragraph(&format!(
            "V-PATCH filters at {} times the speed of S-PATCH. Its paper reports up to 1.84.",
            figure(gain)
        ));
    }
    report.paragraph("Candidates in each KB:");
    report.table(&table(&|timing| timing.tally.per_kilobyte(&payload.bytes)));
    Ok(report)
}

/// A search that counts candidates instead of occurrences, if the algorithm has filters.
fn filter_alone(matcher: &Matcher) -> Option<Search<'_>> {
    matcher.count_candidates(b"")?;
    Some(Box::new(|block, tally: &mut Tally| {
        tally.count += matcher.count_candidates(block).expect("it has filters") as u64;
    }))
}

#[cfg(test)]
mod tests {
    use minke_match::Pattern;

    use super::*;

    #[test]
    fn a_near_miss_is_a_candidate_and_an_automaton_has_none() {
        let candidates = |algorithm| {
            let patterns = [Pattern::new(b"krill swarm")];
            let matcher = Matcher::builder().algorithm(algorithm).build(patterns).unwrap();
            let mut tally = Tally::default();
            filter_alone(&matcher)?(b"a krill swirl, far out at sea", &mut tally);
            Some(tally.count)
        };
        assert_eq!(candidates(SPatch), Some(1));
        assert_eq!(candidates(Algorithm::AhoCorasick), None);
    }
}
