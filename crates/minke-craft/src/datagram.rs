//! IP datagrams, their fragments, and the Ethernet frames around them.

use std::fmt::Display;
use std::net::IpAddr;

use crate::checksum;

/// An Ethernet frame, with an 802.1Q tag for each of `vlans`, outermost first.
pub fn ethernet(vlans: &[u16], ether_type: u16, payload: &[u8]) -> Vec<u8> {
    let mut frame = vec![2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1];
    for vlan in vlans {
        frame.extend([0x81, 0x00]);
        frame.extend(vlan.to_be_bytes());
    }
    frame.extend(ether_type.to_be_bytes());
    frame.extend(payload);
    frame
}

/// An IPv4 or IPv6 datagram, as its addresses say. Change its fields, then take its [`frame`](Self::frame).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Datagram {
    /// The sender.
    pub source: IpAddr,
    /// The receiver.
    pub destination: IpAddr,
    /// The IP protocol number.
    pub protocol: u8,
    /// The time to live, or hop limit.
    pub time_to_live: u8,
    /// The type of service, or traffic class.
    pub type_of_service: u8,
    /// The identification. IPv4 keeps the low 16 bits; IPv6 shows it only in fragments.
    pub id: u32,
    /// IPv4's "don't fragment" bit.
    pub dont_fragment: bool,
    /// IPv4 options; they are padded to a multiple of four bytes.
    pub options: Vec<u8>,
    /// For a fragment, its offset in bytes and whether more follow.
    pub fragment: Option<(usize, bool)>,
    /// The VLAN ids of its frame, outermost first.
    pub vlans: Vec<u16>,
    /// Everything after the IP header.
    pub payload: Vec<u8>,
}

impl Datagram {
    /// A datagram of any protocol. Addresses are text or [`IpAddr`]s.
    pub fn new(
        source: impl Display,
        destination: impl Display,
        protocol: u8,
        payload: &[u8],
    ) -> Self {
        let parse =
            |text: String| text.parse().unwrap_or_else(|_| panic!("{text} is not an IP address"));
        Self::between(
            parse(source.to_string()),
            parse(destination.to_string()),
            protocol,
            payload.to_vec(),
        )
    }

    pub(crate) fn between(
        source: IpAddr,
        destination: IpAddr,
        protocol: u8,
        payload: Vec<u8>,
    ) -> Self {
        assert_eq!(
            source.is_ipv4(),
            destination.is_ipv4(),
            "{source} and {destination} differ in version"
        );
        Self {
            source,
            destination,
            protocol,
            time_to_live: 64,
            type_of_service: 0,
            id: 1,
            dont_fragment: false,
            options: Vec::new(),
            fragment: None,
            vlans: Vec::new(),
            payload,
        }
    }

    /// A fragment of this datagram that claims to hold `bytes` at `offset`, a multiple of eight.
    pub fn fragment_at(&self, offset: usize, bytes: &[u8], more: bool) -> Self {
        assert!(offset.is_multiple_of(8) && offset <= 0xfff8, "no fragment can start at {offset}");
        Self { fragment: Some((offset, more)), payload: bytes.to_vec(), ..self.clone() }
    }

    /// This datagram in fragments of `size` payload bytes, a multiple of eight.
    pub fn fragments(&self, size: usize) -> Vec<Self> {
        let pieces = self.payload.chunks(size).zip((0..).step_by(size));
        pieces
            .map(|(bytes, offset)| {
                self.fragment_at(offset, bytes, offset + size < self.payload.len())
            })
            .collect()
    }

    /// Its bytes, from the IP header on.
    pub fn ip(&self) -> Vec<u8> {
        let mut bytes = if self.source.is_ipv4() { self.ipv4_header() } else { self.ipv6_header() };
        bytes.extend(&self.payload);
        bytes
    }

    /// Its bytes in an Ethernet frame.
    pub fn frame(&self) -> Vec<u8> {
        ethernet(&self.vlans, if self.source.is_ipv4() { 0x0800 } else { 0x86dd }, &self.ip())
    }

    /// The source's bytes, then the destination's.
    pub(crate) fn addresses(&self) -> Vec<u8> {
        let octets = |address| match address {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        };
        [octets(self.source), octets(self.destination)].concat()
    }

    fn ipv4_header(&self) -> Vec<u8> {
        let length = 20 + self.options.len().next_multiple_of(4);
        assert!(length <= 60, "IPv4 options hold at most 40 bytes");
        let (offset, more) = self.fragment.unwrap_or_default();
        let mut header = vec![0x40 | (length / 4) as u8, self.type_of_service];
        header.extend(length_field(length + self.payload.len()));
        header.extend((self.id as u16).to_be_bytes());
        header.extend(
            (u16::from(self.dont_fragment) << 14 | u16::from(more) << 13 | (offset / 8) as u16)
                .to_be_bytes(),
        );
        header.extend([self.time_to_live, self.protocol, 0, 0]);
        header.extend(self.addresses());
        header.extend(&self.options);
        header.resize(length, 0);
        let sum = checksum(&header);
        header[10..12].copy_from_slice(&sum);
        header
    }

    fn ipv6_header(&self) -> Vec<u8> {
        let (next, extension_length) =
            if self.fragment.is_some() { (44, 8) } else { (self.protocol, 0) };
        let mut header = (6 << 28 | u32::from(self.type_of_service) << 20).to_be_bytes().to_vec();
        header.extend(length_field(extension_length + self.payload.len()));
        header.extend([next, self.time_to_live]);
        header.extend(self.addresses());
        if let Some((offset, more)) = self.fragment {
            header.extend([self.protocol, 0]);
            header.extend((offset as u16 | u16::from(more)).to_be_bytes());
            header.extend(self.id.to_be_bytes());
        }
        header
    }
}

/// A 16-bit length, or zero where it does not fit, as segmentation offload leaves it.
pub(crate) fn length_field(length: usize) -> [u8; 2] {
    u16::try_from(length).unwrap_or(0).to_be_bytes()
}
