use std::time::Duration;

use minke_capture::{Batch, Timestamp};
use minke_detect::Database;
use minke_output::{OutputError, Outputs};

use crate::counters::Totals;
use crate::judge::Judge;
use crate::track::Tracker;
use crate::{Report, Settings};

/// The flows that one round closes. Closing a million at once would hold all their last buffers.
const FLOWS_CLOSED_AT_ONCE: usize = 256;

/// Every stage of inspection, for one thread.
pub(crate) struct Worker<'a> {
    database: &'a Database,
    tracker: Tracker<'a>,
    judge: Judge<'a>,
    now: Timestamp,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(database: &'a Database, settings: &'a Settings, outputs: &Outputs) -> Self {
        let mut described = outputs.logged_protocols();
        if outputs.describes_alerts() {
            described.extend(minke_proto::protocols().iter().map(|protocol| protocol.id));
        }
        let mut tracker = Tracker::new(database, settings, described);
        if outputs.logs_files() {
            tracker.parsers.log_files();
        }
        Self {
            database,
            tracker,
            judge: Judge::new(database, settings, outputs.writer()),
            now: Timestamp::default(),
        }
    }

    pub(crate) fn process(&mut self, batch: &Batch) -> Result<(), OutputError> {
        self.tracker.track_batch(batch);
        self.settle(batch)?;
        if let Some(last) = batch.frames().last() {
            self.now = last.time;
            self.tracker.flows.sweep(last.time);
        }
        self.close_retired_flows()
    }

    /// Closes every flow, and writes the closing `stats` record.
    pub(crate) fn finish(mut self, elapsed: Duration) -> Result<Report, OutputError> {
        self.tracker.defragmenter.finish();
        self.tracker.flows.retire_all();
        self.close_retired_flows()?;
        let totals = Totals::of(&self.tracker, &self.judge);
        self.judge.writer.stats(self.now, elapsed.as_secs(), &totals.named());
        self.judge.writer.flush()?;
        for (path, text) in self.judge.shared.saved_datasets(self.database) {
            minke_output::replace_file(path, text.as_bytes())?;
        }
        Ok(Report::of(&totals, self.tracker.settings))
    }

    fn close_retired_flows(&mut self) -> Result<(), OutputError> {
        while self.tracker.close_retired(FLOWS_CLOSED_AT_ONCE) {
            self.settle(&Batch::default())?;
        }
        Ok(())
    }

    /// Scans and judges all that has been tracked.
    fn settle(&mut self, batch: &Batch) -> Result<(), OutputError> {
        self.tracker.plan.scan(batch.bytes());
        self.judge.judge_batch(&mut self.tracker, batch);
        self.tracker.forget_batch();
        self.judge.writer.flush_if_full()
    }
}
