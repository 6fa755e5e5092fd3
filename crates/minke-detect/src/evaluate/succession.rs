//! Carries what rules remember over to a new database.

use foldhash::HashMap;

use super::{FlowMemory, SharedMemory, Thresholds};
use crate::Database;
use crate::compile::RuleId;

/// What each rule and dataset of an old database is in the one that [succeeds](Database::compile_after) it.
#[derive(Debug)]
pub struct Succession {
    rules: Vec<Option<RuleId>>,
    pub(super) datasets: Vec<Option<usize>>,
}

impl Succession {
    /// A rule goes on if one with its gid and sid is still tried on the same kind of thing.
    pub fn new(old: &Database, new: &Database) -> Self {
        let ids = |database: &Database| (0..database.rules().len() as u32).map(RuleId);
        let name =
            |database: &Database, id| (database.rule(id).info.gid, database.rule(id).info.sid);
        let heirs: HashMap<_, _> = ids(new).map(|id| (name(new, id), id)).collect();
        let heir = |id| {
            heirs
                .get(&name(old, id))
                .copied()
                .filter(|&heir| new.compiled(heir).scope == old.compiled(id).scope)
        };
        let datasets = old.datasets.iter().map(|set| {
            new.datasets.iter().position(|other| (&other.name, other.kind) == (&set.name, set.kind))
        });
        Self { rules: ids(old).map(heir).collect(), datasets: datasets.collect() }
    }

    /// Updates a flow.
    pub fn carry_flow(&self, flow: &mut FlowMemory) {
        flow.windows.0.iter_mut().flatten().for_each(|window| window.carry(self));
        for open in &mut flow.transactions {
            open.waiting
                .0
                .iter_mut()
                .chain(&mut open.failed.0)
                .for_each(|rules| self.carry_sorted(rules, |rule| rule));
            open.matched.retain_mut(|(rule, _)| self.carry(rule));
        }
        if let Some(notes) = &mut flow.notes {
            notes.fired.retain_mut(|(rule, _)| self.carry(rule));
            notes.periods.retain_mut(|(rule, _)| self.carry(rule));
        }
        // A new rule may list its addresses.
        flow.listed.0 = [true; 2];
    }

    /// Updates what spans flows.
    pub fn carry_shared(&self, memory: &mut SharedMemory, thresholds: &mut Thresholds) {
        memory.carry(self);
        thresholds.carry(self);
    }

    /// Renumbers a rule, and says whether it still exists.
    pub(super) fn carry(&self, rule: &mut RuleId) -> bool {
        self.rules[rule.0 as usize].map(|heir| *rule = heir).is_some()
    }

    /// The same for a list that is kept in the order of its rules.
    pub(super) fn carry_sorted<T: Copy>(
        &self,
        items: &mut Vec<T>,
        rule_of: fn(&mut T) -> &mut RuleId,
    ) {
        items.retain_mut(|item| self.carry(rule_of(item)));
        items.sort_by_key(|&(mut item)| *rule_of(&mut item));
    }
}
