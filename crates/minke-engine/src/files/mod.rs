//! Inspects capture files, with the same records in the same order for any number of workers.

mod reader;

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use minke_capture::Capture;
use minke_detect::Database;
use minke_output::{OutputError, Outputs};

use self::reader::Reader;
use crate::affinity::{Seats, usable_cpus};
use crate::counters::Totals;
use crate::outbox::{Findings, Publisher};
use crate::round::Round;
use crate::schedule::{Crew, Demand, Rank, Stages};
use crate::shard::{ShardSet, Shards};
use crate::track::Work;
use crate::worker::{Commons, Worker};
use crate::{EngineError, Load, Report, Settings, lock};

/// Inspects a whole capture. `progress` is told the bytes read so far, and the total if it is known.
///
/// If reading fails part-way, all that was read is still inspected and logged.
pub fn inspect(
    capture: &mut Capture,
    database: &Database,
    settings: &Settings,
    outputs: &Outputs,
    mut progress: impl FnMut(u64, Option<u64>) + Send,
) -> Result<Report, EngineError> {
    let started = Instant::now();
    let (commons, shards) = (Commons::new(settings, outputs), Shards::new(settings));
    let reader = Mutex::new(Reader::new(capture, settings, &mut progress));
    let publisher = Mutex::new(Publisher::new(outputs.writer()));
    let (workers, seats) = (settings.threading.workers(), Seats::for_workers(&settings.threading));
    let crew = Crew::new(settings.threading.scheduler, workers, workers <= usable_cpus());

    let work = |index: usize| {
        let (cpu, started) = (seats.take(index), Instant::now());
        let worker = Worker::new(database, &commons, &shards, workers > 1);
        let (reader, publisher, serial) = (&reader, &publisher, Duration::ZERO);
        let mut member = Member { worker, commons: &commons, reader, publisher, serial };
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
        let join = |thread: std::io::Result<thread::ScopedJoinHandle<_>>| {
            thread
                .map_err(EngineError::Thread)?
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().map(join).collect()
    });

    let (mut reader, mut publisher) = (lock(&reader), lock(&publisher));
    let flushed = publisher.writer.flush();
    let (mut totals, mut loads) = (reader.finish(), Vec::new());
    for outcome in outcomes {
        let (own, load) = outcome?;
        totals += own;
        loads.push(load);
    }
    flushed?;
    totals.flows = shards.counters();
    totals.alerts += publisher.counters;
    totals.state_evicted = commons.state_evicted();
    publisher.writer.stats(reader.now, started.elapsed().as_secs(), &totals.named());
    publisher.writer.flush()?;
    commons.save_datasets(database)?;
    reader.failure.take().map_or_else(
        || Ok(Report { loads, ..Report::of(&totals, settings) }),
        |failure| Err(failure.into()),
    )
}

/// A worker, and its way to the two things that only one does at a time.
struct Member<'a, 'r> {
    worker: Worker<'a>,
    commons: &'a Commons<'a>,
    reader: &'a Mutex<Reader<'r>>,
    publisher: &'a Mutex<Publisher>,
    serial: Duration,
}

impl<'a> Stages for Member<'a, '_> {
    type Round = Round;
    type Work = Box<Work<'a>>;
    type Findings = Findings;
    type Error = OutputError;

    fn read(&mut self, round: &mut Round, demand: &mut Demand) -> bool {
        let started = Instant::now();
        let has_more = lock(self.reader).read(round, demand);
        self.serial += started.elapsed();
        has_more
    }

    fn track(&mut self, round: &Round, shards: ShardSet) -> Self::Work {
        self.worker.track(round, shards)
    }

    fn scan(&mut self, round: &Round, work: &mut Self::Work) {
        work.plan.scan(round.batch.bytes());
    }

    fn judge(
        &mut self,
        round: &Round,
        work: Self::Work,
        wait: &dyn Fn(Rank),
    ) -> Result<Option<Findings>, OutputError> {
        self.worker.judge(round, work, wait)
    }

    fn publish(&mut self, findings: Vec<Findings>) -> Result<(), OutputError> {
        let (started, mut publisher) = (Instant::now(), lock(self.publisher));
        publisher.publish(&findings, &mut lock(&self.commons.thresholds));
        let written = publisher.writer.flush_if_full();
        self.serial += started.elapsed();
        written
    }
}
