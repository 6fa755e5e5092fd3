//! Warnings about rules that load, but may not do what their author meant.

use std::collections::BTreeSet;

use minke_rules::model::{BitChange, Condition, Effect, Inspection, Rule, Span, Step};
use minke_rules::{Diagnostic, nearest_name};

use super::{backtracking, contradiction};
use crate::Database;
use crate::compile::RuleId;
use crate::prefilter::{Weakness, weakness};

/// Where it is, what is wrong, and what to do.
pub(super) type Doubt = (Span, String, String);

/// The warnings about every rule of a database.
pub fn lint(database: &Database) -> Vec<Diagnostic> {
    let set: BTreeSet<&str> = database.rules().iter().flat_map(flowbits_set_by).collect();
    let mut warnings = Vec::new();
    for (rule, id) in database.rules().iter().zip((0..).map(RuleId)) {
        let compiled = database.compiled(id);
        let never = contradiction::find(rule, compiled.needs)
            .map(|(span, why, help)| (span, format!("the rule can never match: {why}"), help));
        let slow = weakness(rule, compiled).map(|weakness| slow_prefilter(rule, weakness));
        let doubts = never
            .into_iter()
            .chain(unset_flowbits(rule, &set))
            .chain(slow)
            .chain(slow_regexes(rule))
            .take(Diagnostic::MOST_WARNINGS_FOR_A_RULE);
        warnings.extend(
            doubts.map(|(span, message, help)| Diagnostic::warning(rule, span, message, help)),
        );
    }
    warnings
}

fn flowbits_set_by(rule: &Rule) -> impl Iterator<Item = &str> {
    rule.effects.iter().filter_map(|effect| match &effect.value {
        Effect::Flowbit(name, BitChange::Set | BitChange::Toggle) => Some(&**name),
        _ => None,
    })
}

impl Database {
    /// The rules that can set a flowbit.
    pub fn setters_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Rule> {
        self.rules().iter().filter(move |rule| flowbits_set_by(rule).any(|set| set == name))
    }
}

fn unset_flowbits(rule: &Rule, set: &BTreeSet<&str>) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for test in &rule.conditions {
        let Condition::Flowbits { names, set: wanted } = &test.value else { continue };
        let room = Diagnostic::MOST_WARNINGS_FOR_A_RULE - doubts.len();
        for name in names.iter().filter(|name| !set.contains(&***name)).take(room) {
            let effect =
                if *wanted && names.len() == 1 { ", so this rule can never match" } else { "" };
            let help = match nearest_name(name, set.iter().copied()) {
                Some(other) => format!("did you mean `{other}`?"),
                None => format!("load the rule with `flowbits:set,{name}`, or remove this test"),
            };
            doubts.push((
                test.span,
                format!("the flowbit `{name}` is tested but never set{effect}"),
                help,
            ));
        }
    }
    doubts
}

fn slow_prefilter(rule: &Rule, weakness: Weakness) -> Doubt {
    let steps = || rule.inspections.iter().flat_map(|inspection| &inspection.steps);
    let longest = steps().max_by_key(|step| {
        if let Step::Content(content) = &step.value { content.bytes.len() } else { 0 }
    });
    let message = match weakness {
        Weakness::NoLiteral => {
            "the rule has no prefilter, so it is tried on all traffic of its kind".into()
        }
        Weakness::CommonLiteral(literal) => format!(
            "the prefilter {literal} is weak, so the rule is tried on much ordinary traffic"
        ),
    };
    let help = "add a rare content of four bytes or more, or pin a short one down with `depth`";
    (longest.map_or(rule.header.span, |step| step.span), message, help.into())
}

fn slow_regexes(rule: &Rule) -> impl Iterator<Item = Doubt> {
    rule.inspections.iter().flat_map(Inspection::all_steps).filter_map(|step| {
        let Step::Regex(regex) = &step.value else { return None };
        let group = backtracking::ambiguous_repeat(&regex.pattern)?;
        let harm = if crate::regex::to_automaton_syntax(regex).is_some() { "minke runs it in linear time, but Suricata and Snort may" } else { "a search may" };
        let message = format!("the regex may backtrack badly: `{group:.60}` can match the same text in many ways; {harm} give up and miss a match");
        Some((step.span, message, "repeat only once, as in `a+` for `(a+)+`, or make the inner repeat possessive, as in `(a++b?)+`".into()))
    })
}
