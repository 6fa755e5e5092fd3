//! Keeps the truth, and measures a run against it.

use std::collections::VecDeque;

use minke_monitor::{Node, Vector};

use crate::{Network, Trial};

/// What a trial gave.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The readings that were taken.
    pub readings: u64,
    /// The epochs at whose end some node was on the wrong side.
    pub wrong_epochs: u64,
    /// How often the true value crossed the threshold.
    pub crossings: u64,
    /// Each epoch.
    pub epochs: Vec<Epoch>,
    /// Unless the network is ideal.
    pub radio: Option<Radio>,
}

impl Outcome {
    /// The updates that nodes sent.
    pub fn updates(&self) -> u64 {
        self.epochs.iter().map(|epoch| epoch.updates).sum()
    }
}

/// One epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Epoch {
    /// The function of all readings.
    pub value: f64,
    /// The updates that nodes sent.
    pub updates: u64,
    /// The share of the time for which the mean radio was on.
    pub duty_cycle: f64,
}

/// Means over a trial. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Radio {
    /// The share of the time for which a radio was on.
    pub duty_cycle: f64,
    /// The share of nodes that an update did not reach within an epoch.
    pub loss: f64,
    /// The time that it took to reach the others.
    pub latency: f64,
    /// The time until a node had an update, or a later one from the same origin.
    pub out_of_sync: f64,
    /// The time from a crossing until a node knew of it.
    pub detection: f64,
}

#[derive(Default)]
struct Mean(f64, f64);

impl Mean {
    fn add(&mut self, value: f64) {
        *self = Self(self.0 + value, self.1 + 1.0);
    }

    fn get(&self) -> f64 {
        self.0 / self.1
    }
}

pub(crate) struct Ledger<'a> {
    trial: &'a Trial<'a>,
    outcome: Outcome,
    present: Epoch,
    vectors: Vec<Option<Vector>>,
    is_above: bool,
    /// For each node, the time of the crossing that it has yet to learn of.
    unaware: Vec<Option<f64>>,
    /// For each origin and then each receiver, the serial and time of every update that it lacks.
    awaited: Vec<VecDeque<(u64, f64)>>,
    latency: Mean,
    out_of_sync: Mean,
    detection: Mean,
}

impl<'a> Ledger<'a> {
    pub fn new(trial: &'a Trial<'a>) -> Self {
        let nodes = trial.node_count();
        let pairs = if trial.network == Network::Ideal { 0 } else { nodes * nodes };
        let (outcome, present, latency, out_of_sync, detection) = Default::default();
        let (vectors, unaware, awaited) =
            (vec![None; nodes], vec![None; nodes], vec![VecDeque::new(); pairs]);
        Self {
            trial,
            outcome,
            present,
            vectors,
            is_above: false,
            unaware,
            awaited,
            latency,
            out_of_sync,
            detection,
        }
    }

    /// Gives a node its reading, if it has one. Call [`Self::judge`] once all of that moment have theirs.
    pub fn read(&mut self, epoch: usize, id: usize, node: &mut Node) {
        if let Some(reading) =
            self.trial.readings[epoch][id].filter(|&reading| node.observe(&[reading]))
        {
            self.vectors[id] = self.trial.monitor.function().vector(&[reading]);
            self.outcome.readings += 1;
        }
    }

    /// Works out the true side.
    pub fn judge(&mut self, now: f64, nodes: &[Node]) {
        let weight = self.vectors.iter().flatten().count() as f64;
        let average = std::array::from_fn(|index| {
            self.vectors.iter().flatten().map(|vector| vector[index]).sum::<f64>() / weight
        });
        self.present.value = self.trial.monitor.function().value(&average, weight);
        let is_above = self.present.value > self.trial.monitor.threshold();
        if std::mem::replace(&mut self.is_above, is_above) != is_above
            && !self.outcome.epochs.is_empty()
        {
            self.outcome.crossings += 1;
            self.unaware.fill(Some(now));
            nodes.iter().enumerate().for_each(|(id, node)| self.consult(id, node, now));
        }
    }

    /// Notes whether a node has learnt of the last crossing.
    pub fn consult(&mut self, id: usize, node: &Node, now: f64) {
        if let Some(since) = self.unaware[id].take_if(|_| node.is_above() == self.is_above) {
            self.detection.add(now - since);
        }
    }

    pub fn sent(&mut self, origin: usize, serial: u64, now: f64) {
        self.present.updates += 1;
        let queues = self.awaited.chunks_mut(self.vectors.len()).nth(origin).into_iter().flatten();
        queues
            .enumerate()
            .filter(|&(receiver, _)| receiver != origin)
            .for_each(|(_, queue)| queue.push_back((serial, now)));
    }

    pub fn reached(&mut self, receiver: usize, origin: usize, serial: u64, now: f64) {
        let queue = &mut self.awaited[origin * self.vectors.len() + receiver];
        while let Some((awaited, since)) = queue.pop_front_if(|(awaited, _)| *awaited <= serial) {
            self.out_of_sync.add(now - since);
            if awaited == serial && now - since < self.trial.epoch_seconds {
                self.latency.add(now - since);
            }
        }
    }

    /// Takes the time for which the mean radio was on.
    pub fn end_epoch(&mut self, nodes: &[Node], radio_seconds: f64) {
        self.outcome.wrong_epochs +=
            u64::from(nodes.iter().any(|node| node.is_above() != self.is_above));
        self.outcome
            .epochs
            .push(Epoch { duty_cycle: radio_seconds / self.trial.epoch_seconds, ..self.present });
        self.present.updates = 0;
    }

    pub fn finish(mut self) -> Outcome {
        let epochs = self.outcome.epochs.len() as f64;
        self.awaited.iter().flatten().for_each(|(_, since)| {
            self.out_of_sync.add((epochs * self.trial.epoch_seconds - since).max(0.0))
        });
        let radio = Radio {
            duty_cycle: self.outcome.epochs.iter().map(|epoch| epoch.duty_cycle).sum::<f64>()
                / epochs,
            loss: 1.0 - self.latency.1 / self.out_of_sync.1,
            latency: self.latency.get(),
            out_of_sync: self.out_of_sync.get(),
            detection: self.detection.get(),
        };
        Outcome { radio: (self.trial.network != Network::Ideal).then_some(radio), ..self.outcome }
    }
}
