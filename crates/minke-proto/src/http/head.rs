//! A message's first line and headers: their fields, and what they say about the rest.

use std::ops::Range;

use minke_net::Direction::{ToClient, ToServer};
use minke_rules::ProtocolId;

use super::body::{Codings, Files};
use super::chunks::Framing;
use super::exchanges::Method;
use super::fields::{self, Event, either};
use super::headers::{self, Name, Values, line_at};
use super::host::Authority;
use super::record::Note;
use super::{multipart, uri};
use crate::text::{decimal, find_caseless, starts_with_caseless};
use crate::{Context, Part, ids, protocol_named};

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
    let oddities = [
        (method_name.start > 0, Event::RequestLineLeadingWhitespace),
        (odd_separator(method_name.end..target.start), Event::MethodDelimNonCompliant),
        (odd_separator(target.end..version.start), Event::UriDelimNonCompliant),
        (version.is_empty() && end > block_start + 2, Event::RequestLineMissingProtocol),
    ];
    oddities.into_iter().filter(|&(found, _)| found).for_each(|(_, event)| part.raise(event));
    part.set(fields::REQUEST_LINE, line.clone());
    for (field, note, word) in [
        (fields::METHOD, Note::Method, method_name),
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
    let (authority, local) = match method {
        Method::Connect if !part.bytes[target.clone()].starts_with(b"/") => {
            (Some(target.clone()), 0..0)
        }
        _ => uri::split(&part.bytes, target),
    };
    if context.wants(fields::URI) {
        let normalized = uri::normalize(&mut part.bytes, local, &context.config);
        part.set(fields::URI, normalized.range);
        if normalized.double_encoded {
            part.raise(Event::DoubleEncodedUri);
        }
    }
    let modern = part.bytes[version].starts_with(b"HTTP/1.1");
    set_host(part, authority, values.range(Name::Host), modern);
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
            None if method == Method::Upload => Files::Whole,
            None => Files::None,
        };
        BodyPlan { framing, codings: codings(context, part, &values), files }
    });
    Request { method, expects_continue: values.range(Name::Expect).is_some(), body }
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
        b"h2c" => protocol_named("http2").map(|protocol| protocol.id),
        _ => starts_with_caseless(name, b"TLS/").then_some(ids::TLS),
    });
    let bodiless = method == Method::Head
        || matches!(status, 100..200 | 204 | 304)
        || method == Method::Connect && matches!(status, 200..300);
    let framing = if bodiless { None } else { framing(part, &values, modern) };
    let is_ranges = |value| starts_with_caseless(value, b"multipart/byteranges");
    if framing == Some(Framing::UntilClose)
        && values.get(Name::ContentType, part).is_some_and(is_ranges)
    {
        part.raise(Event::ResponseMultipartByteranges);
    }
    let body = framing.map(|framing| BodyPlan {
        framing,
        codings: codings(context, part, &values),
        files: Files::Whole,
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

fn note_headers(part: &mut Part, values: &Values, notes: [(Name, Note); 3]) {
    for (name, note) in notes {
        if let Some(range) = values.range(name) {
            part.note_text(note as u8, range);
        }
    }
}

fn set_host(
    part: &mut Part,
    in_target: Option<Range<usize>>,
    header: Option<Range<usize>>,
    required: bool,
) {
    let from_target = in_target.map(|range| Authority::parse(&part.bytes, range));
    let from_header = header.clone().map(|range| Authority::parse(&part.bytes, range));
    if from_target.as_ref().is_some_and(|authority| !authority.valid) {
        part.raise(Event::RequestUriHostInvalid);
    }
    match &from_header {
        None if required => part.raise(Event::MissingHostHeader),
        Some(authority) if !authority.valid => part.raise(Event::RequestHeaderHostInvalid),
        _ => {}
    }
    if let (Some(target), Some(header)) = (&from_target, &from_header) {
        let same_host =
            part.bytes[target.host.clone()].eq_ignore_ascii_case(&part.bytes[header.host.clone()]);
        if !same_host || target.port.zip(header.port).is_some_and(|(one, other)| one != other) {
            part.raise(Event::HostHeaderAmbiguous);
        }
    }
    let has_target = from_target.is_some();
    let Some(Authority { mut host, port, .. }) = from_target.or(from_header) else { return };
    if part.bytes[host.clone()].iter().any(u8::is_ascii_uppercase) {
        host = part.write(|bytes| bytes.extend_from_within(host));
        part.bytes[host.clone()].make_ascii_lowercase();
    }
    part.set(fields::RAW_HOST, header.filter(|_| !has_target).unwrap_or(host.clone()));
    if !host.is_empty() {
        part.set(fields::HOST, host.clone());
        part.note_text(Note::Host as u8, host);
    }
    if let Some(port) = port {
        part.note_number(Note::Port as u8, port.into());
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
