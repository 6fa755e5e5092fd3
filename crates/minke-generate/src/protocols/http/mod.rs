//! A request and its response.
//!
//! HTTP's buffers overlap, so they are written from the widest to the narrowest: the raw bytes and
//! the head, then the first line and the headers, then single values. Each starts from what the
//! wider ones left.

mod headers;
mod message;
mod uri;

use minke_craft::Side;

use self::headers::{LINES, is_token, lines};
use self::message::{BODIES, Message, SINGLE_HEADERS};
use super::{Script, Turn, raw, split_once};
use crate::attempt::Attempt;
use crate::demand::{Demand, Need, PAYLOAD, exactly};
use crate::solve::{self, ByteSet, Shape};

const FIRST_LINES: [&str; 2] = ["http.request_line", "http.response_line"];
const FIRST_LINE_PARTS: [&str; 6] =
    ["http.method", "http.uri", "http.uri.raw", "http.protocol", "http.stat_code", "http.stat_msg"];
const HEADER_TEXTS: [&str; 4] =
    ["http.header", "http.header.raw", "http.request_header", "http.response_header"];

/// Only after so many tries may a target start with something other than a slash.
const TRIES_WITH_A_PATH: usize = 32;

const WORD: Shape = Shape { alphabet: ByteSet::of(b" \r\n").complement(), ..Shape::ANY };
const METHOD: Shape = Shape { usual: &["GET", "POST", "PUT", "HEAD", "OPTIONS"], ..WORD };
const UPLOAD_METHOD: Shape = Shape { usual: &["POST", "PUT", "GET"], ..WORD };
const VERSION: Shape = Shape { usual: &["HTTP/1.1", "HTTP/1.0"], ..WORD };
const STATUS: Shape =
    Shape { filler: ByteSet::DIGITS, usual: &["200", "302", "404", "500"], ..WORD };
const REASON: Shape = Shape { usual: &["OK"], ..Shape::LINE };

pub(super) fn fills(keyword: &str) -> bool {
    let singles = SINGLE_HEADERS.map(|(keyword, _)| keyword);
    let others = ["http.start", "http.header_names"];
    [&FIRST_LINES[..], &FIRST_LINE_PARTS, &HEADER_TEXTS, &BODIES, &singles, &others]
        .iter()
        .any(|keywords| keywords.contains(&keyword))
}

fn needs_of<'a>(demand: &'a Demand, keywords: &[&str]) -> Vec<&'a Need> {
    demand.needs.iter().filter(|need| keywords.contains(&need.buffer)).collect()
}

pub(super) fn compose(demand: &Demand, attempt: &mut Attempt) -> Option<Script> {
    let mut message = Message { is_request: demand.sender == Side::Client, ..Message::default() };
    if demand.reads(PAYLOAD) {
        if attempt.choose(2) == 0 {
            message.body = raw::payload(demand, attempt)?;
        } else {
            message
                .add_text(&solve::write(&demand.needs_of(PAYLOAD), &LINES, &[], attempt)?, attempt);
        }
    }
    if demand.reads("http.start") {
        message.add_text(&attempt.fill(&demand.needs_of("http.start"), &LINES, &[])?, attempt);
    }
    let needs = needs_of(demand, &HEADER_TEXTS);
    if !needs.is_empty()
        && (message.headers.is_empty() || !attempt.passes(&needs, &message.buffer("http.header")?))
    {
        for line in lines(&attempt.fill(&needs, &LINES, &[])?) {
            message.add_line(line, attempt);
        }
    }
    if demand.reads("http.header_names") {
        message.add_names(demand, attempt)?;
    }
    message.add_values(demand, attempt)?;
    message.add_body(demand, attempt)?;
    message.add_first_line(demand, attempt)?;

    let buffers = demand.needs.iter().map(|need| need.buffer);
    let buffers = buffers.filter_map(|name| Some((name, message.buffer(name)?))).collect();
    let mut pieces = vec![message.head(), message.framed_body()];
    // A body in a segment of its own can pass raw options that count from the start.
    if message.body.is_empty() || !demand.reads(PAYLOAD) || !attempt.strays() {
        pieces = vec![pieces.concat()];
    }
    let mut turns: Vec<_> =
        pieces.into_iter().map(|bytes| Turn { from: demand.sender, bytes }).collect();
    if message.is_request {
        turns.push(Turn::server("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"));
    } else {
        turns.insert(0, Turn::client("GET / HTTP/1.1\r\nHost: example.test\r\n\r\n"));
    }
    Some(Script { opening: Vec::new(), turns, buffers })
}

impl Message {
    /// Adds text that may begin anywhere in a message.
    fn add_text(&mut self, text: &[u8], attempt: &mut Attempt) {
        let (head, body) = split_once(text, "\r\n\r\n").unwrap_or((text, &[]));
        self.body.extend(body);
        for (index, line) in lines(head).enumerate() {
            let has_version = split_once(line, "HTTP/1").is_some();
            if has_version || (index == 0 && self.is_request && method_of(line).is_some()) {
                self.set_first_line(line);
            } else {
                self.add_line(line, attempt);
            }
        }
    }

