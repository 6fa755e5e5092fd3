//! The loop that every worker runs, and how it waits.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError};
#[cfg(not(test))]
use std::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicU64};
use std::time::{Duration, Instant};

#[cfg(test)]
use shuttle::sync::{Condvar, Mutex, MutexGuard, atomic::AtomicU64};

use super::board::{Board, Task};
use super::{Demand, Rank, Stages};
use crate::Scheduler;

/// How long a worker watches for news before it sleeps: about what a wake-up and a read take.
const PATIENCE: Duration = Duration::from_micros(100);

/// When a lane sends a batch: once it has this cost, or its first job has waited this long.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    pub(crate) cost: u64,
    pub(crate) flush: Duration,
}

pub(crate) struct Crew<R, W, F> {
    state: Mutex<State<R, W, F>>,
    wake: Condvar,
    wake_lanes: Condvar,
    /// Counts changes to the board. It changes only under the lock, and is watched without it.
    news: AtomicU64,
    /// Whether each worker has a CPU to itself, so that watching holds up no other.
    may_spin: bool,
}

struct State<R, W, F> {
    board: Board<R, W, F>,
    sleepers: usize,
    is_abandoned: bool,
}

type Guard<'a, R, W, F> = MutexGuard<'a, State<R, W, F>>;

impl<R: Default, W, F> Crew<R, W, F> {
    pub(crate) fn new(
        scheduler: Scheduler,
        (workers, lanes): (usize, usize),
        may_spin: bool,
    ) -> Self {
        let state = State {
            board: Board::new(scheduler, workers, lanes),
            sleepers: 0,
            is_abandoned: false,
        };
        Self {
            state: Mutex::new(state),
            wake: Condvar::new(),
            wake_lanes: Condvar::new(),
            news: AtomicU64::new(0),
            may_spin,
        }
    }

    /// Works until all is judged or any worker fails, and says how long it had nothing to do.
    pub(crate) fn work<S>(&self, worker: usize, stages: &mut S) -> Result<Duration, S::Error>
    where
        S: Stages<Round = R, Work = W, Findings = F>,
    {
        let _leaving = Leaving(self);
        let idle = std::cell::Cell::new(Duration::ZERO);
        let wait = |state| {
            let since = Instant::now();
            let state = self.wait_for_news(state, since);
            idle.set(idle.get() + since.elapsed());
            state
        };
        let wait_for_turn = |rank: Rank| {
            let mut state = self.change(|board| board.reach(worker, rank));
            while !state.board.is_turn_of(worker) && !state.is_abandoned {
                state = wait(state);
            }
        };
        let mut state = self.lock();
        while !state.is_abandoned {
            match state.board.take_task(worker) {
                Some(task) => {
                    drop(state);
                    state = self.perform(worker, task, stages, &wait_for_turn)?;
                }
                None if state.board.is_over() => break,
                None => state = wait(state),
            }
        }
        Ok(idle.get())
    }

