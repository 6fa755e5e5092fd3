//! The files in a `multipart/form-data` body (RFC 7578).

use std::ops::Range;

use memchr::memmem;

use super::disposition::parameter;
use super::fields::Event;
use super::opening::is_blank;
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

/// A part of a form that has a file name, as ranges of the body.
#[derive(Clone, Debug)]
pub(super) struct Upload {
    pub name: Range<usize>,
    pub content: Range<usize>,
    /// Whether a delimiter follows it.
    pub is_delimited: bool,
}

/// The files in a body, which may be cut short.
pub(super) fn uploads(
    body: &[u8],
    delimiter: &[u8],
    mut raise: impl FnMut(Event),
) -> impl Iterator<Item = Upload> {
    // The first delimiter needs no line break before it.
    let mut next = memmem::find(body, &delimiter[1..]).map(|at| at + delimiter.len() - 1);
    let finder = memmem::Finder::new(delimiter);
    let parts = std::iter::from_fn(move || {
        let start = next?;
        let end = finder.find(&body[start..]).map(|length| start + length);
        next = end.map(|end| end + delimiter.len());
        Some(match end {
            Some(end) => (start..end - usize::from(body[start..end].ends_with(b"\r")), true),
            None => (start..body.len(), false),
        })
    });
    parts.filter_map(move |(part, is_delimited)| upload(body, part, is_delimited, &mut raise))
}

fn upload(
    body: &[u8],
    part: Range<usize>,
    is_delimited: bool,
    raise: &mut impl FnMut(Event),
) -> Option<Upload> {
    let is_epilogue = body[part.clone()].starts_with(b"--");
    let mut lines = body[part.clone()].split_inclusive(|&byte| byte == b'\n');
    let mut offset = part.start + lines.next()?.len();
    let mut name = None;
    for line in lines {
        if matches!(line, b"\r\n" | b"\n") {
            let content = offset + line.len()..part.end;
            return Some(Upload { name: name?, content, is_delimited });
        }
        if !is_epilogue && line.ends_with(b"\n") && !is_blank(line[0]) && !line.contains(&b':') {
            raise(Event::MultipartInvalidHeader);
        }
        name = name.or_else(|| {
            let found = parameter(line, b"filename").or_else(|| parameter(line, b"filename*"))?;
            Some(offset + found.start..offset + found.end)
        });
        offset += line.len();
    }
    if is_delimited && name.is_some() {
        raise(Event::MultipartNoFiledata);
    } else if is_delimited && !is_epilogue && !body[part].ends_with(b"\n") {
        raise(Event::MultipartGenericError);
    }
    None
}
