//! Inspects the frames that it is handed, on the caller's thread.

use minke_capture::{Batch, Timestamp};
use minke_detect::Database;
use minke_output::{OutputError, Outputs};

use super::Sweep;
use crate::dispatch::Dispatcher;
use crate::round::Round;
use crate::shard::Shards;
use crate::worker::{Commons, Worker};
use crate::{Report, Settings};

/// The flows and all other state of one share.
pub struct Inspector<'a> {
    worker: Worker<'a>,
    dispatcher: Dispatcher<'a>,
    round: Round,
    muted_alerts: u64,
}

impl Inspector<'_> {
    /// Lends a new one to `drive`. Flows that are still live after that are left without a record.
    pub fn run<E>(
        database: &Database,
        settings: &Settings,
        outputs: &Outputs,
        drive: impl FnOnce(&mut Inspector) -> Result<(), E>,
    ) -> Result<Report, E> {
        let (commons, shards) = (Commons::new(settings, outputs, None), Shards::new(settings));
        let worker = Worker::new(database, &commons, &shards, false);
        let mut inspector = Inspector {
            worker,
            dispatcher: Dispatcher::new(settings),
            round: Round::default(),
            muted_alerts: 0,
        };
        drive(&mut inspector)?;
        let mut totals = inspector.worker.totals();
        totals += inspector.dispatcher.totals();
        totals.alerts.raised -= inspector.muted_alerts;
        drop(inspector);
        totals.flows = shards.counters();
        Ok(Report::of(&totals, settings))
    }

    /// Where the next frames are put.
    pub fn batch(&mut self) -> &mut Batch {
        &mut self.round.batch
    }

    /// Inspects them, carries out any sweep, and writes the records. A `replay` only rebuilds state.
    pub fn inspect(&mut self, sweep: Option<Sweep>, is_replay: bool) -> Result<(), OutputError> {
        let raised = self.worker.totals().alerts.raised;
        self.worker.mute(is_replay);
        for sweep in [None].into_iter().chain(sweep.map(Some)) {
            self.round.sweep = sweep;
            self.dispatcher.dispatch(&mut self.round);
            self.worker.inspect(&self.round)?;
            self.round.batch.clear();
        }
        self.muted_alerts +=
            if is_replay { self.worker.totals().alerts.raised - raised } else { 0 };
        self.worker.flush()
    }

    /// When the oldest live flow began. It looks at every flow.
    pub fn oldest_flow(&mut self) -> Option<Timestamp> {
        self.worker.oldest_flow()
    }
}
