//! The files in a `multipart/form-data` body (RFC 7578).

use std::ops::Range;

use memchr::memmem;

use crate::text::{find_caseless, starts_with_caseless};

/// RFC 2046 allows 70 bytes; servers take more.
const BOUNDARY_LIMIT: usize = 1024;

/// The line break, dashes and boundary that separate the parts, if the type is multipart.
pub(super) fn delimiter(content_type: &[u8]) -> Option<Vec<u8>> {
    if !starts_with_caseless(content_type, b"multipart/") {
        return None;
    }
    let after_name = &content_type[find_caseless(content_type, b"boundary")? + 8..];
    let boundary = match after_name.trim_ascii_start().strip_prefix(b"=")?.trim_ascii_start() {
        [b'"', quoted @ ..] => quoted.split(|&byte| byte == b'"').next()?,
        bare => bare.split(|byte| b";, \t".contains(byte)).next()?,
    };
    (1..=BOUNDARY_LIMIT).contains(&boundary.len()).then(|| [b"\n--", boundary].concat())
}

/// The content of each part that has a file name. The body may be cut short.
pub(super) fn files(body: &[u8], delimiter: &[u8]) -> impl Iterator<Item = Range<usize>> {
    // The first delimiter needs no line break before it.
    let mut next = memmem::find(body, &delimiter[1..]).map(|at| at + delimiter.len() - 1);
    let finder = memmem::Finder::new(delimiter);
    let parts = std::iter::from_fn(move || {
        let start = next?;
        let end = finder.find(&body[start..]).map(|length| start + length);
        next = end.map(|end| end + delimiter.len());
        Some(match end {
            Some(end) => start..end - usize::from(body[start..end].ends_with(b"\r")),
            None => start..body.len(),
        })
    });
    parts
        .filter_map(|part| Some(part.start + file_start(&body[part.clone()])?..part.end))
        .filter(|content| !content.is_empty())
}

/// Where the content starts, if the part's headers name a file.
fn file_start(part: &[u8]) -> Option<usize> {
    let mut lines = part.split_inclusive(|&byte| byte == b'\n');
    let mut offset = lines.next()?.len();
    let mut named = false;
    for line in lines {
        offset += line.len();
        if matches!(line, b"\r\n" | b"\n") {
            return named.then_some(offset);
        }
        named |= find_caseless(line, b"filename").is_some_and(|at| {
            matches!(line[at + 8..].trim_ascii_start().first(), Some(b'=' | b'*'))
        });
    }
    None
}
