//! Builds packets, connections and capture files. Internal to minke.
//!
//! ```
//! use minke_craft::{Connection, Datagram, Pcap, Side, dns};
//!
//! let mut pcap = Pcap::new();
//! pcap.push(Datagram::udp("10.0.0.1:5353", "10.0.0.53:53", &dns::query(7, "example.com", dns::A)).frame());
//!
//! let mut http = Connection::new("10.0.0.1:40000", "192.0.2.1:80");
//! http.handshake().send(Side::Client, b"GET / HTTP/1.1\r\n\r\n").close();
//! pcap.extend(http.take_frames());
//! let file: Vec<u8> = pcap.into_bytes();
//! ```
//!
//! Callers are tests and generators, so a mistake in an argument panics.

mod certificate;
mod connection;
mod datagram;
pub mod dns;
mod pcap;
pub mod tls;
mod transport;

pub use connection::{Connection, Side};
pub use datagram::{Datagram, ethernet};
pub use pcap::Pcap;
pub use transport::{ACK, FIN, PSH, RST, SYN, TcpHeader, URG};

/// `body` after its length, a big-endian number of `width` bytes.
fn length_prefixed(width: usize, body: &[u8]) -> Vec<u8> {
    assert!(
        body.len() >> (8 * width) == 0,
        "{} bytes do not fit a {width}-byte length",
        body.len()
    );
    [&(body.len() as u64).to_be_bytes()[8 - width..], body].concat()
}

/// The Internet checksum of RFC 1071.
fn checksum(bytes: &[u8]) -> [u8; 2] {
    let word =
        |pair: &[u8]| u64::from(u16::from_be_bytes([pair[0], pair.get(1).copied().unwrap_or(0)]));
    let mut sum: u64 = bytes.chunks(2).map(word).sum();
    while sum > 0xffff {
        sum = (sum & 0xffff) + (sum >> 16);
    }
    (!(sum as u16)).to_be_bytes()
}
