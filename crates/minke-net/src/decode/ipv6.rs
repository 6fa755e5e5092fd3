//! The IPv6 header and its chain of extension headers.

use super::{Anomalies, Anomaly, Undecoded, field, transport};
use crate::packet::protocol::*;
use crate::{Extent, Fragment, IpVersion, Packet};

pub const HEADER_LENGTH: usize = 40;
pub const FRAGMENT_HEADER_LENGTH: usize = 8;
pub const NEXT_HEADER_AT: usize = 6;

/// Decodes the packet that starts at `at`.
pub(super) fn decode(bytes: &[u8], at: usize) -> Result<Packet, Undecoded> {
    let captured = &bytes[at..];
    let header = captured.first_chunk::<HEADER_LENGTH>().ok_or(Anomaly::Ipv6PacketTooSmall)?;
    if header[0] >> 4 != 6 {
        return Err(Anomaly::Ipv6WrongIpVersion.into());
    }
    let next = header[NEXT_HEADER_AT];
    let length = match u16::from_be_bytes(field(header, 4)) {
        // A jumbogram, or segmentation offload.
        0 if matches!(next, HOP_BY_HOP | TCP | UDP) => captured.len(),
        length => HEADER_LENGTH + usize::from(length),
    };
    let addresses = [8, 24].map(|at| u128::from_be_bytes(field(header, at)));
    let end = at + length.min(captured.len());
    let mut packet =
        Packet::bare(IpVersion::V6, addresses, next, Extent::new(at, at + HEADER_LENGTH), end);
    if length > captured.len() {
        packet.missing = (length - captured.len()) as u16;
        packet.anomalies.insert(Anomaly::Ipv6TruncatedPacket);
    }
    if is_extension(next) {
        step_over_extensions(&mut packet, &bytes[at..end]);
    }
    if !is_extension(packet.protocol) {
        transport::decode(&mut packet, bytes);
    }
    Ok(packet)
}

const fn is_extension(protocol: u8) -> bool {
    matches!(
        protocol,
        HOP_BY_HOP
            | ROUTING
            | FRAGMENT
            | AUTHENTICATION
            | DESTINATION_OPTIONS
            | MOBILITY
            | HOST_IDENTITY
            | SHIM6
    )
}

/// The kind and bytes of each whole extension header in `packet`, which starts with the IPv6 header.
/// Each has at least eight bytes, and the first names the next header.
pub fn extensions(packet: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let (mut next, mut rest) = (packet[NEXT_HEADER_AT], &packet[HEADER_LENGTH..]);
    std::iter::from_fn(move || {
        let units = usize::from(*rest.get(1).filter(|_| is_extension(next))?);
        let length = match next {
            FRAGMENT => FRAGMENT_HEADER_LENGTH,
            AUTHENTICATION => (units + 2) * 4,
            _ => (units + 1) * 8,
        };
        let (header, after) = rest.split_at_checked(length)?;
        rest = after;
        Some((std::mem::replace(&mut next, header[0]), header))
    })
}

/// Takes extension headers into the network header, up to the transport header or a real fragment's header.
fn step_over_extensions(packet: &mut Packet, bytes: &[u8]) {
    let mut counts = [0u8; 256];
    for (kind, header) in extensions(bytes) {
        let count = &mut counts[usize::from(kind)];
        *count = count.saturating_add(1);
        check_extension(kind, header, *count, &mut packet.anomalies);
        if kind == FRAGMENT {
            let placement = u16::from_be_bytes([header[2], header[3]]);
            let id = u32::from_be_bytes([header[4], header[5], header[6], header[7]]);
            let fragment = Fragment { id, offset: placement & !7, more: placement & 1 != 0 };
            if fragment.more || fragment.offset != 0 {
                let is_ragged =
                    !(packet.body().len() + usize::from(packet.missing)).is_multiple_of(8);
                packet
                    .anomalies
                    .insert_if(fragment.more && is_ragged, Anomaly::Ipv6FragmentInvalidLength);
                packet.fragment = Some(fragment);
                return;
            }
            // RFC 6946: a datagram in one fragment is whole already.
            packet.anomalies.insert(Anomaly::Ipv6ExtensionUselessFragment);
        }
        packet.protocol = header[0];
        packet.network_header.end += header.len() as u32;
        packet.transport_header =
            Extent { start: packet.network_header.end, end: packet.network_header.end };
    }
    packet.anomalies.insert_if(is_extension(packet.protocol), Anomaly::Ipv6TruncatedExtension);
}

