//! The OWASP Core Rule Set's phrases, on whole HTTP messages.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::bench::Bench;
use crate::engine::Contender::{self, Dfa, Hyperscan};
use crate::patterns::{Literal, PatternSet};
use crate::payload;
use crate::race::{Block, Search, geometric_mean, time};
use crate::report::Bound::AtLeast;
use crate::report::{Report, Table, figure, whole};

pub fn run(bench: &Bench) -> Result<Report> {
    let options = bench.options;
    let messages =
        messages(&options.payloads.join("web"), usize::from(options.megabytes) * 1_000_000)?;
    let (input, contenders) = (messages.concat(), [Contender::ours(), Hyperscan, Dfa]);
    let mut table = Table::new(&["Phrases"], ["Count", "minke", "Hyperscan", "DFA", "× Hyperscan"]);
    let mut ratios = Vec::new();
    for set in phrase_sets(&options.phrases)? {
        let field = bench.field(&contenders, &set)?;
        let searches = field.0.iter().map(|(_, engine)| -> Search {
            Box::new(|input, tally| {
                messages
                    .iter()
                    .scan(input, |rest, message| rest.split_off(..message.len()))
                    .for_each(|message| engine.scan(message, tally))
            })
        });
        let timings = time(&Vec::from_iter(searches), &input, Block::Whole, options.rounds);
        ensure!(
            timings.iter().all(|timing| timing.tally == timings[0].tally),
            "the engines disagree on {}",
            set.name
        );
        ratios.push(timings[0].speed / timings[1].speed);
        let figures = timings
            .iter()
            .map(|timing| timing.speed)
            .chain(ratios.last().copied())
            .map(Some)
            .map(figure);
        table.row([set.name, whole(set.literals.len() as f64)].into_iter().chain(figures));
    }
    let mut report = Report::default();
    report.paragraph(&format!(
        "MB/s on {} messages, of {} bytes on average:",
        whole(messages.len() as f64),
        whole((input.len() / messages.len()) as f64)
    ));
    report.table(&table);
    report.target("Times Hyperscan on all phrases together", ratios.pop(), AtLeast(1.5));
    report.target(
        "Times Hyperscan on each file of phrases: mean",
        geometric_mean(ratios),
        AtLeast(1.5),
    );
    Ok(report)
}

/// Each `.data` file, and last all together.
fn phrase_sets(folder: &Path) -> Result<Vec<PatternSet>> {
    let mut sets = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "data") {
            let literals = minke_match::phrases(&fs::read(&path)?)
                .map(|phrase| Literal { bytes: phrase.bytes().into(), caseless: true })
                .collect();
            sets.push(PatternSet {
                name: path.file_stem().unwrap_or_default().display().to_string(),
                literals,
            });
        }
    }
    ensure!(!sets.is_empty(), "{} holds no .data file", folder.display());
    sets.sort_by_key(|set| (set.literals.len(), set.name.clone()));
    sets.push(PatternSet {
        name: "all together".into(),
        literals: sets.iter().flat_map(|set| set.literals.clone()).collect(),
    });
    Ok(sets)
}

/// What one side of a connection to port 80 sends before the other speaks. About `length` bytes of those, evenly spread.
fn messages(captures: &Path, length: usize) -> Result<Vec<Vec<u8>>> {
    let (mut all, mut open) = (Vec::<Vec<u8>>::new(), BTreeMap::new());
    payload::for_each_segment(captures, |packet, bytes| {
        let ends =
            [(packet.source, packet.source_port), (packet.destination, packet.destination_port)];
        if !bytes.is_empty() && ends.iter().any(|&(_, port)| port == 80) {
            open.remove(&[ends[1], ends[0]]);
            let index = *open.entry(ends).or_insert(all.len());
            all.resize(all.len().max(index + 1), Vec::new());
            all[index].extend_from_slice(bytes);
        }
    })?;
    ensure!(!all.is_empty(), "{} holds no HTTP", captures.display());
    let step = all.iter().map(Vec::len).sum::<usize>().div_ceil(length);
    // An odd step takes requests and responses alike.
    Ok(all.into_iter().step_by(step | 1).collect())
}
