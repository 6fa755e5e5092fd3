//! The client's hello of Google QUIC: a table of tags, and then their values.

use md5::{Digest, Md5};

use super::fields::{CYU_HASH, CYU_STRING, SNI, USER_AGENT};
use super::record::Note;
use crate::Part;
use crate::reader::Reader;
use crate::text::{LOWER_HEX, push_decimal, push_hex};

const HELLO: &[u8] = b"CHLO";
/// The most tags that a server takes.
const TAG_LIMIT: u16 = 128;
/// The first version that has a CYU fingerprint.
const FIRST_CYU_VERSION: u8 = 43;

/// Fills `part` if the packet holds a hello. It is searched for, as the frames before it differ with
/// every version.
pub(super) fn read_hello(part: &mut Part, version: u8, packet: &[u8]) -> Option<()> {
    let mut reader = Reader(&packet[memchr::memmem::find(packet, HELLO)? + HELLO.len()..]);
    let count = reader.u16_le().filter(|&count| count <= TAG_LIMIT)?;
    let _padding = reader.u16()?;
    let (table, _) = reader.bytes(usize::from(count) * 8)?.as_chunks::<8>();
    let mut start = 0;
    for entry in table {
        let end = Reader(&entry[4..]).u32_le()? as usize;
        let known = match &entry[..4] {
            b"SNI\0" => Some((SNI, Note::ServerName)),
            b"UAID" => Some((USER_AGENT, Note::UserAgent)),
            _ => None,
        };
        if let Some(((field, note), value)) = known.zip(reader.0.get(start..end)) {
            let value = part.append(value);
            part.set(field, value.clone());
            part.note_text(note as u8, value);
        }
        start = start.max(end);
    }
    if version >= FIRST_CYU_VERSION {
        set_fingerprint(part, version, table);
    }
    Some(())
}

fn set_fingerprint(part: &mut Part, version: u8, table: &[[u8; 8]]) {
    let text = part.write(|out| {
        push_decimal(out, version);
        for (index, entry) in table.iter().enumerate() {
            out.push(if index == 0 { b',' } else { b'-' });
            out.extend(entry[..4].iter().filter(|&&letter| letter != 0));
        }
    });
    let digest = Md5::digest(&part.bytes[text.clone()]);
    let hash = part.write(|out| push_hex(out, &digest, LOWER_HEX, b""));
    part.set(CYU_STRING, text.clone());
    part.set(CYU_HASH, hash.clone());
    part.note_text(Note::CyuString as u8, text);
    part.note_text(Note::CyuHash as u8, hash);
}
