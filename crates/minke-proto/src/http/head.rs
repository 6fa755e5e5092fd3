//! A message's first line and headers: their fields, and what they say about the rest.

use std::ops::Range;

use minke_net::Direction::{ToClient, ToServer};
use minke_rules::ProtocolId;

use super::chunks::Framing;
use super::exchanges::Method;
use super::fields::{self, Event, either};
use super::headers::{self, Values, line_at};
use super::host::set_host;
use super::opening::is_known_method;
use super::record::Note;
use super::{Codings, ContentRange, Files, Name, disposition, multipart, uri};
use crate::text::{decimal, find_caseless, starts_with_caseless};
use crate::{Context, Part, file, http2, ids};

/// What a head says about the body after it.
#[derive(Debug)]
pub(super) struct BodyPlan {
    pub framing: Framing,
    pub codings: Codings,
    pub files: Files,
}

#[derive(Debug)]
pub(super) struct Request {
    pub method: Method,
    pub expects_continue: bool,
    /// The normalised path, which names files. It is empty if they are not wanted.
    pub path: Range<usize>,
    /// The port that the client says it has connected to.
    pub port: Option<u16>,
    /// The request in HTTP/2, if it asks for an upgrade to that.
    pub restated: Option<Vec<u8>>,
    pub body: Option<BodyPlan>,
}

#[derive(Debug)]
pub(super) struct Response {
    /// 0 if it is not a valid one.
    pub status: u64,
    /// The protocol that `Upgrade` names, if minke knows it.
    pub upgrade: Option<ProtocolId>,
    pub body: Option<BodyPlan>,
}

/// Fills a part whose bytes are the head of a request.
pub(super) fn read_request(context: &mut Context, part: &mut Part) -> Request {
    let end = part.bytes.len();
    let (line, block_start) = line_at(&part.bytes, 0..end);
    let [method_name, target, version] = words(&part.bytes, line.clone());
    let method = match &part.bytes[method_name.clone()] {
        b"HEAD" => Method::Head,
        b"CONNECT" => Method::Connect,
        b"POST" | b"PUT" => Method::Upload,
        _ => Method::Other,
    };
    let odd_separator = |range: Range<usize>| part.bytes[range].iter().any(|&byte| byte != b' ');
    let is_invalid = !part.bytes[version.clone()].starts_with(b"HTTP/")
        && !is_known_method(&part.bytes[method_name.clone()]);
    let oddities = [
        (is_invalid, Event::RequestLineInvalid),
        (block_start == line.end, Event::RequestLineIncomplete),
        (method_name.start > 0, Event::RequestLineLeadingWhitespace),
        (odd_separator(method_name.end..target.start), Event::MethodDelimNonCompliant),
        (odd_separator(target.end..version.start), Event::UriDelimNonCompliant),
        (version.is_empty() && end > block_start + 2, Event::RequestLineMissingProtocol),
    ];
    oddities.into_iter().filter(|&(found, _)| found).for_each(|(_, event)| part.raise(event));
    part.set(fields::REQUEST_LINE, line.clone());
    for (field, note, word) in [
        (fields::METHOD, Note::Method, method_name.clone()),
        (fields::RAW_URI, Note::Url, target.clone()),
        (fields::VERSION, Note::Version, version.clone()),
    ] {
        if !word.is_empty() {
            part.set(field, word.clone());
            part.note_text(note as u8, word);
        }
    }

    let values = headers::read(context, part, block_start..end, Some(line));
    note_headers(
        part,
        &values,
        [
            (Name::UserAgent, Note::UserAgent),
            (Name::Referer, Note::Referer),
            (Name::ForwardedFor, Note::ForwardedFor),
        ],
    );
    let restated = (values.get(Name::Upgrade, part) == Some(b"h2c")).then(|| {
        let [method, target, headers] =
            [method_name, target.clone(), block_start..end].map(|range| &part.bytes[range]);
        http2::restate(method, target, headers)
    });
    let (authority, local) = match method {
        Method::Connect if !part.bytes[target.clone()].starts_with(b"/") => {
            (Some(target.clone()), 0..0)
        }
        _ => uri::split(&part.bytes, target),
    };
    if context.wants(fields::PARAMETER) {
        super::snort::set_query_parameters(part, local.clone());
    }
    let (mut path, has_files) = (0..0, file::are_wanted(context));
    if has_files || context.wants(fields::URI) {
        let normalized = uri::normalize(&mut part.bytes, local, &context.config);
        part.set(fields::URI, normalized.range);
        if has_files {
            path = file_name(normalized.path);
        }
        if normalized.double_encoded {
            part.raise(Event::DoubleEncodedUri);
        }
    }
    let modern = part.bytes[version].starts_with(b"HTTP/1.1");
    let port = set_host(part, authority, values.range(Name::Host), modern);
    let is_known = |value| {
        [&b"basic"[..], b"digest", b"bearer"]
            .iter()
            .any(|scheme| starts_with_caseless(value, scheme))
    };
    if values.get(Name::Authorization, part).is_some_and(|value| !is_known(value)) {
        part.raise(Event::RequestAuthUnrecognized);
    }

    let body = framing(part, &values, modern).map(|framing| {
        let files = match values.get(Name::ContentType, part).and_then(multipart::delimiter) {
            Some(delimiter) => Files::Multipart(delimiter),
            None if method == Method::Upload => Files::named(part.bytes[path.clone()].into()),
            None => Files::None,
        };
        BodyPlan { framing, codings: codings(context, part, &values), files }
    });
    let expects_continue = values.range(Name::Expect).is_some();
    Request { method, expects_continue, path, port, restated, body }
}

