//! minke's command line and configuration.

mod arguments;
mod check;
mod config;
mod console;
mod diagnostics;
mod generate;
mod inspect;
mod model;
mod pattern_file;
mod pattern_list;
mod progress;
mod rules;
mod scan;
mod summary;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::{Arguments, Command, Common};
use crate::config::{Configuration, Override};
use crate::console::Console;

/// It keeps a heap for each thread, and reuses the memory that was freed last.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Whatever ends a run early. Each error's own message names its cause.
type Failure = Box<dyn std::error::Error>;

fn main() -> ExitCode {
    let Arguments { command, inspect, common } = &Arguments::parse();
    let verbosity = match command {
        Some(Command::Check(check)) => check.common.verbosity,
        Some(Command::Generate(generate)) => generate.common().verbosity,
        Some(Command::Scan(_) | Command::Model(_)) => 0,
        None => common.verbosity,
    };
    let console = Console::new(verbosity > 0);
    let outcome = match (command, &inspect.capture) {
        (Some(Command::Check(check)), _) => check::run(check, console),
        (Some(Command::Generate(generate)), _) => generate::run(generate, console),
        (Some(Command::Scan(scan)), _) => Ok(scan::run(scan, console)),
        (Some(Command::Model(model)), _) => model::run(model, console),
        (None, Some(capture)) if !inspect.test => inspect::run(capture, inspect, common, console),
        (None, _) => inspect::test(inspect, common, console),
    };
    outcome.unwrap_or_else(|failure| {
        console.error(failure);
        ExitCode::FAILURE
    })
}

/// The configuration: the file, then each `--set`, then the flags that stand for keys.
fn configure(
    common: &Common,
    flags: Vec<Override>,
    console: Console,
) -> Result<Configuration, Failure> {
    let set = common.assignments.iter().map(|(key, value)| Override::new("--set", key, value));
    let home_net = common.home_net.iter();
    let home_net =
        home_net.map(|list| Override::new("--home-net", "vars.address-groups.HOME_NET", list));
    let dialect =
        common.dialect.iter().map(|name| Override::new("--dialect", "rule-dialect", name));
    let overrides: Vec<_> = set.chain(home_net).chain(dialect).chain(flags).collect();
    let config = Configuration::load(common.configuration.as_deref(), &overrides)?;
    if !config.ignored.is_empty() {
        console.note("minke ignores these keys of the configuration:");
        console.list(&config.ignored);
    }
    Ok(config)
}
