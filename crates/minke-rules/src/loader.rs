//! Files and folders to a set of rules.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::{fs, io, mem};

use foldhash::HashMap;

use crate::context::Context;
use crate::diagnostic::{Diagnostic, Fault, Severity};
use crate::lexicon::Lexicon;
use crate::model::{AlertFilter, Dataset, Rule};
use crate::source::{Line, LoadError, Source};
use crate::{DatasetSpec, Dialect, Variables, Vocabulary, dialect, filters, parallel, reader};

/// Everything that a [`Loader`] read.
#[derive(Clone, Debug, Default)]
pub struct RuleSet {
    /// The rules, in the order read. No two have the same gid and sid.
    pub rules: Vec<Rule>,
    /// The lines of `threshold.config`.
    pub filters: Vec<AlertFilter>,
    /// The datasets that rules look values up in.
    pub datasets: Vec<Dataset>,
    /// The names of the actions, in the order in which their rules are tried. Empty for the default.
    pub action_order: Vec<&'static str>,
    /// One error for each refused rule or bad line of configuration, and the warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// How many rules were refused.
    pub refused: usize,
}

/// Reads rules. A bad rule becomes a diagnostic, and the rest still load.
///
/// Definitions and settings apply to the rules that are loaded after them.
pub struct Loader {
    lexicon: Lexicon,
    context: Context,
    dialect: Option<Dialect>,
    set: RuleSet,
    /// The index of the rule with each gid and sid.
    by_id: HashMap<(u32, u32), usize>,
}

impl Loader {
    /// A loader that knows the standard classifications and references.
    pub fn new(vocabulary: Vocabulary, variables: Variables) -> Self {
        Self {
            lexicon: Lexicon::new(vocabulary),
            context: Context::new(variables),
            dialect: None,
            set: RuleSet::default(),
            by_id: HashMap::default(),
        }
    }

    /// Reads files in this dialect, and not in the one that each shows.
    pub fn set_dialect(&mut self, dialect: Option<Dialect>) {
        self.dialect = dialect;
    }

    /// Holds later rules to `limits`.
    pub fn set_limits(&mut self, limits: crate::RuleLimits) {
        self.context.limits = limits;
    }

    /// Says where datasets are sought if they are not beside their rules, and where they are saved.
    pub fn set_folders(&mut self, rules: &Path, data: &Path) {
        self.context.datasets.rule_folder = rules.to_owned();
        self.context.datasets.data_folder = data.to_owned();
    }

    /// Defines a dataset for rules to name, or says what is wrong with it.
    pub fn define_dataset(&mut self, spec: DatasetSpec<'_>) -> Result<(), String> {
        self.context.datasets.define(spec, Path::new("")).map(drop).map_err(|fault| fault.message)
    }

    /// Loads the categories of `iprep`.
    pub fn load_reputation_categories(&mut self, path: &Path) -> Result<(), LoadError> {
        let reputation = &mut self.context.reputation;
        self.set
            .diagnostics
            .extend(Source::read(path)?.read_lines(|line| reputation.add_category(line)));
        Ok(())
    }

    /// Loads a list of addresses and their scores.
    pub fn load_reputation(&mut self, path: &Path) -> Result<(), LoadError> {
        let reputation = &mut self.context.reputation;
        self.set
            .diagnostics
            .extend(Source::read(path)?.read_lines(|line| reputation.add_score(line)));
        Ok(())
    }

    /// Loads the MaxMind database of `geoip`.
    pub fn load_countries(&mut self, path: &Path) -> Result<(), LoadError> {
        let reader = maxminddb::Reader::open_readfile(path);
        self.context.countries =
            Some(reader.map_err(|cause| LoadError::new(path, io::Error::other(cause)))?.into());
        Ok(())
    }

    /// Loads a file, or a folder's `*.rules` in order of name, after the `classification.config`
    /// and `reference.config` that the folder holds.
    pub fn load_path(&mut self, path: &Path) -> Result<(), LoadError> {
        if !path.is_dir() {
            return self.load_file(path);
        }
        let files = rule_files(path).map_err(|cause| LoadError::new(path, cause))?;
        let beside = |name| Some(path.join(name)).filter(|file| file.is_file());
        if let Some(file) = beside("classification.config") {
            self.load_classifications(&file)?;
        }
        if let Some(file) = beside("reference.config") {
            self.load_references(&file)?;
        }
        files.iter().try_for_each(|file| self.load_file(file))
    }

    /// Loads rules from memory. Diagnostics give `name` as their file.
    pub fn load_text(&mut self, name: &str, text: &str) {
        self.load_source(&Source::new(name, text));
    }

    /// Loads a `classification.config`.
    pub fn load_classifications(&mut self, path: &Path) -> Result<(), LoadError> {
        self.set.diagnostics.extend(self.context.classifications.read(path)?);
        Ok(())
    }

    /// Loads a `reference.config`.
    pub fn load_references(&mut self, path: &Path) -> Result<(), LoadError> {
        self.set.diagnostics.extend(self.context.references.read(path)?);
        Ok(())
    }

