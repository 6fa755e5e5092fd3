//! Addresses and ports that fit rules' headers.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use minke_rules::model::HeaderProtocol;

use crate::demand::Demand;
use crate::protocols;

/// Inclusive ranges, in rising order.
type Ranges = Vec<(u128, u128)>;

/// 10.0.0.0/8 and fd00::/104.
const INSIDE: [(u128, u128); 2] = [(0x0a00_0001, 0x0aff_fffe), block(0xfd00 << 112)];
/// 198.18.0.0/15 and 2001:2::/104, which are reserved for benchmarks.
const OUTSIDE: [(u128, u128); 2] = [(0xc612_0001, 0xc613_fffe), block(0x2001_0002 << 96)];
const CLIENT_PORTS: (u128, u128) = (49_152, 65_535);
/// A server port on which no engine expects a protocol.
const PLAIN_PORT: u16 = 7654;

const fn block(start: u128) -> (u128, u128) {
    (start + 1, start + 0xff_ffff)
}

/// The connections that some headers all allow. Each array has the client's, then the server's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Room {
    v4: [Ranges; 2],
    v6: [Ranges; 2],
    ports: [Ranges; 2],
    usual_port: u16,
}

impl Room {
    pub(crate) fn of(demand: &Demand) -> Self {
        use HeaderProtocol::{Icmpv4, Icmpv6, Ipv4, Ipv6};
        let (ends, protocol) = (demand.ends(), demand.rule.header.protocol);
        let mut room = Self {
            v4: ends.map(|end| widen(&end.addresses.v4)),
            v6: ends.map(|end| widen(&end.addresses.v6)),
            ports: ends.map(|end| widen(&end.ports.ranges)),
            usual_port: demand.application.and_then(protocols::usual_port).unwrap_or(PLAIN_PORT),
        };
        match protocol {
            Ipv6 | Icmpv6 => room.v4 = Default::default(),
            Ipv4 | Icmpv4 => room.v6 = Default::default(),
            _ => {}
        }
        room
    }

    /// Clients outside, and web servers inside.
    pub(crate) fn web() -> Self {
        let v4 = [vec![OUTSIDE[0]], vec![INSIDE[0]]];
        Self {
            v4,
            v6: Default::default(),
            ports: [vec![CLIENT_PORTS], vec![(80, 80)]],
            usual_port: 80,
        }
    }

    /// The connections that both allow, if there are any.
    pub(crate) fn shared_with(&self, other: &Self) -> Option<Self> {
        let both = |ours: &[Ranges; 2], theirs: &[Ranges; 2]| {
            [0, 1].map(|end| intersection(&ours[end], &theirs[end]))
        };
        let room = Self {
            v4: both(&self.v4, &other.v4),
            v6: both(&self.v6, &other.v6),
            ports: both(&self.ports, &other.ports),
            usual_port: if self.usual_port == PLAIN_PORT { other } else { self }.usual_port,
        };
        room.pick(0, 0).map(|_| room)
    }

    /// The same, but with the narrower side's IPv4 address just past a range that it may be in.
    pub(crate) fn just_outside(&self) -> Option<Self> {
        let mut room = self.clone();
        let narrower = room.v4.iter_mut().min_by_key(|ranges| count(ranges))?;
        let after =
            narrower.iter().map(|(_, last)| last + 1).filter(|&next| next <= u32::MAX.into());
        *narrower = after.map(|next| (next, next)).collect();
        (!narrower.is_empty()).then_some(room)
    }

    /// The client and the server. Different numbers give different hosts and client ports, as far
    /// as there are any.
    pub(crate) fn pick(&self, hosts: u64, port: u64) -> Option<[SocketAddr; 2]> {
        let is_v6 = self.v4.iter().any(Vec::is_empty);
        let [clients, servers] = if is_v6 { &self.v6 } else { &self.v4 };
        let (inside, outside) = (INSIDE[usize::from(is_v6)], OUTSIDE[usize::from(is_v6)]);
        let address = |bits: u128| match is_v6 {
            true => IpAddr::from(Ipv6Addr::from_bits(bits)),
            false => IpAddr::from(Ipv4Addr::from_bits(bits as u32)),
        };
        let client = choose(clients, &[inside, outside], hosts)?;
        let mut server = choose(servers, &[outside, inside], hosts)?;
        if server == client {
            server = choose(servers, &[outside, inside], hosts + 0x8000)?;
        }
        let usual = (self.usual_port.into(), self.usual_port.into());
        let client_port = choose(&self.ports[0], &[CLIENT_PORTS, (1, 65_535)], port)?;
        let server_port = choose(&self.ports[1], &[usual, (1, 65_535)], 0)?;
        let ends = [(client, client_port), (server, server_port)];
        Some(ends.map(|(bits, port)| SocketAddr::new(address(bits), port as u16)))
    }
}

fn widen<T: Copy + Into<u128>>(ranges: &[(T, T)]) -> Ranges {
    ranges.iter().map(|&(first, last)| (first.into(), last.into())).collect()
}

fn intersection(left: &[(u128, u128)], right: &[(u128, u128)]) -> Ranges {
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a.0.max(b.0), a.1.min(b.1))));
    pairs.filter(|(first, last)| first <= last).collect()
}

fn count(ranges: &[(u128, u128)]) -> u128 {
    ranges
        .iter()
        .fold(0, |sum: u128, (first, last)| sum.saturating_add(last - first).saturating_add(1))
}

/// The member of `ranges` with this number, counting round, from the first liked range that has any.
fn choose(ranges: &Ranges, liked: &[(u128, u128)], number: u64) -> Option<u128> {
    let mut narrowed = liked.iter().map(|liked| intersection(ranges, &[*liked]));
    let narrowed = narrowed.find(|ranges| !ranges.is_empty());
    let ranges = narrowed.as_ref().unwrap_or(ranges);
    let mut left = u128::from(number).checked_rem(count(ranges))?;
    for (first, last) in ranges {
        if left <= last - first {
            return Some(first + left);
        }
        left -= last - first + 1;
    }
    None
}
