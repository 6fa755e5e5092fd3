//! The queues and the reorder buffer under shuttle, which chooses every interleaving and reports
//! any deadlock. The stages are stand-ins that check what the real ones rely on.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::Mutex;
use shuttle::{Config, Runner, thread};

use super::*;
use crate::Scheduler;
use crate::shard::ShardId;

const FLOWS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Packet {
    number: u64,
    flow: ShardId,
    takes_turn: bool,
}

#[derive(Clone, Default)]
struct Round {
    packets: Vec<Packet>,
    is_barrier: bool,
}

struct Work {
    packets: Vec<Packet>,
    owner: usize,
    scans: usize,
}

#[derive(Default)]
struct World {
    unread: Vec<Round>,
    tracked: [Vec<Packet>; FLOWS],
    judged: [Vec<Packet>; FLOWS],
    /// The worker that last tracked each flow.
    holders: [Option<usize>; FLOWS],
    turns: Vec<Packet>,
    published: Vec<Packet>,
}

/// How often the interesting things happened, over all interleavings.
#[derive(Default)]
struct Seen {
    moves: AtomicUsize,
    shared_scans: AtomicUsize,
    offloaded_scans: AtomicUsize,
}

struct Model {
    worker: usize,
    world: Arc<Mutex<World>>,
    seen: Arc<Seen>,
    fails_at: Option<u64>,
}

impl Stages for Model {
    type Round = Round;
    type Work = Work;
    type Findings = Vec<Packet>;
    type Error = ();

    fn read(&mut self, round: &mut Round, demand: &mut Demand, _: bool) -> bool {
        let Some(next) = self.world.lock().unwrap().unread.pop() else { return false };
        next.packets.iter().for_each(|packet| demand.add(packet.flow, 1));
        demand.is_for_device = thread_rng().gen_bool(0.7);
        (demand.is_barrier, *round) = (next.is_barrier, next);
        true
    }

    fn track(&mut self, round: &Round, shards: ShardSet) -> Work {
        let mut packets = round.packets.clone();
        packets.retain(|packet| shards.contains(packet.flow));
        if !round.is_barrier {
            packets.iter().for_each(|&packet| self.follow(packet));
        }
        Work { packets, owner: self.worker, scans: 0 }
    }

    fn scan(&mut self, _: &Round, work: &mut Work) {
        thread::sleep(std::time::Duration::ZERO);
        work.scans += 1;
        self.seen.shared_scans.fetch_add(usize::from(work.owner != self.worker), Relaxed);
    }

    fn begin_scan(&mut self, _: &Round, _: &mut Work) {}

    fn judge(
        &mut self,
        round: &Round,
        work: Work,
        wait: &dyn Fn(Rank),
    ) -> Result<Option<Vec<Packet>>, ()> {
        assert_eq!((work.owner, work.scans), (self.worker, 1));
        for &packet in &work.packets {
            if self.fails_at == Some(packet.number) {
                return Err(());
            }
            if round.is_barrier {
                self.follow(packet);
            }
            if packet.takes_turn {
                wait((packet.number, 0));
                self.world.lock().unwrap().turns.push(packet);
            }
            self.world.lock().unwrap().judged[usize::from(packet.flow)].push(packet);
        }
        Ok(Some(work.packets))
    }

    fn publish(&mut self, _: &Round, findings: Vec<Vec<Packet>>) -> Result<(), ()> {
        let mut packets = findings.concat();
        packets.sort();
        self.world.lock().unwrap().published.extend(packets);
        Ok(())
    }
}

impl Model {
    fn follow(&self, packet: Packet) {
        let (mut world, flow) = (self.world.lock().unwrap(), usize::from(packet.flow));
        if world.holders[flow].replace(self.worker).is_some_and(|holder| holder != self.worker) {
            assert_eq!(world.tracked[flow], world.judged[flow], "a flow moved before it drained");
            self.seen.moves.fetch_add(1, Relaxed);
        }
        world.tracked[flow].push(packet);
    }
}

/// Seven rounds of up to three packets, on one flow or on several.
fn traffic() -> Vec<Round> {
    let (mut random, mut numbers) = (thread_rng(), 0..);
    let flows = random.gen_range(1..=FLOWS as ShardId);
    let round = |_| {
        let packets = numbers.by_ref().take(random.gen_range(0..4)).map(|number| Packet {
            number,
            flow: random.gen_range(0..flows),
            takes_turn: random.gen_bool(0.3),
        });
        Round { packets: packets.collect(), is_barrier: random.gen_bool(0.15) }
    };
    (0..7).map(round).collect()
}

