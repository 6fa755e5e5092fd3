//! Follows one rule through a capture.

use std::collections::HashMap;

use minke_match::Algorithm;
use minke_net::Address;
use minke_rules::RuleSet;
use minke_rules::model::{Action, AlertFilterKind, Effect, Inspection, Rule};

use super::Attempt;
use crate::compile::{self, Habitat, RuleId};
use crate::{Database, Ends, Pronounced, Thresholds, Tracer};

/// The most connections whose silencing rule is remembered.
const MOST_SILENCED: usize = 1 << 20;

/// The same for both directions.
type Connection = ([(Address, u16); 2], u8);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Watched {
    pub(crate) id: RuleId,
    pub(crate) habitat: Option<Habitat>,
}

/// A tracer that finds where one rule came closest to matching.
#[derive(Debug, Default)]
pub struct Inquiry {
    /// The closest attempt.
    pub closest: Option<Attempt>,
    /// The matches that no `pass` came before.
    pub matches: u64,
    /// Those that were alerts.
    pub alerts: u64,
    watched: Option<Watched>,
    focus: Option<Connection>,
    frame: Option<u64>,
    thresholds: Thresholds,
    silenced: HashMap<Connection, usize>,
}

impl Inquiry {
    /// An inquiry into the rule at `index`. With a `focus`, only that connection's attempts count.
    pub fn new(database: &Database, index: usize, focus: Option<&Ends>) -> Self {
        let id = RuleId(index as u32);
        let habitat =
            compile::habitat(database.rule(id), database.compiled(id).needs).ok().flatten();
        Self {
            watched: Some(Watched { id, habitat }),
            focus: focus.map(connection_of),
            ..Self::default()
        }
    }

    /// Whether any other rule has passed, dropped or bypassed traffic.
    pub fn saw_silencing(&self) -> bool {
        !self.silenced.is_empty()
    }

    /// The index of the first rule that did so on this connection.
    pub fn silencer_of(&self, ends: &Ends) -> Option<usize> {
        self.silenced.get(&connection_of(ends)).copied()
    }

    pub(crate) fn watches(&self, ends: &Ends) -> Option<Watched> {
        self.watched.filter(|_| self.focus.is_none_or(|focus| focus == connection_of(ends)))
    }

    /// Whether an attempt is too far off already, before its searches.
    pub(crate) fn is_hopeless(&self, attempt: &Attempt) -> bool {
        !attempt.is_match
            && self
                .closest
                .as_ref()
                .is_some_and(|best| best.is_match || attempt.distance() > best.distance())
    }

    pub(crate) fn is_closer(&self, attempt: &Attempt) -> bool {
        self.closest.as_ref().is_none_or(|best| attempt.closeness() > best.closeness())
    }

    pub(crate) fn keep(&mut self, attempt: Attempt) {
        self.closest = Some(Attempt { frame: self.frame, ..attempt });
    }
}

impl Tracer for Inquiry {
    fn frame(&mut self, number: Option<u64>) {
        self.frame = number;
    }

    fn pronounced(&mut self, verdict: &Pronounced) {
        if self.watched.is_some_and(|watched| watched.id.0 as usize == verdict.index) {
            self.matches += 1;
            self.alerts += u64::from(verdict.is_alert(&mut self.thresholds));
        } else if verdict.silences && self.silenced.len() < MOST_SILENCED {
            self.silenced.entry(connection_of(&verdict.ends)).or_insert(verdict.index);
        }
    }

    fn inquiry(&mut self) -> Option<&mut Inquiry> {
        Some(self)
    }
}

fn connection_of(ends: &Ends) -> Connection {
    let mut both = [ends.source, ends.destination];
    both.sort_by_key(|&(address, port)| (address.0, port));
    (both, ends.protocol)
}

impl Database {
    /// A small database of `rule`, in place of the one with its id, and of the others that can change
    /// its verdict. It gives the rule's index too, unless the rule cannot be run.
    pub fn around(&self, rule: Rule, keeps_silencers: bool) -> Option<(Self, usize)> {
        let id = (rule.info.gid, rule.info.sid);
        let may_change_action =
            self.filters.iter().any(|filter| matches!(filter.kind, AlertFilterKind::Rate { .. }));
        let bypasses =
            |other: &Rule| other.effects.iter().any(|effect| effect.value == Effect::Bypass);
        let silences = |other: &Rule| other.action != Action::Alert || bypasses(other);
        let lookups = |other: &Rule| {
            other
                .inspections
                .iter()
                .flat_map(Inspection::lookups)
                .map(|lookup| lookup.writes())
                .max()
        };
        let reads = |other: &Rule| compile::reads_state(other) || lookups(other).is_some();
        let others = || self.rules().iter().filter(|other| (other.info.gid, other.info.sid) != id);
        let needs_writers = reads(&rule)
            || others().any(|other| keeps_silencers && silences(other) && reads(other));
        let matters = |other: &&Rule| {
            (keeps_silencers && (silences(other) || may_change_action))
                || (needs_writers && (compile::writes_state(other) || lookups(other) == Some(true)))
        };
        let mut rules = Vec::from_iter(others().filter(matters).cloned());
        for other in rules.iter_mut().filter(|_| !keeps_silencers) {
            other.action = Action::Alert;
            other.effects.retain(|effect| effect.value != Effect::Bypass);
        }
        rules.push(rule);
        let (filters, datasets, action_order) =
            (self.filters.clone(), self.datasets.clone(), self.action_order.clone());
        let (database, _) = Self::compile(
            RuleSet { rules, filters, datasets, action_order, ..RuleSet::default() },
            Algorithm::default(),
        );
        let index =
            database.rules().iter().position(|rule| (rule.info.gid, rule.info.sid) == id)?;
        Some((database, index))
    }
}
