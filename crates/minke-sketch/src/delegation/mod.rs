//! Delegation Sketch. Each key has one owner, and so one small sketch that counts it.
//!
//! A thread counts in a private [`filter`] for each owner, which costs a vector comparison and a store.
//! What that cannot hold reaches the owner's [`shard`] in batches. Locks are taken in the order shard, filter.

mod filter;
mod inserter;
mod shard;
#[cfg(test)]
mod tests;

use std::hash::Hash;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
#[cfg(not(test))]
use std::{hint, sync};

#[cfg(test)]
use shuttle::{hint, sync};

use self::filter::Filter;
pub use self::inserter::Inserter;
use self::shard::Shard;
use self::sync::atomic::AtomicBool;
use self::sync::{Mutex, MutexGuard};
use crate::augmented::heaviest;
use crate::hash::{hash_of, owner_of};
use crate::{Augmented, Config, Heavy, SketchError, Weight, Window};

const MOST_THREADS: usize = 1024;
/// Over all its filters. A miss costs as much as ten hits, so few threads get larger filters than the paper's.
const SETS_FOR_A_THREAD: usize = if cfg!(test) { 5 } else { 16 };

/// A sketch for several threads. Each inserts through an [`Inserter`], and any thread may ask.
///
/// An answer counts every insert that finished before the question, and none twice.
#[derive(Debug)]
pub struct Delegation<K, W = u64> {
    shards: Box<[Shard<K, W>]>,
    /// Whether each thread's place is taken.
    seats: Box<[AtomicBool]>,
    /// The sets in each filter.
    sets: usize,
    seed: u64,
}

impl<K: Hash + Clone, W: Weight> Delegation<K, W> {
    /// An empty sketch for up to `threads` inserters at a time. Its filters grow with the square of that.
    pub fn new(config: &Config, threads: usize) -> Result<Self, SketchError> {
        if !(1..=MOST_THREADS).contains(&threads) {
            return Err(SketchError::OutOfRange("a sketch has 1 to 1,024 inserting threads"));
        }
        let sets = SETS_FOR_A_THREAD.div_ceil(threads);
        let overhead =
            || Augmented::<K, W>::table_bytes(config.top) + threads * Filter::<K, W>::bytes(sets);
        let shape = config.shape(threads, size_of::<W>(), overhead)?;
        Ok(Self {
            shards: (0..threads)
                .map(|_| Shard::new(Augmented::of_shape(shape, config.top), threads, sets))
                .collect(),
            seats: (0..threads).map(|_| AtomicBool::new(false)).collect(),
            sets,
            seed: shape.seed,
        })
    }

    /// One thread's way to insert, unless all are in use. Dropping it makes room for another.
    pub fn inserter(&self) -> Option<Inserter<'_, K, W>> {
        let seat = self
            .seats
            .iter()
            .position(|seat| seat.compare_exchange(false, true, Acquire, Relaxed).is_ok())?;
        Some(Inserter::new(self, seat))
    }

    /// At least the weight that a key has had since the window began.
    pub fn estimate(&self, key: &K) -> W {
        let (hash, owner) = self.place_of(key);
        self.shards[owner].estimate(hash)
    }

    /// Up to `count` of the heaviest keys, the heaviest first.
    pub fn top(&self, count: usize) -> Vec<Heavy<K, W>> {
        let of_shard = |shard: &Shard<K, W>| {
            let sketch = shard.settled();
            Vec::from_iter(sketch.named().map(|(hash, key)| (hash, sketch.describe(hash, key))))
        };
        heaviest(self.shards.iter().flat_map(of_shard), count)
    }

    /// The weight of all keys.
    pub fn total(&self) -> W {
        self.shards.iter().map(|shard| shard.settled().total()).fold(W::zero(), W::plus)
    }

    /// As [`CountMin::error_bound`](crate::CountMin::error_bound), for this key.
    pub fn error_bound(&self, key: &K) -> W {
        self.shards[self.place_of(key).1].settled().error_bound()
    }

    /// Takes all that has been counted, and starts again from nothing. Each insert is in exactly one window.
    pub fn close_window(&self) -> Window<K, W> {
        let take = |shard: &Shard<K, W>| {
            let sketch = &mut *shard.settled();
            std::mem::replace(sketch, sketch.emptied())
        };
        Window(self.shards.iter().map(take).collect())
    }

    /// A copy of all that has been counted.
    pub fn snapshot(&self) -> Window<K, W> {
        Window(self.shards.iter().map(|shard| shard.settled().clone()).collect())
    }

    /// Its bytes, without any that keys own. They never change.
    pub fn memory_usage(&self) -> usize {
        self.shards
            .iter()
            .map(|shard| {
                shard.settled().memory_usage() + self.seats.len() * Filter::<K, W>::bytes(self.sets)
            })
            .sum()
    }

    #[inline]
    fn place_of(&self, key: &K) -> (u64, usize) {
        let hash = hash_of(key, self.seed);
        (hash, owner_of(hash, self.shards.len()))
    }
}

/// A key's `Clone` may panic, and the counts are still good then.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
