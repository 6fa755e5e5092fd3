//! `minke -r` and `minke -T`.

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use minke_capture::Capture;
use minke_engine::EngineError;
use minke_match::InstructionSet;
use minke_output::{OutputConfig, OutputError, Outputs};
use minke_rules::Severity;

use crate::arguments::{ChecksumFlag, Common, Inspect};
use crate::config::{Configuration, Override};
use crate::console::Console;
use crate::progress::Progress;
use crate::rules::{Given, Rules};
use crate::{Failure, configure, diagnostics, summary};

/// How many diagnostics a run shows before it points to `minke check`.
const DIAGNOSTICS_SHOWN: usize = 3;

/// `-T`: everything that a run does before it opens a capture or a log.
pub fn test(arguments: &Inspect, common: &Common, console: Console) -> Result<ExitCode, Failure> {
    let config = configure(common, overrides(arguments)?, console)?;
    if !load_rules(arguments, &config, usize::MAX, console)?.are_sound() {
        return Err("the test failed, for the reasons above".into());
    }
    console.say("The configuration and the rules are good");
    Ok(ExitCode::SUCCESS)
}

/// `-r`.
pub fn run(
    path: &Path,
    arguments: &Inspect,
    common: &Common,
    console: Console,
) -> Result<ExitCode, Failure> {
    let mut config = configure(common, overrides(arguments)?, console)?;
    // Opened first, so that a wrong name costs no wait and leaves no empty logs.
    let mut capture = Capture::open(path)?;
    let shown = if console.verbose { usize::MAX } else { DIAGNOSTICS_SHOWN };
    let mut rules = load_rules(arguments, &config, shown, console)?;

    let logs = config.outputs();
    if logs == OutputConfig::default() {
        console.warning("no output is enabled, so alerts will only be counted");
    }
    if !logs.eve.iter().filter_map(|eve| eve.alerts).any(|fields| fields.rule_text) {
        rules.database.forget_texts();
    }
    let outputs = Outputs::open(&logs)?;
    config.engine.inline = arguments.simulate_ips;
    if rules.use_home_net {
        config.engine.home_net = Some(config.rules.variables.addresses("HOME_NET")?);
    }

    let started = Instant::now();
    let mut progress = Progress::new(logs.terminal);
    let update = move |done, total| progress.update(done, total);
    let outcome =
        minke_engine::inspect(&mut capture, &rules.database, &config.engine, &outputs, update);
    capture.take_warnings().into_iter().for_each(|warning| console.warning(warning));
    match outcome {
        Ok(report) => summary::print(&report, started.elapsed(), &logs, console),
        Err(EngineError::Output(OutputError::ReaderLeft)) => {}
        Err(error) => return Err(error.into()),
    }
    // The process is about to end, and freeing each rule would take a tenth as long as loading it.
    std::mem::forget(rules);
    Ok(ExitCode::SUCCESS)
}

/// The flags that stand for keys of the configuration.
fn overrides(arguments: &Inspect) -> Result<Vec<Override>, Failure> {
    let mut overrides = Vec::new();
    if let Some(folder) = &arguments.log_folder {
        let folder = folder.to_str().ok_or("the name after -l must be UTF-8")?;
        overrides.push(Override::new("-l", "default-log-dir", folder));
    }
    if let Some(checksums) = arguments.checksums {
        let value = match checksums {
            ChecksumFlag::All => "yes",
            ChecksumFlag::None => "no",
        };
        overrides.push(Override::new("-k", "pcap-file.checksum-checks", value));
    }
    if let Some(mode) = &arguments.runmode {
        overrides.push(Override::new("--runmode", "runmode", mode));
    }
    // `--runmode single` means one thread, even where the configuration gives a number.
    let single = arguments.runmode.as_ref().filter(|mode| *mode == "single").map(|_| 1);
    if let Some(threads) = arguments.threads.or(single) {
        overrides.push(Override::new("--threads", "threading.threads", &threads.to_string()));
    }
    if let Some(scheduler) = &arguments.scheduler {
        overrides.push(Override::new("--scheduler", "threading.scheduler", scheduler));
    }
    Ok(overrides)
}

/// Loads the rules and shows at most `shown` diagnostics, errors first.
fn load_rules(
    arguments: &Inspect,
    config: &Configuration,
    shown: usize,
    console: Console,
) -> Result<Rules, Failure> {
    let started = Instant::now();
    let given = Given { only: &arguments.only_rules, more: &arguments.more_rules };
    let rules = Rules::load(given, &config.rules, arguments.algorithm, console)?;
    let seconds = started.elapsed().as_secs_f64();

    let mut found: Vec<_> = rules.report.diagnostics.iter().collect();
    found.sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
    for diagnostic in found.iter().take(shown) {
        console.print(&format!("{}\n", diagnostics::render(diagnostic, console.colour)));
    }
    if found.len() > shown {
        console.note(format_args!("`minke check RULES` shows {} more", found.len() - shown));
    }
    console.say(rules.tally());
    if rules.report.loaded == 0 {
        console.warning("without rules there can be no alerts");
    }
    console.detail(format_args!("Loading took {seconds:.2} s"));
    console.detail(format_args!(
        "Matcher: {}, instruction set: {}",
        arguments.algorithm,
        InstructionSet::detect()
    ));
    Ok(rules)
}
