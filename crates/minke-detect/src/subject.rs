//! What the evaluator is told about the traffic that it judges.

use std::net::IpAddr;

use minke_capture::Timestamp;
use minke_net::{Address, Direction, IpVersion, Packet, PerDirection};
use minke_proto::{PacketEvents, Recognition};
use minke_rules::ProtocolId;
use minke_rules::model::Side;

/// The sender and the receiver of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ends {
    /// The sender's address and port.
    pub source: (Address, u16),
    /// The receiver's address and port.
    pub destination: (Address, u16),
    /// The version of both addresses.
    pub version: IpVersion,
    /// The IP protocol number.
    pub protocol: u8,
}

impl Ends {
    /// The ends of a frame whose IP header cannot be read.
    pub const UNKNOWN: Self = Self {
        source: (Address(0), 0),
        destination: (Address(0), 0),
        version: IpVersion::V4,
        protocol: 0,
    };

    /// The ends of a packet.
    pub const fn of(packet: &Packet) -> Self {
        Self {
            source: (packet.source, packet.source_port),
            destination: (packet.destination, packet.destination_port),
            version: packet.version,
            protocol: packet.protocol,
        }
    }

    /// The ends of a reply.
    pub const fn reversed(self) -> Self {
        Self { source: self.destination, destination: self.source, ..self }
    }

    pub(crate) fn ip(&self, side: Side) -> IpAddr {
        self.address(side).to_ip(self.version)
    }

    pub(crate) const fn address(&self, side: Side) -> Address {
        match side {
            Side::Source => self.source.0,
            Side::Destination => self.destination.0,
        }
    }
}

/// A flow as it stood when a packet had been tracked. By the time of evaluation the flow itself
/// has moved on to the end of the batch.
#[derive(Clone, Copy, Debug)]
pub struct FlowFacts {
    /// What `flow:established` tests.
    pub established: bool,
    /// Whether no earlier packet went this way.
    pub first_this_way: bool,
    /// Its application protocol.
    pub recognition: Recognition,
    /// The one that it carried before, if it changed.
    pub original: Option<ProtocolId>,
    /// The packets that have gone each way.
    pub packets: PerDirection<u64>,
    /// Their bytes.
    pub bytes: PerDirection<u64>,
    /// What `stream_size` tests; `None` without a TCP session.
    pub stream_sizes: Option<PerDirection<u64>>,
    /// When its first packet was seen.
    pub started: Timestamp,
}

/// The occasion for an evaluation: a packet, or the end of a flow.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// When it happened.
    pub time: Timestamp,
    /// Its ends, as seen in `direction`.
    pub ends: Ends,
    /// The way the packet travelled; towards the server if it has no flow.
    pub direction: Direction,
    /// The packet, and the bytes that it was decoded from.
    pub packet: Option<(&'a Packet, &'a [u8])>,
    /// Whether the packet was put together from fragments.
    pub defragmented: bool,
    /// What is wrong with it.
    pub events: PacketEvents,
    /// Its flow.
    pub flow: Option<&'a FlowFacts>,
}

impl Subject<'_> {
    /// The ends of bytes that travelled in `direction`.
    pub fn ends_facing(&self, direction: Direction) -> Ends {
        if direction == self.direction { self.ends } else { self.ends.reversed() }
    }

    pub(crate) fn recognition(&self) -> Recognition {
        self.flow.map_or(Recognition::Pending, |flow| flow.recognition)
    }
}
