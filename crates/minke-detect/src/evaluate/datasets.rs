//! What rules have added to datasets and taken out of them since they were loaded.

use std::collections::HashMap;

use minke_rules::model::{Dataset, Lookup, LookupCommand};

/// What a member costs beyond its bytes.
const OVERHEAD: usize = 48;

/// One dataset's changes. The hash is keyed, as senders choose the keys.
#[derive(Debug, Default)]
struct Changes {
    /// Whether each value is a member now, where that differs from the start.
    members: HashMap<Box<[u8]>, bool>,
    bytes: usize,
}

#[derive(Debug, Default)]
pub(super) struct DatasetChanges {
    sets: Vec<Changes>,
    /// Values that were not added because their set was full.
    pub(super) refused: u64,
}

impl DatasetChanges {
    pub(super) fn run(&mut self, datasets: &[Dataset], lookup: Lookup, value: &[u8]) -> bool {
        let (index, set) = (lookup.dataset as usize, &datasets[lookup.dataset as usize]);
        let Some(key) = set.kind.key(value) else {
            return lookup.command == LookupCommand::Test(false);
        };
        let score = set.members.get(key);
        let changed = self.sets.get(index).and_then(|changes| changes.members.get(key)).copied();
        let is_member = changed.unwrap_or(score.is_some());
        match lookup.command {
            LookupCommand::Test(wanted) => is_member == wanted,
            LookupCommand::Score(test) => {
                is_member && test.holds(score.copied().unwrap_or(0).into())
            }
            LookupCommand::Change(wanted) if wanted == is_member => false,
            LookupCommand::Change(wanted) => {
                self.sets.resize_with(self.sets.len().max(index + 1), Changes::default);
                let (changes, cost) = (&mut self.sets[index], key.len() + OVERHEAD);
                if let Some(is_member) =
                    changes.members.get_mut(key).filter(|_| wanted != score.is_some())
                {
                    // A reload has read an earlier change back from the set's file.
                    *is_member = wanted;
                } else if changes.members.remove(key).is_some() {
                    changes.bytes -= cost;
                } else if changes.bytes + cost <= set.memory_cap {
                    changes.members.insert(key.into(), wanted);
                    changes.bytes += cost;
                } else {
                    // The value is still new, and a repeated alert is better than none.
                    self.refused += 1;
                }
                true
            }
        }
    }

    /// Moves each set's changes to its new index, if it has one.
    pub(super) fn carry(&mut self, heirs: &[Option<usize>]) {
        for (changes, &heir) in std::mem::take(&mut self.sets).into_iter().zip(heirs) {
            let Some(index) = heir else { continue };
            self.sets.resize_with(self.sets.len().max(index + 1), Changes::default);
            self.sets[index] = changes;
        }
    }

    /// A dataset as the lines of its file, sorted.
    pub(super) fn text(&self, datasets: &[Dataset], index: usize) -> String {
        let (set, changes) =
            (&datasets[index], self.sets.get(index).map(|changes| &changes.members));
        let is_kept = |key: &[u8]| changes.is_none_or(|changes| !changes.contains_key(key));
        let kept =
            set.members.iter().filter(|(key, _)| is_kept(key)).map(|(key, &score)| (key, score));
        let added = changes
            .into_iter()
            .flatten()
            .filter(|&(_, &is_member)| is_member)
            .map(|(key, _)| (key, 0));
        let mut lines: Vec<_> =
            kept.chain(added).map(|(key, score)| set.kind.spell(key, score) + "\n").collect();
        lines.sort_unstable();
        lines.concat()
    }
}
