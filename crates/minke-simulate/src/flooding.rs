//! The first paper's network: every node keeps the estimate itself, and repeats each new update once.
//!
//! Radios sleep, as under ContikiMAC. A sender waits for a clear channel and then repeats its packet for a whole
//! check interval. A neighbour gets it on waking, unless it hears two senders then.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use fastrand::Rng;
use minke_monitor::{Coordinator, Node, Update};

use crate::ledger::Ledger;
use crate::{Outcome, Trial, topology};

/// The seconds for which a radio is on to check the channel, and to receive a packet.
const CHECK: f64 = 0.000_75;
const RECEPTION: f64 = 0.002;
const LONGEST_QUEUE: usize = 16;
/// Nothing is acknowledged here, so a lost update is made good by the next. This many epochs bound the wait.
const HEARTBEAT: u64 = 120;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Read,
    Attempt,
    /// With the sender.
    Wake(usize),
}

struct Station {
    table: Coordinator,
    /// The last from each origin.
    serials: Vec<u64>,
    queue: VecDeque<Update>,
    /// With when it ends.
    on_air: Option<(Update, f64)>,
    is_attempt_due: bool,
    /// That of its last reading, which is its clock.
    epoch: u64,
    /// Where in each interval it wakes, and in each epoch it reads.
    phases: [f64; 2],
}

struct Flood<'a> {
    trial: &'a Trial<'a>,
    interval: f64,
    nodes: Vec<Node>,
    stations: Vec<Station>,
    neighbours: Vec<Vec<usize>>,
    /// By nanoseconds.
    events: BinaryHeap<Reverse<(u64, usize, Event)>>,
    radio_seconds: f64,
    ledger: Ledger<'a>,
    random: Rng,
}

pub(crate) fn run(trial: &Trial, check_rate: f64) -> Outcome {
    let (count, mut random) = (trial.node_count(), Rng::with_seed(trial.seed));
    let station = |_| Station {
        table: Coordinator::new(0),
        serials: vec![0; count],
        queue: VecDeque::new(),
        on_air: None,
        is_attempt_due: false,
        epoch: 0,
        phases: [random.f64(), random.f64()],
    };
    let mut flood = Flood {
        trial,
        interval: 1.0 / check_rate,
        nodes: trial.nodes(HEARTBEAT),
        stations: (0..count).map(station).collect(),
        neighbours: topology::neighbours(count, &mut random),
        events: BinaryHeap::new(),
        radio_seconds: 0.0,
        ledger: Ledger::new(trial),
        random,
    };
    (0..trial.readings.len()).for_each(|epoch| flood.run_epoch(epoch));
    flood.ledger.finish()
}

impl Flood<'_> {
    fn run_epoch(&mut self, epoch: usize) {
        let length = self.trial.epoch_seconds;
        for id in 0..self.nodes.len() {
            self.plan((epoch as f64 + self.stations[id].phases[1]) * length, id, Event::Read);
        }
        let end = ((epoch + 1) as f64 * length * 1e9) as u64;
        while let Some(&Reverse((nanos, id, event))) =
            self.events.peek().filter(|next| next.0.0 < end)
        {
            self.events.pop();
            let now = nanos as f64 / 1e9;
            match event {
                Event::Read => {
                    self.stations[id].epoch = epoch as u64;
                    self.ledger.read(epoch, id, &mut self.nodes[id]);
                    self.ledger.judge(now, &self.nodes);
                }
                Event::Attempt => {
                    self.attempt(id, now);
                    continue;
                }
                Event::Wake(sender) if self.wake(id, sender, now) => {}
                Event::Wake(_) => continue,
            }
            if let Some(update) = self.nodes[id].poll(self.stations[id].epoch) {
                self.ledger.sent(id, update.serial, now);
                self.learn(id, update, now);
            }
        }
        let busy = std::mem::take(&mut self.radio_seconds) / self.nodes.len() as f64;
        self.ledger.end_epoch(&self.nodes, busy + CHECK * length / self.interval);
    }

    fn plan(&mut self, time: f64, id: usize, event: Event) {
        self.events.push(Reverse(((time * 1e9) as u64, id, event)));
    }

    fn sending(&self, id: usize, now: f64) -> Option<Update> {
        self.stations[id].on_air.filter(|&(_, end)| now < end).map(|(update, _)| update)
    }

    fn attempt(&mut self, id: usize, now: f64) {
        let is_clear = self.neighbours[id].iter().all(|&other| self.sending(other, now).is_none());
        if let Some(update) = self.stations[id].queue.pop_front_if(|_| is_clear) {
            self.stations[id].on_air = Some((update, now + self.interval));
            self.radio_seconds += self.interval;
            for other in self.neighbours[id].clone() {
                let wait = (self.stations[other].phases[0] - now / self.interval).rem_euclid(1.0);
                self.plan(now + wait * self.interval, other, Event::Wake(id));
            }
        }
        self.stations[id].is_attempt_due = false;
        self.plan_attempt(id, now + self.interval / 2.0);
    }

    fn plan_attempt(&mut self, id: usize, earliest: f64) {
        let station = &mut self.stations[id];
        if !station.queue.is_empty() && !std::mem::replace(&mut station.is_attempt_due, true) {
            let time = station.on_air.map_or(earliest, |(_, end)| end.max(earliest))
                + self.interval * self.random.f64();
            self.plan(time, id, Event::Attempt);
        }
    }

    /// Says whether it has learnt anything.
    fn wake(&mut self, id: usize, sender: usize, now: f64) -> bool {
        let Some(update) = self.sending(sender, now) else { return false };
        self.radio_seconds += RECEPTION;
        let collides = self.neighbours[id]
            .iter()
            .chain([&id])
            .any(|&other| other != sender && self.sending(other, now).is_some());
        let is_news = !collides
            && self.random.f64() >= self.trial.loss
            && update.serial > self.stations[id].serials[update.node as usize];
        if is_news {
            self.ledger.reached(id, update.node as usize, update.serial, now);
            self.learn(id, update, now);
        }
        is_news
    }

    fn learn(&mut self, id: usize, update: Update, now: f64) {
        let (station, node) = (&mut self.stations[id], &mut self.nodes[id]);
        station.serials[update.node as usize] = update.serial;
        station.table.receive(&update, 0).into_iter().for_each(|ack| node.acknowledge(&ack));
        node.hear(&station.table.estimate());
        self.ledger.consult(id, node, now);
        if station.queue.len() < LONGEST_QUEUE {
            station.queue.push_back(update);
        }
        self.plan_attempt(id, now);
    }
}
