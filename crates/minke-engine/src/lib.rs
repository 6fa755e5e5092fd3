//! Workers, their schedulers and their counters. Internal to minke.
//!
//! Every worker does every stage. One at a time takes the reader's turn, and makes a *round* of the
//! next frames. Each then takes its share of the round through three passes: it tracks all the
//! packets, scans all the buffers that this turned up, and judges the packets in order.

mod affinity;
mod budget;
mod counters;
mod dispatch;
mod files;
mod judge;
mod live;
mod offload;
mod outbox;
mod relay;
mod report;
mod round;
mod schedule;
mod settings;
mod shard;
mod shift;
mod talkers;
mod track;
mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};

use minke_capture::CaptureError;
use minke_output::{OutputError, Outputs};

pub use files::{Traced, inspect, trace};
pub use live::Sensor;
pub use offload::{GpuMode, GpuNews, GpuSettings, Offload, Thresholds as QueueThresholds};
pub use relay::{Inspector, Piece, Sweep, Tap, scatter};
pub use report::{Load, Notice, Report};
pub use settings::{Checksums, FrameLimits, Guard, Scheduler, Settings, Threading};
pub use talkers::{By, Labels, RateLimit, TalkerSettings, Talkers};

/// What a run works with, beside its rules and settings.
#[derive(Clone, Copy)]
pub struct Equipment<'a> {
    /// The logs.
    pub outputs: &'a Outputs,
    /// The devices, if any.
    pub offload: &'a Offload,
    /// The sketches, if the settings enable them.
    pub talkers: Option<&'a Talkers>,
}

/// Why a run stopped before the end of its input.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// The input could not be read.
    #[error(transparent)]
    Capture(#[from] CaptureError),
    /// An interface could not be followed.
    #[error(transparent)]
    Live(#[from] minke_capture::live::LiveError),
    /// A log could not be written.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// The system refused a thread.
    #[error("cannot start a thread: {0}; ask for fewer with `--threads`")]
    Thread(std::io::Error),
}

/// A panic is passed on when its thread is joined, so the others need not panic too.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
