//! The keys that say which rules to load, and what their variables mean.

use std::path::PathBuf;

use minke_rules::Variables;

use super::key::keys;
use super::tree::ConfigError;
use super::value::Setting;

/// Everything about rules that a configuration holds.
#[derive(Debug, Default)]
pub struct RuleConfig {
    pub variables: Variables,
    pub classifications: Option<PathBuf>,
    pub references: Option<PathBuf>,
    pub thresholds: Option<PathBuf>,
    folder: PathBuf,
    files: Vec<String>,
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
}
