//! The flows of a run, in many small tables, each with one worker at a time.
//!
//! There are always as many, whatever the number of workers. So what a flow meets in its table, and
//! when it times out, does not depend on that number.

use std::ops::{Index, IndexMut};
use std::sync::{Mutex, MutexGuard};

use minke_net::{FlowConfig, FlowCounters, FlowTable};

use crate::track::{Announced, FlowState};
use crate::{Settings, lock};

pub(crate) const SHARDS: usize = 1 << ShardId::BITS;

pub(crate) type ShardId = u8;

#[derive(Debug)]
pub(crate) struct Shard {
    pub(crate) flows: FlowTable<FlowState>,
    pub(crate) announced: Announced,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ShardSet([u64; SHARDS / 64]);

impl ShardSet {
    pub(crate) fn insert(&mut self, shard: ShardId) {
        self.0[usize::from(shard / 64)] |= 1 << (shard % 64);
    }

    pub(crate) fn contains(&self, shard: ShardId) -> bool {
        self.0[usize::from(shard / 64)] >> (shard % 64) & 1 == 1
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(crate) fn iter(mut self) -> impl Iterator<Item = ShardId> {
        let mut word = 0;
        std::iter::from_fn(move || {
            while *self.0.get(word)? == 0 {
                word += 1;
            }
            let bit = self.0[word].trailing_zeros();
            self.0[word] &= self.0[word] - 1;
            Some((word * 64) as ShardId + bit as ShardId)
        })
    }
}

/// Aligned, so that workers with neighbouring shards share no cache line.
#[derive(Debug)]
#[repr(align(128))]
struct Slot(Mutex<Shard>);

/// The scheduler never gives a shard to two workers, so its lock is never waited for.
#[derive(Debug)]
pub(crate) struct Shards(Box<[Slot]>);

impl Shards {
    pub(crate) fn new(settings: &Settings) -> Self {
        let syn_ack_names_client = settings.stream.midstream || settings.stream.async_oneside;
        let config = FlowConfig { syn_ack_names_client, ..settings.flow };
        let shard = || Shard { flows: FlowTable::new(config), announced: Announced::default() };
        Self((0..SHARDS).map(|_| Slot(Mutex::new(shard()))).collect())
    }

    pub(crate) fn counters(&self) -> FlowCounters {
        let mut total = FlowCounters::default();
        self.0.iter().for_each(|slot| total += *lock(&slot.0).flows.counters());
        total
    }
}

/// The shards that a worker holds during one pass.
pub(crate) struct Hand<'a> {
    shards: &'a Shards,
    guards: Box<[Option<MutexGuard<'a, Shard>>; SHARDS]>,
}

impl<'a> Hand<'a> {
    pub(crate) fn new(shards: &'a Shards) -> Self {
        Self { shards, guards: Box::new([const { None }; SHARDS]) }
    }

    /// Holds `set` while `pass` runs.
    pub(crate) fn with<T>(&mut self, set: ShardSet, pass: impl FnOnce(&mut Self) -> T) -> T {
        for shard in set.iter().map(usize::from) {
            self.guards[shard] = Some(lock(&self.shards.0[shard].0));
        }
        let outcome = pass(self);
        set.iter().for_each(|shard| self.guards[usize::from(shard)] = None);
        outcome
    }
}

impl Index<ShardId> for Hand<'_> {
    type Output = Shard;

    fn index(&self, shard: ShardId) -> &Shard {
        self.guards[usize::from(shard)].as_ref().expect("a pass holds all of its shards")
    }
}

impl IndexMut<ShardId> for Hand<'_> {
    fn index_mut(&mut self, shard: ShardId) -> &mut Shard {
        self.guards[usize::from(shard)].as_mut().expect("a pass holds all of its shards")
    }
}
