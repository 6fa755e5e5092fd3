//! Runs the workers on one database, until their feed ends.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use minke_detect::Database;
use minke_output::OutputError;

use crate::affinity::{Seats, usable_cpus};
use crate::counters::Totals;
use crate::offload::{COURIERS_FOR_A_DEVICE, Courier, Offload};
use crate::outbox::{Findings, Publisher};
use crate::round::Round;
use crate::schedule::{Crew, Demand, Rank, Stages};
use crate::shard::{ShardId, ShardSet, Shards};
use crate::track::Work;
use crate::worker::{Commons, Worker};
use crate::{EngineError, Load, lock};

/// A packet takes about as long as this many bytes of payload.
const PACKET_COST: u64 = 256;

/// The reader's turn.
pub(crate) trait Feed: Send {
    /// Makes the next round, unless there are no more. Unless it `may_wait`, a live one can be empty.
    fn read(&mut self, round: &mut Round, may_wait: bool) -> bool;

    /// About how many frames wait to be read.
    fn backlog(&self) -> usize;
}

/// What a live sensor is told as the work goes on.
pub(crate) trait Watcher: Sync {
    /// A worker's counters so far in this shift.
    fn counted(&self, worker: usize, totals: &Totals);

    /// Each round that has been judged, in order.
    fn judged(&self, round: &Round);
}

pub(crate) struct Shift<'a, F> {
    pub(crate) database: &'a Database,
    pub(crate) commons: &'a Commons<'a>,
    pub(crate) shards: &'a Shards,
    pub(crate) feed: &'a Mutex<F>,
    pub(crate) publisher: &'a Mutex<Publisher>,
    pub(crate) offload: &'a Offload,
    pub(crate) watcher: Option<&'a dyn Watcher>,
}

impl<F: Feed> Shift<'_, F> {
    /// Gives the sum of the workers' counters, and the load of each.
    pub(crate) fn work(&self) -> Result<(Totals, Vec<Load>), EngineError> {
        let threading = &self.commons.settings.threading;
        let (workers, seats) = (threading.workers(), Seats::for_workers(threading));
        let tables = self.offload.tables();
        let lanes = tables.len() * COURIERS_FOR_A_DEVICE;
        let crew = Crew::new(
            threading.scheduler,
            (workers, lanes),
            workers + lanes <= usable_cpus() && self.watcher.is_none(),
        );
        let work = |index: usize| {
            let (cpu, started) = (seats.take(index), Instant::now());
            let shares = workers > 1 || self.watcher.is_some();
            let worker = Worker::new(self.database, self.commons, self.shards, shares);
            let mut member = Member {
                index,
                worker,
                shift: self,
                own: self.commons.settings.shards(),
                serial: Duration::ZERO,
            };
            let idle = crew.work(index, &mut member)?;
            member.worker.flush()?;
            let (totals, busy) = (member.worker.totals(), started.elapsed().saturating_sub(idle));
            Ok((totals, Load { cpu, packets: totals.work.packets, busy, serial: member.serial }))
        };
        let outcomes: Vec<Result<(Totals, Load), EngineError>> = thread::scope(|scope| {
            let start = |index| {
                let thread = thread::Builder::new().name(format!("worker-{index}"));
                thread.spawn_scoped(scope, move || work(index)).inspect_err(|_| crew.abandon())
            };
            let threads: Vec<_> = (0..workers).map(start).collect();
            let start_courier = |tables| {
                let (crew, mut courier) =
                    (&crew, Courier::new(self.offload, self.database, tables));
                let serve = move || crew.serve_lane(self.offload.pace(), |jobs| courier.scan(jobs));
                thread::Builder::new()
                    .name("courier".into())
                    .spawn_scoped(scope, serve)
                    .inspect_err(|_| crew.abandon())
                    .err()
            };
            let failure = tables
                .iter()
                .flat_map(|tables| [tables; COURIERS_FOR_A_DEVICE])
                .find_map(start_courier);
            let join = |thread: std::io::Result<thread::ScopedJoinHandle<_>>| {
                thread
                    .map_err(EngineError::Thread)?
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            threads.into_iter().chain(failure.map(Err)).map(join).collect()
        });
        let flushed = lock(self.publisher).writer.flush();
        let (mut totals, mut loads) = (Totals::default(), Vec::new());
        for outcome in outcomes {
            let (own, load) = outcome?;
            totals += own;
            loads.push(load);
        }
        flushed?;
        Ok((totals, loads))
    }
}

/// A worker, and its way to the two things that only one does at a time.
struct Member<'a, F> {
    index: usize,
    worker: Worker<'a>,
    shift: &'a Shift<'a, F>,
    own: ShardSet,
    serial: Duration,
}

impl<'a, F: Feed> Stages for Member<'a, F> {
    type Round = Round;
    type Work = Box<Work<'a>>;
    type Findings = Findings;
    type Error = OutputError;

    fn read(&mut self, round: &mut Round, demand: &mut Demand, may_wait: bool) -> bool {
        let started = Instant::now();
        let mut feed = lock(self.shift.feed);
        let has_more = feed.read(round, may_wait);
        demand.is_for_device = has_more && self.shift.offload.wants_round(|| feed.backlog());
        for (arrival, &shard) in round.arrivals.iter().zip(&round.shards) {
            let payload = arrival.packet.as_ref().map_or(0, |packet| packet.payload.len());
            if self.own.contains(shard) {
                demand.add(shard, PACKET_COST + payload as u64);
            }
        }
        if round.sweep.is_some() {
            demand.is_barrier = true;
            (0..=ShardId::MAX).for_each(|shard| demand.add(shard, 1));
        }
        self.serial += started.elapsed();
        has_more
    }

    fn track(&mut self, round: &Round, shards: ShardSet) -> Self::Work {
        self.worker.track(round, shards)
    }

    fn scan(&mut self, round: &Round, work: &mut Self::Work) {
        self.worker.scan(round, work, usize::MAX);
    }

    fn begin_scan(&mut self, round: &Round, work: &mut Self::Work) {
        if self.shift.offload.least_bytes > 0 {
            self.worker.scan(round, work, self.shift.offload.least_bytes);
        }
    }

    fn judge(
        &mut self,
        round: &Round,
        work: Self::Work,
        wait: &dyn Fn(Rank),
    ) -> Result<Option<Findings>, OutputError> {
        let findings = self.worker.judge(round, work, wait);
        let Some(watcher) = self.shift.watcher else { return findings };
        watcher.counted(self.index, &self.worker.totals());
        findings
    }

    fn publish(&mut self, round: &Round, findings: Vec<Findings>) -> Result<(), OutputError> {
        let started = Instant::now();
        self.shift.watcher.into_iter().for_each(|watcher| watcher.judged(round));
        let mut publisher = lock(self.shift.publisher);
        publisher.publish(&findings, &mut lock(&self.shift.commons.thresholds));
        let written = if self.shift.watcher.is_some() {
            publisher.writer.flush()
        } else {
            publisher.writer.flush_if_full()
        };
        self.serial += started.elapsed();
        written
    }
}
