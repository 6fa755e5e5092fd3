use std::hash::Hash;
use std::sync::atomic::Ordering::Release;

use super::filter::{BATCH, Hold, Set};
use super::{Delegation, hint};
use crate::Weight;
use crate::hash::{hash_of, owner_of};

/// How often a thread looks for its answer before it takes the owner's place: a few microseconds.
const PATIENCE: usize = if cfg!(test) { 2 } else { 64 };
/// How many keys of a batch are fetched together. A query may wait for that many inserts.
const AT_ONCE: usize = if cfg!(test) { 3 } else { 64 };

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
            self.enter(&mut None, place, hash, key, weight);
        }
        self.sketch.shards[self.seat].serve_if_wanted();
    }

    /// The same for each key. This is faster when other work between calls pushes the sketch out of the cache.
    pub fn insert_all(&mut self, batch: &[(K, W)]) {
        let mut hashes = [0; AT_ONCE];
        for entries in batch.chunks(AT_ONCE) {
            for ((key, _), hash) in entries.iter().zip(&mut hashes) {
                *hash = hash_of(key, self.sketch.seed);
                self.sets[owner_of(*hash, self.sets.len())].prefetch(*hash);
            }
            let mut held = None;
            for ((key, weight), &hash) in entries.iter().zip(&hashes) {
                let place = owner_of(hash, self.sets.len());
                if !self.sets[place].add(hash, *weight) {
                    self.enter(&mut held, place, hash, key, *weight);
                }
            }
            drop(held);
            self.sketch.shards[self.seat].serve_if_wanted();
        }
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

    /// `held` keeps the lock of one owner's filter, for the next key that has the same owner.
    #[inline(never)]
    fn enter(
        &mut self,
        held: &mut Option<(usize, Hold<'a, K, W>)>,
        place: usize,
        hash: u64,
        key: &K,
        weight: W,
    ) {
        let (owner, set) = (owner_of(hash, self.sketch.shards.len()), &mut self.sets[place]);
        held.take_if(|(last, _)| *last != owner);
        let (_, hold) = held.get_or_insert_with(|| (owner, set.hold()));
        let waiting = set.enter(hold, (hash, key.clone(), weight));
        if waiting >= BATCH {
            *held = None;
            let shard = &self.sketch.shards[owner];
            if waiting < 2 * BATCH { shard.call_owner() } else { shard.serve() }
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
