//! Suricata's configuration keys, from a file and the command line, to minke's settings.
//!
//! `yaml` or `snort` builds a `tree` of plain text, and the command line changes it. Each declared `key` then
//! takes its value from the tree, and what no key took is `ignored`.

mod destination;
mod fleet;
mod gpu;
mod ignored;
mod inspection;
mod key;
mod outputs;
mod rules;
mod sensor;
mod snort;
mod talkers;
#[cfg(test)]
mod tests;
mod tree;
mod value;
mod yaml;

use std::path::{Path, PathBuf};

use minke_engine::Settings;
use minke_output::{LogKind, OutputConfig};

pub use self::fleet::FleetConfig;
use self::key::Key;
use self::outputs::Logs;
pub use self::rules::RuleConfig;
pub use self::sensor::{CopyMode, Entries, SensorConfig};
pub use self::tree::ConfigError;
use self::tree::Node;
use self::value::Setting;

/// A value for a key, given by a flag of the command line.
#[derive(Clone, Debug)]
pub struct Override {
    flag: &'static str,
    key: String,
    value: String,
}

impl Override {
    pub fn new(flag: &'static str, key: &str, value: &str) -> Self {
        Self { flag, key: key.to_owned(), value: value.to_owned() }
    }
}

/// All settings of a run.
#[derive(Debug, Default)]
pub struct Configuration {
    pub engine: Settings,
    pub rules: RuleConfig,
    pub sensor: SensorConfig,
    pub fleet: FleetConfig,
    /// Every key and its value, with the variables that were left at their defaults.
    pub values: Vec<(String, Option<String>)>,
    /// The keys that had no effect.
    pub ignored: Vec<String>,
    /// Whether talkers are counted, if the configuration says.
    pub counts_talkers: Option<bool>,
    /// Each label, with a file of its domains.
    pub label_lists: Vec<(String, PathBuf)>,
    logs: Logs,
    pub log_folder: PathBuf,
    /// Whether alerts are printed, for want of logs.
    prints: bool,
}

impl Configuration {
    /// The defaults, changed by `file` and then by each of `overrides`.
    pub fn load(file: Option<&Path>, overrides: &[Override]) -> Result<Self, ConfigError> {
        let mut tree = match file {
            Some(path) if snort::is_snort_file(path) => snort::read_file(path)?,
            Some(path) => yaml::read_file(path)?,
            None => Node::default(),
        };
        let mentions = |tree: &Node, name| {
            tree.children.contains_key(name)
                || overrides.iter().any(|given| given.key.split('.').next() == Some(name))
        };
        let prints = !mentions(&tree, "outputs") && !mentions(&tree, "default-log-dir");
        if !prints && !tree.children.contains_key("outputs") {
            outputs::add_default_logs(&mut tree)?;
        }
        for given in overrides {
            tree.set(&given.key, &given.value, given.flag)?;
        }

        let mut config = Self { prints, log_folder: ".".into(), ..Self::default() };
        let root = Setting::root(&tree);
        for key in all_keys() {
            for setting in root.below(key.pattern) {
                (key.apply)(&mut config, &setting)?;
            }
        }
        config.rules.data_folder.get_or_insert_with(|| config.log_folder.clone());
        config.rules.check_variables(&root)?;
        config.ignored = ignored::ignored_keys(&tree);
        for (section, variables) in
            ["address", "port"].into_iter().zip(config.rules.variables.definitions())
        {
            for (name, text) in variables {
                tree.set(&format!("vars.{section}-groups.{name}"), text, "the variables")?;
            }
        }
        tree.flatten("", &mut config.values);
        Ok(config)
    }

    /// Where results go.
    pub fn outputs(&self) -> OutputConfig {
        let mut outputs =
            OutputConfig { terminal: self.prints, ..self.logs.in_folder(&self.log_folder) };
        for eve in &mut outputs.eve {
            if let LogKind::Kafka(route) = &mut eve.file.kind {
                // The name is added after the id has been worked out.
                (eve.sensor_name, route.host) =
                    (None, serde_json::Value::from(self.sensor_name()).to_string());
                (route.cluster, route.spool_bytes) =
                    (self.fleet.cluster.clone(), self.fleet.spool_bytes);
            }
        }
        outputs
    }

    /// `sensor-name`, or else the machine's.
    pub fn sensor_name(&self) -> String {
        self.logs
            .sensor_name
            .clone()
            .unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into())
    }
}

fn all_keys() -> impl Iterator<Item = &'static Key> {
    [
        rules::KEYS,
        inspection::KEYS,
        gpu::KEYS,
        talkers::KEYS,
        sensor::KEYS,
        fleet::KEYS,
        outputs::KEYS,
    ]
    .into_iter()
    .flatten()
}
