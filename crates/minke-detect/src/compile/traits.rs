//! Yes-or-no facts about traffic, packed so that one instruction tests all that a rule needs.

use std::ops::{BitOr, BitOrAssign};

use minke_net::{Direction, IpVersion, TcpFlags, Transport};
use minke_rules::model::{BitMode, BitTest, FlowTest, HeaderProtocol};

use crate::Subject;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traits(u64);

impl Traits {
    pub(crate) const NONE: Self = Self(0);
    // The low byte holds the TCP flags that are set, and the next those that are clear.
    const TO_SERVER: Self = Self(1 << 16);
    const TO_CLIENT: Self = Self(1 << 17);
    pub(crate) const ESTABLISHED: Self = Self(1 << 18);
    const NOT_ESTABLISHED: Self = Self(1 << 19);
    const DEFRAGMENTED: Self = Self(1 << 20);
    const NOT_DEFRAGMENTED: Self = Self(1 << 21);
    const IPV4: Self = Self(1 << 22);
    const IPV6: Self = Self(1 << 23);
    pub(crate) const TCP: Self = Self(1 << 24);
    pub(crate) const UDP: Self = Self(1 << 25);
    pub(crate) const ICMP: Self = Self(1 << 26);
    pub(crate) const SCTP: Self = Self(1 << 27);
    pub(crate) const PORTS: Self = Self(1 << 28);
    pub(crate) const PAYLOAD: Self = Self(1 << 29);
    /// The first packet in its direction, or one without a flow.
    pub(crate) const FIRST: Self = Self(1 << 30);
    /// The first payload in its direction since the flow's protocol was settled.
    pub(crate) const JUST_RECOGNIZED: Self = Self(1 << 31);
    /// Not the segment that has just revealed its flow's protocol. Unless inline, Suricata learns
    /// the protocol only when that segment is acknowledged.
    pub(crate) const SETTLED: Self = Self(1 << 34);
    /// Something is wrong with the packet.
    pub(crate) const EVENTFUL: Self = Self(1 << 32);
    /// It has an IP header, as all but some broken frames do.
    pub(crate) const DECODED: Self = Self(1 << 33);
    /// It is neither TCP nor UDP.
    pub(crate) const RARE_PROTOCOL: Self = Self(1 << 35);

    pub(crate) const fn contains(self, needed: Self) -> bool {
        self.0 & needed.0 == needed.0
    }

    pub(crate) const fn when(self, holds: bool) -> Self {
        Self(if holds { self.0 } else { 0 })
    }

    pub(crate) const fn towards(direction: Direction) -> Self {
        match direction {
            Direction::ToServer => Self::TO_SERVER,
            Direction::ToClient => Self::TO_CLIENT,
        }
    }

    /// Whether a rule that needs these traits can match in `direction`.
    pub(crate) const fn allows(self, direction: Direction) -> bool {
        !self.contains(Self::towards(direction.opposite()))
    }

    /// Whether no traffic has them all.
    pub(crate) fn are_contradictory(self) -> bool {
        let families = [
            Self::TO_SERVER | Self::TO_CLIENT,
            Self::ESTABLISHED | Self::NOT_ESTABLISHED,
            Self::DEFRAGMENTED | Self::NOT_DEFRAGMENTED,
            Self::IPV4 | Self::IPV6,
            Self::TCP | Self::UDP | Self::ICMP | Self::SCTP,
            Self::TCP | Self::UDP | Self::RARE_PROTOCOL,
            Self::PORTS | Self::ICMP,
        ];
        self.0 & self.0 >> 8 & 0xff != 0
            || families.iter().any(|family| (self.0 & family.0).count_ones() > 1)
    }

