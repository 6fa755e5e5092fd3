//! The experiments. Each fills one part of the page.

pub mod build;
mod filtering;
mod firewall;
mod linear;
mod published;
mod scaling;
mod speed;
mod threads;
mod worst;

use anyhow::Result;
use clap::ValueEnum;

use crate::bench::Bench;
use crate::report::Report;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Section {
    /// Every set on every payload, in blocks and whole
    Speed,
    /// The published algorithms, beside their papers' ratios
    Published,
    /// The filters alone: their speed, and what they let through
    Filtering,
    /// One buffer on one thread, and on more up to one for each core
    Threads,
    /// 100 to 1.5 million patterns
    Scaling,
    /// The slowest inputs that can be found for each set
    Worst,
    /// Made-up sets with long shared prefixes, at growing sizes
    Linear,
    /// The Core Rule Set's phrases on HTTP messages
    Firewall,
    /// Build time and memory
    Build,
}

impl Section {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn run(self, bench: &Bench) -> Result<Report> {
        match self {
            Self::Speed => speed::run(bench),
            Self::Published => published::run(bench),
            Self::Filtering => filtering::run(bench),
            Self::Threads => threads::run(bench),
            Self::Scaling => scaling::run(bench),
            Self::Worst => worst::run(bench),
            Self::Linear => linear::run(bench),
            Self::Firewall => firewall::run(bench),
            Self::Build => build::run(bench),
        }
    }
}