    /// Serves as a device's lane until the work is over. `scan` must finish every scan that it is given,
    /// and says whether the lane can take more.
    pub(crate) fn serve_lane(&self, pace: Pace, mut scan: impl FnMut(&mut [(Arc<R>, W)]) -> bool) {
        let (mut state, mut since) = (self.lock(), None);
        while !state.is_abandoned {
            let (cost, may_grow) = state.board.outbound();
            since = (cost > 0).then(|| since.unwrap_or_else(Instant::now));
            state = match since.map(|since| pace.flush.saturating_sub(since.elapsed())) {
                None => self.wake_lanes.wait(state).unwrap_or_else(PoisonError::into_inner),
                Some(left) if may_grow && cost < pace.cost && !left.is_zero() => {
                    self.wake_lanes
                        .wait_timeout(state, left)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
                Some(_) => {
                    let (tickets, mut jobs) = state.board.take_outbound(pace.cost);
                    drop(state);
                    let goes_on = scan(&mut jobs);
                    let finished = Vec::from_iter(
                        tickets.into_iter().zip(jobs).map(|(ticket, (_, work))| (ticket, work)),
                    );
                    let mut state = self.change(|board| {
                        finished
                            .into_iter()
                            .for_each(|(ticket, work)| board.finish_scan(ticket, work))
                    });
                    if !goes_on {
                        return state.board.lose_lane();
                    }
                    since = None;
                    state
                }
            };
        }
    }

    /// Makes every worker stop after its present task.
    pub(crate) fn abandon(&self) {
        self.change(|_| {}).is_abandoned = true;
        self.wake_lanes.notify_all();
    }

    /// Each task lets go of its round before it reports, so a round that has landed has no users.
    fn perform<S>(
        &self,
        worker: usize,
        task: Task<R, W, F>,
        stages: &mut S,
        wait_for_turn: &dyn Fn(Rank),
    ) -> Result<Guard<'_, R, W, F>, S::Error>
    where
        S: Stages<Round = R, Work = W, Findings = F>,
    {
        let (round, work) = match task {
            Task::Read(mut round, may_wait) => {
                let mut demand = Demand::new();
                let blank = Arc::get_mut(&mut round).expect("a spare round has no users");
                let demand = stages.read(blank, &mut demand, may_wait).then_some(&demand);
                return Ok(self.change(|board| board.finish_read(round, demand)));
            }
            Task::Track(ticket, round, shards) => {
                let work = stages.track(&round, shards);
                drop(round);
                return Ok(self.change(|board| board.finish_track(ticket, work)));
            }
            Task::TrackForDevice(ticket, round, shards) => {
                let mut work = stages.track(&round, shards);
                stages.begin_scan(&round, &mut work);
                drop(round);
                let state = self.change(|board| board.finish_track_for_device(ticket, work));
                self.wake_lanes.notify_all();
                return Ok(state);
            }
            Task::Scan(ticket, round, mut work) => {
                stages.scan(&round, &mut work);
                drop(round);
                return Ok(self.change(|board| board.finish_scan(ticket, work)));
            }
            Task::Publish(round, findings) => {
                stages.publish(&round, findings)?;
                return Ok(self.change(|board| board.finish_publishing(round)));
            }
            Task::Inspect(round, shards) => {
                let mut work = stages.track(&round, shards);
                stages.scan(&round, &mut work);
                (round, work)
            }
            Task::Judge(round, work) => (round, work),
        };
        let findings = stages.judge(&round, work, wait_for_turn)?;
        drop(round);
        Ok(self.change(|board| board.finish_judging(worker, findings)))
    }

    fn change(&self, change: impl FnOnce(&mut Board<R, W, F>)) -> Guard<'_, R, W, F> {
        let mut state = self.lock();
        change(&mut state.board);
        self.news.fetch_add(1, Relaxed);
        if state.sleepers > 0 {
            self.wake.notify_all();
        }
        state
    }

    fn wait_for_news<'a>(
        &'a self,
        mut state: Guard<'a, R, W, F>,
        since: Instant,
    ) -> Guard<'a, R, W, F> {
        let seen = self.news.load(Relaxed);
        drop(state);
        while self.may_spin && self.news.load(Relaxed) == seen && since.elapsed() < PATIENCE {
            std::hint::spin_loop();
        }
        state = self.lock();
        while self.news.load(Relaxed) == seen {
            state.sleepers += 1;
            state = self.wake.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleepers -= 1;
        }
        state
    }

    fn lock(&self) -> Guard<'_, R, W, F> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// However a worker leaves, by an error or a panic too, no other is left waiting for it.
struct Leaving<'a, R: Default, W, F>(&'a Crew<R, W, F>);

impl<R: Default, W, F> Drop for Leaving<'_, R, W, F> {
    fn drop(&mut self) {
        self.0.abandon();
    }
}
