//! `minke check`: what is wrong with each rule, and where.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use minke_match::Algorithm;
use minke_output::wants_colour;
use serde_json::json;

use crate::arguments::Check;
use crate::console::Console;
use crate::rules::{Given, Rules};
use crate::{Failure, configure, diagnostics};

pub fn run(arguments: &Check, console: Console) -> Result<ExitCode, Failure> {
    let config = configure(&arguments.common, Vec::new(), console)?;
    let given = Given::only(&arguments.rules);
    let mut rules = Rules::load(given, &config.rules, Algorithm::default(), console)?;
    let diagnostics = &mut rules.report.diagnostics;
    diagnostics.extend(minke_detect::lint(&rules.database));
    diagnostics.sort_by(|left, right| (&left.file, left.line).cmp(&(&right.file, right.line)));
    match print(&rules, arguments.json) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(if rules.are_sound() { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}

fn print(rules: &Rules, as_json: bool) -> io::Result<()> {
    let report = &rules.report;
    let mut out = BufWriter::new(io::stdout().lock());
    if as_json {
        let diagnostics: Vec<_> = report.diagnostics.iter().map(diagnostics::to_json).collect();
        let object =
            json!({"loaded": report.loaded, "refused": report.refused, "diagnostics": diagnostics});
        writeln!(out, "{object}")?;
    } else {
        let colour = wants_colour(&io::stdout());
        for diagnostic in &report.diagnostics {
            writeln!(out, "{}\n", diagnostics::render(diagnostic, colour))?;
        }
        writeln!(out, "{}", rules.tally())?;
    }
    out.flush()
}