/// Fills a part whose bytes are the head of a response to `method`.
pub(super) fn read_response(context: &mut Context, part: &mut Part, method: Method) -> Response {
    let end = part.bytes.len();
    let (line, block_start) = line_at(&part.bytes, 0..end);
    let [version, code, message] = words(&part.bytes, line.clone());
    let status = decimal(&part.bytes[code.clone()]).filter(|code| (100..1000).contains(code));
    if status.is_none() {
        part.raise(Event::ResponseInvalidStatus);
    }
    let modern = part.bytes[version.clone()] == *b"HTTP/1.1";
    if !modern && !matches!(&part.bytes[version.clone()], b"HTTP/1.0" | b"HTTP/0.9") {
        part.raise(Event::ResponseInvalidProtocol);
    }
    let status = status.unwrap_or(0);
    part.note_number(Note::Status as u8, status);
    part.set(fields::RESPONSE_LINE, line.clone());
    for (field, word) in
        [(fields::VERSION, version), (fields::STATUS_CODE, code), (fields::STATUS_MESSAGE, message)]
    {
        if !word.is_empty() {
            part.set(field, word);
        }
    }

    let values = headers::read(context, part, block_start..end, Some(line));
    note_headers(
        part,
        &values,
        [
            (Name::ContentType, Note::ContentType),
            (Name::ContentRange, Note::ContentRange),
            (Name::Location, Note::Location),
        ],
    );
    let upgrade = values.get(Name::Upgrade, part).and_then(|name| match name {
        b"h2c" => Some(ids::HTTP2),
        _ => starts_with_caseless(name, b"TLS/").then_some(ids::TLS),
    });
    if status == 101 && values.range(Name::Upgrade).is_none() {
        part.raise(Event::FailedProtocolChange);
    }
    let range = values.get(Name::ContentRange, part).map(ContentRange::parse);
    if range.is_some_and(|range| !range.is_valid()) {
        part.raise(Event::RangeInvalid);
    }
    // A `101` should have no body, but Suricata reads one that is announced, and rules search it.
    let announces_body = status == 101
        && upgrade.is_none()
        && [Name::ContentLength, Name::TransferEncoding]
            .into_iter()
            .any(|name| values.range(name).is_some());
    let bodiless = method == Method::Head
        || matches!(status, 100..200 | 204 | 304) && !announces_body
        || method == Method::Connect && matches!(status, 200..300);
    let framing = if bodiless { None } else { framing(part, &values, modern) };
    let is_ranges = |value| starts_with_caseless(value, b"multipart/byteranges");
    if framing == Some(Framing::UntilClose)
        && values.get(Name::ContentType, part).is_some_and(is_ranges)
    {
        part.raise(Event::ResponseMultipartByteranges);
    }
    let body = framing.map(|framing| {
        let name = values.get(Name::ContentDisposition, part).and_then(|value| {
            Some(value[file_name(disposition::parameter(value, b"filename")?)].to_vec())
        });
        let files = Files::Whole { name, range };
        BodyPlan { framing, codings: codings(context, part, &values), files }
    });
    Response { status, upgrade, body }
}

