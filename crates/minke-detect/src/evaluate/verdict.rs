//! Turns one subject's matches into alerts and a verdict.

use minke_rules::model::{
    Action, AlertFilterKind, Condition, Effect, Hosts, Rule, Side, ThresholdKind, Track,
};

use super::threshold::{self, Period};
use super::{Alert, Evidence, Match, Session, Tally};
use crate::compile::{CompiledRule, RuleId, Scope, Traits};
use crate::{Ends, Pronounced, Tracer};

/// What thresholds and suppressions make of a match.
struct Filtered {
    acts: bool,
    alerts: bool,
    /// A count that may yet quieten it.
    tally: Option<Tally>,
}

impl<T: Tracer> Session<'_, '_, T> {
    /// Whether an earlier match's tag covers this packet.
    pub(super) fn take_tags(&mut self) -> bool {
        let Some((_, bytes)) = self.subject.packet else { return false };
        let now = self.subject.time;
        let tag = self.flow.notes.as_mut().and_then(|notes| notes.tag.as_mut());
        tag.is_some_and(|tag| tag.take(now, bytes.len()))
            | (self.database.tags_hosts
                && self.shared.wait().take_tag(&self.subject.ends, now, bytes.len()))
    }

    /// Reports the matches in rule order, up to any `pass`, and says whether the packet is dropped.
    #[inline]
    pub(super) fn pronounce(&mut self, report: &mut dyn FnMut(Alert)) -> bool {
        let is_blocked = self.flow.fate.is_some_and(Action::blocks);
        (!self.scratch.matches.is_empty() && self.report_matches(report)) | is_blocked
    }

    #[inline(never)]
    fn report_matches(&mut self, report: &mut dyn FnMut(Alert)) -> bool {
        let mut drop = false;
        let mut matches = std::mem::take(&mut self.scratch.matches);
        matches.sort_by_key(|found| found.rule);
        for Match { rule: id, direction, evidence } in matches.drain(..) {
            let (rule, ends) = (self.database.rule(id), self.subject.ends_facing(direction));
            let Filtered { acts, alerts: passes_filters, tally } = self.filter(id, rule, &ends);
            let action = self.action(id, rule, &ends);
            let alerts = rule.alerts && (action != Action::Pass || rule.action == Action::Pass);
            let takes_effect = action == Action::Pass || (action.blocks() && self.scratch.inline);
            if acts && takes_effect && covers_flow(self.database.compiled(id), rule, &evidence) {
                self.flow.fate = self.flow.fate.or(Some(action));
            }
            let bypasses = rule.effects.iter().any(|effect| effect.value == Effect::Bypass);
            if bypasses {
                self.flow.fate = self.flow.fate.or(Some(Action::Pass));
            }
            drop |= acts && action.blocks();
            if let Action::Reject(hosts) = action
                && acts
            {
                // The rule's source is the packet's receiver if it matched bytes that went the other way.
                for (side, told) in [Side::Source, Side::Destination].into_iter().zip(0..) {
                    let told = told ^ usize::from(direction != self.subject.direction);
                    self.scratch.reject[told] |= !matches!(hosts, Hosts::One(only) if only != side);
                }
            }
            let silences = (acts && takes_effect) || bypasses;
            let verdict = Pronounced {
                index: id.0 as usize,
                ends,
                silences,
                alerts: alerts && passes_filters,
                tally,
            };
            self.scratch.tracer.pronounced(&verdict);
            self.scratch.alerts_suppressed += u64::from(alerts && !passes_filters);
            if alerts && passes_filters {
                let latest =
                    self.flow.transactions.iter().rfind(|open| !open.transaction.is_frame());
                let (stream, open) = match evidence {
                    Evidence::Packet => (None, latest),
                    Evidence::Stream(range) => (Some(&self.scratch.stream_evidence[range]), latest),
                    Evidence::Transaction(index, range) => (
                        range.map(|range| &self.scratch.stream_evidence[range]),
                        self.flow.transactions.get(index),
                    ),
                };
                report(Alert {
                    rule,
                    action,
                    tally,
                    stored: &self.flow.stored(&self.database.names).collect::<Vec<_>>(),
                    direction,
                    stream,
                    transaction: open.map(|open| &open.transaction),
                });
            }
            if acts && action == Action::Pass {
                break;
            }
        }
        self.scratch.matches = matches;
        self.scratch.stream_evidence.clear();
        drop
    }

    /// The rule's action, or that of a `rate_filter` whose rate this match exceeds.
    fn action(&mut self, id: RuleId, rule: &Rule, ends: &Ends) -> Action {
        let mut chosen = rule.action;
        for (index, filter) in threshold::concerning(&self.database.filters, rule).enumerate() {
            if let AlertFilterKind::Rate { allowed, action, timeout_seconds } = &filter.kind
                && self.shared.wait().exceeds(
                    (id, index),
                    (allowed, *timeout_seconds),
                    ends,
                    self.subject.time,
                )
            {
                chosen = *action;
            }
        }
        chosen
    }

    /// A threshold only quietens a rule, but a rule with a detection filter has not matched until
    /// the filter says so.
    fn filter(&mut self, id: RuleId, rule: &Rule, ends: &Ends) -> Filtered {
        let (filters, now) = (&self.database.filters, self.subject.time);
        let unfiltered = Filtered { acts: true, alerts: true, tally: None };
        if threshold::is_suppressed(filters, rule, ends) {
            return Filtered { alerts: false, ..unfiltered };
        }
        let Some(threshold) = threshold::in_force(filters, rule) else { return unfiltered };
        let decides_match = threshold.kind == ThresholdKind::DetectionFilter;
        let alerts = if threshold.track == Track::Flow && self.subject.flow.is_some() {
            let periods = &mut self.flow.notes().periods;
            let index = periods.iter().position(|&(rule, _)| rule == id).unwrap_or_else(|| {
                periods.push((id, Period::default()));
                periods.len() - 1
            });
            periods[index].1.admit(&threshold, now)
        } else {
            let tally = Tally::new(id, threshold, ends, now);
            let action_may_change = threshold::concerning(filters, rule)
                .any(|filter| matches!(filter.kind, AlertFilterKind::Rate { .. }));
            if !action_may_change && (!decides_match || rule.action == Action::Alert) {
                return Filtered { tally: Some(tally), ..unfiltered };
            }
            self.shared.wait().thresholds.admit(&tally)
        };
        Filtered { acts: alerts || !decides_match, alerts, tally: None }
    }
}

/// Whether a `pass` or `drop` applies to the rest of the flow, and not to this packet alone.
fn covers_flow(compiled: &CompiledRule, rule: &Rule, evidence: &Evidence) -> bool {
    let is_header_only = rule.inspections.is_empty()
        && rule.conditions.iter().all(|test| matches!(test.value, Condition::Address(..)));
    *evidence != Evidence::Packet
        || is_header_only
        || compiled.application.is_some()
        || compiled.needs.contains(Traits::JUST_RECOGNIZED)
        || (compiled.scope == Scope::Anchored && compiled.needs.contains(Traits::TCP))
}
