//! Inspects capture files, with the same records in the same order for any number of workers.

mod reader;

use std::sync::Mutex;
use std::time::Instant;

use minke_capture::Capture;
use minke_detect::Database;
use minke_output::Outputs;

use self::reader::Reader;
use crate::outbox::Publisher;
use crate::shard::Shards;
use crate::shift::Shift;
use crate::worker::Commons;
use crate::{EngineError, Report, Settings, lock};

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
    let (commons, shards) = (&Commons::new(settings, outputs), &Shards::new(settings));
    let feed = &Mutex::new(Reader::new(capture, settings, &mut progress));
    let publisher = &Mutex::new(Publisher::new(outputs.writer()));
    let (mut totals, loads) =
        Shift { database, commons, shards, feed, publisher, watcher: None }.work()?;

    let (mut reader, mut publisher) = (lock(feed), lock(publisher));
    totals += reader.finish();
    totals.flows = shards.counters();
    totals.alerts += publisher.counters;
    totals.state_evicted = commons.state_evicted();
    publisher.writer.stats(reader.now, started.elapsed().as_secs(), &totals.named());
    publisher.writer.flush()?;
    commons.save_datasets(database)?;
    match reader.failure.take() {
        Some(failure) => Err(failure.into()),
        None => Ok(Report { loads, ..Report::of(&totals, settings) }),
    }
}
