//! Speed as the number of patterns grows.

use anyhow::{Context, Result};

use crate::bench::Bench;
use crate::engine::Contender::{self, Dfa, Hyperscan};
use crate::patterns::{PatternSet, SIGNATURE_BYTES};
use crate::plot::{Plot, Style};
use crate::race::Block;
use crate::random::Random;
use crate::report::{Report, Table, figure, whole};

const COUNTS: [usize; 7] = [100, 1_000, 10_000, 30_000, 100_000, 500_000, 1_500_000];

/// One signature is planted in this many bytes, so that the engines have something to agree on.
const PLANTING_INTERVAL: usize = 10_000;

/// Beyond these counts Hyperscan compiles for too long, and the DFA takes gigabytes.
fn can_build(contender: Contender, count: usize) -> bool {
    match contender {
        Hyperscan => count <= 100_000,
        Dfa => count <= 10_000,
        _ => true,
    }
}

pub fn run(bench: &Bench) -> Result<Report> {
    let contenders = bench.chosen([Contender::ours(), Hyperscan, Dfa]);
    let payload = &bench.payloads[0];
    let title = format!(
        "MB/s by number of 32-byte signatures, {} payload in 1,460-byte blocks",
        payload.name
    );
    let mut plot = Plot::new(Style::Lines, &title, &contenders);
    let mut table = Table::new(&["Patterns"], &contenders);
    for count in COUNTS {
        let set = PatternSet::signatures(count);
        let mut input = payload.bytes.clone();
        let mut random = Random::new(6);
        for stretch in input.chunks_exact_mut(PLANTING_INTERVAL) {
            stretch[..SIGNATURE_BYTES].copy_from_slice(&random.pick(&set.literals).bytes);
        }
        let able: Vec<_> = contenders.iter().copied().filter(|&it| can_build(it, count)).collect();
        let field = bench.field(&able, &set)?;
        let speeds = field.race(&input, Block::SEGMENT, bench.options.rounds).context(set.name)?;
        let speeds = contenders.iter().map(|&contender| speeds.of(contender));
        plot.group(&whole(count as f64), speeds.clone());
        table.row([whole(count as f64)].into_iter().chain(speeds.map(figure)));
    }
    let mut report = Report::default();
    report.plot("scaling", plot);
    report.paragraph(&format!("{title}:"));
    report.table(&table);
    Ok(report)
}
