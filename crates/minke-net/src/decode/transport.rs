//! What follows the IP header.

use super::options::{BrokenOption, NO_OPERATION, options};
use super::{Anomalies, Anomaly, field, icmp, ipv4, ipv6, tunnel};
use crate::packet::protocol::*;
use crate::{Extent, IpVersion, Packet, TcpFields, TcpFlags, Transport, Tunnel};

pub const TCP_HEADER_LENGTH: usize = 20;
const UDP_HEADER_LENGTH: usize = 8;

pub const MAXIMUM_SEGMENT: u8 = 2;
const WINDOW_SCALE: u8 = 3;
const SELECTIVE_ACK_PERMITTED: u8 = 4;
const SELECTIVE_ACK: u8 = 5;
const TIMESTAMPS: u8 = 8;
const FAST_OPEN: u8 = 34;

/// Completes a packet whose IP header is decoded.
#[inline(always)]
pub fn decode(packet: &mut Packet, bytes: &[u8]) {
    let body = packet.body().of(bytes);
    let outcome = match packet.protocol {
        TCP => tcp(packet, body),
        UDP => udp(packet, body),
        _ => {
            // Lending a copy lets the common case keep the packet in registers.
            let mut copy = *packet;
            let outcome = uncommon(&mut copy, bytes);
            *packet = copy;
            outcome
        }
    };
    if let Err(anomaly) = outcome {
        packet.anomalies.insert(anomaly);
    }
}

/// Divides the packet's body into a transport header of `length` bytes, and the payload.
#[inline(always)]
pub fn accept(packet: &mut Packet, transport: Transport, length: usize) {
    let start = packet.network_header.end;
    packet.transport = transport;
    packet.transport_header = Extent { start, end: start + length as u32 };
    packet.payload.start = packet.transport_header.end;
}

#[inline]
pub fn read_ports<const LENGTH: usize>(packet: &mut Packet, header: &[u8; LENGTH]) {
    packet.source_port = u16::from_be_bytes(field(header, 0));
    packet.destination_port = u16::from_be_bytes(field(header, 2));
}

#[inline(always)]
fn tcp(packet: &mut Packet, body: &[u8]) -> Result<(), Anomaly> {
    let header = body.first_chunk::<TCP_HEADER_LENGTH>().ok_or(Anomaly::TcpPacketTooSmall)?;
    let length = usize::from(header[12] >> 4) * 4;
    // The two names read as if they were swapped, but this is how Suricata uses them.
    if length < TCP_HEADER_LENGTH {
        return Err(Anomaly::TcpInvalidOptionLength);
    }
    match body.get(TCP_HEADER_LENGTH..length) {
        Some([] | [NO_OPERATION, NO_OPERATION, TIMESTAMPS, 10, _, _, _, _, _, _, _, _]) => {}
        Some(options) => {
            let mut anomalies = packet.anomalies;
            check_tcp_options(options, &mut anomalies);
            packet.anomalies = anomalies;
        }
        // The capture may have cut the options off; then those bytes are not missing from the payload.
        None => {
            let cut_off = (length - body.len()) as u16;
            packet.missing =
                packet.missing.checked_sub(cut_off).ok_or(Anomaly::TcpHeaderLengthTooSmall)?;
        }
    }
    let fields = TcpFields {
        sequence: u32::from_be_bytes(field(header, 4)),
        acknowledgement: u32::from_be_bytes(field(header, 8)),
        window: u16::from_be_bytes(field(header, 14)),
        flags: TcpFlags(header[13]),
    };
    read_ports(packet, header);
    accept(packet, Transport::Tcp(fields), length.min(body.len()));
    Ok(())
}

