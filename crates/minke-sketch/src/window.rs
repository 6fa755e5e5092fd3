use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;
use std::num::NonZeroUsize;

use crate::augmented::heaviest;
use crate::hash::{hash_of, owner_of};
use crate::{Augmented, Heavy, SketchError, Weight};

/// What a [`Delegation`](crate::Delegation) counted in one period.
#[derive(Clone, Debug)]
pub struct Window<K, W = u64>(pub(crate) Vec<Augmented<K, W>>);

impl<K: Hash + Clone, W: Weight> Window<K, W> {
    /// At least the weight that a key had.
    pub fn estimate(&self, key: &K) -> W {
        let (hash, part) = self.place_of(key);
        part.get(hash)
    }

    /// Up to `count` of the heaviest keys, the heaviest first.
    pub fn top(&self, count: usize) -> Vec<Heavy<K, W>> {
        heaviest(
            self.0
                .iter()
                .flat_map(|part| part.named().map(|(hash, key)| (hash, part.describe(hash, key)))),
            count,
        )
    }

    /// The weight of all keys.
    pub fn total(&self) -> W {
        self.0.iter().map(Augmented::total).fold(W::zero(), W::plus)
    }

    /// As [`CountMin::error_bound`](crate::CountMin::error_bound), for this key.
    pub fn error_bound(&self, key: &K) -> W {
        self.place_of(key).1.error_bound()
    }

    /// Adds all that `other` counted.
    pub fn merge(&mut self, other: &Self) -> Result<(), SketchError> {
        if self.0.len() != other.0.len() {
            return Err(SketchError::Incompatible);
        }
        self.0.iter_mut().zip(&other.0).try_for_each(|(part, more)| part.merge(more))
    }

    fn place_of(&self, key: &K) -> (u64, &Augmented<K, W>) {
        let hash = hash_of(key, self.0[0].rest.shape.seed);
        (hash, &self.0[owner_of(hash, self.0.len())])
    }
}

/// A sliding window: the sum of the last few periods.
#[derive(Clone, Debug)]
pub struct Windows<K, W = u64> {
    kept: VecDeque<Window<K, W>>,
    most: NonZeroUsize,
}

impl<K: Hash + Clone, W: Weight> Windows<K, W> {
    /// Room for this many periods.
    pub fn new(most: NonZeroUsize) -> Self {
        Self { kept: VecDeque::new(), most }
    }

    /// Adds the newest period, and forgets the oldest if there is no room.
    pub fn push(&mut self, window: Window<K, W>) {
        self.kept.truncate(self.most.get() - 1);
        self.kept.push_front(window);
    }

    /// At least the weight that a key had in them.
    pub fn estimate(&self, key: &K) -> W {
        self.kept.iter().map(|window| window.estimate(key)).fold(W::zero(), W::plus)
    }

    /// Up to `count` of the keys that were heavy in some period, the heaviest over all of them first.
    pub fn top(&self, count: usize) -> Vec<Heavy<K, W>> {
        let named = self.kept.iter().flat_map(|window| &window.0).flat_map(Augmented::named);
        let sum = |key: &K| {
            let each = self
                .kept
                .iter()
                .map(|window| window.place_of(key))
                .map(|(hash, part)| part.describe(hash, key));
            each.reduce(|sum, more| Heavy {
                estimate: sum.estimate.plus(more.estimate),
                error: sum.error.plus(more.error),
                ..sum
            })
        };
        let keys = BTreeMap::from_iter(named.map(|(_, key)| (hash_of(key, 0), key)));
        heaviest(keys.into_iter().filter_map(|(hash, key)| Some((hash, sum(key)?))), count)
    }
}
