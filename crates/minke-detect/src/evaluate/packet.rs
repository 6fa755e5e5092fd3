//! Tries rules on a single packet.

use minke_proto::Recognition;
use minke_rules::model::{HeaderProtocol, Rule, Step};

use super::trial::Trial;
use super::{Evidence, Session};
use crate::compile::{RuleId, Scope, Traits};
use crate::plan::{Job, Plan};
use crate::{Tracer, View};

impl<T: Tracer> Session<'_, '_, T> {
    /// Leaves the rules that matched in `scratch.candidates`.
    pub(super) fn judge_packet(&mut self, plan: &Plan, jobs: &[Job], payload: &[u8], view: View) {
        let (subject, direction) = (self.subject, self.subject.direction);
        let payload = if view == View::Hidden { &[] } else { payload };
        let recognition = subject.recognition();
        let is_settled = payload.is_empty()
            || self.scratch.inline
            || view != View::InStream
            || self.flow.recognition.0.contains(&recognition);
        let just_recognized = !payload.is_empty()
            && std::mem::replace(&mut self.flow.recognition[direction], recognition) != recognition;
        let is_first = subject.flow.is_none_or(|flow| flow.first_this_way);
        if jobs.is_empty() && !is_first && !self.flow.listed[direction] {
            return self.scratch.candidates.clear();
        }
        let traits = || {
            Traits::of(subject, direction)
                | Traits::PAYLOAD.when(!payload.is_empty())
                | Traits::SETTLED.when(is_settled)
                | Traits::EVENTFUL.when(!subject.events.is_empty())
                | Traits::JUST_RECOGNIZED
                    .when(just_recognized && recognition != Recognition::Pending)
        };

        let mut candidates = std::mem::take(&mut self.scratch.candidates);
        candidates.clear();
        if is_first || self.flow.listed[direction] {
            self.database.groups.addresses.find(&subject.ends, |rule| candidates.push(rule));
            self.flow.listed[direction] = candidates
                .iter()
                .any(|&rule| !self.database.compiled(rule).needs.contains(Traits::FIRST));
        }
        self.nominate(plan, jobs, |_| payload, traits, &mut candidates);
        if candidates.is_empty() {
            return self.scratch.candidates = candidates;
        }

        let traits = traits();
        let trial = Trial { direction, ends: subject.ends, traits, transaction: None, bits: &[] };
        candidates.retain(|&rule| {
            let scope = self.database.compiled(rule).scope;
            let matched = self.sees_packet(rule, view)
                && self.admits(rule, &trial)
                && self.finds(rule, &trial, &[payload]);
            if matched {
                self.fire(rule, &trial, Evidence::Packet);
                if scope != Scope::Packet && traits.contains(Traits::TCP) {
                    self.flow.note_fired(rule, direction);
                }
            }
            matched
        });
        self.scratch.candidates = candidates;
    }

    fn sees_packet(&self, rule: RuleId, view: View) -> bool {
        let direction = self.subject.direction;
        let compiled = self.database.compiled(rule);
        if self.scratch.is_second_look {
            let has_matched = self.scratch.matches.iter().any(|found| found.rule == rule);
            return compiled.scope == Scope::Packet && compiled.reads_state && !has_matched;
        }
        match (compiled.scope, view) {
            (Scope::Packet, _) | (Scope::Anchored, View::InStream) => true,
            (Scope::Anchored | Scope::Stream, View::Alone) => true,
            (Scope::Anchored, View::Repeated | View::Conflicting) => {
                !self.flow.has_fired(rule, direction)
            }
            (Scope::Stream, View::Conflicting) => {
                let window = self.flow.windows[direction].as_ref();
                let is_waiting = window.is_some_and(|window| {
                    window.waiting.iter().any(|waiting| waiting.rule == rule)
                });
                !is_waiting
                    && self.database.rule(rule).header.protocol != HeaderProtocol::TcpStream
                    && !self.flow.has_fired(rule, direction)
                    && !forbids_anything(self.database.rule(rule))
            }
            _ => false,
        }
    }

    /// Adds the rules that `jobs` trigger to `candidates`, and puts all in the order of trial.
    pub(super) fn nominate<'b>(
        &mut self,
        plan: &Plan,
        jobs: &[Job],
        bytes_of: impl Fn(&Job) -> &'b [u8],
        traits: impl Fn() -> Traits + Copy,
        candidates: &mut Vec<RuleId>,
    ) {
        self.scratch.positioned.clear();
        for job in jobs {
            let bytes = bytes_of(job);
            for hit in plan.hits(job) {
                let fitting = job.prefilter.listeners(hit).iter().filter(|listener| {
                    listener.fits(hit, bytes.len()) && !plan.is_vetoed(job, listener.rule)
                });
                candidates.extend(fitting.map(|listener| listener.rule));
            }
            job.prefilter.by_position(bytes, 0, |rule| {
                candidates.push(rule);
                self.scratch.positioned.push(rule);
            });
            job.prefilter.by_size(bytes.len()).iter().for_each(|&rule| candidates.push(rule));
            job.prefilter.by_traits(traits, |rule| candidates.push(rule));
        }
        if jobs.iter().any(|job| job.prefilter.waits_for_flowbits()) {
            let bits = candidates
                .iter()
                .fold(self.flow.bits, |bits, &rule| bits | self.database.compiled(rule).sets_bits);
            by_flowbits(jobs, traits(), bits, |rule| candidates.push(rule));
        }
        if candidates.len() > 1 {
            candidates.sort_unstable();
            candidates.dedup();
        }
    }
}

/// Gives the rules that `bits` release, and those that their own bits would release in turn.
pub(super) fn by_flowbits(
    jobs: &[Job],
    traits: Traits,
    mut bits: u64,
    mut found: impl FnMut(RuleId),
) {
    let mut known = 0;
    while bits != known {
        known = bits;
        jobs.iter().for_each(|job| job.prefilter.by_flowbits(traits, &mut bits, &mut found));
    }
}

/// Such a rule could match a lone segment that it does not match in its stream.
fn forbids_anything(rule: &Rule) -> bool {
    rule.inspections.iter().flat_map(|inspection| &inspection.steps).any(|step| match &step.value {
        Step::Content(content) => content.negated,
        Step::Regex(regex) => regex.negated,
        Step::IsDataAt { negated, .. } => *negated,
        _ => false,
    })
}
