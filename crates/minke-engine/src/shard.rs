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
    /// How many of its flows are counted in the budget.
    pub(crate) counted_flows: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ShardSet([u64; SHARDS / 64]);

impl ShardSet {
    pub(crate) const ALL: Self = Self([u64::MAX; SHARDS / 64]);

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

/// The scheduler never gives a shard to two workers, so a worker waits for its lock only while
/// counters are read.
#[derive(Debug)]
pub(crate) struct Shards(Box<[Slot]>);

impl Shards {
    pub(crate) fn new(settings: &Settings) -> Self {
        let syn_ack_names_client = settings.stream.midstream || settings.stream.async_oneside;
        let config = FlowConfig { syn_ack_names_client, ..settings.flow };
        let expected = (config.max_flows as usize / SHARDS * 3 / 2).min(4096);
        let shard = || Shard {
            flows: FlowTable::new(config).expecting(expected),
            announced: Announced::default(),
            counted_flows: 0,
        };
        Self((0..SHARDS).map(|_| Slot(Mutex::new(shard()))).collect())
    }

    pub(crate) fn for_each_flow(&self, mut change: impl FnMut(&mut FlowState)) {
        self.0
            .iter()
            .for_each(|slot| lock(&slot.0).flows.values_mut().iter_mut().for_each(&mut change));
    }

    pub(crate) fn counters(&self) -> FlowCounters {
        let mut total = FlowCounters::default();
        self.0.iter().for_each(|slot| total += *lock(&slot.0).flows.counters());
        total
    }
}

/// The shards that a worker holds.
pub(crate) struct Hand<'a> {
    shards: &'a Shards,
    held: ShardSet,
    guards: Box<[Option<MutexGuard<'a, Shard>>; SHARDS]>,
}

impl<'a> Hand<'a> {
    pub(crate) fn new(shards: &'a Shards) -> Self {
        Self { shards, held: ShardSet::default(), guards: Box::new([const { None }; SHARDS]) }
    }

    /// Adds `set` to those that it holds.
    pub(crate) fn take(&mut self, set: ShardSet) {
        let missing = ShardSet(std::array::from_fn(|word| set.0[word] & !self.held.0[word]));
        for shard in missing.iter() {
            self.guards[usize::from(shard)] = Some(lock(&self.shards.0[usize::from(shard)].0));
            self.held.insert(shard);
        }
    }

    pub(crate) fn release(&mut self) {
        std::mem::take(&mut self.held)
            .iter()
            .for_each(|shard| self.guards[usize::from(shard)] = None);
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
