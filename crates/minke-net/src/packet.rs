//! What decoding learns about one packet. It holds positions and no bytes, so it is plain data.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::{Anomalies, Anomaly};

/// The version of a packet's IP header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IpVersion {
    /// IPv4.
    V4,
    /// IPv6.
    V6,
}

/// An IP address as a number. IPv4 uses the low 32 bits; the [`IpVersion`] is kept beside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u128);

impl Address {
    /// The address in the standard library's form.
    pub fn to_ip(self, version: IpVersion) -> IpAddr {
        match version {
            IpVersion::V4 => Ipv4Addr::from_bits(self.0 as u32).into(),
            IpVersion::V6 => Ipv6Addr::from_bits(self.0).into(),
        }
    }
}

/// A range of the bytes that a packet was decoded from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Extent {
    pub(crate) const fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The number of bytes.
    pub const fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// Whether it covers no byte.
    pub const fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// This range of `bytes`, which must be the bytes that were decoded.
    pub fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start as usize..self.end as usize]
    }
}

/// The flag byte of a TCP header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TcpFlags(pub u8);

impl TcpFlags {
    /// The sender has no more data.
    pub const FIN: Self = Self(0x01);
    /// The sender opens a connection.
    pub const SYN: Self = Self(0x02);
    /// The sender aborts the connection.
    pub const RST: Self = Self(0x04);
    /// The data should reach the application at once.
    pub const PSH: Self = Self(0x08);
    /// The acknowledgement number is valid.
    pub const ACK: Self = Self(0x10);
    /// The urgent pointer is valid.
    pub const URG: Self = Self(0x20);

    /// Whether all of `flags` are set.
    pub const fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}

/// The fields of a TCP header that every segment needs. Options stay in the header's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TcpFields {
    /// The sequence number.
    pub sequence: u32,
    /// The acknowledgement number.
    pub acknowledgement: u32,
    /// The window, unscaled.
    pub window: u16,
    /// The flags.
    pub flags: TcpFlags,
}

/// The transport header of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// TCP.
    Tcp(TcpFields),
    /// UDP.
    Udp,
    /// SCTP.
    Sctp,
    /// ICMP or ICMPv6, as [`Packet::protocol`] says.
    Icmp {
        /// The message type.
        kind: u8,
        /// The code within that type.
        code: u8,
    },
    /// Another protocol, a fragment, or a transport header that is malformed.
    Other,
}

/// How a packet carries another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tunnel {
    /// IPv4 or IPv6 directly in IPv4 or IPv6.
    Ip,
    /// GRE, with ERSPAN and PPTP.
    Gre,
    /// VXLAN.
    Vxlan,
    /// Geneve.
    Geneve,
    /// Teredo.
    Teredo,
    /// GTP-U.
    Gtp,
}

impl Tunnel {
    /// Whether rules skip the outer packet's payload once the inner packet has been decoded.
    /// Suricata does not open GTP-U, so rules written for it expect to see that payload.
    pub const fn hides_outer_payload(self) -> bool {
        matches!(self, Self::Vxlan | Self::Geneve | Self::Teredo)
    }
}

/// The place of a fragment in its datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment {
    /// The identification that the datagram's fragments share.
    pub id: u32,
    /// Where its data belongs, in bytes.
    pub offset: u16,
    /// Whether the datagram goes on after it.
    pub more: bool,
}

/// One IP packet. A tunnel is one packet, and what it carries is another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    /// The sender.
    pub source: Address,
    /// The receiver.
    pub destination: Address,
    /// The version of both addresses.
    pub version: IpVersion,
    /// The IP protocol number, after any IPv6 extension headers. It is 44 for an IPv6 fragment.
    pub protocol: u8,
    /// The sender's port, or 0 where the transport has none.
    pub source_port: u16,
    /// The receiver's port, or 0 where the transport has none.
    pub destination_port: u16,
    /// VLAN ids, outermost first; 0 where there is no tag.
    pub vlans: [u16; 3],
    /// The transport header's fields.
    pub transport: Transport,
    /// The IP header, with its options or extension headers.
    pub network_header: Extent,
    /// The transport header, with its options. Empty for [`Transport::Other`].
    pub transport_header: Extent,
    /// What rules see as the payload, without link-layer padding. Even when empty, it ends where the packet ends.
    pub payload: Extent,
    /// How many bytes of data the headers promise beyond those that were captured.
    pub missing: u16,
    /// The tunnel that [`decode_tunnel`](crate::decode_tunnel) can open.
    pub inner: Option<Tunnel>,
    /// Set where this is one piece of a datagram. A fragment has no transport header and no payload.
    pub fragment: Option<Fragment>,
    /// What is wrong with its headers.
    pub anomalies: Anomalies,
}

// Packets are copied through every stage.
const _: () = assert!(size_of::<Packet>() <= 112);

impl Packet {
    /// Whether a fault stopped decoding after the IP header.
    pub const fn is_malformed(&self) -> bool {
        self.anomalies.is_malformed()
    }

    /// Whether the IP header promises more bytes than were captured.
    pub const fn is_cut_short(&self) -> bool {
        self.anomalies.contains(Anomaly::Ipv4TruncatedPacket)
            || self.anomalies.contains(Anomaly::Ipv6TruncatedPacket)
    }

    /// Everything after the IP header.
    pub(crate) const fn body(&self) -> Extent {
        Extent { start: self.network_header.end, end: self.payload.end }
    }
}

/// IP protocol numbers.
pub(crate) mod protocol {
    pub const HOP_BY_HOP: u8 = 0;
    pub const ICMP: u8 = 1;
    pub const IPV4: u8 = 4;
    pub const TCP: u8 = 6;
    pub const UDP: u8 = 17;
    pub const IPV6: u8 = 41;
    pub const ROUTING: u8 = 43;
    pub const FRAGMENT: u8 = 44;
    pub const GRE: u8 = 47;
    pub const ESP: u8 = 50;
    pub const AUTHENTICATION: u8 = 51;
    pub const ICMPV6: u8 = 58;
    pub const NO_NEXT_HEADER: u8 = 59;
    pub const DESTINATION_OPTIONS: u8 = 60;
    pub const SCTP: u8 = 132;
    pub const MOBILITY: u8 = 135;
    pub const HOST_IDENTITY: u8 = 139;
    pub const SHIM6: u8 = 140;
}
