//! Runs the state machines of `minke-monitor` on recorded readings, over a simulated network. Internal to minke.

mod crystal;
mod flooding;
mod ideal;
mod ledger;
mod topology;

use minke_monitor::{Monitor, Node, Timing};

pub use self::ledger::{Epoch, Outcome, Radio};

/// The most nodes that a radio network may have, since each pair of them is followed.
pub const MOST_RADIOS: usize = 256;

/// What carries the messages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Network {
    /// It is instant, and loses nothing.
    Ideal,
    /// Every node repeats every update, on a radio that wakes this many times a second.
    Flooding(f64),
    /// Crystal, with Arctium's aggregation factor unless that is 0.
    Crystal(usize),
}

/// One experiment.
#[derive(Clone, Copy, Debug)]
pub struct Trial<'a> {
    /// What is watched.
    pub monitor: &'a Monitor,
    /// For each epoch, each node's reading. Where there is none, the last one stands.
    pub readings: &'a [Vec<Option<f64>>],
    /// What carries the messages.
    pub network: Network,
    /// The share of receptions that fail, beside those that collide.
    pub loss: f64,
    /// The time between readings.
    pub epoch_seconds: f64,
    /// It decides the layout and every chance.
    pub seed: u64,
    /// Whether every node sends in every epoch, which is the papers' baseline.
    pub sends_all: bool,
}

impl Trial<'_> {
    /// The same trial always gives the same outcome.
    pub fn run(&self) -> Outcome {
        match self.network {
            Network::Ideal => ideal::run(self),
            Network::Flooding(check_rate) => flooding::run(self, check_rate),
            Network::Crystal(factor) => crystal::run(self, factor),
        }
    }

    fn node_count(&self) -> usize {
        self.readings.first().map_or(0, Vec::len)
    }

    /// Their clocks count epochs. Repeating a lost update is the network's business.
    fn nodes(&self, heartbeat: u64) -> Vec<Node> {
        let timing =
            Timing { retry: u64::MAX, heartbeat: if self.sends_all { 1 } else { heartbeat } };
        (0..self.node_count())
            .map(|id| Node::new(id as u64, 1.0, self.monitor.clone(), timing))
            .collect()
    }
}
