//! Frames to [`Packet`]s. Decoding allocates nothing, keeps no state and accepts any bytes.
//!
//! A fault up to the IP header leaves nothing to inspect, and is an error. A later fault still gives a
//! packet, which names it in [`Packet::anomalies`].

mod anomaly;
mod fields;
mod icmp;
pub(crate) mod ipv4;
pub(crate) mod ipv6;
mod link;
mod options;
mod ppp;
mod transport;
mod tunnel;
mod wireless;

pub use anomaly::{Anomalies, Anomaly};
use link::{Layer, Walker};
use minke_capture::LinkType;

use crate::{Address, Extent, IpVersion, Packet, Transport};

/// Why a frame gave no packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecoded {
    /// It carries something else, such as ARP or encrypted Wi-Fi.
    NotIp,
    /// It carries something else, such as LLDP in a VLAN, and rules have a name for that.
    Foreign(Anomaly),
    /// minke cannot read its link type.
    UnsupportedLinkType,
    /// Its link-layer or IP header is broken.
    Malformed(Anomaly),
}

impl Undecoded {
    /// The event that the frame raises, if any.
    pub const fn anomaly(self) -> Option<Anomaly> {
        match self {
            Self::Foreign(anomaly) | Self::Malformed(anomaly) => Some(anomaly),
            Self::NotIp | Self::UnsupportedLinkType => None,
        }
    }
}

impl From<Anomaly> for Undecoded {
    fn from(anomaly: Anomaly) -> Self {
        Self::Malformed(anomaly)
    }
}

/// Decodes the outermost IP packet of a frame, which is shorter than 4 GiB. Its extents are relative to `bytes`.
pub fn decode(link: LinkType, bytes: &[u8]) -> Result<Packet, Undecoded> {
    Walker::new(bytes, 0).decode(Layer::of(link).ok_or(Undecoded::UnsupportedLinkType)?)
}

/// The same for the commonest frames alone, IPv4 directly in Ethernet, and only if they give a packet.
#[inline(always)]
pub fn decode_common(link: LinkType, bytes: &[u8]) -> Option<Packet> {
    let is_common = link == LinkType::ETHERNET && be16(bytes, 12) == Some(link::ETHER_TYPE_IPV4);
    if is_common { ipv4::decode(bytes, link::ETHERNET_LENGTH).ok() } else { None }
}

/// Decodes the packet that `outer` carries. Its extents are relative to the same `bytes`, and its VLANs are
/// only those inside the tunnel.
pub fn decode_tunnel(outer: &Packet, bytes: &[u8]) -> Result<Packet, Undecoded> {
    let tunnel = outer.inner.ok_or(Undecoded::NotIp)?;
    let (layer, start) = tunnel::open(tunnel, outer, bytes).ok_or(Undecoded::NotIp)?;
    let inner = Walker::new(&bytes[..outer.payload.end as usize], start).decode(layer);
    // A UDP tunnel is guessed from a port, and a wrong guess is no fault of the packet.
    if outer.transport == Transport::Udp { inner.or(Err(Undecoded::NotIp)) } else { inner }
}

/// Decodes the datagram that `fragment` completed, from the `bytes` that the defragmenter wrote.
pub fn decode_datagram(fragment: &Packet, bytes: &[u8]) -> Result<Packet, Undecoded> {
    Ok(Packet { vlans: fragment.vlans, ..Walker::new(bytes, 0).decode(Layer::Ip)? })
}

impl Packet {
    /// A packet of which only the IP header is known. It ends at `end`.
    #[inline]
    fn bare(
        version: IpVersion,
        addresses: [u128; 2],
        protocol: u8,
        header: Extent,
        end: usize,
    ) -> Self {
        Self {
            source: Address(addresses[0]),
            destination: Address(addresses[1]),
            version,
            protocol,
            source_port: 0,
            destination_port: 0,
            vlans: [0; 3],
            transport: Transport::Other,
            network_header: header,
            transport_header: Extent { start: header.end, end: header.end },
            payload: Extent::new(end, end),
            missing: 0,
            inner: None,
            fragment: None,
            anomalies: Anomalies::default(),
        }
    }
}

#[inline]
fn array<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

#[inline]
fn be16(bytes: &[u8], at: usize) -> Option<u16> {
    array(bytes, at).map(u16::from_be_bytes)
}

#[inline]
fn be32(bytes: &[u8], at: usize) -> Option<u32> {
    array(bytes, at).map(u32::from_be_bytes)
}

/// The `N` bytes at `at` in a header whose length is already checked.
#[inline(always)]
fn field<const N: usize, const LENGTH: usize>(header: &[u8; LENGTH], at: usize) -> [u8; N] {
    std::array::from_fn(|index| header[at + index])
}