fn run_crew(scheduler: Scheduler, seen: &Arc<Seen>, fails_at: Option<u64>, lanes: usize) {
    let (rounds, workers) = (traffic(), thread_rng().gen_range(1..=3));
    let packets: Vec<Packet> = rounds.iter().flat_map(|round| round.packets.clone()).collect();
    let unread = rounds.into_iter().rev().collect();
    let world = Arc::new(Mutex::new(World { unread, ..World::default() }));
    let crew = Arc::new(Crew::new(scheduler, (workers, lanes), false));
    let start = |worker| {
        let mut model = Model { worker, world: world.clone(), seen: seen.clone(), fails_at };
        let crew = crew.clone();
        thread::spawn(move || crew.work(worker, &mut model))
    };
    let threads: Vec<_> = (0..workers).map(start).collect();
    let start_lane = |_| {
        let (crew, seen) = (crew.clone(), seen.clone());
        let scan = move |jobs: &mut [(Arc<Round>, Work)]| {
            thread::sleep(std::time::Duration::ZERO);
            jobs.iter_mut().for_each(|(_, work)| work.scans += 1);
            seen.offloaded_scans.fetch_add(jobs.len(), Relaxed);
            thread_rng().gen_bool(0.7)
        };
        thread::spawn(move || {
            crew.serve_lane(super::Pace { cost: 3, flush: std::time::Duration::ZERO }, scan)
        })
    };
    Vec::from_iter((0..lanes).map(start_lane)).into_iter().for_each(|lane| lane.join().unwrap());
    let failures = threads.into_iter().filter_map(|thread| thread.join().unwrap().err()).count();
    if fails_at.is_some_and(|number| number < packets.len() as u64) {
        return assert_eq!(failures, 1);
    }

    let world = world.lock().unwrap();
    let only =
        |keep: &dyn Fn(&Packet) -> bool| packets.iter().copied().filter(keep).collect::<Vec<_>>();
    for flow in 0..FLOWS {
        let own = only(&|packet| usize::from(packet.flow) == flow);
        assert_eq!((&world.tracked[flow], &world.judged[flow]), (&own, &own));
    }
    assert_eq!(world.turns, only(&|packet| packet.takes_turn));
    assert_eq!(world.published, packets);
}

/// Says whether any flow moved, and whether any scan was shared.
fn explore(scheduler: Scheduler, fails_at: Option<u64>) -> (bool, bool) {
    let seen = explore_with(0, scheduler, fails_at);
    (seen.moves.load(Relaxed) > 0, seen.shared_scans.load(Relaxed) > 0)
}

fn explore_with(lanes: usize, scheduler: Scheduler, fails_at: Option<u64>) -> Arc<Seen> {
    let seen = Arc::<Seen>::default();
    let model = || {
        let seen = seen.clone();
        move || run_crew(scheduler, &seen, fails_at, lanes)
    };
    Runner::new(RandomScheduler::new_from_seed(1, 500), Config::new()).run(model());
    Runner::new(PctScheduler::new_from_seed(1, 4, 500), Config::new()).run(model());
    seen
}

#[test]
fn hash_handles_each_packet_once_and_in_order() {
    assert_eq!(explore(Scheduler::Hash, None), (false, false));
}

#[test]
fn flow_moves_only_flows_that_have_drained() {
    assert_eq!(explore(Scheduler::Flow, None), (true, false));
}

#[test]
fn optimistic_shares_scans_and_judges_them_in_order() {
    assert_eq!(explore(Scheduler::Optimistic, None), (true, true));
}

#[test]
fn a_worker_that_fails_leaves_no_other_waiting() {
    assert!(explore(Scheduler::Optimistic, Some(6)).1);
}

#[test]
fn lanes_that_may_be_lost_scan_each_job_once_and_leave_the_order_alone() {
    for scheduler in [Scheduler::Hash, Scheduler::Optimistic] {
        assert!(explore_with(2, scheduler, None).offloaded_scans.load(Relaxed) > 0);
    }
}
