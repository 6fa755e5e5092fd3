//! minke's command line and configuration. Internal to minke: it is a library so that `fuzz/` can reach its parsers.

mod allocator;
mod arguments;
mod check;
mod config;
mod console;
mod diagnostics;
mod domain_list;
mod equipment;
mod explain;
mod fleet;
pub mod fuzzing;
mod generate;
mod gpu;
mod identity;
mod inspect;
mod live;
mod model;
mod monitor;
mod overrides;
mod pattern_file;
mod pattern_list;
mod profile;
mod progress;
mod replay;
mod report;
mod rereadable;
mod rules;
mod scan;
mod summary;
mod top;

use std::io::{self, Write};
use std::process::ExitCode;

use crate::arguments::{Arguments, Command};
use crate::console::Console;
use crate::overrides::{configure, read_configuration};

/// Whatever ends a run early. Each error's own message names its cause.
type Failure = Box<dyn std::error::Error>;

/// Does what the arguments of the process ask for.
pub fn main() -> ExitCode {
    // A sensor's threads use them until the process ends.
    let arguments: &Arguments = Box::leak(Box::new(identity::parse_arguments()));
    let Arguments { command, common, .. } = arguments;
    let verbosity = match command {
        Some(Command::Check(check)) => check.common.verbosity,
        Some(Command::Generate(generate)) => generate.common().verbosity,
        Some(Command::Explain(explain)) => explain.replay.common.verbosity,
        Some(Command::Profile(profile)) => profile.replay.common.verbosity,
        Some(Command::Scan(scan)) => scan.verbosity,
        Some(Command::Top(top)) => top.common.verbosity,
        Some(Command::Fleet(fleet)) => fleet.link().common.verbosity,
        Some(Command::Monitor(_) | Command::Model(_) | Command::Report(_) | Command::Gpu(_)) => 0,
        None => common.verbosity,
    };
    let console = Console::new(verbosity > 0);
    minke_kafka::report_to(move |trouble| console.warning(trouble));
    let outcome = match command {
        Some(Command::Check(check)) => check::run(check, console),
        Some(Command::Generate(generate)) => generate::run(generate, console),
        Some(Command::Explain(explain)) => explain::run(explain, console),
        Some(Command::Profile(profile)) => profile::run(profile, console),
        Some(Command::Report(report)) => report::run(report, console),
        Some(Command::Top(top)) => top::run(top, console),
        Some(Command::Fleet(fleet)) => fleet::run(fleet, console),
        Some(Command::Monitor(command)) => monitor::run(command, console),
        Some(Command::Gpu(command)) => gpu::run(command, console),
        Some(Command::Scan(scan)) => Ok(scan::run(scan, console)),
        Some(Command::Model(model)) => model::run(model, console),
        None => run(arguments, console),
    };
    outcome.unwrap_or_else(|failure| {
        console.error(failure);
        ExitCode::FAILURE
    })
}

/// What Suricata's flags ask for.
fn run(arguments: &'static Arguments, console: Console) -> Result<ExitCode, Failure> {
    let Arguments { inspect, common, .. } = arguments;
    if let Some(document) = inspect.print {
        identity::document(document)
    } else if inspect.build_info {
        identity::build_info()
    } else if inspect.dump_config {
        identity::dump(&read_configuration(common, arguments.overrides()?)?)
    } else if inspect.test {
        inspect::test(arguments, console)
    } else if let Some(capture) = &inspect.capture {
        inspect::run(capture, arguments, console)
    } else {
        live::run(arguments, console)
    }
}

/// Writes a command's whole result. A reader that leaves early is no failure.
fn print(text: &[u8]) -> Result<ExitCode, Failure> {
    match io::stdout().write_all(text).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
