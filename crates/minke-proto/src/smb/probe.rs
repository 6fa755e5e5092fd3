//! Recognising SMB: by its mark on any port, and by less on its own.

use minke_net::Direction::ToServer;

use super::header::{Envelope, Header, NETBIOS_SIZE, VERSION_1_MARK, VERSION_2_MARK};
use super::header::{VERSION_1_SIZE, VERSION_2_SIZE};
use crate::parser::{Sample, Verdict};

const PORTS: [u16; 2] = [139, 445];
/// How far a message is searched for in a flow that was picked up midway.
const SEARCH_LIMIT: usize = 4096;

pub(super) fn probe(sample: &Sample<'_>) -> Verdict {
    let is_usual_port = PORTS.into_iter().any(|port| sample.ports.contains(port));
    match sample.bytes {
        [0x81] | [0x81, 0] | [0x81, 0, 0] | [0x81, 0, 0, _] => return Verdict::Undecided,
        // A session request, with the first letter of an encoded name.
        [0x81, 0, 0, 68..=255, 32, ..] => return Verdict::Yes(ToServer),
        _ => {}
    }
    if !(is_usual_port && (sample.unsure || sample.bytes[0] == 0x85)) {
        return if sample.bytes[0] == 0 { message(sample, sample.bytes) } else { Verdict::No };
    }
    let window = &sample.bytes[..sample.bytes.len().min(SEARCH_LIMIT)];
    match window.windows(8).position(|front| matches!(Envelope::of(front), Envelope::Message(_))) {
        Some(start) => message(sample, &sample.bytes[start..]),
        None if window.len() < SEARCH_LIMIT => Verdict::Undecided,
        None => Verdict::No,
    }
}

fn message(sample: &Sample<'_>, bytes: &[u8]) -> Verdict {
    match Envelope::of(bytes) {
        // Others start with a length too. Waiting for the mark would hold up a short greeting.
        Envelope::Needs(_) if bytes.get(NETBIOS_SIZE).is_some_and(|&mark| mark < 0xfc) => {
            Verdict::No
        }
        Envelope::Needs(_) => Verdict::Undecided,
        Envelope::Control(_) | Envelope::Invalid => Verdict::No,
        Envelope::Message(_) if !sample.unsure => Verdict::Yes(sample.direction),
        Envelope::Message(_) => {
            let message = &bytes[NETBIOS_SIZE..];
            let size = match message[0] {
                VERSION_1_MARK => VERSION_1_SIZE,
                VERSION_2_MARK => VERSION_2_SIZE,
                _ if PORTS.contains(&sample.ports.client) => {
                    return Verdict::Yes(sample.direction.opposite());
                }
                _ => return Verdict::Yes(sample.direction),
            };
            let header = message.get(..size).and_then(Header::read);
            header.map_or(Verdict::Undecided, |header| Verdict::Yes(header.direction()))
        }
    }
}
