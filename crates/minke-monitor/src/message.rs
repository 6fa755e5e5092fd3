//! What nodes and their coordinator tell each other. Any may be lost, repeated or overtaken.

use crate::Vector;

/// From a node to the coordinator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Update {
    /// The node's id.
    pub node: u64,
    /// It rises with each new update.
    pub serial: u64,
    /// The node's weight, or 0 if it leaves.
    pub weight: f64,
    /// Its whole vector.
    pub vector: Vector,
}

/// From the coordinator to one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ack {
    /// The node's id.
    pub node: u64,
    /// The highest that the coordinator has had from it.
    pub serial: u64,
    /// The coordinator's term.
    pub term: u64,
}

/// From the coordinator to every node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// It rises each time that the coordinator starts.
    pub term: u64,
    /// It rises with each change in a term.
    pub version: u64,
    /// That of all nodes.
    pub weight: f64,
    /// The weighted average of their last updates.
    pub vector: Vector,
}
