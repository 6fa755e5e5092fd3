//! Counts a capture in one window, on threads of its own.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Instant;

use minke_capture::Capture;
use minke_detect::Database;
use minke_engine::{By, EngineError, Report, Talkers};
use minke_match::Algorithm;
use minke_output::{OutputConfig, Outputs, Talker};
use minke_rules::{Loader, Variables};

use super::{Source, Top, View, worker_seconds};
use crate::config::Configuration;
use crate::console::Console;
use crate::equipment::Opened;
use crate::rules::{Given, Rules};
use crate::{Failure, inspect};

/// With the capture's warnings.
type Outcome = (Result<Report, EngineError>, Vec<String>);

pub struct Counting {
    name: String,
    opened: Arc<Opened>,
    outcome: Arc<OnceLock<Outcome>>,
    started: Instant,
}

impl Counting {
    /// Unless it `is_watched`, it runs no rules, and has finished when this returns.
    pub fn start(
        path: &Path,
        top: &Top,
        mut config: Configuration,
        is_watched: bool,
        console: Console,
    ) -> Result<Self, Failure> {
        let mut capture = Capture::open(path)?;
        let database = if is_watched {
            Rules::load(Given::only(&top.rules), &config.rules, Algorithm::default(), console)?
                .database
        } else {
            Database::compile(
                Loader::new(minke_proto::vocabulary(), Variables::default()).finish(),
                Algorithm::default(),
            )
            .0
        };
        config.counts_talkers = Some(true);
        inspect::prepare_talkers(&mut config, console)?;
        let talkers = &mut config.engine.talkers;
        (talkers.window_seconds, talkers.limits) = (0, Vec::new());
        talkers.top = talkers.top.max(top.limit.unwrap_or(0).into());
        let open_logs =
            || Outputs::open(&OutputConfig { recent: is_watched, ..OutputConfig::default() });
        let opened = Arc::new(Opened::new(&config.engine, &database, open_logs, console)?);

        let counting = Self {
            name: path.display().to_string(),
            opened: opened.clone(),
            outcome: Arc::default(),
            started: Instant::now(),
        };
        let outcome = counting.outcome.clone();
        let count = move || {
            let report = minke_engine::inspect(
                &mut capture,
                &database,
                &config.engine,
                opened.equipment(),
                |_, _| {},
            );
            outcome.get_or_init(|| {
                (report, capture.take_warnings().iter().map(ToString::to_string).collect())
            });
        };
        thread::Builder::new().name("capture".into()).spawn(count).map_err(EngineError::Thread)?;
        if !is_watched {
            counting.outcome.wait().1.iter().for_each(|warning| console.warning(warning));
        }
        Ok(counting)
    }

    fn talkers(&self) -> Result<&Talkers, Failure> {
        match self.outcome.get() {
            Some((Err(error), _)) => Err(error.to_string().into()),
            _ => Ok(self.opened.talkers.as_ref().expect("`start` enables them")),
        }
    }
}

impl Source for Counting {
    fn title(&self) -> String {
        match self.outcome.get() {
            None => format!("{}, being read", self.name),
            Some((_, warnings)) => {
                warnings.first().cloned().unwrap_or_else(|| format!("{}, all read", self.name))
            }
        }
    }

    fn view(&mut self, by: By, limit: usize) -> Result<View, Failure> {
        let talkers = self.talkers()?;
        let all = talkers.top(By::Source, 0);
        Ok(View {
            seconds: self.started.elapsed().as_secs_f64(),
            packets: all.packets,
            bytes: all.bytes,
            drops: 0,
            workers: worker_seconds(),
            ranking: talkers.top(by, limit),
            alerts: self.opened.outputs.recent_alerts(),
        })
    }

    fn get(&mut self, by: By, key: &str) -> Result<Talker, Failure> {
        Ok(self.talkers()?.get(by, key)?)
    }
}
