//! Lets a plan be scanned elsewhere, such as on a GPU, and its triggered rules be screened by their regexes there.

use minke_match::Matcher;
use minke_net::Direction;
use minke_proto::{Part, Recognition};
use minke_rules::model::Step;
use regex_syntax::hir::{Hir, Look, LookSet};

use super::scan::file_matches;
use super::{Haystack, Job, Plan};
use crate::compile::{RuleId, Scope};
use crate::prefilter::{Prefilter, target_of};
use crate::{Database, Ends};

/// The literals that one kind of buffer is searched for.
#[derive(Clone, Copy, Debug)]
pub struct LiteralSet<'db>(&'db Prefilter);

impl<'db> LiteralSet<'db> {
    /// The sets of a database are numbered from 0.
    pub fn number(self) -> usize {
        self.0.number
    }

    /// Each literal, and whether it is caseless.
    pub fn literals(self) -> impl Iterator<Item = (&'db [u8], bool)> {
        self.0.literals()
    }

    /// The CPU's matcher for them.
    pub fn matcher(self) -> Option<&'db Matcher> {
        self.0.matcher.as_ref()
    }
}

/// A rule that a buffer has triggered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Screening(u32, RuleId);

impl Screening {
    /// The rule's index.
    pub fn rule(self) -> usize {
        self.1.0 as usize
    }
}

impl<'db> Plan<'db> {
    /// Each job that has not been scanned, by its number.
    pub fn unscanned<'a>(
        &'a mut self,
        frames: &'a [u8],
    ) -> impl Iterator<Item = (u32, LiteralSet<'db>, &'a [u8])> {
        let least = self.scanned_below.max(1);
        self.buffers(frames)
            .filter(move |(.., bytes)| bytes.len() >= least)
            .map(|(number, job, bytes)| (number, LiteralSet(job.prefilter), bytes))
    }

    /// Takes every match of those jobs: a job's number, a literal's index and its end.
    pub fn accept(&mut self, matches: &mut Vec<(u32, u32, u32)>) {
        matches.retain_mut(|(job, _, end)| {
            if let Haystack::Seam { overlap, .. } = self.jobs[*job as usize].haystack {
                *end = end.saturating_sub(overlap.into());
            }
            *end > 0
        });
        file_matches(matches, &mut self.jobs, &mut self.hits);
        self.scanned_below = usize::MAX;
    }

    /// Each rule on transactions that a literal in a field of at least `least` bytes has triggered, with that field.
    pub fn screenings(&mut self, least: usize) -> Vec<(Screening, &[u8])> {
        let mut triggered = Vec::new();
        for job in self.jobs.iter().filter(|job| matches!(job.haystack, Haystack::Buffer { .. })) {
            let rules = self
                .hits(job)
                .iter()
                .flat_map(|hit| job.prefilter.listeners(hit))
                .map(|listener| listener.rule);
            triggered.extend(rules.map(|rule| (Screening(job.hits.start, rule), job.haystack)));
        }
        let parts = Vec::from_iter(self.parts.iter_mut().map(|part| part.get_mut().as_ref()));
        let fields = triggered
            .into_iter()
            .filter_map(|(screening, haystack)| Some((screening, field_of(&parts, haystack)?)));
        fields.filter(|(_, bytes)| bytes.len() >= least).collect()
    }

    /// Notes the rules whose [screening regexes](Database::screening_regex) did not match.
    pub fn veto(&mut self, failed: impl Iterator<Item = Screening>) {
        self.vetoes.extend(failed.map(|Screening(hit, rule)| (hit, rule)));
        self.vetoes.sort_unstable();
    }

    #[inline]
    pub(crate) fn is_vetoed(&self, job: &Job, rule: RuleId) -> bool {
        !self.vetoes.is_empty() && self.vetoes.binary_search(&(job.hits.start, rule)).is_ok()
    }

    fn buffers<'a>(
        &'a mut self,
        frames: &'a [u8],
    ) -> impl Iterator<Item = (u32, &'a Job<'db>, &'a [u8])> {
        let (parts, arena) = (
            Vec::from_iter(self.parts.iter_mut().map(|part| part.get_mut().as_ref())),
            &self.arena,
        );
        (0..).zip(&self.jobs).filter(|(_, job)| job.prefilter.scans()).filter_map(
            move |(number, job)| match job.haystack {
                Haystack::Raw(place) | Haystack::Seam { place, .. } => {
                    Some((number, job, place.bytes(frames, arena)))
                }
                other => Some((number, job, field_of(&parts, other)?)),
            },
        )
    }
}

fn field_of<'a>(parts: &[Option<&'a Part>], haystack: Haystack) -> Option<&'a [u8]> {
    let Haystack::Buffer { part, index } = haystack else { return None };
    Some(parts[part as usize]?.buffer(index as usize))
}

impl Database {
    /// A regex that the field which triggers a rule must match for the rule to, and whether it is anchored.
    ///
    /// It is in the same search as the trigger, so any other instance of the field that could satisfy
    /// that search triggers the rule again.
    pub fn screening_regex(&self, index: usize) -> Option<(Hir, bool)> {
        let (rule, compiled) = (&self.rules()[index], self.compiled(RuleId(index as u32)));
        let (buffer, _) = target_of(rule, compiled)
            .filter(|_| matches!(compiled.scope, Scope::Transaction(_)))?;
        let [inspection] = Vec::from_iter(
            rule.inspections.iter().filter(|inspection| inspection.buffer == buffer),
        )[..] else {
            return None;
        };
        let changes_datasets = rule
            .inspections
            .iter()
            .flat_map(|inspection| inspection.lookups())
            .any(|lookup| lookup.writes());
        let steps = inspection
            .steps
            .iter()
            .filter(|_| inspection.transforms.is_empty() && !changes_datasets);
        steps
            .filter_map(
                |step| if let Step::Regex(regex) = &step.value { Some(regex) } else { None },
            )
            .filter(|regex| !regex.negated)
            .find_map(|regex| {
                let whole = crate::regex::to_automaton_syntax(regex)?;
                // One that starts at the cursor may be sought everywhere, unless it asks what comes before.
                let looks_back = !whole
                    .properties()
                    .look_set()
                    .subtract(LookSet::singleton(Look::End).insert(Look::EndLF))
                    .is_empty();
                (!regex.relative || !looks_back)
                    .then_some((whole, regex.anchored && !regex.relative))
            })
    }

    /// The set that most bytes are searched for: that of TCP from servers.
    pub fn commonest_set(&self) -> Option<LiteralSet<'_>> {
        let [general, ..] = self.groups.for_payload(
            &Ends { protocol: 6, ..Ends::UNKNOWN },
            Direction::ToClient,
            Recognition::Pending,
        );
        general.filter(|prefilter| prefilter.scans()).map(LiteralSet)
    }
}
