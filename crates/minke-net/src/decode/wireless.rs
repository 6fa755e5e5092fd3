//! IEEE 802.11, and the headers that capture tools put before it.

use minke_capture::LinkType;

use super::link::{Layer, Walker};
use super::{Anomaly, Undecoded, field};

const TOO_SMALL: Anomaly = Anomaly::WirelessPacketTooSmall;
const SNAP: &[u8] = &[0xaa, 0xaa, 3];

pub fn radiotap(walker: &mut Walker) -> Result<Layer, Undecoded> {
    radio_header(walker)?;
    Ok(Layer::Wireless)
}

pub fn per_packet_information(walker: &mut Walker) -> Result<Layer, Undecoded> {
    let link = LinkType(u16::from_le_bytes(field(&radio_header(walker)?, 4)));
    Layer::of(link).ok_or(Undecoded::UnsupportedLinkType)
}

/// Both radio headers have their length in the same place.
fn radio_header(walker: &mut Walker) -> Result<[u8; 8], Anomaly> {
    let header: [u8; 8] = walker.peek(TOO_SMALL)?;
    let length = usize::from(u16::from_le_bytes(field(&header, 2)));
    if length < header.len() {
        return Err(TOO_SMALL);
    }
    walker.skip(length, TOO_SMALL)?;
    Ok(header)
}

pub fn data_frame(walker: &mut Walker) -> Result<Layer, Undecoded> {
    let [kind, flags] = walker.peek(TOO_SMALL)?;
    let carries_data = kind & 0x4f == 0x08;
    let encrypted = flags & 0x40 != 0;
    if !carries_data || encrypted {
        return Err(Undecoded::NotIp);
    }
    let has_fourth_address = flags & 0x03 == 0x03;
    walker.skip(if has_fourth_address { 30 } else { 24 }, TOO_SMALL)?;

    let has_quality_of_service = kind & 0x80 != 0;
    if has_quality_of_service {
        let [control, _] = walker.peek(TOO_SMALL)?;
        let has_throughput_control = flags & 0x80 != 0;
        walker.skip(if has_throughput_control { 6 } else { 2 }, TOO_SMALL)?;
        let is_aggregate = control & 0x80 != 0;
        if is_aggregate {
            walker.skip(14, TOO_SMALL)?;
        }
    }
    // Some drivers pad the header to a multiple of four bytes.
    if !walker.rest().starts_with(SNAP) && walker.rest().get(2..5) == Some(SNAP) {
        walker.skip(2, TOO_SMALL)?;
    }
    Ok(Layer::LogicalLink)
}
