//! The worker loop and its counters. Internal to minke.
//!
//! A worker takes a batch of frames through every stage: it tracks them all, scans all the buffers
//! that this turned up, and then judges the packets in order.

mod counters;
mod judge;
mod reader;
mod report;
mod settings;
mod track;
mod worker;

use std::time::Instant;

use minke_capture::{Capture, CaptureError};
use minke_detect::Database;
use minke_output::{OutputError, Outputs};

pub use report::{Notice, Report};
pub use settings::{Checksums, Settings, Threading};
use worker::Worker;

/// Why a run stopped before the end of its input.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// The input could not be read.
    #[error(transparent)]
    Capture(#[from] CaptureError),
    /// A log could not be written.
    #[error(transparent)]
    Output(#[from] OutputError),
}

/// Inspects a whole capture. `progress` is told the bytes read so far, and the total if it is known.
///
/// If reading fails part-way, all that was read is still inspected and logged.
pub fn inspect(
    capture: &mut Capture,
    database: &Database,
    settings: &Settings,
    outputs: &Outputs,
    progress: impl FnMut(u64, Option<u64>) + Send,
) -> Result<Report, EngineError> {
    let started = Instant::now();
    let mut worker = Worker::new(database, settings, outputs);
    let read = reader::for_each_batch(capture, settings.threading, progress, |batch| {
        worker.process(batch)
    });
    let finished = worker.finish(started.elapsed());
    read?;
    Ok(finished?)
}
