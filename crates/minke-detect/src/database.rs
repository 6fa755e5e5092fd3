use minke_match::Algorithm;
use minke_proto::FieldSet;
use minke_rules::model::{AlertFilter, Rule};
use minke_rules::{Diagnostic, RuleSet};

use crate::compile::{self, CompiledRule, Compiler, RuleId};
use crate::names::Names;
use crate::prefilter::Groups;

/// Compiled rules. They never change, and all workers share them.
#[derive(Debug)]
pub struct Database {
    rules: Vec<Rule>,
    compiled: Vec<CompiledRule>,
    pub(crate) groups: Groups,
    pub(crate) names: Names,
    pub(crate) filters: Vec<AlertFilter>,
}

/// What became of the rules that were read.
#[derive(Debug)]
pub struct LoadReport {
    /// How many are in the database.
    pub loaded: usize,
    /// How many are not.
    pub refused: usize,
    /// The reason for each refusal, and any warnings.
    pub diagnostics: Vec<Diagnostic>,
}

impl Database {
    /// Compiles all rules that can be run. Prefilters will search with `algorithm`.
    pub fn compile(set: RuleSet, algorithm: Algorithm) -> (Self, LoadReport) {
        let RuleSet { mut rules, filters, mut diagnostics, mut refused, .. } = set;
        rules.sort_by_cached_key(compile::rank);

        let mut compiler = Compiler::default();
        let mut groups = Groups::builder(algorithm);
        let mut compiled = Vec::with_capacity(rules.len());
        rules.retain(|rule| match compiler.compile(rule) {
            Ok((summary, habitat)) => {
                groups.add(RuleId(compiled.len() as u32), rule, &summary, habitat);
                compiled.push(summary);
                true
            }
            Err((span, reason)) => {
                diagnostics.push(Diagnostic::refusal(rule, span, reason));
                refused += 1;
                false
            }
        });
        diagnostics.sort_by(|left, right| (&left.file, left.line).cmp(&(&right.file, right.line)));

        let report = LoadReport { loaded: rules.len(), refused, diagnostics };
        (Self { rules, compiled, groups: groups.finish(), names: compiler.names, filters }, report)
    }

    /// The rules, in the order in which they are tried.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The fields that some rule reads. Parsers need fill no others.
    pub fn wanted_fields(&self) -> FieldSet {
        self.rules.iter().flat_map(compile::fields).map(|(field, _)| field).collect()
    }

    pub(crate) fn rule(&self, id: RuleId) -> &Rule {
        &self.rules[id.0 as usize]
    }

    pub(crate) fn compiled(&self, id: RuleId) -> &CompiledRule {
        &self.compiled[id.0 as usize]
    }
}
