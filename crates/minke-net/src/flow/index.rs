//! From a hash to the slots that may hold its flow.
//!
//! It is open addressing with linear probing. Unlike a library's table it can say where a lookup
//! will read, so a batch can ask for that memory ahead of time.

use crate::prefetch;

const SMALLEST: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    hash: u32,
    slot: u32,
}

const VACANT: Entry = Entry { hash: 0, slot: u32::MAX };

/// Its size is a power of two, and it is never more than half full.
#[derive(Debug)]
pub(super) struct Index {
    entries: Box<[Entry]>,
    length: usize,
}

impl Default for Index {
    fn default() -> Self {
        Self { entries: Box::new([VACANT; SMALLEST]), length: 0 }
    }
}

impl Index {
    pub fn len(&self) -> usize {
        self.length
    }

    #[inline]
    pub fn prefetch(&self, hash: u32) {
        prefetch(&self.entries[self.wrap(hash as usize)].hash);
    }

    /// What `accept` makes of the first slot with this hash that it accepts.
    #[inline(always)]
    pub fn find<T>(&self, hash: u32, mut accept: impl FnMut(u32) -> Option<T>) -> Option<T> {
        let mut at = hash as usize;
        loop {
            let entry = self.entries[self.wrap(at)];
            if entry.slot == VACANT.slot {
                return None;
            }
            if entry.hash == hash
                && let found @ Some(_) = accept(entry.slot)
            {
                return found;
            }
            at += 1;
        }
    }

    pub fn insert(&mut self, hash: u32, slot: u32) {
        self.length += 1;
        if 2 * self.length > self.entries.len() {
            let larger = vec![VACANT; 2 * self.entries.len()].into();
            let old = std::mem::replace(&mut self.entries, larger);
            old.into_iter().filter(|&entry| entry != VACANT).for_each(|entry| self.place(entry));
        }
        self.place(Entry { hash, slot });
    }

    pub fn remove(&mut self, hash: u32, slot: u32) {
        let Some((mut hole, _)) = self.run(hash as usize).find(|(_, entry)| entry.slot == slot)
        else {
            return;
        };
        // A later entry of the run moves back if the hole lies on its way from home.
        let way_home = |index: &Self, at: usize, from: usize| index.wrap(at.wrapping_sub(from));
        let movable = |index: &Self, hole: usize| {
            index.run(hole + 1).find(|&(at, entry)| {
                way_home(index, at, entry.hash as usize) >= way_home(index, at, hole)
            })
        };
        self.entries[hole] = VACANT;
        while let Some((at, entry)) = movable(self, hole) {
            (self.entries[hole], self.entries[at], hole) = (entry, VACANT, at);
        }
        self.length -= 1;
    }

    fn place(&mut self, entry: Entry) {
        let at = self.wrap(entry.hash as usize + self.run(entry.hash as usize).count());
        self.entries[at] = entry;
    }

    /// The entries from `start` to the next vacancy, with their places.
    #[inline]
    fn run(&self, start: usize) -> impl Iterator<Item = (usize, Entry)> {
        let places = (start..).map(|at| self.wrap(at));
        places.map(|at| (at, self.entries[at])).take_while(|(_, entry)| entry.slot != VACANT.slot)
    }

    #[inline]
    fn wrap(&self, at: usize) -> usize {
        at & (self.entries.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_agrees_with_a_list(steps in prop::collection::vec((-6..6_i32, any::<Option<prop::sample::Index>>()), 0..60)) {
            let (mut index, mut list) = (super::Index::default(), Vec::new());
            for (slot, (hash, removal)) in (0..).zip(steps) {
                index.insert(hash as u32, slot);
                list.push((hash as u32, slot));
                if let Some(which) = removal {
                    let (hash, slot) = list.remove(which.index(list.len()));
                    index.remove(hash, slot);
                }
                let has = |hash, wanted| index.find(hash, |slot| (slot == wanted).then_some(())).is_some();
                for (hash, slot) in (-6..6).flat_map(|hash: i32| (0..=slot).map(move |slot| (hash as u32, slot))) {
                    prop_assert_eq!(has(hash, slot), list.contains(&(hash, slot)));
                }
                prop_assert_eq!(index.len(), list.len());
            }
        }
    }
}
