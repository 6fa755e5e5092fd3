//! Header fields that only some rules ask for, read when they do. Each has the meaning of its rule keyword.
//!
//! Every method takes the bytes that the packet was decoded from.

use super::options::options;
use super::transport::{MAXIMUM_SEGMENT, TCP_HEADER_LENGTH};
use super::{be16, ipv4, ipv6};
use crate::packet::protocol::FRAGMENT;
use crate::{IpVersion, Packet, Transport};

impl Packet {
    /// IPv4's time to live, or IPv6's hop limit.
    pub fn time_to_live(&self, bytes: &[u8]) -> u8 {
        self.network_header.of(bytes)[if self.version == IpVersion::V4 { 8 } else { 7 }]
    }

    /// IPv4's type of service.
    pub fn type_of_service(&self, bytes: &[u8]) -> Option<u8> {
        Some(self.ipv4_header(bytes)?[1])
    }

    /// IPv4's identification.
    pub fn ip_id(&self, bytes: &[u8]) -> Option<u16> {
        be16(self.ipv4_header(bytes)?, 4)
    }

    /// IPv4's flags: 1 for "more fragments", 2 for "don't fragment" and 4 for the reserved bit.
    pub fn fragment_bits(&self, bytes: &[u8]) -> Option<u8> {
        Some(self.ipv4_header(bytes)?[6] >> 5)
    }

    /// The number that `fragoffset` compares: in units of eight bytes for IPv4, and in bytes for IPv6, where
    /// only a packet with a fragment header has one. [`Fragment::offset`](crate::Fragment) is always in bytes.
    pub fn fragment_offset(&self, bytes: &[u8]) -> Option<u16> {
        match (self.version, self.fragment) {
            (IpVersion::V4, fragment) => Some(fragment.map_or(0, |fragment| fragment.offset / 8)),
            (IpVersion::V6, Some(fragment)) => Some(fragment.offset),
            (IpVersion::V6, None) => ipv6::extensions(self.network_header.of(bytes))
                .any(|(kind, _)| kind == FRAGMENT)
                .then_some(0),
        }
    }

    /// Whether an IPv4 header has the option of this type number or, for `None`, any option.
    pub fn has_ip_option(&self, bytes: &[u8], wanted: Option<u8>) -> bool {
        self.ipv4_header(bytes).is_some_and(|header| {
            options(&header[ipv4::HEADER_LENGTH..])
                .flatten()
                .any(|(kind, _)| wanted.is_none_or(|wanted| kind == wanted))
        })
    }

    /// The value of TCP's first sound "maximum segment size" option.
    pub fn tcp_maximum_segment(&self, bytes: &[u8]) -> Option<u16> {
        let Transport::Tcp(_) = self.transport else { return None };
        options(self.transport_header.of(bytes).get(TCP_HEADER_LENGTH..)?).flatten().find_map(
            |option| match option {
                (MAXIMUM_SEGMENT, &[_, _, high, low]) => Some(u16::from_be_bytes([high, low])),
                _ => None,
            },
        )
    }

    /// The shift in TCP's first sound "window scale" option.
    pub fn tcp_window_scale(&self, bytes: &[u8]) -> Option<u8> {
        const WINDOW_SCALE: u8 = 3;
        let Transport::Tcp(_) = self.transport else { return None };
        let options = options(self.transport_header.of(bytes).get(TCP_HEADER_LENGTH..)?);
        options.flatten().find_map(|option| match option {
            (WINDOW_SCALE, &[_, _, shift]) => Some(shift),
            _ => None,
        })
    }

    fn ipv4_header<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        (self.version == IpVersion::V4).then(|| self.network_header.of(bytes))
    }
}
