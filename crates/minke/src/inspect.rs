//! `minke -r` and `minke -T`.

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use minke_capture::Capture;
use minke_detect::Database;
use minke_engine::EngineError;
use minke_match::InstructionSet;
use minke_output::{OutputConfig, OutputError, Outputs};
use minke_rules::Severity;

use crate::arguments::{Arguments, Inspect};
use crate::config::Configuration;
use crate::console::Console;
use crate::equipment::Opened;
use crate::progress::Progress;
use crate::rules::{Given, Rules};
use crate::{Failure, configure, diagnostics, domain_list, equipment, identity, summary};

/// How many diagnostics a run shows before it points to `minke check`.
const DIAGNOSTICS_SHOWN: usize = 3;

/// `-T`: everything that a run does before it opens a capture or a log.
pub fn test(arguments: &Arguments, console: Console) -> Result<ExitCode, Failure> {
    let mut config = configure(&arguments.common, arguments.overrides()?, console)?;
    prepare_talkers(&mut config, console)?;
    equipment::talkers(&config.engine)?;
    let rules =
        load_rules(&arguments.inspect, &config, None, Console { verbose: true, ..console })?;
    // A failure makes `suricata-update` take back a whole update, which one rule is not worth.
    if !(rules.are_sound() || identity::is_suricata() && rules.are_usable()) {
        return Err("the test failed, for the reasons above".into());
    }
    console.say(if rules.are_sound() {
        "The configuration and the rules are good"
    } else {
        "The other rules can be used"
    });
    Ok(ExitCode::SUCCESS)
}

/// `-r`.
pub fn run(path: &Path, arguments: &Arguments, console: Console) -> Result<ExitCode, Failure> {
    let mut config = configure(&arguments.common, arguments.overrides()?, console)?;
    // Opened first, so that a wrong name costs no wait and leaves no empty logs.
    let mut capture = Capture::open(path)?;
    let (rules, logs) = prepare(&arguments.inspect, &mut config, console)?;
    let opened = Opened::new(&config.engine, &rules.database, || Outputs::open(&logs), console)?;

    let started = Instant::now();
    let mut progress = Progress::new(logs.terminal);
    let update = move |done, total| progress.update(done, total);
    let outcome = minke_engine::inspect(
        &mut capture,
        &rules.database,
        &config.engine,
        opened.equipment(),
        update,
    );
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

/// Loads a run's rules, and fits its settings to them and to its logs.
pub fn prepare(
    arguments: &Inspect,
    config: &mut Configuration,
    console: Console,
) -> Result<(Rules, OutputConfig), Failure> {
    let (mut rules, logs) = (load_rules(arguments, config, None, console)?, config.outputs());
    if logs == OutputConfig::default() {
        console.warning("no output is enabled, so alerts will only be counted");
    }
    rules.trim_for(&logs);
    prepare_talkers(config, console)?;
    config.engine.share = arguments.shard;
    config.engine.inline = arguments.simulate_ips;
    if rules.use_home_net {
        config.engine.home_net = Some(config.rules.variables.addresses("HOME_NET")?);
    }
    Ok((rules, logs))
}

pub fn prepare_talkers(config: &mut Configuration, console: Console) -> Result<(), Failure> {
    config.engine.talkers.enabled = config.counts_talkers.unwrap_or(false);
    config.engine.labels = domain_list::load(&config.label_lists, console)?.into();
    Ok(())
}

/// Loads the rules, to follow any `previous` ones, and shows the first diagnostics, errors first.
pub fn load_rules(
    arguments: &Inspect,
    config: &Configuration,
    previous: Option<&Database>,
    console: Console,
) -> Result<Rules, Failure> {
    let shown = if console.verbose { usize::MAX } else { DIAGNOSTICS_SHOWN };
    let started = Instant::now();
    let given = Given { only: &arguments.only_rules, more: &arguments.more_rules, previous };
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
