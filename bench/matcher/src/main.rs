//! Measures minke-match beside Hyperscan and the `aho-corasick` crate, in one process.
//! docs/matcher-performance.md describes the method and holds the results.

mod adversary;
mod bench;
mod engine;
#[allow(unsafe_code)]
mod hyperscan;
mod options;
#[allow(dead_code, reason = "minke itself uses the rest")]
#[path = "../../../crates/minke/src/pattern_list.rs"]
mod pattern_list;
mod patterns;
mod payload;
mod plot;
mod race;
mod random;
mod report;
mod sections;

use std::time::Instant;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::bench::Bench;
use crate::options::Options;
use crate::report::{Page, Report};
use crate::sections::Section;

fn main() -> Result<()> {
    let options = Options::parse();
    if options.build_huge_set {
        return sections::build::build_huge_set();
    }
    let mut page = options.write.as_deref().map(Page::open).transpose()?;
    let mut publish = |name: &str, report: &Report| {
        println!("## {name}\n\n{}", report.text);
        page.as_mut().map_or(Ok(()), |page| page.replace(name, report))
    };
    let sections = match options.sections.as_slice() {
        [] => Section::value_variants(),
        chosen => chosen,
    };

    let bench = Bench::load(&options)?;
    publish("setup", &bench.describe())?;
    let mut targets = Vec::new();
    for section in sections {
        let start = Instant::now();
        let report = section.run(&bench)?;
        publish(&section.name(), &report)?;
        targets.extend(report.targets);
        eprintln!("{} took {:.1} s", section.name(), start.elapsed().as_secs_f64());
    }
    publish("targets", &Report::of_targets(&targets))?;
    page.map_or(Ok(()), Page::save)
}
