//! TCP, UDP and ICMP headers, with right checksums.

use std::fmt::Display;
use std::net::SocketAddr;

use crate::datagram::length_field;
use crate::{Datagram, checksum};

/// TCP's FIN flag.
pub const FIN: u8 = 0x01;
/// TCP's SYN flag.
pub const SYN: u8 = 0x02;
/// TCP's RST flag.
pub const RST: u8 = 0x04;
/// TCP's PSH flag.
pub const PSH: u8 = 0x08;
/// TCP's ACK flag.
pub const ACK: u8 = 0x10;
/// TCP's URG flag.
pub const URG: u8 = 0x20;

/// The fields of a TCP header, apart from its ports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TcpHeader {
    /// The sequence number.
    pub sequence: u32,
    /// The acknowledgement number.
    pub acknowledgement: u32,
    /// The flags, such as `SYN | ACK`.
    pub flags: u8,
    /// The window.
    pub window: u16,
    /// The urgent pointer.
    pub urgent_pointer: u16,
    /// Options; they are padded to a multiple of four bytes.
    pub options: Vec<u8>,
}

impl Default for TcpHeader {
    fn default() -> Self {
        Self {
            sequence: 0,
            acknowledgement: 0,
            flags: ACK,
            window: u16::MAX,
            urgent_pointer: 0,
            options: Vec::new(),
        }
    }
}

impl Datagram {
    /// A TCP segment. Endpoints are [`SocketAddr`]s or text: `"10.0.0.1:80"`, `"[::1]:80"`.
    pub fn tcp(
        source: impl Display,
        destination: impl Display,
        header: &TcpHeader,
        payload: &[u8],
    ) -> Self {
        Self::tcp_between(endpoint(source), endpoint(destination), header, payload)
    }

    pub(crate) fn tcp_between(
        source: SocketAddr,
        destination: SocketAddr,
        header: &TcpHeader,
        payload: &[u8],
    ) -> Self {
        let length = 20 + header.options.len().next_multiple_of(4);
        assert!(length <= 60, "TCP options hold at most 40 bytes");
        let mut bytes = ports(source, destination);
        bytes.extend(header.sequence.to_be_bytes());
        bytes.extend(header.acknowledgement.to_be_bytes());
        bytes.extend([(length as u8 / 4) << 4, header.flags]);
        bytes.extend(header.window.to_be_bytes());
        bytes.extend([0, 0]);
        bytes.extend(header.urgent_pointer.to_be_bytes());
        bytes.extend(&header.options);
        bytes.resize(length, 0);
        bytes.extend(payload);
        Self::between(source.ip(), destination.ip(), 6, bytes).with_checksum_at(16)
    }

    /// A UDP datagram. Endpoints are [`SocketAddr`]s or text.
    pub fn udp(source: impl Display, destination: impl Display, payload: &[u8]) -> Self {
        let (source, destination) = (endpoint(source), endpoint(destination));
        let bytes =
            [&ports(source, destination)[..], &length_field(8 + payload.len()), &[0, 0], payload]
                .concat();
        Self::between(source.ip(), destination.ip(), 17, bytes).with_checksum_at(6)
    }

    /// An ICMP or ICMPv6 message, as the addresses say. `rest` is the second half of the header: an echo's id and sequence.
    pub fn icmp(
        source: impl Display,
        destination: impl Display,
        kind: u8,
        code: u8,
        rest: [u8; 4],
        payload: &[u8],
    ) -> Self {
        let mut datagram =
            Self::new(source, destination, 1, &[&[kind, code, 0, 0], &rest, payload].concat());
        if datagram.source.is_ipv6() {
            datagram.protocol = 58;
        }
        datagram.with_checksum_at(2)
    }

    fn with_checksum_at(mut self, position: usize) -> Self {
        let mut covered = Vec::new();
        if self.protocol != 1 {
            covered.extend(self.addresses());
            covered.extend((self.payload.len() as u32).to_be_bytes());
            covered.extend([0, self.protocol]);
        }
        covered.extend(&self.payload);
        let sum = match checksum(&covered) {
            // To UDP, zero means "no checksum".
            [0, 0] if self.protocol == 17 => [0xff, 0xff],
            sum => sum,
        };
        self.payload[position..][..2].copy_from_slice(&sum);
        self
    }
}

pub(crate) fn endpoint(address: impl Display) -> SocketAddr {
    address
        .to_string()
        .parse()
        .unwrap_or_else(|_| panic!("{address} is not an address with a port"))
}

fn ports(source: SocketAddr, destination: SocketAddr) -> Vec<u8> {
    [source.port().to_be_bytes(), destination.port().to_be_bytes()].concat()
}
