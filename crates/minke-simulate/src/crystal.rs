//! The second paper's network. Each phase is one Glossy flood, and a sink keeps the estimate.
//!
//! An epoch starts with an S phase from the sink. T and A phases then alternate until three T phases in a row are empty.
//! Nodes send the change in their vectors, since Arctium can deliver only sums.

use fastrand::Rng;
use minke_monitor::arctium::{Aggregator, Packet, Receipt, Sink, Tag};
use minke_monitor::{Ack, Coordinator, MOST_AVERAGES, Node, Update, Vector};

use crate::ledger::Ledger;
use crate::{Outcome, Trial, topology};

/// The paper's settings: the seconds of a phase, a radio's transmissions in it, and the empty phases that end an epoch.
const WINDOW: f64 = 0.012;
const TRANSMISSIONS: usize = 4;
const EMPTY_PHASES: usize = 3;
/// IEEE 802.15.4: the seconds for a byte and for turning the radio round, and the headers' bytes.
const BYTE: f64 = 32e-6;
const TURNAROUND: f64 = 192e-6;
const HEADER_BYTES: usize = 10;
/// The chance of catching the nearest of several different packets.
const CAPTURE: f64 = 0.8;

struct Glossy {
    neighbours: Vec<Vec<usize>>,
    /// The time for one hop.
    slot: f64,
    /// Longer than the paper's only in a larger network.
    window: f64,
    loss: f64,
    now: f64,
    radio_seconds: f64,
    random: Rng,
}

impl Glossy {
    /// For each radio, the initiator whose packet it has at the end.
    fn flood(&mut self, initiators: impl Iterator<Item = usize>) -> Vec<Option<usize>> {
        // With the first slot in which it passes the packet on.
        let mut holds = vec![None; self.neighbours.len()];
        initiators.for_each(|id| holds[id] = Some((id, 0)));
        for slot in 0..(self.window / self.slot) as usize {
            for id in 0..holds.len() {
                let is_due = |&(_, first): &(usize, usize)| {
                    (first..first + 2 * TRANSMISSIONS).contains(&slot) && (slot - first) % 2 == 0
                };
                let mut on_air = self.neighbours[id]
                    .iter()
                    .filter_map(|&other| holds[other].filter(is_due))
                    .map(|(initiator, _)| initiator);
                let Some(nearest) = holds[id].is_none().then(|| on_air.next()).flatten() else {
                    continue;
                };
                let chance = (1.0 - self.loss)
                    * if on_air.all(|other| other == nearest) { 1.0 } else { CAPTURE };
                holds[id] = (self.random.f64() < chance).then_some((nearest, slot + 1));
            }
        }
        let time_on = |held: &Option<(usize, usize)>| {
            held.map_or(self.window, |(_, first)| {
                self.window.min((first + 2 * TRANSMISSIONS - 1) as f64 * self.slot)
            })
        };
        self.radio_seconds += holds.iter().map(time_on).sum::<f64>() / holds.len() as f64;
        self.now += self.window;
        holds.into_iter().map(|held| Some(held?.0)).collect()
    }
}

struct Station {
    aggregator: Aggregator<MOST_AVERAGES>,
    /// The vector of its last update.
    sent: Vector,
    serial: u64,
    /// How many of the sink's values it has heard of.
    known: usize,
}

struct Crystal<'a> {
    glossy: Glossy,
    nodes: Vec<Node>,
    stations: Vec<Station>,
    sink: Sink<'a>,
    coordinator: Coordinator,
    /// What the sink has booked to each node. A sum goes to its first, so only their total is true.
    booked: Vec<Vector>,
    delivered: Vec<Tag>,
    ledger: Ledger<'a>,
}

pub(crate) fn run(trial: &Trial, factor: usize) -> Outcome {
    let (count, mut random) = (trial.node_count(), Rng::with_seed(trial.seed));
    let slot = TURNAROUND
        + BYTE * (HEADER_BYTES + 4 * trial.monitor.function().averages() + factor + 1) as f64;
    let window = WINDOW * (count as f64 / 26.0).sqrt().max(1.0);
    let neighbours = topology::neighbours(count + 1, &mut random);
    let station = |id| Station {
        aggregator: Aggregator::new(Tag { node: id as u16, serial: 0 }, factor),
        sent: Vector::default(),
        serial: 0,
        known: 0,
    };
    let mut serials = vec![0; count];
    let mut crystal = Crystal {
        glossy: Glossy {
            neighbours,
            slot,
            window,
            loss: trial.loss,
            now: 0.0,
            radio_seconds: 0.0,
            random,
        },
        nodes: trial.nodes(u64::MAX),
        stations: (0..count).map(station).collect(),
        sink: Sink::new(&mut serials),
        coordinator: Coordinator::new(0),
        booked: vec![Vector::default(); count],
        delivered: Vec::new(),
        ledger: Ledger::new(trial),
    };
    (0..trial.readings.len()).for_each(|epoch| crystal.run_epoch(epoch, trial.epoch_seconds));
    crystal.ledger.finish()
}

