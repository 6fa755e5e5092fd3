use minke_match::Algorithm;
use minke_proto::FieldSet;
use minke_rules::model::{AlertFilter, Dataset, Effect, Inspection, NumberEncoding, Rule};
use minke_rules::{Diagnostic, FieldId, RuleSet, map_shares};

use crate::compile::{self, CompiledRule, Compiler, RegexChecker, RuleId};
use crate::names::Names;
use crate::prefilter::Groups;
use crate::search::Program;

/// Compiled rules. They never change, and all workers share them.
#[derive(Debug)]
pub struct Database {
    rules: Vec<Rule>,
    compiled: Vec<CompiledRule>,
    wanted_fields: FieldSet,
    pub(crate) groups: Groups,
    pub(crate) names: Names,
    pub(crate) filters: Vec<AlertFilter>,
    pub(crate) datasets: Vec<Dataset>,
    pub(crate) action_order: Vec<&'static str>,
    /// The byte order in a DCERPC header, if any rule reads numbers in that order.
    pub(crate) dce_order: Option<FieldId>,
    /// Whether any rule tags a host, and whether any changes each dataset. Only then must a packet
    /// wait for those before it to learn of them.
    pub(crate) tags_hosts: bool,
    pub(crate) changed_datasets: Vec<bool>,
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
        Self::compile_after(None, set, algorithm)
    }

    /// The same, for a database that is to take over the flows of a `previous` one.
    pub fn compile_after(
        previous: Option<&Self>,
        set: RuleSet,
        algorithm: Algorithm,
    ) -> (Self, LoadReport) {
        let RuleSet { mut rules, filters, datasets, action_order, mut diagnostics, mut refused } =
            set;
        rules.sort_by_cached_key(|rule| compile::rank(rule, &action_order));

        let checked = map_shares(&rules, |_, rules| {
            let mut checker = RegexChecker::default();
            rules.iter().map(|rule| checker.check(rule).err().map(Box::new)).collect::<Vec<_>>()
        });
        let (mut faults, mut compiler) = (
            checked.into_iter().flatten(),
            Compiler { names: previous.map(|old| old.names.clone()).unwrap_or_default() },
        );
        let (mut compiled, mut habitats) =
            (Vec::with_capacity(rules.len()), Vec::with_capacity(rules.len()));
        rules.retain(|rule| {
            match faults
                .next()
                .flatten()
                .map_or_else(|| compiler.compile(rule), |fault| Err(*fault))
            {
                Ok((summary, habitat)) => {
                    compiled.push(summary);
                    habitats.push(habitat);
                    true
                }
                Err((span, reason)) => {
                    diagnostics.push(Diagnostic::refusal(rule, span, reason));
                    refused += 1;
                    false
                }
            }
        });
        let groups = Groups::new(&rules, &mut compiled, &habitats, algorithm);
        diagnostics.sort_by(|left, right| (&left.file, left.line).cmp(&(&right.file, right.line)));

        let report = LoadReport { loaded: rules.len(), refused, diagnostics };
        let dce_order = rules.iter().any(reads_dce_numbers).then_some(minke_proto::DCE_BIG_ENDIAN);
        let mut effects = rules.iter().flat_map(|rule| &rule.effects);
        let tags_hosts =
            effects.any(|effect| matches!(effect.value, Effect::Tag(tag) if tag.host.is_some()));
        let mut changed_datasets = vec![false; datasets.len()];
        for lookup in rules.iter().flat_map(|rule| &rule.inspections).flat_map(Inspection::lookups)
        {
            changed_datasets[lookup.dataset as usize] |= lookup.writes();
        }
        let names = compiler.names;
        // A parser that is under way keeps filling the fields that it began with.
        let mut wanted_fields = previous.map(Self::wanted_fields).unwrap_or_default();
        let read = rules.iter().flat_map(compile::fields).map(|(field, ..)| field);
        read.chain(dce_order).for_each(|field| wanted_fields.insert(field));
        let database = Self {
            wanted_fields,
            rules,
            compiled,
            groups,
            names,
            filters,
            datasets,
            action_order,
            dce_order,
            tags_hosts,
            changed_datasets,
        };
        (database, report)
    }

    /// The rules, in the order in which they are tried.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Builds the large prefilters now, so that no live traffic waits for one.
    pub fn prepare(&self) {
        self.groups.prepare();
    }

    /// Frees the text of every rule, which is a third of the database, when no output shows it.
    pub fn forget_texts(&mut self) {
        self.rules.iter_mut().for_each(|rule| rule.origin.text = Default::default());
    }

    /// The fields that some rule reads. Parsers need fill no others.
    pub fn wanted_fields(&self) -> FieldSet {
        self.wanted_fields.clone()
    }

    pub(crate) fn rule(&self, id: RuleId) -> &Rule {
        &self.rules[id.0 as usize]
    }

    #[inline]
    pub(crate) fn program(&self, id: RuleId) -> &Program {
        self.compiled(id).program.get_or_init(|| Program::new(&self.rule(id).inspections))
    }

    pub(crate) fn compiled(&self, id: RuleId) -> &CompiledRule {
        &self.compiled[id.0 as usize]
    }
}

fn reads_dce_numbers(rule: &Rule) -> bool {
    let mut steps = rule.inspections.iter().flat_map(|inspection| &inspection.steps);
    steps.any(|step| {
        step.value.number_read().is_some_and(|read| read.encoding == NumberEncoding::Dce)
    })
}
