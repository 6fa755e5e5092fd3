//! Recognising DNS, which has no signature: leniently on its own port, strictly on others.

use minke_net::Direction;

use super::message::{HEADER_SIZE, Header, Question, Resource, Z_FLAG};
use crate::parser::{Sample, Transport, Verdict};
use crate::reader::Reader;

const PORT: u16 = 53;
/// NetBIOS names, mDNS and LLMNR borrow the format, but rules about DNS are not meant for them.
const LOOKALIKE_PORTS: [u16; 3] = [137, 5353, 5355];
/// The longest first message of a stream that is awaited on another port.
const FOREIGN_LENGTH_LIMIT: usize = 1024;

pub(super) fn probe(sample: &Sample<'_>) -> Verdict {
    let mut reader = Reader(sample.bytes);
    let length = match sample.transport {
        Transport::Stream => reader.u16().map(usize::from),
        Transport::Datagram => Some(sample.bytes.len()),
    };
    let Some((length, header)) = length.zip(Header::read(&mut reader)) else {
        return Verdict::Undecided;
    };
    let is_dns = if sample.ports.contains(PORT) {
        let fits = HEADER_SIZE + 2 * (usize::from(header.questions) + header.records()) <= length;
        let asks = sample.transport == Transport::Datagram && header.questions > 0;
        fits && (!asks || Question::read(&mut reader).is_some())
    } else if LOOKALIKE_PORTS.into_iter().any(|port| sample.ports.contains(port))
        || !is_ordinary(&header, length)
        || sample.transport == Transport::Stream && length > FOREIGN_LENGTH_LIMIT
    {
        false
    } else {
        let Some(sections) = reader.bytes(length - HEADER_SIZE) else { return Verdict::Undecided };
        let mut reader = Reader(sections);
        Question::read(&mut reader).is_some_and(|question| question.class == 1)
            && Resource::skip(&mut reader, header.records())
            && reader.is_empty()
    };
    if is_dns { Verdict::Yes(header.direction()) } else { Verdict::No }
}

/// Whether the header is that of an everyday query or answer, `length` bytes long.
pub(super) fn is_ordinary(header: &Header, length: usize) -> bool {
    const SHORTEST_QUESTION: usize = 5;
    const SHORTEST_RECORD: usize = 11;
    let is_bare = header.answers == 0 && header.authorities == 0 && header.additionals <= 2;
    (is_bare || header.direction() == Direction::ToClient)
        && header.questions == 1
        && header.opcode() == 0
        && header.flags & Z_FLAG == 0
        && HEADER_SIZE + SHORTEST_QUESTION + SHORTEST_RECORD * header.records() <= length
}
