use std::hash::Hash;
use std::sync::atomic::Ordering::Release;

use super::filter::{BATCH, Set};
use super::{Delegation, hint};
use crate::Weight;
use crate::hash::{hash_of, owner_of};

/// How often a thread looks for its answer before it takes the owner's place: a few microseconds.
const PATIENCE: usize = if cfg!(test) { 2 } else { 64 };

/// One thread's way into a [`Delegation`]. While it inserts, it also serves as the owner of some keys.
#[derive(Debug)]
pub struct Inserter<'a, K: Hash + Clone, W: Weight = u64> {
    sketch: &'a Delegation<K, W>,
    seat: usize,
    /// Those of its filter at each owner in turn.
    sets: Box<[Set<'a, K, W>]>,
}

impl<'a, K: Hash + Clone, W: Weight> Inserter<'a, K, W> {
    pub(super) fn new(sketch: &'a Delegation<K, W>, seat: usize) -> Self {
        let filters = sketch.shards.iter().map(|shard| &shard.filters[seat]);
        Self {
            sketch,
            seat,
            sets: filters.flat_map(|filter| (0..sketch.sets).map(|set| filter.open(set))).collect(),
        }
    }

    /// Adds `weight` to a key.
    #[inline]
    pub fn insert(&mut self, key: &K, weight: W) {
        let hash = hash_of(key, self.sketch.seed);
        let place = owner_of(hash, self.sets.len());
        if !self.sets[place].add(hash, weight) {
            self.enter(place, hash, key, weight);
        }
        self.sketch.shards[self.seat].serve_if_wanted();
    }

    /// As [`Delegation::estimate`], but the key's owner is asked, so that its sketch stays in its cache.
    #[inline(never)]
    pub fn estimate(&mut self, key: &K) -> W {
        let (hash, owner) = self.sketch.place_of(key);
        let shard = &self.sketch.shards[owner];
        if owner == self.seat {
            return shard.estimate(hash);
        }
        shard.ask(self.seat, hash);
        let mut looks = 0..PATIENCE;
        loop {
            match (shard.answer_for(self.seat), looks.next()) {
                (Some(answer), _) => return answer,
                (None, Some(_)) => self.sketch.shards[self.seat].serve_if_wanted(),
                (None, None) => shard.serve(),
            }
            hint::spin_loop();
        }
    }

    #[inline(never)]
    fn enter(&mut self, place: usize, hash: u64, key: &K, weight: W) {
        let shard = &self.sketch.shards[owner_of(hash, self.sketch.shards.len())];
        match self.sets[place].enter(hash, key, weight) {
            ..BATCH => {}
            waiting if waiting < 2 * BATCH => shard.call_owner(),
            _ => shard.serve(),
        }
    }
}

impl<K: Hash + Clone, W: Weight> Drop for Inserter<'_, K, W> {
    fn drop(&mut self) {
        for (place, set) in self.sets.iter_mut().enumerate() {
            set.empty();
            self.sketch.shards[place / self.sketch.sets].serve();
        }
        self.sketch.seats[self.seat].store(false, Release);
    }
}
