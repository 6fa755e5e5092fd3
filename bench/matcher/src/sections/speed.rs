//! The main table: every set on every payload, in blocks and whole.

use anyhow::{Context, Result};

use crate::bench::Bench;
use crate::engine::Contender::{self, Avx2, Dfa, Hyperscan};
use crate::options::allows;
use crate::payload::Payload;
use crate::plot::{Plot, Style};
use crate::race::{Block, Speeds, geometric_mean, lowest};
use crate::report::Bound::AtLeast;
use crate::report::{Report, Table, figure};

struct Case<'a> {
    set: &'a str,
    payload: &'a Payload,
    block: Block,
    speeds: Speeds,
}

pub fn run(bench: &Bench) -> Result<Report> {
    let contenders = bench.chosen(match bench.options.contenders.as_slice() {
        [] => vec![Contender::ours(), Avx2, Hyperscan, Dfa],
        named => named.to_vec(),
    });
    let mut blocks = Block::ALL.to_vec();
    blocks.retain(|block| allows(&bench.options.blocks, &block.to_string()));

    let mut cases = Vec::new();
    for set in &bench.sets {
        let field = bench.field(&contenders, set)?;
        for payload in &bench.payloads {
            for &block in &blocks {
                let speeds = field
                    .race(&payload.bytes, block, bench.options.rounds)
                    .with_context(|| format!("{} on {}, block {block}", set.name, payload.name))?;
                cases.push(Case { set: &set.name, payload, block, speeds });
            }
        }
    }

    let mut report = Report::default();
    report.plot("speed", plot(bench, &cases));
    report.paragraph("Times Hyperscan's speed, over all sets:");
    summarize(&cases, &blocks, &mut report);
    report.paragraph("MB/s:");
    report.table(&details(&cases, &contenders));
    Ok(report)
}

fn summarize(cases: &[Case], blocks: &[Block], report: &mut Report) {
    let ours = Contender::ours();
    let headings = [ours, Avx2].map(|it| [format!("{it}: mean"), "lowest".into()]);
    let mut table = Table::new(&["Payload", "Block"], headings.concat());
    for (payloads, is_traffic) in [("web and mixed", true), ("random", false)] {
        for &block in blocks {
            let [ratios, avx2_ratios] = [ours, Avx2].map(|contender| {
                let alike = cases
                    .iter()
                    .filter(move |it| it.block == block && it.payload.is_traffic() == is_traffic);
                alike.filter_map(move |case| case.speeds.ratio(contender, Hyperscan))
            });
            let (mean, least) = (geometric_mean(ratios.clone()), lowest(ratios));
            let (avx2_mean, avx2_least) =
                (geometric_mean(avx2_ratios.clone()), lowest(avx2_ratios));
            let figures = [mean, least, avx2_mean, avx2_least].map(figure);
            table.row([payloads.into(), block.to_string()].into_iter().chain(figures));

            let name =
                |statistic| format!("Times Hyperscan on {payloads}, block {block}: {statistic}");
            if ![Block::SEGMENT, Block::Whole].contains(&block) {
                continue;
            } else if is_traffic {
                report.target(name("mean"), mean, AtLeast(1.5));
                report.target(name("lowest"), least, AtLeast(1.0));
                report.target(name("mean with AVX2"), avx2_mean, AtLeast(1.0));
            } else {
                report.target(name("mean"), mean, AtLeast(0.9));
            }
        }
    }
    report.table(&table);
}

fn details(cases: &[Case], contenders: &[Contender]) -> Table {
    let names = contenders.iter().map(ToString::to_string);
    let headings = ["Matches/KB".into()].into_iter().chain(names).chain(["× Hyperscan".into()]);
    let mut table = Table::new(&["Set", "Payload", "Block"], headings);
    for Case { set, payload, block, speeds } in cases {
        let mut figures = vec![speeds.occurrences_per_kilobyte(&payload.bytes)];
        figures.extend(contenders.iter().map(|&contender| speeds.of(contender)));
        figures.push(speeds.ratio(Contender::ours(), Hyperscan));
        let labels = [set.to_string(), payload.name.into(), block.to_string()];
        table.row(labels.into_iter().chain(figures.into_iter().map(figure)));
    }
    table
}

fn plot(bench: &Bench, cases: &[Case]) -> Plot {
    let shown = [Contender::ours(), Hyperscan, Dfa];
    let title = "MB/s in 1,460-byte blocks, geometric mean of web and mixed payloads";
    let mut plot = Plot::new(Style::Bars, title, shown);
    for set in &bench.sets {
        let wanted = |it: &&Case| {
            it.set == set.name && it.block == Block::SEGMENT && it.payload.is_traffic()
        };
        let mean =
            |it| geometric_mean(cases.iter().filter(wanted).filter_map(|case| case.speeds.of(it)));
        plot.group(&set.name, shown.map(mean));
    }
    plot
}
