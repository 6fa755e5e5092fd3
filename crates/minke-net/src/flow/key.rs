//! What tells one flow from another.

use std::hash::{BuildHasher, Hasher};

use minke_capture::Frame;

use super::config::Family;
use crate::packet::protocol::{ESP, ICMP, ICMPV6, TCP, UDP};
use crate::{Address, Direction, IpVersion, Packet, Transport};

/// ICMPv4 errors start no flow.
const ICMP_ERRORS: [u8; 5] = [3, 4, 5, 11, 12];
/// Requests and their replies.
const ICMP_PAIRS: [(u8, u8); 5] = [(8, 0), (10, 9), (13, 14), (15, 16), (17, 18)];
const ICMPV6_PAIRS: [(u8, u8); 11] = [
    (128, 129),
    (130, 131),
    (133, 134),
    (135, 136),
    (139, 140),
    (141, 142),
    (144, 145),
    (146, 147),
    (148, 149),
    (151, 152),
    (157, 158),
];
/// The far port of what is never answered: ESP, and an ICMP type without a reply.
const NO_REPLY: u16 = u16::MAX;

/// Both ends of a flow, the client first. For ICMP, an end's port is the type that it sends.
///
/// Packed, because the alignment of an address would cost the flow record a cache line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed(4))]
pub(super) struct Key {
    addresses: [Address; 2],
    ports: [u16; 2],
    pub vlans: [u16; 3],
    pub protocol: u8,
    pub version: IpVersion,
}

impl Key {
    /// The key with the sender as client, or `None` if the packet has no flow.
    #[inline]
    pub fn of(packet: &Packet) -> Option<Self> {
        let ports = match packet.transport {
            Transport::Tcp(_) | Transport::Udp | Transport::Sctp => {
                [packet.source_port, packet.destination_port]
            }
            Transport::Icmp { kind, .. } if packet.protocol != ICMP => {
                icmp_ports(kind, &ICMPV6_PAIRS)
            }
            Transport::Icmp { kind, .. } if !ICMP_ERRORS.contains(&kind) => {
                icmp_ports(kind, &ICMP_PAIRS)
            }
            Transport::Other
                if packet.protocol == ESP
                    && packet.fragment.is_none()
                    && !packet.is_malformed() =>
            {
                [0, NO_REPLY]
            }
            Transport::Icmp { .. } | Transport::Other => return None,
        };
        Some(Self {
            addresses: [packet.source, packet.destination],
            ports,
            vlans: packet.vlans,
            protocol: packet.protocol,
            version: packet.version,
        })
    }

    /// The end that sends in `direction`.
    #[inline]
    pub fn sender(&self, direction: Direction) -> (Address, u16) {
        (self.addresses[direction as usize], self.ports[direction as usize])
    }

    pub fn has_ports(&self) -> bool {
        !matches!(self.protocol, ICMP | ICMPV6 | ESP)
    }

    pub fn reversed(self) -> Self {
        Self {
            addresses: [self.addresses[1], self.addresses[0]],
            ports: [self.ports[1], self.ports[0]],
            ..self
        }
    }

    #[inline]
    pub fn family(&self) -> Family {
        match self.protocol {
            TCP => Family::Tcp,
            UDP => Family::Udp,
            ICMP | ICMPV6 => Family::Icmp,
            _ => Family::Other,
        }
    }

    /// Which way a packet with the key `packet` travels in this flow, if it belongs to it.
    #[inline]
    pub fn direction_of(&self, packet: &Self, use_vlans: bool) -> Option<Direction> {
        if (self.protocol, self.version) != (packet.protocol, packet.version)
            || (use_vlans && self.vlans != packet.vlans)
        {
            return None;
        }
        let (source, destination) =
            (packet.sender(Direction::ToServer), packet.sender(Direction::ToClient));
        Direction::BOTH
            .into_iter()
            .find(|&way| self.sender(way) == source && self.sender(way.opposite()) == destination)
    }

    /// The id of a flow that `frame` starts. The frame's number makes ids differ within a run, its time
    /// between runs, and the key between a tunnel and the flow inside it. JSON readers keep 53 bits exactly.
    pub fn flow_id(&self, frame: &Frame) -> u64 {
        self.hash(&FrameSeed(frame), false) >> 11
    }

    /// The same for both directions. The ends are sorted, not mixed, so that no sender can choose collisions.
    #[inline]
    pub fn hash(&self, secret: &impl BuildHasher, use_vlans: bool) -> u64 {
        let (client, server) = (self.sender(Direction::ToServer), self.sender(Direction::ToClient));
        let (low, high) = if client <= server { (client, server) } else { (server, client) };
        let [outer, middle, inner] = if use_vlans { self.vlans.map(u64::from) } else { [0; 3] };
        let mut hasher = secret.build_hasher();
        hasher.write_u128(low.0.0);
        hasher.write_u128(high.0.0);
        hasher
            .write_u64(u64::from(low.1) << 32 | u64::from(high.1) << 16 | u64::from(self.protocol));
        hasher.write_u64(outer << 32 | middle << 16 | inner);
        hasher.finish()
    }
}

fn icmp_ports(kind: u8, pairs: &[(u8, u8)]) -> [u16; 2] {
    let pair = pairs.iter().find(|&&(request, reply)| kind == request || kind == reply);
    [
        kind.into(),
        pair.map_or(NO_REPLY, |&(request, reply)| {
            if kind == request { reply } else { request }.into()
        }),
    ]
}

/// SipHash keyed with a frame's number and time: the same on every run.
struct FrameSeed<'a>(&'a Frame);

impl BuildHasher for FrameSeed<'_> {
    type Hasher = siphasher::sip::SipHasher13;

    fn build_hasher(&self) -> Self::Hasher {
        Self::Hasher::new_with_keys(self.0.sequence, self.0.time.nanos())
    }
}
