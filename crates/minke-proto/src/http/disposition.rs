//! The parameters of `Content-Disposition` (RFC 6266).

use std::ops::Range;

use crate::text::starts_with_caseless;

/// Where the value of a parameter is in `header`, without its quotes. Escapes stay as they are.
pub(super) fn parameter(header: &[u8], name: &[u8]) -> Option<Range<usize>> {
    let mut at = 0;
    while let Some(&byte) = header.get(at) {
        if byte == b'"' {
            at = closing_quote(header, at + 1);
        } else if (at == 0 || b";: \t".contains(&header[at - 1]))
            && starts_with_caseless(&header[at..], name)
            && let Some(rest) = header[at + name.len()..].trim_ascii_start().strip_prefix(b"=")
        {
            return Some(value(header, header.len() - rest.trim_ascii_start().len()));
        }
        at += 1;
    }
    None
}

fn value(header: &[u8], start: usize) -> Range<usize> {
    let rest = &header[start..];
    if rest.starts_with(b"\"") {
        return start + 1..closing_quote(header, start + 1);
    }
    let length = memchr::memchr(b';', rest).unwrap_or(rest.len());
    start..start + rest[..length].trim_ascii_end().len()
}

/// The end of `header` stands in for a missing quote.
fn closing_quote(header: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = header.get(at) {
        match byte {
            b'"' => return at,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    header.len()
}
