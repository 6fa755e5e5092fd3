//! The rounds in flight, each worker's queue, and the choice of its next task.
//!
//! A queue is also its flows' reorder buffer. Its jobs are tracked in order, scanned by anyone in any
//! order, a device's lanes included, and judged in order.

use std::collections::VecDeque;
use std::sync::Arc;

use super::placement::{Placement, Share};
use super::{Demand, Rank};
use crate::Scheduler;
use crate::shard::ShardSet;

/// How far reading may run ahead of the slowest worker. It evens out bursts, and bounds memory.
const ROUNDS_IN_FLIGHT: usize = if cfg!(test) { 3 } else { 16 };

/// While this few are in flight, reading comes before helping. More would only push them out of the cache.
const ROUNDS_BEFORE_HELPING: usize = ROUNDS_IN_FLIGHT / 3;
/// Enough to last while their owner scans and judges a job itself.
const OFFERS_FOR_AN_IDLE_WORKER: usize = 3;

/// Names a job.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    owner: usize,
    round: u64,
}

pub(super) enum Task<R, W, F> {
    /// With whether it may wait for input.
    Read(Arc<R>, bool),
    /// All three passes at once, while the bytes are in the cache: the common case.
    Inspect(Arc<R>, ShardSet),
    Track(Ticket, Arc<R>, ShardSet),
    TrackForDevice(Ticket, Arc<R>, ShardSet),
    Scan(Ticket, Arc<R>, W),
    Judge(Arc<R>, W),
    Publish(Arc<R>, Vec<F>),
}

enum Stage<W> {
    Queued,
    Tracked(W),
    /// It waits for a device.
    Outbound(W),
    Scanned(W),
    /// A worker has it.
    Taken,
}

/// One worker's share of one round.
struct Job<W> {
    round: u64,
    shards: ShardSet,
    cost: u64,
    is_barrier: bool,
    is_for_device: bool,
    /// All of it that ranks lower has been judged.
    reached: Rank,
    stage: Stage<W>,
}

impl<W> Job<W> {
    fn is_on_offer(&self) -> bool {
        matches!(self.stage, Stage::Tracked(_))
    }
}

struct Flight<R, F> {
    round: Arc<R>,
    unjudged: usize,
    findings: Vec<F>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Free,
    BeingRead,
    Ended,
}

pub(super) struct Board<R, W, F> {
    shares_scans: bool,
    placement: Placement,
    queues: Vec<VecDeque<Job<W>>>,
    shares: Vec<Share>,
    /// The rounds from number `first` on.
    flights: VecDeque<Flight<R, F>>,
    first: u64,
    spare: Vec<Arc<R>>,
    input: Input,
    is_publishing: bool,
    /// How many lanes of devices take scans.
    lanes: usize,
}

impl<R: Default, W, F> Board<R, W, F> {
    pub(super) fn new(scheduler: Scheduler, workers: usize, lanes: usize) -> Self {
        Self {
            shares_scans: scheduler == Scheduler::Optimistic,
            placement: Placement::new(scheduler, workers),
            queues: (0..workers).map(|_| VecDeque::new()).collect(),
            shares: Vec::new(),
            flights: VecDeque::new(),
            first: 0,
            spare: Vec::new(),
            input: Input::Free,
            is_publishing: false,
            lanes,
        }
    }

    pub(super) fn is_over(&self) -> bool {
        self.input == Input::Ended && self.flights.is_empty()
    }

    /// What `worker` should do now, if anything.
    pub(super) fn take_task(&mut self, worker: usize) -> Option<Task<R, W, F>> {
        let is_short = self.flights.len() <= ROUNDS_BEFORE_HELPING;
        self.land()
            .or_else(|| self.own_task(worker))
            .or_else(|| if is_short { self.readers_turn(worker) } else { None })
            .or_else(|| self.help())
            .or_else(|| self.readers_turn(worker))
    }

