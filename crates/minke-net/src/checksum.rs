//! The Internet checksum of RFC 1071.
//!
//! A ones' complement sum comes out the same in either byte order, and for words of any even width. So
//! bytes are added as native 32-bit words, which the compiler vectorises, and folded once at the end.

use crate::decode::{ipv4, ipv6};
use crate::{IpVersion, Packet, Transport};

/// The unfolded sum of `bytes`, which must start at an even offset in what the checksum covers.
#[inline]
fn sum(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let last = match *rest {
        [a] => [a, 0, 0, 0],
        [a, b] => [a, b, 0, 0],
        [a, b, c] => [a, b, c, 0],
        _ => [0; 4],
    };
    words.iter().fold(u32::from_ne_bytes(last).into(), |sum, &word| {
        sum + u64::from(u32::from_ne_bytes(word))
    })
}

/// Data that holds its own checksum adds up to zero in ones' complement, which is arithmetic modulo 65,535.
#[inline]
const fn balances(sum: u64) -> bool {
    sum != 0 && sum.is_multiple_of(0xffff)
}

/// Writes the checksum of an IPv4 header into it.
pub(crate) fn seal_ipv4_header(header: &mut [u8]) {
    header[10..12].fill(0);
    let complement = (0xffff - sum(header) % 0xffff) % 0xffff;
    header[10..12].copy_from_slice(&(complement as u16).to_ne_bytes());
}

/// A checksum that a rule can ask about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChecksumLayer {
    /// That of the IPv4 header.
    Ipv4,
    /// That of TCP over this version of IP.
    Tcp(IpVersion),
    /// That of UDP over this version of IP.
    Udp(IpVersion),
    /// That of ICMP or ICMPv6.
    Icmp(IpVersion),
}

impl Packet {
    /// Whether the IPv4, TCP, UDP and ICMP checksums are right. One that cannot be checked, because the packet
    /// is a fragment or was cut short, counts as right.
    pub fn has_valid_checksums(&self, bytes: &[u8]) -> bool {
        (self.version == IpVersion::V6 || balances(sum(self.network_header.of(bytes))))
            && self.has_valid_transport_checksum(bytes)
    }

    /// Whether one checksum is right, or `None` if the packet has no such layer. One that cannot be checked
    /// counts as right.
    pub fn checksum_is_valid(&self, layer: ChecksumLayer, bytes: &[u8]) -> Option<bool> {
        match (layer, self.transport) {
            (ChecksumLayer::Ipv4, _) => (self.version == IpVersion::V4)
                .then(|| balances(sum(self.network_header.of(bytes)))),
            (ChecksumLayer::Tcp(version), Transport::Tcp(_))
            | (ChecksumLayer::Udp(version), Transport::Udp)
            | (ChecksumLayer::Icmp(version), Transport::Icmp { .. }) => {
                (self.version == version).then(|| self.has_valid_transport_checksum(bytes))
            }
            _ => None,
        }
    }

    #[inline]
    fn has_valid_transport_checksum(&self, bytes: &[u8]) -> bool {
        let header = self.network_header.of(bytes);
        let body = self.body().of(bytes);
        match (self.transport, self.version) {
            _ if self.is_cut_short() => true,
            (Transport::Other | Transport::Sctp, _) => true,
            (Transport::Icmp { .. }, IpVersion::V4) => balances(sum(body)),
            // The sender computed none. Over IPv6, RFC 6935 allows that to tunnels alone.
            (Transport::Udp, version) if body[6..8] == [0, 0] => {
                version == IpVersion::V4 || self.inner.is_some()
            }
            _ => balances(self.pseudo_header_sum(header, body.len()) + sum(body)),
        }
    }

    #[inline]
    fn pseudo_header_sum(&self, header: &[u8], length: usize) -> u64 {
        let addresses = match self.version {
            IpVersion::V4 if header.len() == ipv4::HEADER_LENGTH => sum(&header[12..20]),
            IpVersion::V4 => {
                sum(&header[12..16])
                    + sum(ipv4::final_destination(header).unwrap_or(&header[16..20]))
            }
            IpVersion::V6 => {
                sum(&header[8..24])
                    + sum(ipv6::final_destination(header).unwrap_or(&header[24..40]))
            }
        };
        addresses + u64::from((length as u32).to_be()) + u64::from(u16::from(self.protocol).to_be())
    }
}
