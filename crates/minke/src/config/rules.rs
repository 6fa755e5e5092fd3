//! The keys that say which rules to load, and what their variables mean.

use std::path::PathBuf;

use minke_rules::model::Action;
use minke_rules::{DatasetSpec, Dialect, RuleLimits, Variables};

use super::key::keys;
use super::tree::ConfigError;
use super::value::Setting;

/// Everything about rules that a configuration holds.
#[derive(Debug, Default)]
pub struct RuleConfig {
    pub variables: Variables,
    pub limits: RuleLimits,
    pub classifications: Option<PathBuf>,
    pub references: Option<PathBuf>,
    pub thresholds: Option<PathBuf>,
    pub dialect: Option<Dialect>,
    pub action_order: Vec<&'static str>,
    pub datasets: Vec<DatasetConfig>,
    pub data_folder: Option<PathBuf>,
    pub reputation_categories: Option<PathBuf>,
    pub countries: Option<PathBuf>,
    pub folder: PathBuf,
    files: Vec<String>,
    reputation_folder: PathBuf,
    reputation_files: Vec<PathBuf>,
}

/// An entry of `datasets`.
#[derive(Debug)]
pub struct DatasetConfig {
    name: String,
    /// Its `type`, `load` and `state`.
    texts: [Option<String>; 3],
    memory_cap: Option<usize>,
}

impl DatasetConfig {
    fn read(setting: &Setting) -> Result<Self, ConfigError> {
        let text = |key| setting.optional(key, |found| found.text().map(str::to_owned));
        Ok(Self {
            name: setting.name().to_owned(),
            texts: [text("type")?, text("load")?, text("state")?],
            memory_cap: setting.optional("memcap", Setting::size)?,
        })
    }

    pub fn spec(&self) -> DatasetSpec<'_> {
        let [kind, load, state] = self.texts.each_ref().map(Option::as_deref);
        DatasetSpec { name: &self.name, kind, load, save: None, state, memory_cap: self.memory_cap }
    }
}

impl RuleConfig {
    /// The paths in `rule-files`, if it has any. A pattern that matches nothing stands for itself,
    /// and so is reported as a missing file.
    pub fn configured_paths(&self) -> Option<Vec<PathBuf>> {
        let folder = PathBuf::from(glob::Pattern::escape(&self.folder.to_string_lossy()));
        let expand = |name: &String| {
            let found = glob::glob(&folder.join(name).to_string_lossy());
            let found: Vec<_> = found.into_iter().flatten().flatten().collect();
            if found.is_empty() { vec![self.folder.join(name)] } else { found }
        };
        (!self.files.is_empty()).then(|| self.files.iter().flat_map(expand).collect())
    }

    pub fn reputation_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.reputation_files.iter().map(|name| self.reputation_folder.join(name))
    }

    /// Reports a bad variable once, at its key, and not at each rule that uses it.
    pub(super) fn check_variables(&self, root: &Setting) -> Result<(), ConfigError> {
        let Err(error) = self.variables.check() else { return Ok(()) };
        let problem = format!("is wrong: {}", error.reason);
        Err(match root.below("vars.*.*").iter().find(|setting| setting.name() == error.name) {
            Some(setting) => setting.error(&problem),
            None => ConfigError::new("vars", format!("`{}` {problem}", error.name)),
        })
    }
}

/// A variable's text. YAML makes a list of `[a, b]` if it has no quotes, and people leave out the
/// brackets of `a,b`.
fn definition(setting: &Setting) -> Result<String, ConfigError> {
    let text = setting.list()?.join(",");
    Ok(if text.contains(',') { format!("[{text}]") } else { text })
}

const DIALECTS: &[(&str, Option<Dialect>)] = &[
    ("auto", None),
    ("suricata", Some(Dialect::Suricata)),
    ("snort2", Some(Dialect::Suricata)),
    ("snort3", Some(Dialect::Snort3)),
];

fn action_order(setting: &Setting) -> Result<Vec<&'static str>, ConfigError> {
    let known = |name| Action::NAMES.into_iter().find(|&known| known == name);
    let order: Option<Vec<_>> = setting.list()?.into_iter().map(known).collect();
    order.ok_or_else(|| setting.error("takes pass, drop, reject and alert"))
}

keys! { |config, setting|
    "vars.address-groups.*", "",
        "An address variable, such as `HOME_NET`, which `--home-net` overrides."
        => config.rules.variables.set_address(setting.name(), &definition(setting)?);
    "vars.port-groups.*", "", "A port variable, such as `HTTP_PORTS`."
        => config.rules.variables.set_port(setting.name(), &definition(setting)?);
    "default-rule-path", "`.`", "The folder of relative names in `rule-files`."
        => config.rules.folder = setting.text()?.into();
    "rule-files", "",
        "A list of rule files, folders and patterns such as `*.rules`. `-S` overrides it."
        => config.rules.files = setting.list()?.into_iter().map(str::to_owned).collect();
    "classification-file", "", "A `classification.config`, added to the built-in classes."
        => config.rules.classifications = Some(setting.text()?.into());
    "reference-config-file", "", "A `reference.config`, added to the built-in schemes."
        => config.rules.references = Some(setting.text()?.into());
    "threshold-file", "", "A `threshold.config`, to limit or suppress alerts."
        => config.rules.thresholds = Some(setting.text()?.into());
    "rule-dialect", "`auto`", "`auto`, `suricata`, `snort2` or `snort3`. `--dialect` overrides it."
        => config.rules.dialect = setting.choice(DIALECTS)?;
    "detect.max-rule-size", "`1mb`", "The longest text of a rule."
        => config.rules.limits.bytes = setting.size()?;
    "detect.max-rule-nesting", "`64`", "How deep lists and variables may nest."
        => config.rules.variables.set_depth_limit(setting.within(1..=256)?);
    "detect.regex-steps", "`10000000`", "The steps that a regex may backtrack in one long buffer."
        => config.rules.limits.regex_steps = Some(setting.within(1000..=1_000_000_000)? as u32);
    "action-order", "`[pass, drop, reject, alert]`", "The order in which the rules of each action are tried."
        => config.rules.action_order = action_order(setting)?;
    "datasets.*", "", "A dataset that rules can name, with its `type`, `load` or `state`, and `memcap`."
        => if !setting.below("type").is_empty() { config.rules.datasets.push(DatasetConfig::read(setting)?); };
    "default-data-dir", "The folder of logs", "Where datasets are saved."
        => config.rules.data_folder = Some(setting.text()?.into());
    "reputation-categories-file", "", "The categories of `iprep`, as lines of `ID,NAME,DESCRIPTION`."
        => config.rules.reputation_categories = Some(setting.text()?.into());
    "default-reputation-path", "`.`", "The folder of relative names in `reputation-files`."
        => config.rules.reputation_folder = setting.text()?.into();
    "reputation-files", "", "Lists of `ADDRESS[/PREFIX],CATEGORY,SCORE`."
        => config.rules.reputation_files = setting.list()?.into_iter().map(PathBuf::from).collect();
    "geoip-database", "", "The MaxMind country database of `geoip`."
        => config.rules.countries = Some(setting.text()?.into());
}
