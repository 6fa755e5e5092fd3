//! The buffers of HTTP, filled from a decoded block of headers.

use std::ops::Range;

use minke_net::Direction::{ToClient, ToServer};

use super::block::Header;
use super::fields::{Event, HEADER_NAME};
use crate::http::{Authority, Codings, ContentRange, Name, fields, normalize_uri};
use crate::{Context, Part};

/// What a head says about its body, and about the connection.
#[derive(Debug)]
pub(super) struct Head {
    pub codings: Option<Codings>,
    pub range: Option<ContentRange>,
    /// Whether it is the request of HTTP/1 that brought about an upgrade.
    pub is_upgrade: bool,
    /// That request's `HTTP2-Settings`.
    pub settings: Option<Range<usize>>,
}

/// Fills a part whose bytes are the lines of `headers`. Only the first may be an upgrade's request.
pub(super) fn read(context: &Context, part: &mut Part, headers: &[Header], is_first: bool) -> Head {
    let find = |part: &Part, name: &[u8]| {
        let is_it = |header: &&Header| part.bytes[header.name.clone()].eq_ignore_ascii_case(name);
        headers.iter().find(is_it).map(|header| header.value.clone())
    };
    let is_upgrade =
        is_first && find(part, b"upgrade").is_some_and(|value| part.bytes[value] == *b"h2c");
    set_lists(context, part, headers);
    // HTTP/1 has shown the values of an upgrade's request, and Suricata does not show them again.
    if !is_upgrade {
        set_values(part, headers);
    }
    match part.direction {
        ToServer => {
            set_request_line(context, part, find(part, b":method"), find(part, b":path"));
            set_host(part, find(part, b":authority"), find(part, b"host"));
        }
        ToClient => set_status_line(part, find(part, b":status")),
    }
    let range = find(part, b"content-range").map(|value| ContentRange::parse(&part.bytes[value]));
    if range.is_some_and(|range| !range.is_valid()) {
        part.raise(Event::InvalidRange);
    }
    let codings = find(part, b"content-encoding")
        .map(|value| Codings::parse(&part.bytes[value], context.config.decompress_layer_limit).0);
    let settings = find(part, b"http2-settings").filter(|_| is_upgrade);
    Head { codings, range, is_upgrade, settings }
}

/// Sets the buffers that each side of every transaction has, whatever was sent.
pub(super) fn set_constants(part: &mut Part) {
    part.set_bytes(fields::VERSION, b"HTTP/2");
    if part.direction == ToClient {
        part.set(fields::STATUS_MESSAGE, 0..0);
    }
}

fn set_lists(context: &Context, part: &mut Part, headers: &[Header]) {
    let (cookie, single) = match part.direction {
        ToServer => (Name::Cookie, fields::REQUEST_HEADER),
        ToClient => (Name::SetCookie, fields::RESPONSE_HEADER),
    };
    let Some(last) = headers.last() else { return };
    part.set(fields::RAW_HEADER, 0..last.value.end + 2);
    for Header { name, value } in headers {
        part.set(single, name.start..value.end);
        part.set(HEADER_NAME, name.clone());
    }
    if context.wants(fields::HEADER) {
        part.set_with(fields::HEADER, |bytes| {
            for Header { name, value } in headers {
                if Name::of(&bytes[name.clone()]) != Some(cookie) {
                    bytes.extend_from_within(name.start..value.end + 2);
                }
            }
        });
    }
    if context.wants(fields::HEADER_NAMES) {
        part.set_with(fields::HEADER_NAMES, |bytes| {
            for header in headers {
                bytes.extend_from_slice(b"\r\n");
                bytes.extend_from_within(header.name.clone());
            }
            bytes.extend_from_slice(b"\r\n\r\n");
        });
    }
}

/// Sets the buffers of single headers, joining the values of those that are repeated.
fn set_values(part: &mut Part, headers: &[Header]) {
    let mut values: Vec<_> = headers
        .iter()
        .filter_map(|header| {
            let field = Name::of(&part.bytes[header.name.clone()])?.field(part.direction)?;
            Some((field, header.value.clone()))
        })
        .collect();
    values.sort_by_key(|&(field, _)| field);
    for twins in values.chunk_by(|one, other| one.0 == other.0) {
        match twins {
            [] => {}
            [(field, value)] => part.set(*field, value.clone()),
            [(field, first), later @ ..] => part.set_with(*field, |bytes| {
                bytes.extend_from_within(first.clone());
                for (_, value) in later {
                    bytes.extend_from_slice(b", ");
                    bytes.extend_from_within(value.clone());
                }
            }),
        }
    }
}

fn set_request_line(
    context: &Context,
    part: &mut Part,
    method: Option<Range<usize>>,
    target: Option<Range<usize>>,
) {
    if let Some(target) = &target {
        part.set(fields::RAW_URI, target.clone());
        if context.wants(fields::PARAMETER) {
            crate::http::set_query_parameters(part, target.clone());
        }
        // Suricata 7 leaves the target as it was sent, so rules may expect either form.
        part.set(fields::URI, target.clone());
        if context.wants(fields::URI) {
            let normal = normalize_uri(&mut part.bytes, target.clone(), &context.config).range;
            if part.bytes[normal.clone()] != part.bytes[target.clone()] {
                part.set(fields::URI, normal);
            }
        }
    }
    let Some(method) = method else { return };
    part.set(fields::METHOD, method.clone());
    if context.wants(fields::REQUEST_LINE) {
        part.set_with(fields::REQUEST_LINE, |bytes| {
            bytes.extend_from_within(method);
            bytes.push(b' ');
            bytes.extend_from_within(target.unwrap_or_default());
            bytes.extend_from_slice(b" HTTP/2\r\n");
        });
    }
}

fn set_status_line(part: &mut Part, status: Option<Range<usize>>) {
    let Some(status) = status else { return };
    part.set(fields::STATUS_CODE, status.clone());
    part.set_with(fields::RESPONSE_LINE, |bytes| {
        bytes.extend_from_slice(b"HTTP/2 ");
        bytes.extend_from_within(status);
        bytes.extend_from_slice(b"\r\n");
    });
}

fn set_host(part: &mut Part, authority: Option<Range<usize>>, header: Option<Range<usize>>) {
    if let (Some(authority), Some(header)) = (&authority, &header)
        && !part.bytes[authority.clone()].eq_ignore_ascii_case(&part.bytes[header.clone()])
    {
        part.raise(Event::AuthorityHostMismatch);
    }
    let Some(mut authority) = authority.or(header) else { return };
    part.set(fields::RAW_HOST, authority.clone());
    if let Some(at) = memchr::memchr(b'@', &part.bytes[authority.clone()]) {
        part.raise(Event::UserinfoInUri);
        authority.start += at + 1;
    }
    let host = Authority::parse(&part.bytes, authority).host;
    let host = part.write(|bytes| bytes.extend_from_within(host));
    part.bytes[host.clone()].make_ascii_lowercase();
    part.set(fields::HOST, host);
}