    /// Queues a round that was read, or with no `demand` ends the input.
    pub(super) fn finish_read(&mut self, round: Arc<R>, demand: Option<&Demand>) {
        let Some(demand) = demand else { return self.input = Input::Ended };
        self.input = Input::Free;
        let number = self.first + self.flights.len() as u64;
        let backlog = |queue: &VecDeque<Job<W>>| queue.iter().map(|job| job.cost).sum::<u64>();
        self.shares.clear();
        self.shares.extend(self.queues.iter().map(|queue| Share {
            oldest: queue.front().map_or(number, |job| job.round),
            backlog: backlog(queue),
            shards: ShardSet::default(),
        }));
        self.placement.place(number, demand, &mut self.shares);
        let mut unjudged = 0;
        for (queue, share) in self.queues.iter_mut().zip(&self.shares) {
            if share.shards != ShardSet::default() {
                unjudged += 1;
                queue.push_back(Job {
                    round: number,
                    shards: share.shards,
                    cost: share.backlog - backlog(queue),
                    is_barrier: demand.is_barrier,
                    is_for_device: demand.is_for_device && !demand.is_barrier && self.lanes > 0,
                    reached: Rank::default(),
                    stage: Stage::Queued,
                });
            }
        }
        self.flights.push_back(Flight { round, unjudged, findings: Vec::new() });
    }

    pub(super) fn finish_track(&mut self, ticket: Ticket, work: W) {
        self.job(ticket).stage = Stage::Tracked(work);
    }

    pub(super) fn finish_track_for_device(&mut self, ticket: Ticket, work: W) {
        self.job(ticket).stage =
            if self.lanes > 0 { Stage::Outbound(work) } else { Stage::Tracked(work) };
    }

    /// The cost of all that waits for a device, and whether more can still be read to join it.
    pub(super) fn outbound(&self) -> (u64, bool) {
        let waiting =
            self.queues.iter().flatten().filter(|job| matches!(job.stage, Stage::Outbound(_)));
        (
            waiting.map(|job| job.cost).sum(),
            self.input != Input::Ended && self.flights.len() < ROUNDS_IN_FLIGHT,
        )
    }

    /// The oldest of those jobs, up to one that brings their cost to `enough`.
    pub(super) fn take_outbound(&mut self, enough: u64) -> (Vec<Ticket>, Vec<(Arc<R>, W)>) {
        let numbered = self
            .queues
            .iter_mut()
            .enumerate()
            .flat_map(|(owner, queue)| queue.iter_mut().map(move |job| (owner, job)));
        let mut waiting =
            Vec::from_iter(numbered.filter(|(_, job)| matches!(job.stage, Stage::Outbound(_))));
        waiting.sort_by_key(|(_, job)| job.round);
        let (mut taken, mut cost) = (<(Vec<_>, Vec<_>)>::default(), 0);
        for (owner, job) in waiting {
            if cost < enough
                && let Stage::Outbound(work) = std::mem::replace(&mut job.stage, Stage::Taken)
            {
                let round = Arc::clone(&self.flights[(job.round - self.first) as usize].round);
                taken.extend([(Ticket { owner, round: job.round }, (round, work))]);
                cost += job.cost;
            }
        }
        taken
    }

    /// When the last lane has gone, the workers get back what waited for it.
    pub(super) fn lose_lane(&mut self) {
        self.lanes -= 1;
        for job in self.queues.iter_mut().flatten().filter(|_| self.lanes == 0) {
            job.stage = match std::mem::replace(&mut job.stage, Stage::Taken) {
                Stage::Outbound(work) => Stage::Tracked(work),
                other => other,
            };
        }
    }

    pub(super) fn finish_scan(&mut self, ticket: Ticket, work: W) {
        self.job(ticket).stage = Stage::Scanned(work);
    }

    pub(super) fn finish_judging(&mut self, worker: usize, findings: Option<F>) {
        let job = self.queues[worker].pop_front().expect("a job stays queued while it is judged");
        let flight = &mut self.flights[(job.round - self.first) as usize];
        flight.unjudged -= 1;
        flight.findings.extend(findings);
    }

    pub(super) fn finish_publishing(&mut self, round: Arc<R>) {
        self.spare.push(round);
        self.is_publishing = false;
    }

    /// Notes how far `worker` has come in the job that it is judging.
    pub(super) fn reach(&mut self, worker: usize, rank: Rank) {
        self.queues[worker][0].reached = rank;
    }