    /// Takes the parts that a piece of the first line shows.
    fn set_first_line(&mut self, line: &[u8]) {
        let parts = if self.is_request {
            let (method, rest) = method_of(line).unwrap_or((&[], line));
            let version = split_once(rest, "HTTP/").map_or(rest.len(), |(before, _)| before.len());
            [method, rest[..version].trim_ascii(), &rest[version..]]
        } else {
            let is_whole = line.starts_with(b"HTTP/");
            let (version, rest) = split_once(line, " ").filter(|_| is_whole).unwrap_or((&[], line));
            let (status, reason) = split_once(rest.trim_ascii_start(), " ").unwrap_or((rest, &[]));
            [version, status, reason]
        };
        self.first_line = parts.map(<[u8]>::to_vec);
    }

    fn add_first_line(&mut self, demand: &Demand, attempt: &mut Attempt) -> Option<()> {
        let needs = needs_of(demand, &FIRST_LINES);
        if !needs.is_empty() {
            self.set_first_line(&solve::write(&needs, &Shape::LINE, &[], attempt)?);
        }
        let [first, second, third] = std::mem::take(&mut self.first_line);
        let mut fill =
            |keyword, shape, known| attempt.fill(&demand.needs_of(keyword), shape, known);
        let known_version = if self.is_request { &third } else { &first };
        let mut version = fill("http.protocol", &VERSION, known_version)?;
        if let Some(rest) = b"HTTP/1.1".strip_prefix(&version[..]) {
            version.extend(rest);
        }
        self.first_line = if self.is_request {
            let methods = if self.body.is_empty() { &METHOD } else { &UPLOAD_METHOD };
            [fill("http.method", methods, &first)?, target(second, demand, attempt)?, version]
        } else {
            [
                version,
                fill("http.stat_code", &STATUS, &second)?,
                fill("http.stat_msg", &REASON, &third)?,
            ]
        };
        Some(())
    }

    /// Writes the body, and makes it and `Content-Length` agree.
    fn add_body(&mut self, demand: &Demand, attempt: &mut Attempt) -> Option<()> {
        let mut needs = needs_of(demand, &BODIES);
        let announced = self.value("Content-Length");
        let announced = announced.and_then(|text| str::from_utf8(text).ok()?.parse().ok());
        let size =
            announced.filter(|_| !attempt.strays()).map(|size| Need::size("", exactly(size)));
        let is_free = needs.is_empty() && self.body.is_empty();
        needs.extend(&size);
        if !needs.is_empty() {
            match attempt.fill(&needs, &Shape::ANY, &self.body) {
                Some(body) => self.body = body,
                // The rule reads only the head, which announces more than is worth sending.
                None if is_free => return Some(()),
                None => return None,
            }
        }
        let may_go_unsaid = self.is_chunked()
            || if self.is_request { self.body.is_empty() } else { attempt.strays() };
        if !may_go_unsaid || self.value("Content-Length").is_some() {
            self.set("Content-Length", self.body.len().to_string().into_bytes(), attempt);
        }
        Some(())
    }
}

/// The method at the start of a line, and what follows it.
fn method_of(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let spaced = split_once(line, " ").filter(|(word, _)| {
        word.len() >= 3 && is_token(word) && !word.iter().any(u8::is_ascii_lowercase)
    });
    // A regex such as `^POST.+` leaves the blank unsaid.
    let mut usual = METHOD.usual.iter().map(|method| method.as_bytes());
    spaced.or_else(|| usual.find_map(|method| Some((method, line.strip_prefix(method)?))))
}

fn target(mut known: Vec<u8>, demand: &Demand, attempt: &mut Attempt) -> Option<Vec<u8>> {
    let [needs, raw_needs] = ["http.uri", "http.uri.raw"].map(|keyword| demand.needs_of(keyword));
    if known.is_empty() && !needs.is_empty() {
        let bare = solve::write(&needs, &Shape::ANY, &[], attempt);
        let is_path =
            |uri: &Vec<u8>| uri.starts_with(b"/") && uri::normalise(&uri::encode(uri)) == *uri;
        known = bare.filter(is_path).map(|uri| uri::encode(&uri)).unwrap_or_default();
    }
    let must_be_path = attempt.number < TRIES_WITH_A_PATH;
    if !known.starts_with(b"/") && (must_be_path || attempt.strays()) {
        // In the query, slashes and dots are safe from normalisation.
        let start = if attempt.strays() { "/?" } else { "/" };
        known.splice(..0, start.bytes());
    }
    let normalised = uri::normalise(&known);
    if known.is_empty() || !attempt.passes(&needs, &normalised) {
        known = uri::encode(&attempt.fill(&needs, &Shape::ANY, &normalised)?);
    }
    let target = attempt.fill(&raw_needs, &Shape::LINE, &known);
    target.filter(|target| !must_be_path || target.starts_with(b"/"))
}
