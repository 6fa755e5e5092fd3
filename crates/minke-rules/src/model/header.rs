use std::net::IpAddr;
use std::sync::Arc;

use super::Span;
use crate::ProtocolSet;

/// The traffic that a rule applies to. Rules that spell a list alike share one `Arc`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The protocol.
    pub protocol: HeaderProtocol,
    /// The left side of the arrow.
    pub source: Endpoint,
    /// The right side of the arrow.
    pub destination: Endpoint,
    /// True for `<>`.
    pub either_way: bool,
    /// Snort 3's `service`. Once a flow's protocol is known, these decide in place of the ports.
    pub services: Option<ProtocolSet>,
    /// How much of a transaction the rule can read at once.
    pub sight: Sight,
    /// The header's text.
    pub span: Span,
}

/// How much of a transaction a rule can read at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// A request, or a response.
    Message,
    /// As in Snort 3: a rule on a response can read its request too.
    BackToRequest,
    /// `=>`: the same, and the header runs from client to server whichever is being judged.
    Transaction,
}

/// One side of a header's arrow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// Its addresses.
    pub addresses: Arc<AddressSet>,
    /// Its ports.
    pub ports: Arc<PortSet>,
}

/// The protocol that a header names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HeaderProtocol {
    /// `ip` and `pkthdr`: any packet.
    Ip,
    /// `ipv4`.
    Ipv4,
    /// `ipv6`.
    Ipv6,
    /// `tcp`.
    Tcp,
    /// `tcp-pkt`: single segments, never the stream.
    TcpPacket,
    /// `tcp-stream`: the stream, never single segments.
    TcpStream,
    /// `udp`.
    Udp,
    /// `sctp`.
    Sctp,
    /// `icmp`: both versions.
    Icmp,
    /// `icmpv4`.
    Icmpv4,
    /// `icmpv6`.
    Icmpv6,
    /// The application protocols that a name covers, on any port.
    Application(ProtocolSet),
}

/// IP addresses, as inclusive ranges that are sorted and neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AddressSet {
    /// The IPv4 ranges.
    pub v4: Vec<(u32, u32)>,
    /// The IPv6 ranges.
    pub v6: Vec<(u128, u128)>,
    /// Whether the list was written with a `!`, which makes an address-only rule fire per packet.
    pub has_negation: bool,
}

impl AddressSet {
    /// Whether `address` is in the set.
    pub fn contains(&self, address: IpAddr) -> bool {
        match address {
            IpAddr::V4(address) => covers(&self.v4, address.to_bits()),
            IpAddr::V6(address) => covers(&self.v6, address.to_bits()),
        }
    }

    /// Whether every address is in the set.
    pub fn is_any(&self) -> bool {
        self.v4 == [(0, u32::MAX)] && self.v6 == [(0, u128::MAX)]
    }
}

/// Ports, as inclusive ranges that are sorted and neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PortSet {
    /// The ranges.
    pub ranges: Vec<(u16, u16)>,
}

impl PortSet {
    /// Whether `port` is in the set.
    pub fn contains(&self, port: u16) -> bool {
        covers(&self.ranges, port)
    }

    /// Whether every port is in the set.
    pub fn is_any(&self) -> bool {
        self.ranges == [(0, u16::MAX)]
    }
}

fn covers<T: Ord + Copy>(ranges: &[(T, T)], value: T) -> bool {
    let index = ranges.partition_point(|&(_, last)| last < value);
    ranges.get(index).is_some_and(|&(first, _)| first <= value)
}
