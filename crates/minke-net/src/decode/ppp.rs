//! PPP (RFC 1661), and the discovery that precedes it on Ethernet (RFC 2516).

use super::link::{Layer, Walker};
use super::{Anomaly, Undecoded, be16, ipv4, ipv6};

const IPV4: u16 = 0x0021;
const VAN_JACOBSON_UNCOMPRESSED: u16 = 0x002f;
const IPV6: u16 = 0x0057;

pub fn frame(walker: &mut Walker) -> Result<Layer, Undecoded> {
    const TOO_SMALL: Anomaly = Anomaly::PppPacketTooSmall;
    match walker.peek(TOO_SMALL)? {
        [0xff, 0x03] => walker.skip(2, TOO_SMALL)?,
        // Cisco's framing shares PPP's link type, and its addresses are no PPP protocol.
        [0x0f | 0x8f, 0] => return Ok(Layer::CiscoHdlc),
        _ => {}
    }
    // A protocol number ends with its first odd byte, so a leading zero may be left out.
    let protocol = match walker.take(TOO_SMALL)? {
        [low] if low & 1 == 1 => [0, low],
        [high] => [high, walker.take::<1>(TOO_SMALL)?[0]],
    };
    match (u16::from_be_bytes(protocol), walker.rest().len()) {
        (IPV4, ..ipv4::HEADER_LENGTH) => Err(Anomaly::PppIpv4PacketTooSmall.into()),
        (IPV4, _) => Ok(Layer::Ipv4),
        (IPV6, ..ipv6::HEADER_LENGTH) => Err(Anomaly::PppIpv6PacketTooSmall.into()),
        (IPV6, _) => Ok(Layer::Ipv6),
        (VAN_JACOBSON_UNCOMPRESSED, ..ipv4::HEADER_LENGTH) => {
            Err(Anomaly::PppVanJacobsonPacketTooSmall.into())
        }
        (VAN_JACOBSON_UNCOMPRESSED, _) => Err(Undecoded::NotIp),
        (0x0281 | 0x0283, _) => Ok(Layer::Mpls),
        (other, _) if is_well_known(other) => {
            Err(Undecoded::Foreign(Anomaly::PppUnsupportedProtocol))
        }
        _ => Err(Undecoded::Foreign(Anomaly::PppWrongType)),
    }
}

/// The classic network protocols, their control protocols, and link control with authentication.
fn is_well_known(protocol: u16) -> bool {
    let is_network = matches!(protocol, 0x0023..=0x0035 | 0x0201 | 0x0231 | 0x0233);
    let is_control = matches!(protocol, 0x8021..=0x802b | 0x8033 | 0x8035 | 0x8057 | 0x8281);
    let is_link = matches!(protocol, 0xc021..=0xc025 | 0xc223);
    protocol & 1 == 1 && (is_network || is_control || is_link)
}

/// Says whether a discovery packet is sound. None carries IP.
pub fn discovery(bytes: &[u8]) -> Undecoded {
    const CODES: [u8; 5] = [0x09, 0x07, 0x19, 0x65, 0xa7];
    let Some((&[_, code, _, _, high, low], rest)) = bytes.split_first_chunk() else {
        return Anomaly::PppoePacketTooSmall.into();
    };
    if !CODES.contains(&code) {
        return Anomaly::PppoeWrongCode.into();
    }
    let mut tags = rest.get(..u16::from_be_bytes([high, low]).into());
    while let Some(list) = tags {
        let Some(length) = be16(list, 2) else { return Undecoded::NotIp };
        tags = list.get(4 + usize::from(length)..);
    }
    Anomaly::PppoeMalformedTags.into()
}
