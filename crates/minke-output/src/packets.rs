//! The packets of alerts, as a pcap file.

use minke_capture::{LinkType, Timestamp};
use minke_net::IpVersion;

/// Version 2.4, microseconds, frames of up to 1 MiB, Ethernet.
pub(crate) const PREAMBLE: &[u8] =
    b"\xd4\xc3\xb2\xa1\x02\0\x04\0\0\0\0\0\0\0\0\0\0\0\x10\0\x01\0\0\0";
const RECORD_HEADER: usize = 16;

/// A file has one link type, so a frame of any other gets a blank Ethernet header in place of its own.
pub(crate) fn push_frame(out: &mut Vec<u8>, time: Timestamp, link: LinkType, frame: &[u8]) {
    let mut ethernet = [0; 14];
    let (header, rest) = match minke_net::decode(link, frame) {
        Ok(packet) if link != LinkType::ETHERNET => {
            ethernet[12..].copy_from_slice(if packet.version == IpVersion::V4 {
                &[0x08, 0]
            } else {
                &[0x86, 0xdd]
            });
            (&ethernet[..], &frame[packet.network_header.start as usize..])
        }
        _ => (&[][..], frame),
    };
    let (length, micros) =
        ((header.len() + rest.len()) as u32, (time.nanos() / 1000 % 1_000_000) as u32);
    out.extend(
        [time.seconds() as u32, micros, length, length].map(u32::to_le_bytes).as_flattened(),
    );
    out.extend(header.iter().chain(rest));
}

pub(crate) fn count(records: &[u8]) -> u64 {
    let after_first = |&records: &&[u8]| {
        let length = u32::from_le_bytes(*records.get(8..)?.first_chunk()?) as usize;
        Some(RECORD_HEADER + length)
    };
    let rests = std::iter::successors(Some(records), |rest| rest.get(after_first(rest)?..));
    rests.filter(|rest| !rest.is_empty()).count() as u64
}
