//! One owner's share of the keys. Whoever holds its lock acts as the owner, and that is nearly always the same thread.

use std::hash::Hash;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::filter::Filter;
use super::lock;
use super::sync::atomic::{AtomicBool, AtomicU64};
use super::sync::{Mutex, MutexGuard};
use crate::{Augmented, Weight};

#[derive(Debug)]
pub(super) struct Shard<K, W> {
    /// Whether an outbox or a query waits. The owner reads it on every insert, so it has a cache line to itself.
    is_wanted: Alone<AtomicBool>,
    sketch: Alone<Mutex<Augmented<K, W>>>,
    /// One for each thread.
    pub filters: Box<[Filter<K, W>]>,
    queries: Box<[Alone<Query>]>,
}

#[derive(Debug)]
#[repr(align(128))]
struct Alone<T>(T);

#[derive(Debug)]
struct Query {
    is_pending: AtomicBool,
    hash: AtomicU64,
    answer: Box<[AtomicU64]>,
}

impl<K: Hash + Clone, W: Weight> Shard<K, W> {
    pub fn new(sketch: Augmented<K, W>, threads: usize, sets: usize) -> Self {
        let query = |_| Query {
            is_pending: AtomicBool::new(false),
            hash: AtomicU64::new(0),
            answer: (0..W::COUNT).map(|_| AtomicU64::new(0)).collect(),
        };
        Self {
            is_wanted: Alone(AtomicBool::new(false)),
            sketch: Alone(Mutex::new(sketch)),
            filters: (0..threads).map(|_| Filter::new(sets)).collect(),
            queries: (0..threads).map(query).map(Alone).collect(),
        }
    }

    /// It is only a hint: a call that is missed is made good by the caller.
    pub fn call_owner(&self) {
        self.is_wanted.0.store(true, Relaxed);
    }

    #[inline]
    pub fn serve_if_wanted(&self) {
        if self.is_wanted.0.load(Relaxed) {
            self.serve();
        }
    }

    /// Answers the queries that wait, and empties every outbox.
    #[cold]
    pub fn serve(&self) {
        let mut sketch = lock(&self.sketch.0);
        self.is_wanted.0.store(false, Relaxed);
        let waiting = self
            .queries
            .iter()
            .map(|query| &query.0)
            .filter(|query| query.is_pending.load(Acquire));
        let mut waiting = Vec::from_iter(waiting.map(|query| (query.hash.load(Relaxed), query)));
        waiting.sort_unstable_by_key(|&(hash, _)| hash);
        // Squashing: one search serves all that ask for the same key.
        for same in waiting.chunk_by(|one, next| one.0 == next.0) {
            let answer = self.search(&sketch, same[0].0);
            for (_, query) in same {
                query
                    .answer
                    .iter()
                    .enumerate()
                    .for_each(|(lane, word)| word.store(answer.lane(lane), Relaxed));
                query.is_pending.store(false, Release);
            }
        }
        self.filters.iter().for_each(|filter| filter.give(false, &mut sketch));
    }

    pub fn ask(&self, seat: usize, hash: u64) {
        self.queries[seat].0.hash.store(hash, Relaxed);
        self.queries[seat].0.is_pending.store(true, Release);
        self.call_owner();
    }

    pub fn answer_for(&self, seat: usize) -> Option<W> {
        let query = &self.queries[seat].0;
        (!query.is_pending.load(Acquire))
            .then(|| W::from_lanes(|lane| query.answer[lane].load(Relaxed)))
    }

    pub fn estimate(&self, hash: u64) -> W {
        self.search(&lock(&self.sketch.0), hash)
    }

    /// The sketch, once it has taken all that the filters hold.
    pub fn settled(&self) -> MutexGuard<'_, Augmented<K, W>> {
        let mut sketch = lock(&self.sketch.0);
        self.filters.iter().for_each(|filter| filter.give(true, &mut sketch));
        sketch
    }

    /// Nothing moves from a filter to the sketch meanwhile, since the caller holds that.
    fn search(&self, sketch: &Augmented<K, W>, hash: u64) -> W {
        self.filters
            .iter()
            .map(|filter| filter.weight_of(hash, self.filters.len()))
            .fold(sketch.get(hash), W::plus)
    }
}
