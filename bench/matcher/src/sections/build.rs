//! Build time and memory.

use std::env;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use minke_match::{Matcher, Pattern};

use crate::bench::{Bench, Built, system_value};
use crate::engine::Contender::{self, Dfa, Hyperscan};
use crate::patterns::{PatternSet, SIGNATURE_BYTES, signature_bytes};
use crate::race::lowest;
use crate::report::Bound::{AtLeast, Under};
use crate::report::{Report, Table, figure};

const HUGE_COUNT: usize = 1_500_000;

/// A build shorter than this is repeated, since one interruption could double it.
const SHORT_SECONDS: f64 = 0.5;

const REPEATS: usize = 3;

pub fn run(bench: &Bench) -> Result<Report> {
    let contenders = bench.chosen([Contender::ours(), Hyperscan, Dfa]);
    let headings =
        ["ms", "MB"].map(|unit| contenders.iter().map(move |it| format!("{it}, {unit}")));
    let mut table = Table::new(&["Set"], headings.into_iter().flatten());
    let mut report = Report::default();
    for (index, set) in bench.sets.iter().enumerate() {
        let costs =
            contenders.iter().map(|&it| cost(bench, it, set)).collect::<Result<Vec<_>>>()?;
        let (times, sizes): (Vec<_>, Vec<_>) = costs.into_iter().unzip();
        table.row(
            [set.name.clone()]
                .into_iter()
                .chain(times.iter().chain(&sizes).map(|&it| figure(Some(it)))),
        );
        let time = |wanted| Some(times[contenders.iter().position(|&it| it == wanted)?]);
        if index + 1 == bench.sets.len() {
            let ratio =
                time(Hyperscan).zip(time(Contender::ours())).map(|(theirs, ours)| theirs / ours);
            report.target(
                format!("Building {}: times faster than Hyperscan", set.name),
                ratio,
                AtLeast(10.0),
            );
        }
    }
    report.table(&table);

    let runs = (0..REPEATS).map(|_| measure_huge_set(bench)).collect::<Result<Vec<_>>>()?;
    let [seconds, size, peak] = [0, 1, 2].map(|column| lowest(runs.iter().map(|run| run[column])));
    report.paragraph(&format!(
        "1.5 million signatures of 32 bytes build in {} s, into {} MB. The process peaks at {} MB resident,\n\
         of which {} MB are the caller's own copy of the patterns.",
        figure(seconds),
        figure(size),
        figure(peak),
        HUGE_COUNT * SIGNATURE_BYTES / 1_000_000,
    ));
    report.target("Building 1.5 million patterns: seconds", seconds, Under(3.0));
    report.target("Building 1.5 million patterns: peak resident MB", peak, Under(300.0));
    Ok(report)
}

/// Milliseconds and megabytes.
fn cost(bench: &Bench, contender: Contender, set: &PatternSet) -> Result<(f64, f64)> {
    let built = bench.build(contender, set)?;
    let mut times = Vec::from_iter(built.seconds);
    while times.len() < REPEATS && times.iter().all(|&seconds| seconds < SHORT_SECONDS) {
        times.extend(Built::new(contender, set)?.seconds);
    }
    let seconds = lowest(times).context("no build was timed")?;
    Ok((seconds * 1e3, built.engine.memory_usage() as f64 / 1e6))
}

/// Runs [`build_huge_set`] in a new process, whose peak memory owes nothing to the other sections.
fn measure_huge_set(bench: &Bench) -> Result<[f64; 3]> {
    let mut command = Command::new(env::current_exe()?);
    command
        .arg("--patterns")
        .arg(&bench.options.patterns)
        .arg("--payloads")
        .arg(&bench.options.payloads);
    let output = command.arg("--build-huge-set").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let figures: Vec<f64> = text.split_whitespace().flat_map(str::parse).collect();
    match figures.try_into() {
        Ok(figures) if output.status.success() => Ok(figures),
        _ => bail!(
            "the huge build failed ({}): {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        ),
    }
}

/// Prints the seconds that the build takes, the matcher's megabytes, and the peak resident megabytes.
pub fn build_huge_set() -> Result<()> {
    let bytes = signature_bytes(HUGE_COUNT);
    let start = Instant::now();
    let matcher = Matcher::new(bytes.chunks(SIGNATURE_BYTES).map(Pattern::new))?;
    let seconds = start.elapsed().as_secs_f64();
    let peak =
        system_value("/proc/self/status", "VmHWM").context("Linux reports no peak memory")?;
    let peak_kibibytes: f64 = peak.trim_end_matches(" kB").parse()?;
    println!("{seconds} {} {}", matcher.memory_usage() as f64 / 1e6, peak_kibibytes * 1024.0 / 1e6);
    Ok(())
}
