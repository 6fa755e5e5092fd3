//! Files and folders to a set of rules.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::{fs, io, mem};

use foldhash::HashMap;

use crate::context::Context;
use crate::diagnostic::{Diagnostic, Fault, Severity};
use crate::lexicon::Lexicon;
use crate::model::{AlertFilter, Rule};
use crate::source::{Line, LoadError, Source};
use crate::{Variables, Vocabulary, filters, reader};

/// Everything that a [`Loader`] read.
#[derive(Clone, Debug, Default)]
pub struct RuleSet {
    /// The rules, in the order read. No two have the same gid and sid.
    pub rules: Vec<Rule>,
    /// The lines of `threshold.config`.
    pub filters: Vec<AlertFilter>,
    /// One error for each refused rule or bad line of configuration, and the warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// How many rules were refused.
    pub refused: usize,
}

/// Reads rules. A bad rule becomes a diagnostic, and the rest still load.
///
/// Classifications and references apply to the rules that are loaded after them.
pub struct Loader {
    lexicon: Lexicon,
    context: Context,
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
            set: RuleSet::default(),
            by_id: HashMap::default(),
        }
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
        Source::new(name, text).lines().for_each(|line| self.load_line(&line));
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
        self.set.rules.shrink_to_fit();
        self.set
    }

    fn load_file(&mut self, path: &Path) -> Result<(), LoadError> {
        Source::read(path)?.lines().for_each(|line| self.load_line(&line));
        Ok(())
    }

    fn load_line(&mut self, line: &Line<'_>) {
        match reader::read(line, &self.lexicon, &mut self.context) {
            Ok(rule) => {
                self.report_warnings(line, Some(rule.info.sid));
                self.add(rule);
            }
            Err(fault) => {
                let sid = reader::sid(line);
                self.refuse(Diagnostic { sid, ..line.report(Severity::Error, fault) });
                self.report_warnings(line, sid);
            }
        }
    }

    fn report_warnings(&mut self, line: &Line<'_>, sid: Option<u32>) {
        let report = |fault| Diagnostic { sid, ..line.report(Severity::Warning, fault) };
        self.set.diagnostics.extend(self.context.warnings.drain(..).map(report));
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
