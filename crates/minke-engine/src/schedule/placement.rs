//! Chooses the worker for each shard.

use crate::Scheduler;
use crate::shard::{SHARDS, ShardId, ShardSet};

/// What a round asks of the workers.
#[derive(Debug)]
pub(crate) struct Demand {
    shards: ShardSet,
    /// A guess at the work in each of `shards`.
    costs: [u64; SHARDS],
    total: u64,
    /// Whether its judging changes flow tables, so that no later round may be tracked first.
    pub(crate) is_barrier: bool,
    /// Whether a device should scan it.
    pub(crate) is_for_device: bool,
}

impl Demand {
    pub(crate) fn new() -> Self {
        Self {
            shards: ShardSet::default(),
            costs: [0; SHARDS],
            total: 0,
            is_barrier: false,
            is_for_device: false,
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, shard: ShardId, cost: u64) {
        self.shards.insert(shard);
        self.costs[usize::from(shard)] += cost;
        self.total += cost;
    }
}

/// One worker's queue, and its share of the round that is being placed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    /// The oldest round that it has not judged.
    pub(super) oldest: u64,
    /// The cost of all that waits for it, this share included.
    pub(super) backlog: u64,
    pub(super) shards: ShardSet,
}

#[derive(Debug)]
pub(super) struct Placement {
    may_move: bool,
    owners: [usize; SHARDS],
    /// One more than the last round that needed each shard.
    busy_until: [u64; SHARDS],
}

impl Placement {
    pub(super) fn new(scheduler: Scheduler, workers: usize) -> Self {
        let owners = std::array::from_fn(|shard| shard % workers);
        Self { may_move: scheduler != Scheduler::Hash, owners, busy_until: [0; SHARDS] }
    }

    /// Adds each shard of `demand` to one worker's share.
    pub(super) fn place(&mut self, round: u64, demand: &Demand, shares: &mut [Share]) {
        if let [only] = shares {
            only.backlog += demand.total;
            return only.shards = demand.shards;
        }
        // Shards with packets in a queue must follow them. The others then fill the gaps.
        let mut drained = ShardSet::default();
        for shard in demand.shards.iter() {
            let share = &mut shares[self.owners[usize::from(shard)]];
            if self.may_move && self.busy_until[usize::from(shard)] <= share.oldest {
                drained.insert(shard);
            } else {
                share.take(shard, demand);
            }
            self.busy_until[usize::from(shard)] = round + 1;
        }
        for shard in drained.iter() {
            let (owner, cost) =
                (&mut self.owners[usize::from(shard)], demand.costs[usize::from(shard)]);
            let shortest = (0..shares.len()).min_by_key(|&worker| shares[worker].backlog);
            // Its flows are in its owner's cache, so it moves only for a gain.
            *owner = shortest
                .filter(|&to| shares[to].backlog + cost < shares[*owner].backlog)
                .unwrap_or(*owner);
            shares[*owner].take(shard, demand);
        }
    }
}

impl Share {
    fn take(&mut self, shard: ShardId, demand: &Demand) {
        self.shards.insert(shard);
        self.backlog += demand.costs[usize::from(shard)];
    }
}
