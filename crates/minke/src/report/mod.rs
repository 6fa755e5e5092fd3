//! `minke report`: an EVE log as one page that needs nothing else.
//!
//! The log is read twice, in bounded memory. The first pass counts, and picks the alerts to show in
//! full. The second collects those, and the other records of their connections.

mod details;
mod digest;
mod log;
mod page;
mod record;
mod talkers;
mod timeline;
mod uninspected;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use minke_match::Algorithm;

use self::digest::Digest;
use crate::Failure;
use crate::config::RuleConfig;
use crate::console::{Console, counted};
use crate::rereadable::Rereadable;
use crate::rules::{Given, Rules};

#[derive(Debug, Args)]
pub struct Report {
    /// An EVE log, plain or compressed with gzip, or - for standard input
    #[arg(value_name = "EVE")]
    pub log: PathBuf,
    /// The page to write, or - for standard output
    #[arg(short = 'o', value_name = "PAGE", default_value = "report.html")]
    pub page: PathBuf,
    /// The rules that raised the alerts, so that the page can show them and mark their contents
    #[arg(short = 'S', value_name = "RULES")]
    pub rules: Vec<PathBuf>,
}

pub fn run(report: &Report, console: Console) -> Result<ExitCode, Failure> {
    if report
        .page
        .canonicalize()
        .is_ok_and(|page| report.log.canonicalize().is_ok_and(|log| log == page))
    {
        return Err("the page would overwrite the log: give another name after -o".into());
    }
    let load = || {
        Rules::load(
            Given::only(&report.rules),
            &RuleConfig::default(),
            Algorithm::default(),
            console,
        )
    };
    let (input, rules) =
        (Rereadable::new(&report.log)?, (!report.rules.is_empty()).then(load).transpose()?);
    let failure = |error| format!("cannot read {}: {error}", report.log.display());

    let mut digest = Digest::default();
    let cut = log::each_line(input.path(), u64::MAX, |number, line| digest.add(number, line))
        .map_err(failure)?;
    cut.into_iter().for_each(|error| {
        console.warning(format_args!("{}; the page has what came before", failure(error)))
    });
    match digest.first_broken {
        Some(_) if digest.records == 0 => {
            return Err(format!(
                "{} is no EVE log: none of its lines is a record in JSON",
                report.log.display()
            )
            .into());
        }
        Some(first) => console.warning(format_args!(
            "skipped {}, the first at line {first}",
            counted(digest.broken, "broken line")
        )),
        None => {}
    }
    let details = details::collect(input.path(), &digest).map_err(failure)?;
    let name = report.log.file_name().unwrap_or_default().to_string_lossy();
    let page = page::render(
        &name,
        &digest,
        &details,
        rules.as_ref().map_or(&[], |rules| rules.database.rules()),
    );
    if report.page == Path::new("-") {
        return crate::print(page.as_bytes());
    }
    std::fs::write(&report.page, page)
        .map_err(|error| format!("cannot write {}: {error}", report.page.display()))?;
    console.say(format_args!(
        "{}: {} in {}",
        report.page.display(),
        counted(digest.alerts, "alert"),
        counted(digest.records, "record")
    ));
    Ok(ExitCode::SUCCESS)
}