    /// Whether no other worker has anything earlier left to judge.
    pub(super) fn is_turn_of(&self, worker: usize) -> bool {
        let own = self.position(worker);
        (0..self.queues.len()).all(|other| self.position(other) >= own)
    }

    fn position(&self, worker: usize) -> (u64, Rank) {
        self.queues[worker]
            .front()
            .map_or((u64::MAX, Rank::default()), |job| (job.round, job.reached))
    }

    /// Retires the oldest round, if it is judged.
    fn land(&mut self) -> Option<Task<R, W, F>> {
        let flight =
            self.flights.pop_front_if(|flight| flight.unjudged == 0 && !self.is_publishing)?;
        (self.first, self.is_publishing) = (self.first + 1, true);
        Some(Task::Publish(flight.round, flight.findings))
    }

    fn own_task(&mut self, worker: usize) -> Option<Task<R, W, F>> {
        let idle = self.queues.iter().filter(|queue| self.shares_scans && queue.is_empty()).count();
        let queue = &mut self.queues[worker];
        let on_offer = queue.iter().filter(|job| job.is_on_offer()).count();
        let next = queue.iter().position(|job| matches!(job.stage, Stage::Queued));
        let next = next.filter(|&index| index == 0 || !queue[index].is_barrier);
        let is_swamped = idle > 0 && queue.len() > 1;

        // A worker that is behind first sees to it that the idle ones have scans to take.
        if next.is_none() || on_offer >= OFFERS_FOR_AN_IDLE_WORKER * idle {
            let front = queue.front_mut()?;
            match (std::mem::replace(&mut front.stage, Stage::Taken), front.round) {
                (Stage::Scanned(work), round) => return Some(Task::Judge(self.round(round), work)),
                (unready, _) => front.stage = unready,
            }
            if on_offer > 0 {
                return self.take_scan(worker);
            }
        }
        let job = &mut queue[next?];
        job.stage = Stage::Taken;
        let (round, shards) = (job.round, job.shards);
        Some(if job.is_for_device {
            Task::TrackForDevice(Ticket { owner: worker, round }, self.round(round), shards)
        } else if next == Some(0) && (job.is_barrier || !is_swamped) {
            Task::Inspect(self.round(round), shards)
        } else {
            Task::Track(Ticket { owner: worker, round }, self.round(round), shards)
        })
    }

    /// Only a worker with an empty queue may wait for input. One that waits for a device reads what is there.
    fn readers_turn(&mut self, worker: usize) -> Option<Task<R, W, F>> {
        let may_read = self.input == Input::Free && self.flights.len() < ROUNDS_IN_FLIGHT;
        let queue = &self.queues[worker];
        (may_read && queue.front().is_none_or(|job| job.is_for_device)).then(|| {
            self.input = Input::BeingRead;
            Task::Read(self.spare.pop().unwrap_or_default(), queue.is_empty())
        })
    }

    /// A scan for the worker that is furthest behind.
    fn help(&mut self) -> Option<Task<R, W, F>> {
        let offers = |&owner: &usize| self.queues[owner].iter().any(Job::is_on_offer);
        let owners = (0..self.queues.len()).filter(offers);
        self.take_scan(owners.min_by_key(|&owner| self.position(owner))?)
    }

    fn take_scan(&mut self, owner: usize) -> Option<Task<R, W, F>> {
        let job = self.queues[owner].iter_mut().find(|job| job.is_on_offer())?;
        let Stage::Tracked(work) = std::mem::replace(&mut job.stage, Stage::Taken) else {
            return None;
        };
        let round = job.round;
        Some(Task::Scan(Ticket { owner, round }, self.round(round), work))
    }

    fn job(&mut self, ticket: Ticket) -> &mut Job<W> {
        let job = self.queues[ticket.owner].iter_mut().find(|job| job.round == ticket.round);
        job.expect("a job stays queued until it is judged")
    }

    fn round(&self, number: u64) -> Arc<R> {
        Arc::clone(&self.flights[(number - self.first) as usize].round)
    }
}