    /// The traits of bytes that travelled in `direction` in the subject's flow.
    pub(crate) fn of(subject: &Subject, direction: Direction) -> Self {
        let established = subject.flow.is_some_and(|flow| flow.established);
        let protocol = match (subject.ends.protocol, subject.ends.version) {
            (6, _) => Self::TCP,
            (17, _) => Self::UDP,
            (132, _) => Self::SCTP | Self::RARE_PROTOCOL,
            (1, IpVersion::V4) | (58, IpVersion::V6) => Self::ICMP | Self::RARE_PROTOCOL,
            _ => Self::RARE_PROTOCOL,
        };
        let transport = match subject.packet.map(|(packet, _)| packet.transport) {
            Some(Transport::Tcp(tcp)) => {
                Self::PORTS | Self::tcp_flags(tcp.flags, TcpFlags(!tcp.flags.0))
            }
            Some(Transport::Udp | Transport::Sctp) | None => Self::PORTS,
            Some(Transport::Icmp { .. } | Transport::Other) => Self::NONE,
        };
        protocol
            | transport
            | Self::DECODED.when(subject.packet.is_some() || subject.flow.is_some())
            | Self::towards(direction).when(subject.flow.is_some())
            | Self::FIRST.when(subject.flow.is_none_or(|flow| flow.first_this_way))
            | if established { Self::ESTABLISHED } else { Self::NOT_ESTABLISHED }
            | if subject.defragmented { Self::DEFRAGMENTED } else { Self::NOT_DEFRAGMENTED }
            | if subject.ends.version == IpVersion::V4 { Self::IPV4 } else { Self::IPV6 }
    }

    /// The traits of a reassembled stream or a transaction, which outlive their packets.
    pub(crate) fn of_stream(subject: &Subject, direction: Direction) -> Self {
        let traits = Self::of(subject, direction) | Self::PAYLOAD | Self::SETTLED;
        if traits.contains(Self::TCP) {
            Self(traits.0 & !Self::NOT_ESTABLISHED.0) | Self::ESTABLISHED
        } else {
            traits
        }
    }

    const fn tcp_flags(set: TcpFlags, clear: TcpFlags) -> Self {
        Self(set.0 as u64 | (clear.0 as u64) << 8)
    }

    /// The part of a `flags` test that traits can express.
    pub(crate) fn needed_by_flags(test: BitTest) -> Self {
        let (set, clear) = match test.mode {
            BitMode::Exactly => (test.bits, !test.bits & !test.ignored),
            BitMode::All => (test.bits, 0),
            BitMode::Any | BitMode::NotAll => (0, 0),
        };
        Self::TCP | Self::tcp_flags(TcpFlags(set), TcpFlags(clear))
    }

    pub(crate) fn needed_by_flow(test: FlowTest) -> Self {
        let pick = |wanted: Option<bool>, yes, no| {
            wanted.map_or(Self::NONE, |is| if is { yes } else { no })
        };
        pick(test.to_server, Self::TO_SERVER, Self::TO_CLIENT)
            | pick(test.established, Self::ESTABLISHED, Self::NOT_ESTABLISHED)
            | pick(test.defragmented, Self::DEFRAGMENTED, Self::NOT_DEFRAGMENTED)
    }

    pub(crate) fn needed_by_protocol(protocol: HeaderProtocol) -> Self {
        match protocol {
            HeaderProtocol::Ip | HeaderProtocol::Application(_) => Self::NONE,
            HeaderProtocol::Ipv4 => Self::IPV4,
            HeaderProtocol::Ipv6 => Self::IPV6,
            HeaderProtocol::Tcp | HeaderProtocol::TcpPacket | HeaderProtocol::TcpStream => {
                Self::TCP
            }
            HeaderProtocol::Udp => Self::UDP,
            HeaderProtocol::Sctp => Self::SCTP,
            HeaderProtocol::Icmp => Self::ICMP,
            HeaderProtocol::Icmpv4 => Self::ICMP | Self::IPV4,
            HeaderProtocol::Icmpv6 => Self::ICMP | Self::IPV6,
        }
    }
}

impl BitOr for Traits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Traits {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
