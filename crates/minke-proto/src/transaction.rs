use minke_net::Direction;
use minke_rules::{FieldId, ProtocolId};

use crate::Stage;

/// A finished piece of a transaction: one stage of one direction.
#[derive(Clone, Debug)]
pub struct Part {
    /// The protocol whose parser made it.
    pub protocol: ProtocolId,
    /// Its transaction, unique within the flow and that protocol, counted from 0.
    pub transaction: u64,
    /// The way it travelled.
    pub direction: Direction,
    /// The stage that it completes.
    pub stage: Stage,
    pub(crate) bytes: Vec<u8>,
    pub(crate) buffers: Vec<(FieldId, u32, u32)>,
    pub(crate) numbers: Vec<(FieldId, u64)>,
    pub(crate) events: Vec<u16>,
}

impl Part {
    /// Every buffer. A field may occur several times, as the certificates of a chain do.
    pub fn buffers(&self) -> impl Iterator<Item = (FieldId, &[u8])> {
        self.buffers.iter().map(|&(id, start, end)| (id, &self.bytes[start as usize..end as usize]))
    }

    /// Every number.
    pub fn numbers(&self) -> &[(FieldId, u64)] {
        &self.numbers
    }

    /// The anomalies found in it, as indices into its protocol's events.
    pub fn events(&self) -> &[u16] {
        &self.events
    }
}

/// The parts of one request and its response that have arrived so far.
#[derive(Clone, Debug)]
pub struct Transaction {
    /// Its protocol.
    pub protocol: ProtocolId,
    /// Its number within the flow.
    pub id: u64,
    /// Its parts, in order of arrival.
    pub parts: Vec<Part>,
}

impl Transaction {
    /// The values of a buffer in one direction.
    pub fn buffers(&self, field: FieldId, direction: Direction) -> impl Iterator<Item = &[u8]> {
        self.side(direction)
            .flat_map(Part::buffers)
            .filter_map(move |(id, bytes)| (id == field).then_some(bytes))
    }

    /// The values of a number in one direction.
    pub fn numbers(&self, field: FieldId, direction: Direction) -> impl Iterator<Item = u64> {
        self.side(direction)
            .flat_map(Part::numbers)
            .filter_map(move |&(id, value)| (id == field).then_some(value))
    }

    /// The parts that travelled in one direction.
    pub fn side(&self, direction: Direction) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| part.direction == direction)
    }
}
