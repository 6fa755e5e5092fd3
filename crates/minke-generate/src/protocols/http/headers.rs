//! Makes a list of headers out of the pieces that a rule asks for.

use super::message::{Header, Message, SINGLE_HEADERS};
use crate::attempt::Attempt;
use crate::demand::Demand;
use crate::protocols::split_once;
use crate::solve::{self, ByteSet, Shape};

/// Text with a line for each thing that the rule does not place.
pub(super) const LINES: Shape = Shape { separator: "\r\n", usual: &[], ..Shape::ANY };
const NAMES: Shape = Shape { alphabet: ByteSet::one(b':').complement(), ..LINES };
const HOST: Shape = Shape { usual: &["example.test"], ..Shape::LINE };
const LENGTH: Shape = Shape { alphabet: ByteSet::DIGITS, usual: &["5"], ..Shape::LINE };
const TOKEN: ByteSet = ByteSet::WORD.or(ByteSet::of(b"-.!#$%&'*+^`|~"));

pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty())
}

pub(super) fn is_token(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| TOKEN.contains(byte))
}

impl Message {
    /// Adds a line, which may be any part of a header: a name, a value, or the middle.
    pub(super) fn add_line(&mut self, line: &[u8], attempt: &mut Attempt) {
        let whole = split_once(line, ":");
        let whole = whole.map(|(name, value)| (name, value.strip_prefix(b" ").unwrap_or(value)));
        let header = match whole.filter(|(name, _)| is_token(name)) {
            Some((b"", value)) => Header::new(self.spare_name(), value),
            Some((name, value)) if attempt.choose(8) != 7 => Header::new(name, value),
            None if is_token(line) && attempt.choose(2) == 1 => Header::new(line, ""),
            _ => Header::new(self.spare_name(), line),
        };
        match self.headers.iter_mut().find(|known| known.is(&header.name)) {
            Some(known) if known.value.starts_with(&header.value) => {}
            Some(known) if header.value.starts_with(&known.value) => *known = header,
            Some(_) => self.headers.push(Header::new(self.spare_name(), line)),
            None => self.headers.push(header),
        }
    }

    fn spare_name(&self) -> String {
        format!("X-Note-{}", self.headers.len())
    }

    /// Adds the headers that `http.header_names` asks for, in its order.
    pub(super) fn add_names(&mut self, demand: &Demand, attempt: &mut Attempt) -> Option<()> {
        let needs = demand.needs_of("http.header_names");
        if attempt.passes(&needs, &self.buffer("http.header_names")?) && !attempt.strays() {
            return Some(());
        }
        let text = solve::write(&needs, &NAMES, b"\r\n", attempt)?;
        let mut others = std::mem::take(&mut self.headers);
        for name in lines(&text) {
            if !self.headers.iter().any(|header| header.is(name)) {
                let known = others.iter().position(|header| header.is(name));
                let value = known.map(|index| others.remove(index).value);
                self.headers.push(Header::new(name, value.unwrap_or_default()));
            }
        }
        if attempt.strays() && !self.headers.is_empty() {
            // The names may allow no others, so loose text joins a header that has one.
            for loose in others.extract_if(.., |header| header.name.starts_with(b"X-Note-")) {
                let index = attempt.random.below(self.headers.len());
                self.headers[index].value.extend(loose.value);
            }
        }
        self.insert(others, attempt);
        Some(())
    }

    fn insert(&mut self, headers: Vec<Header>, attempt: &mut Attempt) {
        let count = self.headers.len();
        let index = [count, 0, attempt.random.below(count + 1)][attempt.choose(3)];
        self.headers.splice(index..index, headers);
    }

    pub(super) fn set(&mut self, name: &str, value: Vec<u8>, attempt: &mut Attempt) {
        match self.headers.iter_mut().find(|header| header.is(name)) {
            Some(header) => header.value = value,
            None => self.insert(vec![Header::new(name, value)], attempt),
        }
    }

    /// Gives each header the value that its own buffer asks for, and the others any.
    pub(super) fn add_values(&mut self, demand: &Demand, attempt: &mut Attempt) -> Option<()> {
        for (keyword, name) in SINGLE_HEADERS {
            let name = self.spelling(name);
            let is_usual = keyword == "http.host" && self.is_request && !attempt.strays();
            if !is_usual && !demand.reads(keyword) {
                continue;
            }
            let shape = match name {
                "Host" => &HOST,
                "Content-Length" => &LENGTH,
                _ => &Shape::LINE,
            };
            let known = self.value(name).unwrap_or_default().to_vec();
            let value = attempt.fill(&demand.needs_of(keyword), shape, &known)?;
            self.set(name, value, attempt);
        }
        if self.headers.is_empty() {
            // Without any header, the buffers that list them do not exist.
            self.headers.push(Header::new(self.spare_name(), ""));
        }
        for header in &mut self.headers {
            // Suricata stops parsing at credentials that do not decode.
            if header.is("Authorization") && header.value.ends_with(b"Basic ") {
                header.value.extend(b"eDp4");
            }
            // Engines drop the blanks around a value, and the rule may need them.
            if header.value.first().is_some_and(u8::is_ascii_whitespace) {
                header.value.insert(0, b'x');
            }
            if header.value.last().map_or_else(|| attempt.choose(4) != 3, u8::is_ascii_whitespace) {
                header.value.push(b'x');
            }
        }
        Some(())
    }
}