fn check_tcp_options(bytes: &[u8], anomalies: &mut Anomalies) {
    let mut seen = 0u64;
    for option in options(bytes) {
        let (kind, length_is_valid) = match option.map(|(kind, option)| (kind, option.len())) {
            Ok((kind @ MAXIMUM_SEGMENT, length)) => (kind, length == 4),
            Ok((kind @ WINDOW_SCALE, length)) => (kind, length == 3),
            Ok((kind @ SELECTIVE_ACK_PERMITTED, length)) => (kind, length == 2),
            Ok((kind @ SELECTIVE_ACK, length)) => (kind, length % 8 == 2),
            Ok((kind @ TIMESTAMPS, length)) => (kind, length == 10),
            Ok((kind @ FAST_OPEN, length)) => {
                (kind, length == 2 || (6..=18).contains(&length) && length % 2 == 0)
            }
            Ok(_) | Err(BrokenOption::NoLength) => continue,
            Err(BrokenOption::BadLength) => {
                return anomalies.insert(Anomaly::TcpOptionInvalidLength);
            }
        };
        if length_is_valid {
            anomalies.insert_if(seen & 1 << kind != 0, Anomaly::TcpOptionDuplicate);
            seen |= 1 << kind;
        } else {
            anomalies.insert(Anomaly::TcpOptionInvalidLength);
        }
    }
}

#[inline(always)]
fn udp(packet: &mut Packet, body: &[u8]) -> Result<(), Anomaly> {
    let header = body.first_chunk::<UDP_HEADER_LENGTH>().ok_or(Anomaly::UdpHeaderLengthTooSmall)?;
    let length = match usize::from(u16::from_be_bytes(field(header, 4))) {
        // RFC 2675: the length of a jumbogram does not fit.
        0 if body.len() > usize::from(u16::MAX) => body.len(),
        ..UDP_HEADER_LENGTH => return Err(Anomaly::UdpLengthInvalid),
        length if length > body.len() + usize::from(packet.missing) => {
            return Err(Anomaly::UdpPacketTooSmall);
        }
        length => length,
    };
    let body = &body[..length.min(body.len())];
    packet.missing = (length - body.len()) as u16;
    packet.payload.end = packet.network_header.end + body.len() as u32;
    read_ports(packet, header);
    accept(packet, Transport::Udp, UDP_HEADER_LENGTH);
    packet.inner = tunnel::in_udp(packet, &body[UDP_HEADER_LENGTH..]);
    Ok(())
}

fn uncommon(packet: &mut Packet, bytes: &[u8]) -> Result<(), Anomaly> {
    let body = packet.body().of(bytes);
    match (packet.protocol, packet.version) {
        (ICMP, IpVersion::V4) => icmp::decode_v4(packet, body)?,
        (ICMPV6, IpVersion::V6) => icmp::decode_v6(packet, body, packet.time_to_live(bytes))?,
        (SCTP, _) => {
            let header = body.first_chunk::<12>().ok_or(Anomaly::SctpPacketTooSmall)?;
            read_ports(packet, header);
            accept(packet, Transport::Sctp, header.len());
        }
        (ESP, _) => {
            let header = body.first_chunk::<8>().ok_or(Anomaly::EspPacketTooSmall)?;
            packet.payload.start = packet.network_header.end + header.len() as u32;
        }
        (IPV4, IpVersion::V6) if body.len() < ipv4::HEADER_LENGTH => {
            return Err(Anomaly::Ipv4InIpv6TooSmall);
        }
        (IPV4, IpVersion::V6) if body[0] >> 4 != 4 => return Err(Anomaly::Ipv4InIpv6WrongVersion),
        (IPV6, IpVersion::V6) if body.len() < ipv6::HEADER_LENGTH => {
            return Err(Anomaly::Ipv6InIpv6TooSmall);
        }
        (IPV6, IpVersion::V6) if body[0] >> 4 != 6 => return Err(Anomaly::Ipv6InIpv6WrongVersion),
        (IPV4 | IPV6, _) => packet.inner = Some(Tunnel::Ip),
        (GRE, _) => packet.inner = tunnel::gre(body, &mut packet.anomalies)?.and(Some(Tunnel::Gre)),
        (ICMPV6, IpVersion::V4) => return Err(Anomaly::Ipv4Icmpv6),
        (ICMP, IpVersion::V6) => return Err(Anomaly::Ipv6Icmpv4),
        (NO_NEXT_HEADER, IpVersion::V6) => {
            packet.anomalies.insert_if(!body.is_empty(), Anomaly::Ipv6DataAfterNoneHeader)
        }
        (_, IpVersion::V6) => return Err(Anomaly::Ipv6UnknownNextHeader),
        (_, IpVersion::V4) => {}
    }
    Ok(())
}