impl Crystal<'_> {
    fn run_epoch(&mut self, epoch: usize, length: f64) {
        self.glossy.now = epoch as f64 * length;
        let (end, mut empty) = (self.glossy.now + length - 2.0 * self.glossy.window, 0);
        self.nodes.iter_mut().enumerate().for_each(|(id, node)| self.ledger.read(epoch, id, node));
        self.ledger.judge(self.glossy.now, &self.nodes);
        self.stations.iter_mut().for_each(|station| station.aggregator.begin_epoch());
        self.announce(None);
        while empty < EMPTY_PHASES && self.glossy.now < end {
            self.poll(epoch);
            let tags = self.collect();
            empty = if tags.is_empty() { empty + 1 } else { 0 };
            self.announce(Some(&tags));
        }
        self.ledger.end_epoch(&self.nodes, std::mem::take(&mut self.glossy.radio_seconds));
    }

    /// A node has no new update until its last is acknowledged, so its aggregator always has room, and their serials agree.
    fn poll(&mut self, epoch: usize) {
        for (id, (node, station)) in self.nodes.iter_mut().zip(&mut self.stations).enumerate() {
            let Some(update) = node.poll(epoch as u64) else { continue };
            station
                .aggregator
                .offer(std::array::from_fn(|index| update.vector[index] - station.sent[index]));
            (station.sent, station.serial) = (update.vector, update.serial);
            self.ledger.sent(id, update.serial, self.glossy.now);
        }
    }

    /// A T phase. It gives the tags to acknowledge.
    fn collect(&mut self) -> Vec<Tag> {
        let packets = Vec::from_iter(
            self.stations
                .iter()
                .map(|station| station.aggregator.transmit(self.glossy.random.bool())),
        );
        let heard = self.glossy.flood((0..packets.len()).filter(|&id| packets[id].is_some()));
        let heard_by = |id: usize| {
            heard[id]
                .filter(|&initiator| initiator != id)
                .and_then(|initiator| packets[initiator].as_ref())
        };
        for (id, station) in self.stations.iter_mut().enumerate() {
            heard_by(id).into_iter().for_each(|packet| station.aggregator.overhear(packet));
        }
        match heard_by(packets.len()).map(|packet| self.sink.receive(packet)) {
            Some(Receipt::New(packet)) => self.book(&packet),
            Some(Receipt::Repeated(packet)) => packet.tags().to_vec(),
            None => Vec::new(),
        }
    }

    fn book(&mut self, packet: &Packet<MOST_AVERAGES>) -> Vec<Tag> {
        self.booked[usize::from(packet.tags()[0].node)]
            .iter_mut()
            .zip(packet.sum)
            .for_each(|(booked, more)| *booked += more);
        for &Tag { node, serial } in packet.tags() {
            self.coordinator.receive(
                &Update {
                    node: node.into(),
                    serial: serial.into(),
                    weight: 1.0,
                    vector: self.booked[usize::from(node)],
                },
                0,
            );
        }
        self.delivered.extend(packet.tags());
        packet.tags().to_vec()
    }

    /// An A phase with its `tags`, or an S phase. Both carry the estimate.
    fn announce(&mut self, tags: Option<&[Tag]>) {
        let (heard, estimate) =
            (self.glossy.flood([self.nodes.len()].into_iter()), self.coordinator.estimate());
        for (id, (node, station)) in self
            .nodes
            .iter_mut()
            .zip(&mut self.stations)
            .enumerate()
            .filter(|&(id, _)| heard[id].is_some())
        {
            node.hear(&estimate);
            if tags.is_some_and(|tags| station.aggregator.acknowledge(tags)) {
                node.acknowledge(&Ack {
                    node: id as u64,
                    serial: station.serial,
                    term: estimate.term,
                });
            }
            self.ledger.consult(id, node, self.glossy.now);
            for tag in
                &self.delivered[std::mem::replace(&mut station.known, self.delivered.len())..]
            {
                self.ledger.reached(id, tag.node.into(), tag.serial.into(), self.glossy.now);
            }
        }
    }
}
