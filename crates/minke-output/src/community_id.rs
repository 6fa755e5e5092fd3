//! Community ID, version 1: a hash of a connection that different tools agree on.
//!
//! Specified at <https://github.com/corelight/community-id-spec>.

use minke_net::IpVersion;
use sha1::{Digest, Sha1};

use crate::Connection;
use crate::json::push_base64;

/// ICMP types that answer each other, and so stand in for a pair of ports.
const ICMP_PAIRS: &[(u8, u8)] = &[(8, 0), (13, 14), (15, 16), (10, 9), (17, 18)];
const ICMPV6_PAIRS: &[(u8, u8)] =
    &[(128, 129), (130, 131), (133, 134), (135, 136), (139, 140), (144, 145)];

/// The ICMP type that answers `kind`, or that `kind` answers.
fn icmp_counterpart(protocol: u8, kind: u8) -> Option<u8> {
    let pairs = if protocol == 1 { ICMP_PAIRS } else { ICMPV6_PAIRS };
    pairs.iter().find_map(|&(request, reply)| match kind {
        _ if kind == request => Some(reply),
        _ if kind == reply => Some(request),
        _ => None,
    })
}

pub(crate) fn push_community_id(out: &mut Vec<u8>, connection: &Connection, seed: u16) {
    let (mut first, mut second) = (connection.source, connection.destination);
    let mut two_way = true;
    if let Some((kind, code)) = connection.icmp {
        let counterpart = icmp_counterpart(connection.protocol, kind);
        two_way = counterpart.is_some();
        (first.1, second.1) = (kind.into(), counterpart.unwrap_or(code).into());
    }
    if two_way && first > second {
        (first, second) = (second, first);
    }

    let unused = if connection.version == IpVersion::V4 { 12 } else { 0 };
    let mut hash = Sha1::new();
    hash.update(seed.to_be_bytes());
    hash.update(&first.0.0.to_be_bytes()[unused..]);
    hash.update(&second.0.0.to_be_bytes()[unused..]);
    hash.update([connection.protocol, 0]);
    if connection.has_ports() || connection.icmp.is_some() {
        hash.update(first.1.to_be_bytes());
        hash.update(second.1.to_be_bytes());
    }
    out.extend_from_slice(b"1:");
    push_base64(out, &hash.finalize());
}

#[cfg(test)]
mod tests {
    use minke_net::Address;

    use super::*;

    const TCP: Connection = Connection {
        flow_id: None,
        version: IpVersion::V4,
        protocol: 6,
        source: (Address(0x0a00_0001), 4000),
        destination: (Address(0xc000_0201), 80),
        icmp: None,
        vlans: [0; 3],
    };

    fn id(connection: Connection, seed: u16) -> String {
        let mut out = Vec::new();
        push_community_id(&mut out, &connection, seed);
        String::from_utf8(out).unwrap()
    }

    // The expected values are those that Suricata logs.
    #[test]
    fn both_directions_share_an_id() {
        assert_eq!(id(TCP, 0), "1:5RvV7rkVZb6n+/zkNL4IxpxLT1w=");
        assert_eq!(id(TCP.reversed(), 0), id(TCP, 0));
        assert_ne!(id(TCP, 1), id(TCP, 0));
    }

    #[test]
    fn an_echo_shares_an_id_with_its_reply() {
        let request = Connection { protocol: 1, icmp: Some((8, 0)), ..TCP };
        let reply = Connection { icmp: Some((0, 0)), ..request.reversed() };
        assert_eq!(id(request, 0), "1:e7yZv91HOs5UbnlvaDCUL+Tp21A=");
        assert_eq!(id(reply, 0), id(request, 0));
    }

    #[test]
    fn ipv6_hashes_whole_addresses() {
        let udp = Connection {
            version: IpVersion::V6,
            protocol: 17,
            source: (Address(0x2001_0db8 << 96 | 1), 5000),
            destination: (Address(0x2001_0db8 << 96 | 2), 6000),
            ..TCP
        };
        assert_eq!(id(udp, 0), "1:KR4PQT3YNp1jfdlqEZDUyObUfLs=");
        let echo = Connection { protocol: 58, icmp: Some((128, 0)), ..udp };
        assert_eq!(id(echo, 0), "1:u2vMS3HiWth2lIMKHB1fjELshpQ=");
    }
}