/// Checks the `count`th extension header of its kind.
fn check_extension(kind: u8, header: &[u8], count: u8, anomalies: &mut Anomalies) {
    use Anomaly::*;
    match kind {
        HOP_BY_HOP => {
            anomalies.insert_if(count > 1, Ipv6ExtensionDuplicateHopByHop);
            check_options(
                &header[2..],
                Ipv6HopByHopUnknownOption,
                Ipv6HopByHopOnlyPadding,
                anomalies,
            );
        }
        DESTINATION_OPTIONS => {
            // One may stand before a routing header, and one after.
            anomalies.insert_if(count > 2, Ipv6ExtensionDuplicateDestination);
            check_options(
                &header[2..],
                Ipv6DestinationUnknownOption,
                Ipv6DestinationOnlyPadding,
                anomalies,
            );
        }
        ROUTING => {
            anomalies.insert_if(count > 1, Ipv6ExtensionDuplicateRouting);
            anomalies.insert_if(header[2] == 0, Ipv6RoutingType0);
        }
        FRAGMENT => {
            anomalies.insert_if(count > 1, Ipv6ExtensionDuplicateFragment);
            anomalies.insert_if(header[1] != 0, Ipv6FragmentNonZeroReservedField);
        }
        AUTHENTICATION => {
            anomalies.insert_if(count > 1, Ipv6ExtensionDuplicateAuthentication);
            anomalies.insert_if(header[2..4] != [0, 0], Ipv6ExtensionAuthenticationReservedNotNull);
        }
        _ => {}
    }
}

fn check_options(
    mut rest: &[u8],
    unknown: Anomaly,
    only_padding: Anomaly,
    anomalies: &mut Anomalies,
) {
    const PAD_ONE: u8 = 0;
    const PAD: u8 = 1;
    const ROUTER_ALERT: u8 = 5;
    const JUMBO_PAYLOAD: u8 = 0xc2;
    const HOME_ADDRESS: u8 = 0xc9;
    let mut is_padding = true;
    while let [kind, after @ ..] = rest {
        rest = after;
        if *kind == PAD_ONE {
            continue;
        }
        let Some((data, after)) =
            rest.split_first().and_then(|(&length, rest)| rest.split_at_checked(length.into()))
        else {
            return anomalies.insert(Anomaly::Ipv6ExtensionInvalidOptionLength);
        };
        rest = after;
        is_padding &= *kind == PAD;
        anomalies.insert_if(*kind == PAD && data.is_empty(), Anomaly::Ipv6ZeroLengthPadding);
        anomalies.insert_if(
            !matches!(*kind, PAD | ROUTER_ALERT | JUMBO_PAYLOAD | HOME_ADDRESS),
            unknown,
        );
    }
    anomalies.insert_if(is_padding, only_padding);
}

/// The last address of a route that the packet has yet to finish.
pub fn final_destination(header: &[u8]) -> Option<&[u8]> {
    let (_, routing) = extensions(header).find(|&(kind, _)| kind == ROUTING)?;
    let (routing_type, segments_left, route) = (routing[2], routing[3], &routing[8..]);
    match routing_type {
        _ if segments_left == 0 => None,
        0 | 2 => route.rchunks_exact(16).next(),
        // Segment routing lists the route backwards.
        4 => route.get(..16),
        _ => None,
    }
}
