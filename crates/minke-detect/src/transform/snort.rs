//! Snort 3's views of HTTP's raw buffers.

use minke_rules::model::{SnortView, UriPart};

use super::{lines, percent_decode};

pub(super) fn apply(view: &SnortView, input: &[u8], out: &mut Vec<u8>) -> Option<()> {
    match view {
        SnortView::UriPart(part) => out.extend_from_slice(uri_part(input, *part)?),
        SnortView::NormalUri => minke_proto::normalize_as_snort(input, out),
        SnortView::Decoded { plus_is_space } => percent_decode(input, *plus_is_space, out),
        SnortView::WithoutCookies => {
            let is_cookie =
                |line: &&[u8]| value(line, b"cookie").or(value(line, b"set-cookie")).is_some();
            out.extend(lines(input).filter(|line| !is_cookie(line)).flatten());
        }
        SnortView::HeaderValue(name) => {
            let mut values = lines(input).filter_map(|line| value(line, name));
            out.extend_from_slice(values.next()?);
            values.for_each(|value| out.extend(b",".iter().chain(value)));
        }
        SnortView::Parameter { name, caseless } => {
            let (found, rest) = input.split_at_checked(name.len())?;
            let is_it = *found == **name || (*caseless && found.eq_ignore_ascii_case(name));
            out.extend_from_slice(rest.strip_prefix(b"=").filter(|_| is_it)?);
        }
    }
    Some(())
}

/// The value of a header line, if it has this name.
fn value<'a>(line: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let (found, value) = split(line, b':');
    value.filter(|_| found.trim_ascii().eq_ignore_ascii_case(name)).map(<[u8]>::trim_ascii)
}

fn split(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(separator, text).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

fn uri_part(target: &[u8], part: UriPart) -> Option<&[u8]> {
    let (rest, fragment) = split(target, b'#');
    let (rest, query) = split(rest, b'?');
    let (scheme, authority, path) = match split(rest, b':') {
        (scheme, Some([b'/', b'/', after @ ..])) if !rest.starts_with(b"/") => {
            let (authority, path) =
                after.split_at(memchr::memchr(b'/', after).unwrap_or(after.len()));
            (Some(scheme), Some(authority), path)
        }
        // The target of `CONNECT`.
        (_, Some(_)) if !rest.contains(&b'/') => (None, Some(rest), &[][..]),
        _ => (None, None, rest),
    };
    let host_and_port = authority.map(|authority| {
        let colon = memchr::memrchr(b':', authority).filter(|&at| !authority[at..].contains(&b']'));
        colon.map_or((authority, None), |at| (&authority[..at], Some(&authority[at + 1..])))
    });
    match part {
        UriPart::Scheme => scheme,
        UriPart::Host => Some(host_and_port?.0),
        UriPart::Port => host_and_port?.1,
        UriPart::Path => Some(path).filter(|path| !path.is_empty()),
        UriPart::Query => query,
        UriPart::Fragment => fragment,
    }
}
