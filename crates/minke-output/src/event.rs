//! What the engine reports.

use std::sync::Arc;

use minke_capture::{LinkType, Timestamp};
use minke_net::{Address, Direction, Flow, IpVersion, PerDirection};
use minke_proto::Transaction;
use minke_rules::model::{Action, Rule, Stored};
use serde::{Deserialize, Serialize};

/// Who talks to whom, seen in one direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Connection {
    /// The id of its flow, if it has one.
    pub flow_id: Option<u64>,
    /// The version of both addresses.
    pub version: IpVersion,
    /// The IP protocol number.
    pub protocol: u8,
    /// The sender's address and port.
    pub source: (Address, u16),
    /// The receiver's address and port.
    pub destination: (Address, u16),
    /// The ICMP type and code.
    pub icmp: Option<(u8, u8)>,
    /// VLAN ids, outermost first; 0 where there is no tag.
    pub vlans: [u16; 3],
}

impl Connection {
    /// A flow's connection, from the client to the server.
    pub fn of_flow(flow: &Flow) -> Self {
        Self {
            flow_id: Some(flow.id()),
            version: flow.version(),
            protocol: flow.protocol(),
            source: flow.client(),
            destination: flow.server(),
            icmp: flow.icmp(Direction::ToServer),
            vlans: flow.vlans(),
        }
    }

    /// The same connection, seen from its other end.
    pub const fn reversed(self) -> Self {
        Self { source: self.destination, destination: self.source, ..self }
    }

    /// Whether it is TCP, UDP or SCTP.
    pub(crate) const fn has_ports(&self) -> bool {
        matches!(self.protocol, 6 | 17 | 132)
    }
}

/// What a flow has carried so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlowTotals {
    /// Packets each way.
    pub packets: PerDirection<u64>,
    /// Bytes each way.
    pub bytes: PerDirection<u64>,
    /// The time of its first packet.
    pub started: Timestamp,
}

impl FlowTotals {
    /// What `flow` has carried by now.
    pub fn of_flow(flow: &Flow) -> Self {
        Self { packets: flow.packets(), bytes: flow.bytes(), started: flow.started() }
    }
}

/// What the engine adds to a flow's own account of itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct FlowEnd<'a> {
    /// Its application protocol.
    pub application: Option<&'static str>,
    /// The lists that its names were on.
    pub labels: &'a [Arc<str>],
    /// Whether it had an alert.
    pub alerted: bool,
}

/// An address, a port, a name or a label, and at least what it has carried.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Talker {
    /// Which one.
    pub key: String,
    /// Its packets.
    pub packets: u64,
    /// Their length on the wire.
    pub bytes: u64,
    /// The most by which `packets` is too high.
    pub packets_error: u64,
    /// The same for `bytes`.
    pub bytes_error: u64,
}

/// The heaviest keys of one kind, over some time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ranking {
    /// The kind of key.
    pub by: String,
    /// When counting began, in seconds since 1970.
    pub since: u64,
    /// The packets of all keys.
    pub packets: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The heaviest first.
    pub top: Vec<Talker>,
}

/// A function of a fleet's counters has changed sides.
#[derive(Clone, Copy, Debug)]
pub struct Crossing<'a> {
    /// The watch.
    pub name: &'a str,
    /// The function.
    pub expression: &'a str,
    /// What it is compared with.
    pub threshold: f64,
    /// A guess at its value.
    pub estimate: f64,
    /// Its new side.
    pub is_above: bool,
    /// How many sensors take part.
    pub sensors: u64,
}

/// A rule's match.
#[derive(Clone, Copy, Debug)]
pub struct Alert<'a> {
    /// The time of the packet that completed the match.
    pub time: Timestamp,
    /// That packet's number, unless the end of a flow completed the match.
    pub sequence: Option<u64>,
    /// The connection, in the direction in which the matched bytes travelled.
    pub connection: Connection,
    /// That direction within the flow.
    pub direction: Option<Direction>,
    /// The rule.
    pub rule: &'a Rule,
    /// Its action, as any `rate_filter` left it.
    pub action: Action,
    /// What rules have stored for the flow and the packet.
    pub stored: &'a [Stored<'a>],
    /// Whether the traffic was stopped.
    pub blocked: bool,
    /// The flow's application protocol.
    pub application: Option<&'static str>,
    /// The flow's counters.
    pub totals: Option<FlowTotals>,
    /// The transaction that matched.
    pub transaction: Option<&'a Transaction>,
    /// The bytes that were inspected.
    pub payload: &'a [u8],
    /// Whether `payload` comes from a reassembled stream.
    pub from_stream: bool,
    /// The frame that completed the match.
    pub frame: Option<(LinkType, &'a [u8])>,
    /// The tunnel that carried it.
    pub tunnel: Option<Connection>,
    /// The key that passed a rate, if that is what the alert is about.
    pub talker: Option<&'a Talker>,
}

impl Alert<'_> {
    /// The side of its transaction that matched.
    pub(crate) fn side(&self) -> Direction {
        self.direction.unwrap_or(Direction::ToServer)
    }
}