    /// Loads a `threshold.config`.
    pub fn load_thresholds(&mut self, path: &Path) -> Result<(), LoadError> {
        for line in Source::read(path)?.lines() {
            match filters::parse(line.text(), &mut self.context) {
                Ok(filter) => self.set.filters.push(filter),
                Err(fault) => self.set.diagnostics.push(line.report(Severity::Error, fault)),
            }
            self.report_warnings(&line, None);
        }
        Ok(())
    }

    /// Returns what was loaded.
    pub fn finish(mut self) -> RuleSet {
        self.set.datasets = self.context.datasets.sets;
        self.set
    }

    fn load_file(&mut self, path: &Path) -> Result<(), LoadError> {
        self.load_source(&Source::read(path)?);
        Ok(())
    }

    fn load_source(&mut self, source: &Source) {
        let longest = self.context.limits.bytes;
        let dialect = self.dialect.or_else(|| dialect::recognise(source, longest));
        let (lines, spoken): (Vec<Line>, _) = match dialect {
            Some(Dialect::Snort3) => (source.snort3_lines().collect(), Dialect::Snort3),
            _ => (source.lines().collect(), Dialect::Suricata),
        };
        self.set.rules.reserve(lines.len());
        self.by_id.reserve(lines.len());
        let mut is_in_doubt = dialect.is_none();
        let mut read_ahead = self.read_ahead(&lines, spoken).into_iter().flatten();
        for line in &lines {
            if is_in_doubt
                && line.text().len() <= longest
                && let Some(fault) = dialect::ambiguity(line)
            {
                self.context.warnings.push(fault);
                is_in_doubt = false;
            }
            match read_ahead.next().flatten() {
                Some(rule) if self.context.warnings.is_empty() => self.add(rule),
                _ => self.load_line(line, spoken),
            }
        }
    }

    /// Reads a large file's rules on several threads. Any line that needs a word said about it, or
    /// that depends on earlier lines, is left to be read in its turn.
    fn read_ahead(&self, lines: &[Line], dialect: Dialect) -> Vec<Vec<Option<Rule>>> {
        if parallel::threads_for(lines.len()) == 1 {
            return Vec::new();
        }
        parallel::map_shares(lines, |_, lines| {
            let mut context = self.context.fork();
            let read = |line| {
                let rule = reader::read(line, dialect, &self.lexicon, &mut context).ok().flatten();
                if context.take_back_warnings() { None } else { rule }
            };
            lines.iter().map(read).collect()
        })
    }

    fn load_line(&mut self, line: &Line<'_>, dialect: Dialect) {
        match reader::read(line, dialect, &self.lexicon, &mut self.context) {
            Ok(None) => self.context.warnings.clear(),
            Ok(Some(rule)) => {
                self.report_warnings(line, Some(rule.info.sid));
                self.add(rule);
            }
            Err(fault) => {
                let sid = reader::sid(line, dialect);
                self.refuse(Diagnostic { sid, ..line.report(Severity::Error, fault) });
                self.report_warnings(line, sid);
            }
        }
    }

    fn report_warnings(&mut self, line: &Line<'_>, sid: Option<u32>) {
        let report = |fault| Diagnostic { sid, ..line.report(Severity::Warning, fault) };
        let warnings = self.context.warnings.drain(..).take(Diagnostic::MOST_WARNINGS_FOR_A_RULE);
        self.set.diagnostics.extend(warnings.map(report));
    }

    /// Of two rules with one id, the higher revision is kept, or else the first.
    fn add(&mut self, mut rule: Rule) {
        let kept = match self.by_id.entry((rule.info.gid, rule.info.sid)) {
            Entry::Occupied(entry) => &mut self.set.rules[*entry.get()],
            Entry::Vacant(entry) => {
                entry.insert(self.set.rules.len());
                return self.set.rules.push(rule);
            }
        };
        if rule.info.rev > kept.info.rev {
            mem::swap(kept, &mut rule);
        }
        let (sid, rev, origin) = (kept.info.sid, kept.info.rev, &kept.origin);
        let place = format!("{}:{}", origin.file, origin.line);
        let fault =
            Fault::new(format!("duplicate sid {sid}: rev {rev} at {place} is used instead"))
                .help("give each rule its own sid")
                .at(rule.header.span);
        self.refuse(fault.locate(Severity::Error, &rule.origin, Some(sid)));
    }

    fn refuse(&mut self, diagnostic: Diagnostic) {
        self.set.refused += 1;
        self.set.diagnostics.push(diagnostic);
    }
}

fn rule_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        // Editors and archivers leave hidden files such as `._local.rules`.
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_rules = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("rules"));
        if is_rules && !is_hidden && !path.is_dir() {
            files.push(path);
        }
    }
    if files.is_empty() {
        return Err(io::Error::new(io::ErrorKind::NotFound, "the folder holds no *.rules file"));
    }
    files.sort();
    Ok(files)
}
