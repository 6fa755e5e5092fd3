//! What tells one flow from another.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use minke_capture::Frame;
use siphasher::sip::SipHasher13;

use super::config::{Family, FlowConfig};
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
        Some(Self {
            addresses: [packet.source, packet.destination],
            ports: Self::ports_of(packet)?,
            vlans: packet.vlans,
            protocol: packet.protocol,
            version: packet.version,
        })
    }

    /// The sender's and the receiver's, or `None` if the packet has no flow.
    #[inline]
    pub fn ports_of(packet: &Packet) -> Option<[u16; 2]> {
        match packet.transport {
            Transport::Tcp(_) | Transport::Udp | Transport::Sctp => {
                Some([packet.source_port, packet.destination_port])
            }
            _ => Self::stand_ins_for_ports(packet),
        }
    }

    #[inline(never)]
    fn stand_ins_for_ports(packet: &Packet) -> Option<[u16; 2]> {
        Some(match packet.transport {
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
            _ => return None,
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

    /// Which way a packet with these `ports` travels in this flow, if it belongs to it.
    #[inline(always)]
    pub fn direction_of(
        &self,
        packet: &Packet,
        ports: [u16; 2],
        use_vlans: bool,
    ) -> Option<Direction> {
        let is_from = |sender: usize, receiver: usize| {
            (ports[0] == self.ports[sender] && ports[1] == self.ports[receiver])
                && ({ self.addresses[sender] } == packet.source && { self.addresses[receiver] }
                    == packet.destination)
        };
        if self.protocol != packet.protocol
            || self.version != packet.version
            || (use_vlans && self.vlans != packet.vlans)
        {
            None
        } else if is_from(0, 1) {
            Some(Direction::ToServer)
        } else {
            is_from(1, 0).then_some(Direction::ToClient)
        }
    }

    /// The id of a flow that `frame` starts. The frame's number makes ids differ within a run, its time
    /// between runs, and the key between a tunnel and the flow inside it. JSON readers keep 53 bits exactly.
    pub fn flow_id(&self, frame: &Frame) -> u64 {
        let mut hasher = SipHasher13::new_with_keys(frame.sequence, frame.time.nanos());
        for (address, port) in Direction::BOTH.map(|direction| self.sender(direction)) {
            hasher.write_u128(address.0);
            hasher.write_u16(port);
        }
        hasher.write_u8(self.protocol);
        hasher.finish() >> 11
    }
}

/// Where tables look for a packet's flow. It is the same for both directions.
#[derive(Clone, Copy, Debug)]
pub struct FlowHash {
    pub(super) hash: u32,
    pub(super) ports: [u16; 2],
}

/// Keeps senders from choosing flows that collide.
static SECRET: LazyLock<[u64; 4]> = LazyLock::new(|| {
    let random = std::hash::RandomState::new();
    [0, 1, 2, 3].map(|index: u8| random.hash_one(index))
});

impl FlowHash {
    /// `None` if the packet has no flow.
    #[inline(always)]
    pub fn of(packet: &Packet, config: &FlowConfig) -> Option<Self> {
        let vlans = config.use_vlans.then_some(packet.vlans);
        Some(Self::new(
            [packet.source, packet.destination],
            Key::ports_of(packet)?,
            packet.protocol,
            vlans,
        ))
    }

    pub(super) fn of_key(key: &Key, config: &FlowConfig) -> Self {
        Self::new(key.addresses, key.ports, key.protocol, config.use_vlans.then_some(key.vlans))
    }

    #[inline(always)]
    fn new(
        addresses: [Address; 2],
        ports: [u16; 2],
        protocol: u8,
        vlans: Option<[u16; 3]>,
    ) -> Self {
        let secret = &*SECRET;
        let [outer, middle, inner] = vlans.unwrap_or_default();
        let link = u64::from(outer) << 40
            | u64::from(middle) << 24
            | u64::from(inner) << 8
            | u64::from(protocol);
        let end = |Address(address), port: u16| {
            let host = fold(address as u64 ^ secret[0], (address >> 64) as u64 ^ secret[1]);
            fold(host ^ u64::from(port), secret[2])
        };
        let ends = end(addresses[0], ports[0]).wrapping_add(end(addresses[1], ports[1]));
        Self { hash: fold(ends, link ^ secret[3]) as u32, ports }
    }
}

/// The two halves of a product, joined.
#[inline(always)]
pub(super) fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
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
