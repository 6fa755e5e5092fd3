//! Every pass of inspection, for one thread.

use std::sync::Mutex;

use minke_capture::Timestamp;
use minke_detect::{Database, SharedMemory, Thresholds, Tracer, Untraced};
use minke_net::FlowIndex;
use minke_output::{OutputError, Outputs};

use crate::budget::Budget;
use crate::counters::{Totals, WorkCounters};
use crate::judge::Judge;
use crate::outbox::{Findings, Outbox};
use crate::round::{Round, Sweep};
use crate::schedule::Rank;
use crate::shard::{Hand, ShardId, ShardSet, Shards};
use crate::track::{Tracker, Work};
use crate::{GpuSettings, Settings, Talkers, lock};

/// What all workers of a run have in common.
pub(crate) struct Commons<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) outputs: &'a Outputs,
    pub(crate) talkers: Option<&'a Talkers>,
    pub(crate) budget: Budget,
    pub(crate) memory: Mutex<SharedMemory>,
    pub(crate) thresholds: Mutex<Thresholds>,
}

impl<'a> Commons<'a> {
    pub(crate) fn new(
        settings: &'a Settings,
        outputs: &'a Outputs,
        talkers: Option<&'a Talkers>,
    ) -> Self {
        let (budget, memory, thresholds) = Default::default();
        Self { settings, outputs, talkers, budget, memory, thresholds }
    }

    pub(crate) fn state_evicted(&self) -> u64 {
        lock(&self.memory).evicted() + lock(&self.thresholds).evicted()
    }

    pub(crate) fn save_datasets(&self, database: &Database) -> Result<(), OutputError> {
        let save = |(path, text): (_, String)| minke_output::replace_file(path, text.as_bytes());
        lock(&self.memory).saved_datasets(database).try_for_each(save)
    }
}

pub(crate) struct Worker<'a, T = Untraced> {
    hand: Hand<'a>,
    shares: bool,
    gpu: &'a GpuSettings,
    tracker: Tracker<'a>,
    judge: Judge<'a, T>,
}

impl<'a, T: Tracer> Worker<'a, T> {
    /// If it `shares` the shards with others, judging gives findings to publish. Otherwise it writes its own lines.
    pub(crate) fn new(
        database: &'a Database,
        commons: &'a Commons<'a>,
        shards: &'a Shards,
        shares: bool,
    ) -> Self {
        let outbox = Outbox::new(commons.outputs.writer(), &commons.thresholds, shares);
        Self {
            hand: Hand::new(shards),
            shares,
            gpu: &commons.settings.gpu,
            tracker: Tracker::new(database, commons),
            judge: Judge::new(database, commons, outbox),
        }
    }

    pub(crate) fn track(&mut self, round: &Round, shards: ShardSet) -> Box<Work<'a>> {
        self.hand.take(shards);
        self.tracker.track(&mut self.hand, round, shards)
    }

    /// Scans the buffers under `limit` bytes.
    pub(crate) fn scan(&mut self, round: &Round, work: &mut Work, limit: usize) {
        let bytes = work.plan.scan_shorter_than(limit, round.batch.bytes());
        self.tracker.counters.scanned_bytes += bytes;
        self.gpu.delay_cpu(bytes);
    }

    /// Judges work that has been scanned, and carries out the round's sweep if it has one.
    pub(crate) fn judge(
        &mut self,
        round: &Round,
        work: Box<Work<'a>>,
        wait: &dyn Fn(Rank),
    ) -> Result<Option<Findings>, OutputError> {
        let shards = work.shards;
        self.hand.take(shards);
        self.settle(round, work, wait)?;
        if let Some(sweep) = round.sweep {
            let retired = self.retire(shards, sweep);
            let mut flows = &retired[..];
            while !flows.is_empty() {
                let mut work = self.tracker.close(&mut self.hand, &mut flows);
                self.scan(round, &mut work, usize::MAX);
                self.settle(round, work, wait)?;
            }
            // No later round has been tracked in these shards, so nothing holds an index.
            shards.iter().for_each(|shard| self.hand[shard].flows.shrink());
        }
        if self.shares {
            self.hand.release();
        }
        Ok(self.judge.outbox.take_findings())
    }

    fn settle(
        &mut self,
        round: &Round,
        work: Box<Work<'a>>,
        wait: &dyn Fn(Rank),
    ) -> Result<(), OutputError> {
        self.tracker.within_budget(|tracker| {
            self.judge.judge(&mut self.hand, round, &work, &mut tracker.parsers, wait)
        });
        self.tracker.recycle(work);
        self.judge.outbox.writer.flush_if_full()
    }

    /// The flows that a sweep ends, oldest first.
    fn retire(&mut self, shards: ShardSet, sweep: Sweep) -> Vec<(Rank, ShardId, FlowIndex)> {
        let mut ended = Vec::new();
        for shard in shards.iter() {
            let flows = &mut self.hand[shard].flows;
            match sweep {
                Sweep::Expired(second) => flows.sweep(second),
                Sweep::All => flows.retire_all(),
            }
            while let Some(index) = flows.pop_retired() {
                let (flow, _) = flows.get(index);
                ended.push(((flow.started().nanos(), flow.id()), shard, index));
            }
        }
        ended.sort_unstable();
        ended
    }

    pub(crate) fn tracer(&mut self) -> &mut T {
        self.judge.evaluator.tracer()
    }

    /// Only for a worker that does not share.
    pub(crate) fn oldest_flow(&mut self) -> Option<Timestamp> {
        self.hand.take(ShardSet::ALL);
        ShardSet::ALL.iter().filter_map(|shard| self.hand[shard].flows.oldest_start()).min()
    }

    pub(crate) fn mute(&mut self, is_muted: bool) {
        self.judge.outbox.writer.mute(is_muted);
    }

    /// Does all three passes over a round, by itself.
    pub(crate) fn inspect(&mut self, round: &Round) -> Result<(), OutputError> {
        let mut work = self.track(round, ShardSet::ALL);
        self.scan(round, &mut work, usize::MAX);
        self.judge(round, work, &|_| {}).map(drop)
    }

    pub(crate) fn flush(&mut self) -> Result<(), OutputError> {
        self.judge.outbox.writer.flush()
    }

    pub(crate) fn totals(&self) -> Totals {
        Totals {
            streams: *self.tracker.streams.counters(),
            parsers: self.tracker.parsers.counters(),
            detect: self.judge.evaluator.counters(),
            alerts: self.judge.outbox.counters,
            work: WorkCounters { blocked: self.judge.blocked, ..self.tracker.counters },
            ..Totals::default()
        }
    }
}
