//! One buffer on many threads.

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use minke_match::{Match, Matcher};

use crate::bench::{Bench, cores};
use crate::engine::{Contender, Tally};
use crate::race::{Block, Search, geometric_mean, time};
use crate::report::{Report, Table, figure};

pub fn run(bench: &Bench) -> Result<Report> {
    let ours = Contender::ours();
    let payload = &bench.payloads[0];
    let thread_counts: Vec<_> = (1..=cores()).filter_map(NonZeroUsize::new).collect();
    let mut columns = Vec::new();
    for set in &bench.sets {
        let engine = bench.build(ours, set)?.engine;
        let matcher = engine.matcher().context("only minke's engines have threads")?;
        let mut expected = Tally::default();
        engine.scan(&payload.bytes, &mut expected);
        let searches: Vec<_> = thread_counts.iter().map(|&it| on_threads(matcher, it)).collect();
        let timings = time(&searches, &payload.bytes, Block::Whole, bench.options.rounds);
        for (threads, timing) in thread_counts.iter().zip(&timings) {
            let (set, found) = (&set.name, timing.tally);
            ensure!(found == expected, "{set} on {threads} threads: {found:?}, not {expected:?}");
        }
        columns.push(timings);
    }

    let names = bench.sets.iter().map(|set| set.name.as_str());
    let mut table = Table::new(&["Threads"], names.chain(["× one thread"]));
    for (row, threads) in thread_counts.iter().enumerate() {
        let speeds = columns.iter().map(|column| Some(column[row].speed));
        let gain = geometric_mean(columns.iter().map(|it| it[row].speed / it[0].speed));
        table.row([threads.to_string()].into_iter().chain(speeds.chain([gain]).map(figure)));
    }
    let mut report = Report::default();
    report.paragraph(&format!("MB/s of {ours} on the whole {} payload:", payload.name));
    report.table(&table);
    Ok(report)
}

fn on_threads(matcher: &Matcher, threads: NonZeroUsize) -> Search<'_> {
    Box::new(move |block, tally| {
        let add = |part: &mut Tally, hit: Match| part.add(hit.pattern(), hit.end());
        for part in matcher.fold_parallel(block, threads, Tally::default, add) {
            tally.merge(part);
        }
    })
}
