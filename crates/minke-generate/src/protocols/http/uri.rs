//! From a request's target to `http.uri`, and back.

use crate::protocols::split_once;

/// A target that decodes to `uri`.
pub(super) fn encode(uri: &[u8]) -> Vec<u8> {
    let mut target = Vec::new();
    for (index, &byte) in uri.iter().enumerate() {
        if byte.is_ascii_graphic() && byte != b'#' && escape_at(&uri[index..]).is_none() {
            target.push(byte);
        } else {
            target.extend(format!("%{byte:02X}").bytes());
        }
    }
    target
}

/// What engines make of a target, as far as is needed to see that a rule's bytes would be lost.
pub(super) fn normalise(target: &[u8]) -> Vec<u8> {
    let (path, query) = match split_once(target, "?") {
        Some((path, _)) => target.split_at(path.len()),
        None => (target, &[][..]),
    };
    let mut path = decode(path);
    for byte in &mut path {
        match byte {
            b'\\' => *byte = b'/',
            0x80.. => *byte = b'?',
            _ => {}
        }
    }
    path.dedup_by(|second, first| [*first, *second] == *b"//");
    let mut segments = Vec::new();
    for segment in path.split(|&byte| byte == b'/') {
        match segment {
            b"." => {}
            b".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    [segments.join(&b'/'), decode(query)].concat()
}

fn decode(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    while let [first, ..] = text {
        let (byte, length) = escape_at(text).map_or((*first, 1), |byte| (byte, 3));
        plain.push(byte);
        text = &text[length..];
    }
    plain
}

fn escape_at(text: &[u8]) -> Option<u8> {
    let [b'%', high, low, ..] = *text else { return None };
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}
