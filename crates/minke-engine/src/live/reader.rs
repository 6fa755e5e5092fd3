//! The reader's turn on live traffic.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use minke_capture::Timestamp;
use minke_capture::live::{Inlet, LiveError};
use minke_net::SweepClock;

use super::Handover;
use crate::counters::Totals;
use crate::dispatch::Dispatcher;
use crate::round::{Round, Sweep};
use crate::shift::Feed;
use crate::{Settings, lock};

/// The longest that an order waits while there is no traffic.
const PATIENCE: Duration = Duration::from_millis(100);
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
/// How long stopping goes on inspecting traffic that never lets the rings run empty.
const LONGEST_DRAIN: Duration = Duration::from_secs(2);

/// What passes between the reader and other threads, since it may be asleep when they call.
#[derive(Default)]
pub(crate) struct Orders {
    pub(super) is_stopping: AtomicBool,
    pub(super) dispatched: Mutex<Totals>,
    /// New rules, and whether the sensor has ended and will take none.
    handover: Mutex<(Option<Handover>, bool)>,
}

impl Orders {
    pub(super) fn hand_over(&self, handover: Handover) {
        let (slot, is_closed) = &mut *lock(&self.handover);
        *slot = (!*is_closed).then_some(handover);
    }

    pub(super) fn take_handover(&self) -> Option<Handover> {
        lock(&self.handover).0.take()
    }

    pub(super) fn close(&self) {
        *lock(&self.handover) = (None, true);
    }
}

pub(crate) struct Reader<'a> {
    inlet: Inlet,
    orders: &'a Orders,
    dispatcher: Dispatcher<'a>,
    frame_limit: usize,
    clock: SweepClock,
    swept: Instant,
    draining_since: Option<Instant>,
    is_over: bool,
    pub(crate) failure: Option<LiveError>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(inlet: Inlet, settings: &'a Settings, orders: &'a Orders) -> Self {
        Self {
            inlet,
            orders,
            dispatcher: Dispatcher::new(settings),
            frame_limit: settings.threading.batch_size.get() * settings.threading.workers(),
            clock: SweepClock::default(),
            swept: Instant::now(),
            draining_since: None,
            is_over: false,
            failure: None,
        }
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_over
    }

    fn attend(&mut self) {
        if let Err(failure) = self.inlet.attend() {
            self.failure = Some(failure);
            self.orders.is_stopping.store(true, Relaxed);
        }
    }

    fn drain(&mut self, round: &mut Round) {
        if self.draining_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_DRAIN {
            self.inlet.fill(&mut round.batch, self.frame_limit, Duration::ZERO);
        }
        if round.batch.frames().is_empty() {
            self.attend();
            self.dispatcher.finish();
            (round.sweep, self.is_over) = (Some(Sweep::All), true);
        }
    }
}

impl Feed for Reader<'_> {
    fn backlog(&self) -> usize {
        self.inlet.backlog()
    }

    fn read(&mut self, round: &mut Round, may_wait: bool) -> bool {
        round.batch.clear();
        round.sweep = None;
        while round.batch.frames().is_empty() && round.sweep.is_none() {
            if self.is_over || lock(&self.orders.handover).0.is_some() {
                return false;
            } else if self.orders.is_stopping.load(Relaxed) {
                self.drain(round);
            } else if self.swept.elapsed() >= SWEEP_INTERVAL {
                self.swept = Instant::now();
                self.attend();
                round.sweep = Some(Sweep::Expired(self.clock.believe(Timestamp::now().seconds())));
            } else if may_wait {
                self.inlet.fill(&mut round.batch, self.frame_limit, PATIENCE);
            } else {
                self.inlet.fill(&mut round.batch, self.frame_limit, Duration::ZERO);
                break;
            }
        }
        self.dispatcher.dispatch(round);
        *lock(&self.orders.dispatched) = self.dispatcher.totals();
        true
    }
}