/// A line's first two words and its remainder. Any may be empty.
pub(super) fn words(bytes: &[u8], line: Range<usize>) -> [Range<usize>; 3] {
    let is_space = |byte: u8| matches!(byte, b' ' | b'\t' | 0x0b | 0x0c | b'\r');
    let skip = |from: usize, spaces: bool| {
        from + bytes[from..line.end].iter().take_while(|&&byte| is_space(byte) == spaces).count()
    };
    let first = skip(line.start, true);
    let first_end = skip(first, false);
    let second = skip(first_end, true);
    // Other white space ends the second word only where no true space does.
    let second_end = memchr::memchr(b' ', &bytes[second..line.end])
        .map_or_else(|| skip(second, false), |length| second + length);
    [first..first_end, second..second_end, skip(second_end, true)..line.end]
}

/// As much of a file's name as is kept, and one byte more to show that it is too long.
fn file_name(name: Range<usize>) -> Range<usize> {
    name.start..name.end.min(name.start + file::NAME_LIMIT + 1)
}

fn note_headers(part: &mut Part, values: &Values, notes: [(Name, Note); 3]) {
    for (name, note) in notes {
        if let Some(range) = values.range(name) {
            part.note_text(note as u8, range);
        }
    }
}

/// How the body is delimited, if there is one.
fn framing(part: &mut Part, values: &Values, modern: bool) -> Option<Framing> {
    let direction = part.direction;
    if let Some(value) = values.get(Name::TransferEncoding, part) {
        let plain = value.eq_ignore_ascii_case(b"chunked");
        let chunked = match direction {
            ToServer => value
                .split(|&byte| byte == b',')
                .any(|name| name.trim_ascii().eq_ignore_ascii_case(b"chunked")),
            ToClient => find_caseless(value, b"chunked").is_some(),
        };
        let is_known = ["identity", "gzip", "deflate", "compress"]
            .iter()
            .any(|name| find_caseless(value, name.as_bytes()).is_some());
        if direction == ToClient && !chunked && !is_known {
            part.raise(Event::InvalidTransferEncodingValueInResponse);
        }
        if direction == ToServer && !(chunked && modern) {
            part.raise(Event::InvalidTransferEncodingValueInRequest);
        }
        if direction == ToClient && chunked && !plain {
            part.raise(Event::ResponseAbnormalTransferEncoding);
        }
        if direction == ToClient && chunked && !modern {
            part.raise(Event::ResponseChunkedOldProto);
        }
        if chunked {
            return Some(Framing::BeforeChunk);
        }
    }
    let unannounced = (direction == ToClient).then_some(Framing::UntilClose);
    let Some(value) = values.get(Name::ContentLength, part) else { return unannounced };
    match value.split(|byte| !byte.is_ascii_digit()).find(|run| !run.is_empty()).and_then(decimal) {
        Some(0) => None,
        Some(length) => Some(Framing::Counted(length)),
        None => {
            part.raise(either(
                direction,
                Event::InvalidContentLengthFieldInRequest,
                Event::InvalidContentLengthFieldInResponse,
            ));
            unannounced
        }
    }
}

fn codings(context: &Context, part: &mut Part, values: &Values) -> Codings {
    let Some(value) = values.get(Name::ContentEncoding, part) else { return Codings::NONE };
    let (codings, event) = Codings::parse(value, context.config.decompress_layer_limit);
    if let Some(event) = event {
        part.raise(event);
    }
    codings
}
