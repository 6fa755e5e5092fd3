//! ICMP and ICMPv6. Where the payload starts depends on the type, and follows Suricata.

use super::link::{Layer, Walker};
use super::transport::{accept, read_ports};
use super::{Anomaly, be16, be32, field, ipv4, ipv6};
use crate::packet::protocol::{TCP, UDP};
use crate::{IpVersion, Packet, TcpFields, Transport};

const HEADER_LENGTH: usize = 8;

const fn is_error(version: IpVersion, kind: u8) -> bool {
    matches!((version, kind), (IpVersion::V4, 3..=5 | 11 | 12) | (IpVersion::V6, 1..=4))
}

pub fn decode_v4(packet: &mut Packet, body: &[u8]) -> Result<(), Anomaly> {
    let (header, data) =
        body.split_first_chunk::<HEADER_LENGTH>().ok_or(Anomaly::Icmpv4PacketTooSmall)?;
    let [kind, code, _, _, addresses, words_each, _, _] = *header;
    let last_code = match kind {
        0 | 4 | 8 | 12..=18 => 0,
        3 => 15,
        5 => 3,
        11 => 1,
        9 => u8::MAX,
        _ => {
            packet.anomalies.insert(Anomaly::Icmpv4UnknownType);
            u8::MAX
        }
    };
    if code > last_code {
        packet.anomalies.insert(Anomaly::Icmpv4UnknownCode);
    } else if is_error(IpVersion::V4, kind) {
        if data.len() < ipv4::HEADER_LENGTH {
            packet.anomalies.insert(Anomaly::Icmpv4Ipv4TruncatedPacket);
        } else if data[0] >> 4 != 4 {
            packet.anomalies.insert(Anomaly::Icmpv4Ipv4UnknownVersion);
        }
    }
    // A router advertisement's addresses and a timestamp message's three times count as header.
    let mut extra = match kind {
        9 => usize::from(addresses) * usize::from(words_each) * 4,
        13 | 14 => 12,
        _ => 0,
    };
    if extra > data.len() {
        packet.anomalies.insert(Anomaly::Icmpv4Ipv4TruncatedPacket);
        extra = 0;
    }
    accept(packet, Transport::Icmp { kind, code }, HEADER_LENGTH + extra);
    Ok(())
}

pub fn decode_v6(packet: &mut Packet, body: &[u8], hop_limit: u8) -> Result<(), Anomaly> {
    let (&[kind, code, ..], data) =
        body.split_first_chunk::<HEADER_LENGTH>().ok_or(Anomaly::Icmpv6PacketTooSmall)?;
    let last_code = match kind {
        1 => Ok(6),
        3 => Ok(1),
        4 | 139 | 140 => Ok(2),
        2 | 128..=137 | 141..=149 | 151..=154 | 157..=159 => Ok(0),
        138 | 150 | 155 | 156 => Ok(u8::MAX),
        100 | 101 | 200 | 201 => Err(Anomaly::Icmpv6ExperimentationType),
        0 | 127 => Err(Anomaly::Icmpv6UnknownType),
        _ => Err(Anomaly::Icmpv6UnassignedType),
    };
    match last_code {
        Ok(last_code) => packet.anomalies.insert_if(code > last_code, Anomaly::Icmpv6UnknownCode),
        Err(anomaly) => packet.anomalies.insert(anomaly),
    }
    let is_listener_message = matches!(kind, 130..=132);
    packet.anomalies.insert_if(
        is_listener_message && hop_limit != 1,
        Anomaly::Icmpv6MldMessageWithInvalidHopLimit,
    );

    accept(packet, Transport::Icmp { kind, code }, HEADER_LENGTH);
    let code_is_known = last_code.is_ok_and(|last_code| code <= last_code);
    if !code_is_known || !matches!(kind, 1..=4 | 128 | 129) {
        // Only errors and echoes have a second word of header; in other messages it is payload.
        packet.payload.start -= 4;
    } else if is_error(IpVersion::V6, kind) {
        if data.len() < ipv6::HEADER_LENGTH {
            packet.anomalies.insert(Anomaly::Icmpv6Ipv6TruncatedPacket);
        } else if data[0] >> 4 != 6 {
            packet.anomalies.insert(Anomaly::Icmpv6Ipv6UnknownVersion);
        }
    }
    Ok(())
}

impl Packet {
    /// The identifier of an ICMP request or reply.
    pub fn icmp_id(&self, bytes: &[u8]) -> Option<u16> {
        be16(self.icmp_query_header(bytes)?, 4)
    }

    /// The sequence number of an ICMP request or reply.
    pub fn icmp_sequence(&self, bytes: &[u8]) -> Option<u16> {
        be16(self.icmp_query_header(bytes)?, 6)
    }

    /// The size that an ICMPv6 "packet too big" message asks for.
    pub fn icmpv6_mtu(&self, bytes: &[u8]) -> Option<u32> {
        let is_too_big =
            self.version == IpVersion::V6 && self.transport == Transport::Icmp { kind: 2, code: 0 };
        be32(self.transport_header.of(bytes), 4).filter(|_| is_too_big)
    }

    /// The packet that an ICMP error complains of, with this packet's VLANs. An error need only quote eight
    /// bytes of a transport header, so the ports and a TCP sequence number may be all that is known of it.
    pub fn quoted(&self, bytes: &[u8]) -> Option<Packet> {
        if !matches!(self.transport, Transport::Icmp { kind, .. } if is_error(self.version, kind)) {
            return None;
        }
        let layer = if self.version == IpVersion::V4 { Layer::Ipv4 } else { Layer::Ipv6 };
        let walker =
            Walker::new(&bytes[..self.payload.end as usize], self.transport_header.end as usize);
        let mut quoted = Packet { vlans: self.vlans, inner: None, ..walker.decode(layer).ok()? };
        if quoted.transport == Transport::Other
            && quoted.fragment.is_none_or(|fragment| fragment.offset == 0)
            && matches!(quoted.protocol, TCP | UDP)
            && let Some(header) = quoted.body().of(bytes).first_chunk::<8>()
        {
            let sequence = u32::from_be_bytes(field(header, 4));
            let tcp = Transport::Tcp(TcpFields { sequence, ..TcpFields::default() });
            let transport = if quoted.protocol == TCP { tcp } else { Transport::Udp };
            read_ports(&mut quoted, header);
            accept(&mut quoted, transport, header.len());
        }
        Some(quoted)
    }

    fn icmp_query_header<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let Transport::Icmp { kind, .. } = self.transport else { return None };
        matches!(
            (self.version, kind),
            (IpVersion::V4, 0 | 8 | 13..=18) | (IpVersion::V6, 128 | 129)
        )
        .then(|| self.transport_header.of(bytes))
    }
}
