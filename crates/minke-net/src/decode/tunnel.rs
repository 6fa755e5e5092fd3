//! The headers of tunnels: where the inner packet starts, and with which layer.

use super::link::{ETHER_TYPE_ERSPAN, ETHER_TYPE_PPP, Layer};
use super::{Anomalies, Anomaly, array, be16, ipv6};
use crate::packet::protocol::IPV4;
use crate::{Packet, Tunnel};

/// The first layer inside a tunnel, and how many bytes precede it.
type Inside = (Layer, usize);

/// Where in `bytes` the tunnel of `outer` leads.
pub fn open(tunnel: Tunnel, outer: &Packet, bytes: &[u8]) -> Option<Inside> {
    let carried =
        if matches!(tunnel, Tunnel::Ip | Tunnel::Gre) { outer.body() } else { outer.payload };
    let (layer, length) = header(tunnel, outer, carried.of(bytes))?;
    Some((layer, carried.start as usize + length))
}

/// The tunnel that a UDP packet's ports suggest and its payload bears out.
#[inline(always)]
pub fn in_udp(packet: &Packet, payload: &[u8]) -> Option<Tunnel> {
    let on_port = |port| {
        let tunnel = match port {
            2152 => Tunnel::Gtp,
            3544 => Tunnel::Teredo,
            4789 => Tunnel::Vxlan,
            6081 => Tunnel::Geneve,
            _ => return None,
        };
        header(tunnel, packet, payload).and(Some(tunnel))
    };
    on_port(packet.destination_port).or_else(|| on_port(packet.source_port))
}

fn header(tunnel: Tunnel, outer: &Packet, carried: &[u8]) -> Option<Inside> {
    let inside = match tunnel {
        Tunnel::Ip => Some((if outer.protocol == IPV4 { Layer::Ipv4 } else { Layer::Ipv6 }, 0)),
        Tunnel::Gre => gre(carried, &mut Anomalies::default()).ok()?,
        Tunnel::Vxlan => vxlan(carried),
        Tunnel::Geneve => geneve(carried),
        Tunnel::Teredo => teredo(carried, outer.missing.into()),
        Tunnel::Gtp => gtp(carried),
    };
    inside.filter(|&(_, length)| length <= carried.len())
}

/// RFC 7348.
fn vxlan(bytes: &[u8]) -> Option<Inside> {
    let has_network_id = bytes.first()? & 0x08 != 0;
    has_network_id.then_some((Layer::Ethernet, 8))
}

/// RFC 8926.
fn geneve(bytes: &[u8]) -> Option<Inside> {
    let (version, option_words) = (bytes.first()? >> 6, usize::from(bytes[0] & 0x3f));
    let layer = Layer::of_ether_type(be16(bytes, 2)?).ok()?;
    (version == 0).then_some((layer, 8 + option_words * 4))
}

/// RFC 4380. It has no header of its own to know it by, so the inner packet's length must fit exactly.
fn teredo(bytes: &[u8], missing: usize) -> Option<Inside> {
    let mut at = 0;
    if let [0, 1, id_length, authentication_length, ..] = *bytes {
        at += 13 + usize::from(id_length) + usize::from(authentication_length);
    }
    let has_origin = be16(bytes, at)? == 0;
    if has_origin {
        at += 8;
    }
    let length = ipv6::HEADER_LENGTH + usize::from(be16(bytes, at + 4)?);
    (bytes[at] >> 4 == 6 && at + length == bytes.len() + missing).then_some((Layer::Ipv6, at))
}

/// 3GPP TS 29.281.
fn gtp(bytes: &[u8]) -> Option<Inside> {
    const USER_DATA: u8 = 255;
    let [flags @ 0x30..=0x3f, USER_DATA] = array(bytes, 0)? else { return None };
    let (has_optional_fields, has_extensions) = (flags & 0x07 != 0, flags & 0x04 != 0);
    let mut at = if has_optional_fields { 12 } else { 8 };
    // Each header ends with the type of the next, and each extension starts with its length.
    while has_extensions && *bytes.get(at - 1)? != 0 {
        at += usize::from(*bytes.get(at).filter(|&&words| words != 0)?) * 4;
    }
    Some((Layer::Ip, at))
}

const CHECKSUM: u16 = 0x8000;
const ROUTING: u16 = 0x4000;
const KEY: u16 = 0x2000;
const SEQUENCE: u16 = 0x1000;
const STRICT_ROUTE: u16 = 0x0800;
const RECURSION: u16 = 0x0700;
const ACKNOWLEDGEMENT: u16 = 0x0080;
const RESERVED: u16 = 0x0078;
const VERSION: u16 = 0x0007;

/// RFC 1701 and, for version 1, RFC 2637. It is `None` where the header is sound but leads to no IP.
pub fn gre(bytes: &[u8], anomalies: &mut Anomalies) -> Result<Option<Inside>, Anomaly> {
    let (flags, ether_type) =
        be16(bytes, 0).zip(be16(bytes, 2)).ok_or(Anomaly::GrePacketTooSmall)?;
    let has = |bits| flags & bits != 0;
    let word_if = |bits| if has(bits) { 4 } else { 0 };
    let mut length = 4 + word_if(CHECKSUM | ROUTING) + word_if(KEY) + word_if(SEQUENCE);
    match flags & VERSION {
        0 => {
            anomalies.insert_if(has(RECURSION), Anomaly::GreVersion0Recursion);
            anomalies.insert_if(has(ACKNOWLEDGEMENT | RESERVED), Anomaly::GreVersion0Flags);
            if length > bytes.len() {
                return Err(Anomaly::GreVersion0HeaderTooBig);
            }
            if has(ROUTING) {
                length =
                    end_of_route(bytes, length).ok_or(Anomaly::GreVersion0MalformedRouteHeader)?;
            }
        }
        1 => {
            length += word_if(ACKNOWLEDGEMENT);
            let faults = [
                (has(CHECKSUM), Anomaly::GreVersion1Checksum),
                (has(ROUTING), Anomaly::GreVersion1Route),
                (has(STRICT_ROUTE), Anomaly::GreVersion1StrictRoute),
                (has(RECURSION), Anomaly::GreVersion1Recursion),
                (has(RESERVED), Anomaly::GreVersion1Flags),
                (ether_type != ETHER_TYPE_PPP, Anomaly::GreVersion1WrongProtocol),
                (!has(KEY), Anomaly::GreVersion1NoKey),
                (length > bytes.len(), Anomaly::GreVersion1HeaderTooBig),
            ];
            if let Some((_, fault)) = faults.into_iter().find(|&(found, _)| found) {
                return Err(fault);
            }
        }
        _ => return Err(Anomaly::GreWrongVersion),
    }
    let layer = match ether_type {
        // An acknowledgement or a keep-alive.
        _ if length == bytes.len() => None,
        // ERSPAN type I differs from type II by having no sequence number.
        ETHER_TYPE_ERSPAN if !has(SEQUENCE) => Some(Layer::Ethernet),
        _ => Layer::of_ether_type(ether_type).ok(),
    };
    Ok(layer.map(|layer| (layer, length)))
}

/// The end of a list of source route entries, whose last is empty.
fn end_of_route(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        let [_, _, _, length] = array(bytes, at)?;
        at += 4 + usize::from(length);
        if length == 0 {
            return Some(at);
        }
    }
}
