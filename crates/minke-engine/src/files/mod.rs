//! Inspects capture files, with the same records in the same order for any number of workers.

mod reader;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use minke_capture::Capture;
use minke_detect::{Database, Tracer};
use minke_output::{OutputConfig, Outputs};

pub(crate) use self::reader::Reader;
use crate::outbox::Publisher;
use crate::round::Round;
use crate::shard::Shards;
use crate::shift::{Feed, Shift};
use crate::worker::{Commons, Worker};
use crate::{EngineError, Equipment, Report, Settings, lock};

/// Inspects a whole capture. `progress` is told the bytes read so far, and the total if it is known.
///
/// If reading fails part-way, all that was read is still inspected and logged.
pub fn inspect(
    capture: &mut Capture,
    database: &Database,
    settings: &Settings,
    Equipment { outputs, offload, talkers }: Equipment,
    mut progress: impl FnMut(u64, Option<u64>) + Send,
) -> Result<Report, EngineError> {
    let started = Instant::now();
    let (commons, shards) = (&Commons::new(settings, outputs, talkers), &Shards::new(settings));
    let feed = &Mutex::new(Reader::new(capture, settings, &mut progress));
    let publisher = &Mutex::new(Publisher::new(outputs.writer()));
    let (mut totals, loads) =
        Shift { database, commons, shards, feed, publisher, offload, watcher: None }.work()?;

    let (mut reader, mut publisher) = (lock(feed), lock(publisher));
    totals += reader.finish();
    totals.flows = shards.counters();
    totals.alerts += publisher.counters;
    totals.state_evicted = commons.state_evicted();
    let counters = [totals.named(), offload.counters(totals.work.scanned_bytes)].concat();
    publisher.writer.stats(reader.now, started.elapsed().as_secs(), &counters);
    publisher.writer.flush()?;
    outputs.drain(Duration::ZERO);
    commons.save_datasets(database)?;
    match reader.failure.take() {
        Some(failure) => Err(failure.into()),
        None => Ok(Report {
            loads,
            gpu: offload.counters(totals.work.scanned_bytes),
            ..Report::of(&totals, settings)
        }),
    }
}

/// What a traced run found.
#[derive(Debug)]
pub struct Traced<T> {
    /// The tracer, with all that it has seen.
    pub tracer: T,
    /// The run's ledger.
    pub report: Report,
    counters: Vec<(&'static str, u64)>,
}

impl<T> Traced<T> {
    /// The counter with this name in a `stats` record.
    pub fn count(&self, name: &str) -> u64 {
        self.counters
            .iter()
            .find(|(known, _)| *known == name)
            .expect("callers name real counters")
            .1
    }
}

/// Inspects a whole capture on this thread, under a tracer. It writes no log and saves no dataset.
pub fn trace<T: Tracer>(
    capture: &mut Capture,
    database: &Database,
    settings: &Settings,
    tracer: T,
) -> Result<Traced<T>, EngineError> {
    let (outputs, mut progress) = (Outputs::open(&OutputConfig::default())?, |_, _| {});
    let (commons, shards) = (Commons::new(settings, &outputs, None), Shards::new(settings));
    let (mut reader, mut round) = (Reader::new(capture, settings, &mut progress), Round::default());
    let mut worker = Worker::<T>::new(database, &commons, &shards, false);
    *worker.tracer() = tracer;
    while reader.read(&mut round, true) {
        worker.inspect(&round)?;
    }
    let (tracer, mut totals) = (std::mem::take(worker.tracer()), worker.totals());
    drop(worker);
    totals += reader.finish();
    totals.flows = shards.counters();
    match reader.failure.take() {
        Some(failure) => Err(failure.into()),
        None => {
            Ok(Traced { tracer, report: Report::of(&totals, settings), counters: totals.named() })
        }
    }
}
