//! A running sensor, and the orders that signals and the control socket can give it.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use minke_capture::Timestamp;
use minke_detect::LoadReport;
use minke_engine::{Sensor, Talkers};
use minke_output::Outputs;

use super::daemon;
use crate::arguments::Arguments;
use crate::config::Configuration;
use crate::console::Console;
use crate::{Failure, allocator, inspect, read_configuration};

pub struct Service {
    pub sensor: Sensor<'static>,
    pub method: &'static str,
    pub arguments: &'static Arguments,
    pub config: &'static Configuration,
    pub outputs: &'static Outputs,
    pub talkers: Option<&'static Talkers>,
    /// Where a daemon's messages go.
    pub message_log: Option<PathBuf>,
    pub console: Console,
    pub loaded: Mutex<Loaded>,
    /// Held for the whole of a reload.
    pub reloading: Mutex<()>,
}

/// How the rules in force were loaded.
pub struct Loaded {
    pub report: LoadReport,
    pub time: Timestamp,
    pub reloads: u64,
    pub failed_reloads: u64,
}

impl Loaded {
    pub fn now(report: LoadReport) -> Self {
        Self { report, time: Timestamp::now(), reloads: 0, failed_reloads: 0 }
    }
}

impl Service {
    pub fn loaded(&self) -> MutexGuard<'_, Loaded> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads the rules again, with their variables and lists, and returns when they are in force.
    pub fn reload(&self) -> Result<(), String> {
        let _alone = self.reloading.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = self.replace_rules();
        allocator::release_unused();
        let mut loaded = self.loaded();
        match outcome {
            Ok(report) => {
                *loaded = Loaded {
                    report,
                    time: Timestamp::now(),
                    reloads: loaded.reloads + 1,
                    ..*loaded
                };
                self.console.say("The new rules are in force");
                Ok(())
            }
            Err(failure) => {
                loaded.failed_reloads += 1;
                let message = format!("the old rules stay in force: {failure}");
                self.console.error(&message);
                Err(message)
            }
        }
    }

    pub fn reopen_logs(&self) {
        self.outputs.reopen();
        if let Some(Err(failure)) = self.message_log.as_deref().map(daemon::send_messages_to) {
            self.console.warning(failure);
        }
    }

    fn replace_rules(&self) -> Result<LoadReport, Failure> {
        let config = read_configuration(&self.arguments.common, self.arguments.overrides()?)?;
        let mut rules = inspect::load_rules(
            &self.arguments.inspect,
            &config,
            Some(&self.sensor.database()),
            self.console,
        )?;
        if !rules.are_usable() {
            return Err(if rules.report.loaded == 0 {
                "no rule loaded"
            } else {
                "a file could not be read"
            }
            .into());
        }
        rules.trim_for(&self.config.outputs());
        rules.database.prepare();
        self.sensor.install(rules.database);
        Ok(rules.report)
    }
}
