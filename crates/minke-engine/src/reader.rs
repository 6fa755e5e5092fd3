//! Brings batches from a capture to a worker.

use std::sync::mpsc;

use minke_capture::{Batch, Capture, CaptureError};
use minke_output::OutputError;

use crate::{EngineError, Threading};

/// Enough to keep both threads busy, and few enough to stay in the shared cache.
const BATCHES_IN_FLIGHT: usize = 4;

pub(crate) fn for_each_batch(
    capture: &mut Capture,
    threading: Threading,
    mut progress: impl FnMut(u64, Option<u64>) + Send,
    mut process: impl FnMut(&Batch) -> Result<(), OutputError>,
) -> Result<(), EngineError> {
    let mut fill = move |batch: &mut Batch| {
        let filled = capture.fill(batch)?;
        let (done, total) = capture.progress();
        progress(done, total);
        Ok::<bool, CaptureError>(filled)
    };
    let has_second_cpu = std::thread::available_parallelism().is_ok_and(|cpus| cpus.get() > 1);
    if threading == Threading::Single || !has_second_cpu {
        let mut batch = Batch::default();
        while fill(&mut batch)? {
            process(&batch)?;
        }
        return Ok(());
    }

    std::thread::scope(|scope| {
        let (send_full, full) = mpsc::sync_channel(BATCHES_IN_FLIGHT);
        let (send_empty, empty) = mpsc::sync_channel(BATCHES_IN_FLIGHT);
        scope.spawn(move || {
            let fresh = std::iter::repeat_with(Batch::default).take(BATCHES_IN_FLIGHT);
            for mut batch in fresh.chain(empty) {
                let outcome = fill(&mut batch).map(|filled| filled.then_some(batch));
                let Some(outcome) = outcome.transpose() else { return };
                let failed = outcome.is_err();
                if send_full.send(outcome).is_err() || failed {
                    return;
                }
            }
        });
        for batch in full {
            let batch = batch?;
            process(&batch)?;
            // The reader is gone once it has reached the end.
            let _ = send_empty.send(batch);
        }
        Ok(())
    })
}
