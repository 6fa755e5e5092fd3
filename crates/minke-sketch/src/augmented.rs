use std::cmp::Reverse;
use std::hash::Hash;

use crate::config::Shape;
use crate::hash::hash_of;
use crate::tags::TagList;
use crate::{Config, CountMin, SketchError, Weight};

/// One of the heaviest keys.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heavy<K, W = u64> {
    /// The key.
    pub key: K,
    /// At least its weight.
    pub estimate: W,
    /// The most by which that is too high. This is certain, and not only likely.
    pub error: W,
}

/// An Augmented Sketch: the heaviest keys are counted exactly, in a table in front of a [`CountMin`].
///
/// A key enters the table when its estimate passes the lightest there, by a twentieth of [the error bound](Self::error_bound).
/// That estimate is its error.
#[derive(Clone, Debug)]
pub struct Augmented<K, W = u64> {
    pub(crate) rest: CountMin<W>,
    tags: TagList,
    entries: Vec<Entry<K, W>>,
    capacity: usize,
    /// No lighter key enters a full table.
    floor: u64,
}

#[derive(Clone, Debug)]
struct Entry<K, W> {
    key: K,
    /// What the rows said when it entered, and what it has had since.
    guessed: W,
    counted: W,
    /// The part of the guess that is known to be its own.
    sure: W,
}

impl<K, W: Weight> Entry<K, W> {
    fn estimate(&self) -> W {
        self.guessed.plus(self.counted)
    }
}

impl<K: Hash + Clone, W: Weight> Augmented<K, W> {
    /// An empty sketch.
    pub fn new(config: &Config) -> Result<Self, SketchError> {
        config
            .shape(1, size_of::<W>(), || Self::table_bytes(config.top))
            .map(|shape| Self::of_shape(shape, config.top))
    }

    pub(crate) fn of_shape(shape: Shape, capacity: usize) -> Self {
        Self {
            rest: CountMin::of_shape(shape),
            tags: TagList::new(capacity),
            entries: Vec::with_capacity(capacity),
            capacity,
            floor: 0,
        }
    }

    pub(crate) fn emptied(&self) -> Self {
        Self::of_shape(self.rest.shape, self.capacity)
    }

    pub(crate) fn table_bytes(capacity: usize) -> usize {
        capacity * size_of::<Entry<K, W>>() + TagList::bytes(capacity)
    }

    /// Adds `weight` to a key.
    pub fn insert(&mut self, key: &K, weight: W) {
        self.add(hash_of(key, self.rest.shape.seed), key, weight);
    }

    /// At least the weight that a key has had.
    pub fn estimate(&self, key: &K) -> W {
        self.get(hash_of(key, self.rest.shape.seed))
    }

    /// Up to `count` of the heaviest keys, the heaviest first.
    pub fn top(&self, count: usize) -> Vec<Heavy<K, W>> {
        heaviest(self.named().map(|(hash, key)| (hash, self.describe(hash, key))), count)
    }

    /// The weight of all keys.
    pub fn total(&self) -> W {
        self.entries.iter().fold(self.rest.total(), |total, entry| total.plus(entry.counted))
    }

    /// As [`CountMin::error_bound`].
    pub fn error_bound(&self) -> W {
        self.rest.error_bound()
    }

    /// Adds all that `other` has counted. The keys that can then be named are those that either could name.
    pub fn merge(&mut self, other: &Self) -> Result<(), SketchError> {
        let mut candidates = Vec::from_iter(
            self.named().chain(other.named()).map(|(hash, key)| (hash, key.clone())),
        );
        candidates.sort_by_key(|&(hash, _)| hash);
        candidates.dedup_by_key(|&mut (hash, _)| hash);
        let mut merged = self.emptied();
        merged.rest.merge(&self.rest)?;
        merged.rest.merge(&other.rest)?;
        let sum = |hash, part: fn(&Entry<K, W>) -> W| {
            [&*self, other]
                .map(|side| side.entry(hash).map_or(W::zero(), part))
                .into_iter()
                .fold(W::zero(), W::plus)
        };
        let mut entries = Vec::from_iter(candidates.into_iter().map(|(hash, key)| {
            let guess = |side: &Self| {
                side.entry(hash).map_or_else(|| side.rest.get(hash), |entry| entry.guessed)
            };
            (
                hash,
                Entry {
                    key,
                    guessed: guess(self).plus(guess(other)),
                    counted: sum(hash, |entry| entry.counted),
                    sure: sum(hash, |entry| entry.sure),
                },
            )
        }));
        entries.sort_by_key(|(_, entry)| Reverse(entry.estimate().lane(0)));
        for (index, (hash, entry)) in entries.into_iter().enumerate() {
            if index < merged.capacity {
                merged.tags.set(index, hash);
                merged.entries.push(entry);
            } else {
                merged.rest.raise(hash, entry.counted);
            }
        }
        *self = merged;
        Ok(())
    }

    /// Its bytes, without any that keys own.
    pub fn memory_usage(&self) -> usize {
        self.rest.memory_usage() + Self::table_bytes(self.capacity)
    }

    #[inline]
    pub(crate) fn add(&mut self, hash: u64, key: &K, weight: W) {
        if let Some(index) = self.tags.find(hash) {
            let entry = &mut self.entries[index];
            return entry.counted = entry.counted.plus(weight);
        }
        let guessed = self.rest.raise(hash, weight);
        if guessed.lane(0) > self.floor {
            self.admit(hash, key, guessed, weight);
        }
    }

    #[cold]
    fn admit(&mut self, hash: u64, key: &K, guessed: W, sure: W) {
        let entry = || Entry { key: key.clone(), guessed, counted: W::zero(), sure };
        if self.entries.len() < self.capacity {
            self.tags.set(self.entries.len(), hash);
            return self.entries.push(entry());
        }
        let weights = self.entries.iter().map(|entry| entry.estimate().lane(0));
        let (floor, lightest) = weights.zip(0..).min().unwrap_or_default();
        // Without the margin, keys of equal weight would replace each other all the time.
        self.floor = floor.saturating_add(self.rest.noise() / 8);
        if guessed.lane(0) > self.floor {
            let evicted = std::mem::replace(&mut self.entries[lightest], entry());
            self.rest.raise(self.tags.get(lightest), evicted.counted);
            self.tags.set(lightest, hash);
        }
    }

    fn entry(&self, hash: u64) -> Option<&Entry<K, W>> {
        self.tags.find(hash).map(|index| &self.entries[index])
    }

    pub(crate) fn get(&self, hash: u64) -> W {
        self.entry(hash).map_or_else(|| self.rest.get(hash), Entry::estimate)
    }

    pub(crate) fn named(&self) -> impl Iterator<Item = (u64, &K)> {
        self.entries.iter().enumerate().map(|(index, entry)| (self.tags.get(index), &entry.key))
    }

    pub(crate) fn describe(&self, hash: u64, key: &K) -> Heavy<K, W> {
        let error = self
            .entry(hash)
            .map_or_else(|| self.rest.get(hash), |entry| entry.guessed.minus(entry.sure));
        Heavy { key: key.clone(), estimate: self.get(hash), error }
    }
}

/// Ties go by the hash, so that the order does not depend on that of the inserts.
pub(crate) fn heaviest<K, W: Weight>(
    all: impl Iterator<Item = (u64, Heavy<K, W>)>,
    count: usize,
) -> Vec<Heavy<K, W>> {
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|(hash, heavy)| (Reverse(heavy.estimate.lane(0)), *hash));
    all.into_iter().take(count).map(|(_, heavy)| heavy).collect()
}
