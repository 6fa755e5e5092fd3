//! From the names of rule files to a database.

use std::path::{Path, PathBuf};

use minke_detect::{Database, LoadReport};
use minke_match::Algorithm;
use minke_output::OutputConfig;
use minke_rules::{LoadError, Loader, RuleSet, Severity};

use crate::Failure;
use crate::config::RuleConfig;
use crate::console::{Console, counted};

const BUILT_IN: &str = include_str!("../rules/built-in.rules");

/// The rule files of the command line. One that cannot be read is an error.
#[derive(Clone, Copy, Debug)]
pub struct Given<'a> {
    /// Those that replace the configured or built-in rules.
    pub only: &'a [PathBuf],
    /// Those that are added.
    pub more: &'a [PathBuf],
    /// The rules whose flows these will take over.
    pub previous: Option<&'a Database>,
}

impl<'a> Given<'a> {
    pub fn only(only: &'a [PathBuf]) -> Self {
        Self { only, more: &[], previous: None }
    }
}

/// Compiled rules, and how loading them went.
pub struct Rules {
    pub database: Database,
    pub report: LoadReport,
    /// Whether any rule depends on the value of `HOME_NET`.
    pub use_home_net: bool,
    /// How many files that the configuration names could not be read.
    unreadable: usize,
}

impl Rules {
    pub fn load(
        given: Given,
        config: &RuleConfig,
        algorithm: Algorithm,
        console: Console,
    ) -> Result<Self, Failure> {
        let mut loader = Loader::new(minke_proto::vocabulary(), config.variables.clone());
        loader.set_dialect(config.dialect);
        loader.set_limits(config.limits);
        loader.set_folders(&config.folder, config.data_folder.as_deref().unwrap_or(Path::new("")));
        for spec in config.datasets.iter().map(|dataset| dataset.spec()) {
            loader
                .define_dataset(spec)
                .map_err(|reason| format!("`datasets.{}`: {reason}", spec.name))?;
        }

        // Suricata starts without a file that its configuration names, and stock configurations
        // rely on that.
        let mut unreadable = 0;
        let mut tolerate = |outcome: Option<Result<(), LoadError>>| {
            if let Some(Err(error)) = outcome {
                console.warning(error);
                unreadable += 1;
            }
        };
        tolerate(config.classifications.as_deref().map(|path| loader.load_classifications(path)));
        tolerate(config.references.as_deref().map(|path| loader.load_references(path)));
        tolerate(config.thresholds.as_deref().map(|path| loader.load_thresholds(path)));
        tolerate(config.countries.as_deref().map(|path| loader.load_countries(path)));
        tolerate(
            config
                .reputation_categories
                .as_deref()
                .map(|path| loader.load_reputation_categories(path)),
        );
        config.reputation_paths().for_each(|path| tolerate(Some(loader.load_reputation(&path))));
        if given.only.is_empty() {
            if let Some(paths) = config.configured_paths() {
                paths.iter().for_each(|path| tolerate(Some(loader.load_path(path))));
            } else {
                console.note("using minke's few built-in rules; give your own with -S RULES");
                loader.load_text("built-in.rules", BUILT_IN);
            }
        }
        for path in given.only.iter().chain(given.more) {
            loader.load_path(path)?;
        }

        let set = RuleSet { action_order: config.action_order.clone(), ..loader.finish() };
        let use_home_net = set.rules.iter().any(|rule| {
            ["$HOME_NET", "$EXTERNAL_NET", "_SERVERS"]
                .iter()
                .any(|name| rule.origin.text.contains(name))
        });
        let (database, report) = Database::compile_after(given.previous, set, algorithm);
        Ok(Self { database, report, use_home_net, unreadable })
    }

    /// Whether every file was read, and every rule and line in them loaded.
    pub fn are_sound(&self) -> bool {
        self.unreadable == 0 && self.count(Severity::Error) == 0
    }

    /// Whether they can replace others: every file was read, and some rule loaded.
    pub fn are_usable(&self) -> bool {
        self.unreadable == 0 && self.report.loaded > 0
    }

    /// Frees what no log shows.
    pub fn trim_for(&mut self, logs: &OutputConfig) {
        if !logs.eve.iter().filter_map(|eve| eve.alerts).any(|fields| fields.rule_text) {
            self.database.forget_texts();
        }
    }

    /// Such as `12 rules loaded, 1 refused, 2 warnings`.
    pub fn tally(&self) -> String {
        let mut tally = format!("{} loaded", counted(self.report.loaded as u64, "rule"));
        if self.report.refused > 0 {
            tally += &format!(", {} refused", indicatif::HumanCount(self.report.refused as u64));
        }
        match self.count(Severity::Warning) {
            0 => tally,
            warnings => format!("{tally}, {}", counted(warnings as u64, "warning")),
        }
    }

    fn count(&self, severity: Severity) -> usize {
        self.report.diagnostics.iter().filter(|found| found.severity == severity).count()
    }
}
