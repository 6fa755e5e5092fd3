//! The reader's turn: a capture as a series of rounds.

use minke_capture::{Capture, CaptureError, Timestamp};
use minke_net::SweepClock;

use crate::Settings;
use crate::counters::Totals;
use crate::dispatch::Dispatcher;
use crate::round::{Round, Sweep};
use crate::shift::Feed;

/// Flows are swept after each this many frames, by the time of the last. No batch spans that point,
/// so a flow ends at the same place whatever the size of the batches.
const SWEEP_INTERVAL: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Frames,
    Sweep,
    LastSweep,
    Shutdown,
    Nothing,
}

pub(crate) struct Reader<'a> {
    capture: &'a mut Capture,
    progress: &'a mut (dyn FnMut(u64, Option<u64>) + Send),
    dispatcher: Dispatcher<'a>,
    frame_limit: u64,
    next: Next,
    clock: SweepClock,
    /// The second of the last sweep.
    swept: Option<u64>,
    /// The time of the last frame.
    pub(super) now: Timestamp,
    pub(crate) failure: Option<CaptureError>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(
        capture: &'a mut Capture,
        settings: &'a Settings,
        progress: &'a mut (dyn FnMut(u64, Option<u64>) + Send),
    ) -> Self {
        capture.set_record_limit(settings.frames.record_bytes);
        let threading = &settings.threading;
        Self {
            capture,
            progress,
            dispatcher: Dispatcher::new(settings),
            frame_limit: threading.batch_size.get().saturating_mul(threading.workers()) as u64,
            next: Next::Frames,
            clock: SweepClock::default(),
            swept: None,
            now: Timestamp::default(),
            failure: None,
        }
    }

    pub(super) fn finish(&mut self) -> Totals {
        self.dispatcher.finish();
        self.dispatcher.counters.damaged_files = self.capture.damaged_files();
        self.dispatcher.totals()
    }

    fn fill(&mut self, round: &mut Round) -> Next {
        let until_sweep = SWEEP_INTERVAL - self.dispatcher.counters.frames % SWEEP_INTERVAL;
        self.capture.set_frame_limit(self.frame_limit.min(until_sweep) as usize);
        self.failure = self.capture.fill(&mut round.batch).err();
        let (done, total) = self.capture.progress();
        (self.progress)(done, total);
        let Some(last) = round.batch.frames().last() else { return Next::LastSweep };
        self.now = last.time;
        if round.batch.frames().len() as u64 == until_sweep { Next::Sweep } else { Next::Frames }
    }

    fn sweep(&mut self) -> Option<Sweep> {
        let second = self.clock.believe(self.now.seconds());
        (self.swept.replace(second) != Some(second)).then_some(Sweep::Expired(second))
    }
}

impl Feed for Reader<'_> {
    /// A file is always ahead.
    fn backlog(&self) -> usize {
        usize::MAX
    }

    fn read(&mut self, round: &mut Round, _: bool) -> bool {
        round.batch.clear();
        round.sweep = None;
        while round.batch.frames().is_empty() && round.sweep.is_none() {
            (round.sweep, self.next) = match self.next {
                Next::Frames => (None, self.fill(round)),
                Next::Sweep => (self.sweep(), Next::Frames),
                Next::LastSweep => (self.sweep(), Next::Shutdown),
                Next::Shutdown => (Some(Sweep::All), Next::Nothing),
                Next::Nothing => return false,
            };
        }
        self.dispatcher.dispatch(round);
        true
    }
}
