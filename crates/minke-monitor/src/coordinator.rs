use alloc::collections::BTreeMap;

use crate::{Ack, Estimate, Update, Vector};

const MOST_NODES: usize = 1 << 16;

/// Keeps each node's last update. Send its [estimate](Self::estimate) to all nodes when that changes, and now and then.
#[derive(Clone, Debug)]
pub struct Coordinator {
    term: u64,
    version: u64,
    /// With each, when it came. One that has left stays a while, so that a late update cannot bring it back.
    nodes: BTreeMap<u64, (Update, u64)>,
}

impl Coordinator {
    /// `term` must be higher than at any earlier start. The time of day will do.
    pub fn new(term: u64) -> Self {
        Self { term, version: 0, nodes: BTreeMap::new() }
    }

    /// Takes an update. One with impossible numbers, or from a 65,537th node, gets no acknowledgement.
    pub fn receive(&mut self, update: &Update, now: u64) -> Option<Ack> {
        let is_sound = update.weight >= 0.0
            && update
                .vector
                .iter()
                .all(|value| (value * update.weight * MOST_NODES as f64).is_finite());
        if !is_sound || self.nodes.len() == MOST_NODES && !self.nodes.contains_key(&update.node) {
            return None;
        }
        let (last, heard) = self.nodes.entry(update.node).or_insert((*update, now));
        *heard = now;
        if update.serial >= last.serial {
            (*last, self.version) = (*update, self.version + 1);
        }
        Some(Ack { node: update.node, serial: last.serial, term: self.term })
    }

    /// Forgets the nodes that it has not heard from since `time`. Allow for a few heartbeats.
    pub fn forget_before(&mut self, time: u64) {
        let before = self.nodes.len();
        self.nodes.retain(|_, (_, heard)| *heard >= time);
        self.version += u64::from(self.nodes.len() < before);
    }

    /// How many nodes count.
    pub fn nodes(&self) -> usize {
        self.nodes.values().filter(|(update, _)| update.weight > 0.0).count()
    }

    /// It is added up afresh, so that no rounding error builds up.
    pub fn estimate(&self) -> Estimate {
        let (mut sum, mut weight) = (Vector::default(), 0.0);
        for (update, _) in self.nodes.values() {
            sum.iter_mut()
                .zip(update.vector)
                .for_each(|(sum, value)| *sum += update.weight * value);
            weight += update.weight;
        }
        Estimate {
            term: self.term,
            version: self.version,
            weight,
            vector: sum.map(|sum| if weight > 0.0 { sum / weight } else { 0.0 }),
        }
    }
}
