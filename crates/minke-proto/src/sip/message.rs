//! The syntax of a message (RFC 3261, section 7).

use crate::text::{decimal, starts_with_caseless};

#[derive(Clone, Copy, Debug)]
pub(super) enum StartLine<'a> {
    Request { method: &'a [u8], uri: &'a [u8], version: &'a [u8] },
    Response { version: &'a [u8], code: &'a [u8], reason: &'a [u8] },
}

impl<'a> StartLine<'a> {
    pub fn read(line: &'a [u8]) -> Option<Self> {
        let is_version = |word| starts_with_caseless(word, b"SIP/");
        let mut words = line.trim_ascii_end().splitn(3, |&byte| byte == b' ');
        let (first, second, rest) = (words.next()?, words.next()?, words.next().unwrap_or(&[]));
        if is_version(first) {
            decimal(second).map(|_| Self::Response { version: first, code: second, reason: rest })
        } else {
            let is_method = !first.is_empty() && first.iter().all(u8::is_ascii_graphic);
            let request = Self::Request { method: first, uri: second, version: rest };
            (is_method && is_version(rest)).then_some(request)
        }
    }
}

/// The first line, with its ending, and what follows.
pub(super) fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1))
}

pub(super) fn is_empty_line(line: &[u8]) -> bool {
    matches!(line, b"\r\n" | b"\n")
}

/// The headers and, if the empty line after them is there, the body.
pub(super) fn split_headers(text: &[u8]) -> (&[u8], Option<&[u8]>) {
    let mut rest = text;
    while !rest.is_empty() {
        let (line, after) = split_line(rest);
        if is_empty_line(line) {
            return (&text[..text.len() - rest.len()], Some(after));
        }
        rest = after;
    }
    (text, None)
}

/// The name and value of each header. A folded value keeps its line breaks.
pub(super) fn headers(mut text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let folded_lines = std::iter::from_fn(move || {
        let mut rest = split_line(text).1;
        while matches!(rest, [b' ' | b'\t', ..]) {
            rest = split_line(rest).1;
        }
        text.split_off(..text.len() - rest.len()).filter(|header| !header.is_empty())
    });
    folded_lines.filter_map(|header| {
        let colon = memchr::memchr(b':', header)?;
        Some((header[..colon].trim_ascii(), header[colon + 1..].trim_ascii()))
    })
}

/// Whether `name` is one of a header's `spellings`.
pub(super) fn is_named(name: &[u8], spellings: &[&str]) -> bool {
    spellings.iter().any(|spelling| name.eq_ignore_ascii_case(spelling.as_bytes()))
}

pub(super) const CONTENT_LENGTH_NAMES: &[&str] = &["content-length", "l"];

/// The length of the body that a head announces.
pub(super) fn content_length(head: &[u8]) -> u64 {
    let mut headers = headers(split_line(head).1);
    let header = headers.find(|(name, _)| is_named(name, CONTENT_LENGTH_NAMES));
    header.and_then(|(_, value)| decimal(value)).unwrap_or(0)
}
