//! The IPv4 header and its options.

use super::options::{BrokenOption, END, NO_OPERATION, options};
use super::{Anomalies, Anomaly, Undecoded, field, transport};
use crate::{Extent, Fragment, IpVersion, Packet};

pub const HEADER_LENGTH: usize = 20;
const MORE_FRAGMENTS: u16 = 0x2000;
const OFFSET_MASK: u16 = 0x1fff;

const RECORD_ROUTE: u8 = 7;
const QUICK_START: u8 = 25;
const TIMESTAMP: u8 = 68;
const SECURITY: u8 = 130;
const LOOSE_SOURCE_ROUTE: u8 = 131;
const EXTENDED_SECURITY: u8 = 133;
const COMMERCIAL_SECURITY: u8 = 134;
const STREAM_ID: u8 = 136;
const STRICT_SOURCE_ROUTE: u8 = 137;
const ROUTER_ALERT: u8 = 148;

/// Decodes the packet that starts at `at`.
#[inline(always)]
pub(super) fn decode(bytes: &[u8], at: usize) -> Result<Packet, Undecoded> {
    let captured = &bytes[at..];
    let header = captured.first_chunk::<HEADER_LENGTH>().ok_or(Anomaly::Ipv4PacketTooSmall)?;
    if header[0] >> 4 != 4 {
        return Err(Anomaly::Ipv4WrongIpVersion.into());
    }
    let header_length = usize::from(header[0] & 0x0f) * 4;
    if header_length < HEADER_LENGTH {
        return Err(Anomaly::Ipv4HeaderLengthTooSmall.into());
    }
    let length = match u16::from_be_bytes(field(header, 2)) {
        // Segmentation offload leaves the length for the network card to fill in.
        0 => captured.len(),
        length => usize::from(length),
    };
    if length < header_length {
        return Err(Anomaly::Ipv4LengthSmallerThanHeaderLength.into());
    }
    let option_bytes =
        captured.get(HEADER_LENGTH..header_length).ok_or(Anomaly::Ipv4TruncatedPacket)?;

    let addresses = [12, 16].map(|at| u128::from(u32::from_be_bytes(field(header, at))));
    let end = at + length.min(captured.len());
    let mut packet =
        Packet::bare(IpVersion::V4, addresses, header[9], Extent::new(at, at + header_length), end);
    if !option_bytes.is_empty() {
        packet.anomalies = check_options(option_bytes)?;
    }
    if length > captured.len() {
        packet.missing = (length - captured.len()) as u16;
        packet.anomalies.insert(Anomaly::Ipv4TruncatedPacket);
    }
    let placement = u16::from_be_bytes(field(header, 6));
    if placement & (MORE_FRAGMENTS | OFFSET_MASK) == 0 {
        transport::decode(&mut packet, bytes);
    } else {
        let id = u16::from_be_bytes(field(header, 4)).into();
        packet.fragment = Some(Fragment {
            id,
            offset: (placement & OFFSET_MASK) * 8,
            more: placement & MORE_FRAGMENTS != 0,
        });
    }
    Ok(packet)
}

/// Fails where the list cannot be followed. Hosts drop such a packet, so it must not enter a stream.
#[cold]
fn check_options(bytes: &[u8]) -> Result<Anomalies, Anomaly> {
    let mut anomalies = Anomalies::default();
    // Four bytes are enough for the standard, but Suricata reports less than a multiple of eight.
    anomalies.insert_if(!bytes.len().is_multiple_of(8), Anomaly::Ipv4OptionPaddingRequired);
    let mut seen = [false; 256];
    for option in options(bytes) {
        let (kind, length) = match option {
            Ok((END | NO_OPERATION, _)) => continue,
            Ok((kind, option)) => (kind, option.len()),
            Err(BrokenOption::BadLength) => return Err(Anomaly::Ipv4OptionInvalidLength),
            Err(BrokenOption::NoLength) => {
                anomalies.insert(Anomaly::Ipv4OptionEndRequired);
                break;
            }
        };
        let length_is_valid = match kind {
            RECORD_ROUTE | LOOSE_SOURCE_ROUTE | STRICT_SOURCE_ROUTE | SECURITY
            | EXTENDED_SECURITY => length >= 3,
            STREAM_ID | ROUTER_ALERT => length == 4,
            TIMESTAMP => length >= 5,
            QUICK_START => length >= 8,
            COMMERCIAL_SECURITY => length >= 10,
            _ => {
                anomalies.insert(Anomaly::Ipv4OptionInvalid);
                continue;
            }
        };
        anomalies.insert_if(!length_is_valid, Anomaly::Ipv4OptionInvalidLength);
        anomalies.insert_if(
            std::mem::replace(&mut seen[usize::from(kind)], true),
            Anomaly::Ipv4OptionDuplicate,
        );
    }
    for option in options(bytes).flatten() {
        if let (
            RECORD_ROUTE | LOOSE_SOURCE_ROUTE | STRICT_SOURCE_ROUTE,
            &[_, length, pointer, ..],
        ) = option
        {
            let points_at_an_address =
                pointer >= 4 && pointer.is_multiple_of(4) && pointer - 1 <= length;
            anomalies.insert_if(!points_at_an_address, Anomaly::Ipv4OptionMalformed);
        }
    }
    Ok(anomalies)
}

/// The last address of a source route that the packet has yet to finish.
pub fn final_destination(header: &[u8]) -> Option<&[u8]> {
    options(&header[HEADER_LENGTH..]).flatten().find_map(|option| match option {
        (LOOSE_SOURCE_ROUTE | STRICT_SOURCE_ROUTE, [_, length, pointer, route @ ..])
            if pointer <= length =>
        {
            route.rchunks_exact(4).next()
        }
        _ => None,
    })
}
