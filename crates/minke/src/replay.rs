//! The flags of the commands that run rules over a capture in order to study the rules.

use std::path::PathBuf;

use clap::Args;
use minke_match::Algorithm;

use crate::arguments::{ChecksumFlag, Common};
use crate::config::Configuration;
use crate::console::Console;
use crate::rules::{Given, Rules};
use crate::{Failure, configure};

#[derive(Debug, Args)]
pub struct Replay {
    /// A capture file, a folder of them, or - for standard input
    #[arg(short = 'r', value_name = "CAPTURE")]
    pub capture: PathBuf,
    /// Use only the rules in this file or folder; may be repeated
    #[arg(short = 'S', value_name = "RULES")]
    pub only_rules: Vec<PathBuf>,
    /// Add these rules to the configured or built-in ones; may be repeated
    #[arg(short = 's', value_name = "RULES")]
    pub more_rules: Vec<PathBuf>,
    /// Skip packets with bad checksums (all), or check none
    #[arg(
        short = 'k',
        overrides_with = "checksums",
        value_name = "all|none",
        hide_possible_values = true
    )]
    checksums: Option<ChecksumFlag>,
    /// Judge the capture as an inline sensor would
    #[arg(long)]
    simulate_ips: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub common: Common,
}

impl Replay {
    /// The settings and the rules that a run with the same flags would have.
    pub fn load(&self, console: Console) -> Result<(Configuration, Rules), Failure> {
        let mut config = configure(
            &self.common,
            Vec::from_iter(self.checksums.map(ChecksumFlag::key)),
            console,
        )?;
        let given = Given { more: &self.more_rules, ..Given::only(&self.only_rules) };
        let rules = Rules::load(given, &config.rules, Algorithm::default(), console)?;
        console.detail(rules.tally());
        config.engine.inline = self.simulate_ips;
        Ok((config, rules))
    }
}
