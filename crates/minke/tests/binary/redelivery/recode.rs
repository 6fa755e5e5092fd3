//! Chunks and compresses the bodies of HTTP messages.

use std::io::Read;

use fastrand::Rng;
use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};
use memchr::memmem::find;
use minke_craft::Side;

use super::conversation::Conversation;

/// Returns whether anything changed.
pub fn recode(conversation: &mut Conversation, random: &mut Rng) -> bool {
    let mut has_changed = false;
    for (side, message) in conversation.turns.iter_mut().filter(|_| conversation.is_tcp) {
        if let Some(new) = recoded(*side, message, random) {
            (*message, has_changed) = (new, true);
        }
    }
    has_changed
}

/// Only for one message, with a body that is sent as it is.
fn recoded(side: Side, message: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let (head, body) = message.split_at(find(message, b"\r\n\r\n")? + 4);
    let (length, lower) =
        (format!("\r\nContent-Length: {}\r\n", body.len()), head.to_ascii_lowercase());
    let at = find(head, length.as_bytes())?;
    if body.is_empty()
        || find(head, b"HTTP/1.1").is_none()
        || [&b"t-encoding:"[..], b"r-encoding:"].iter().any(|name| find(&lower, name).is_some())
    {
        return None;
    }
    let (mut headers, mut coded, level) =
        (String::from("\r\n"), Vec::new(), Compression::new(random.u32(..=9)));
    let (name, mut reader): (_, Box<dyn Read>) = match random.u8(..3) {
        0 if side == Side::Server => (Some("gzip"), Box::new(GzEncoder::new(body, level))),
        1 if side == Side::Server => (Some("deflate"), Box::new(ZlibEncoder::new(body, level))),
        _ => (None, Box::new(body)),
    };
    reader.read_to_end(&mut coded).unwrap();
    headers.extend(name.map(|name| format!("Content-Encoding: {name}\r\n")));
    if name.is_some() && random.bool() {
        headers += &format!("Content-Length: {}\r\n", coded.len());
    } else {
        headers += "Transfer-Encoding: chunked\r\n";
        let chunk =
            |bytes: &[u8]| [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat();
        coded = coded.chunks(random.usize(1..40)).chain([&[][..]]).flat_map(chunk).collect();
    }
    Some([&head[..at], headers.as_bytes(), &head[at + length.len()..], &coded].concat())
}
