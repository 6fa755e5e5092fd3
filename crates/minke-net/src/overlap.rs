//! Which of two overlapping segments, or fragments, a host believes.

use std::net::IpAddr;
use std::ops::Range;
use std::sync::Arc;

use crate::{Address, IpVersion, Packet};

/// The shapes of overlap in which the later piece wins.
///
/// From the highest bit, the three groups are for a later piece that starts before, with and after the
/// earlier one. The bits of a group are for one that ends before, with and after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Preference(u16);

impl Preference {
    pub(crate) const FIRST: Self = Self(0);

    pub(crate) fn prefers<T: Ord>(self, later: &Range<T>, earlier: &Range<T>) -> bool {
        let (start, end) = (later.start.cmp(&earlier.start), later.end.cmp(&earlier.end));
        self.0 >> (4 - 3 * start as i8 - end as i8) & 1 == 1
    }
}

/// How one kind of host settles overlaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OverlapPolicy {
    pub(crate) segments: Preference,
    pub(crate) fragments: Preference,
}

impl OverlapPolicy {
    const WINDOWS: Self = Self::new(0b111_000_000, 0b001_000_000);
    const BSD: Self = Self::new(0b111_000_000, 0b111_000_000);
    const OLD_SOLARIS: Self = Self::new(0b011_011_001, 0);

    /// The names of `host-os-policy`. `checks/overlaps.py` compares each with Suricata.
    pub const NAMED: &[(&str, Self)] = &[
        ("windows", Self::WINDOWS),
        ("windows2k3", Self::WINDOWS),
        ("vista", Self::new(0, 0b001_000_000)),
        ("bsd", Self::BSD),
        ("bsd-right", Self::new(0b111_000_000, 0b000_111_111)),
        ("macos", Self::new(0b111_000_000, 0)),
        ("linux", Self::new(0b111_001_000, 0b111_111_000)),
        ("old-linux", Self::new(0b111_011_000, 0b111_111_000)),
        ("solaris", Self::new(0b011_011_001, 0b011_000_000)),
        ("old-solaris", Self::OLD_SOLARIS),
        ("hpux10", Self::BSD),
        ("hpux11", Self::OLD_SOLARIS),
        ("irix", Self::BSD),
    ];

    const fn new(segments: u16, fragments: u16) -> Self {
        Self { segments: Preference(segments), fragments: Preference(fragments) }
    }
}

#[derive(Clone, Copy, Debug)]
struct Block {
    version: IpVersion,
    address: Address,
    host_bits: u32,
    policy: OverlapPolicy,
}

/// The policy of each host. Unlisted hosts are Windows in IPv4 and BSD in IPv6, as Suricata ships.
#[derive(Clone, Debug, Default)]
pub struct HostPolicies(Arc<Vec<Block>>);

impl HostPolicies {
    /// Sets the policy of a network. The longest prefix wins, and then the latest.
    pub fn set(&mut self, network: IpAddr, prefix: u32, policy: OverlapPolicy) {
        let (version, address, bits) = match network {
            IpAddr::V4(network) => (IpVersion::V4, network.to_bits().into(), u32::BITS),
            IpAddr::V6(network) => (IpVersion::V6, network.to_bits(), u128::BITS),
        };
        let (blocks, host_bits) = (Arc::make_mut(&mut self.0), bits.saturating_sub(prefix));
        let place = blocks.partition_point(|block| block.host_bits >= host_bits);
        blocks.insert(place, Block { version, address: Address(address), host_bits, policy });
    }

    pub(crate) fn of_receiver(&self, packet: &Packet) -> OverlapPolicy {
        let holds = |block: &&Block| {
            block.version == packet.version
                && (block.address.0 ^ packet.destination.0).unbounded_shr(block.host_bits) == 0
        };
        match (self.0.iter().rfind(holds), packet.version) {
            (Some(block), _) => block.policy,
            (None, IpVersion::V4) => OverlapPolicy::WINDOWS,
            (None, IpVersion::V6) => OverlapPolicy::BSD,
        }
    }
}
