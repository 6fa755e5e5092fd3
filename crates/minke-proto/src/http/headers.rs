//! A block of header lines, and the buffers that rules see of it.

use std::ops::Range;

use memchr::memchr;
use minke_net::Direction::{ToClient, ToServer};

use super::fields::{self, Event, either};
use super::names::Name;
use super::opening::is_blank;
use crate::{Context, Part};

/// Headers past this many appear only in `http.header.raw`.
const HEADER_LIMIT: usize = 1024;
/// Repeating one header more often than this is an anomaly.
const USUAL_REPETITIONS: usize = 64;

/// A header, as ranges of a part's bytes.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    name: Range<usize>,
    value: Range<usize>,
    known: Option<Name>,
    /// For a repetition, the index of the first header with this name.
    repeats: Option<usize>,
}

/// The values of the known headers of one message.
#[derive(Debug, Default)]
pub(super) struct Values([Option<(u32, u32)>; Name::COUNT]);

impl Values {
    pub fn range(&self, name: Name) -> Option<Range<usize>> {
        self.0[name as usize].map(|(start, end)| start as usize..end as usize)
    }

    pub fn get<'a>(&self, name: Name, part: &'a Part) -> Option<&'a [u8]> {
        self.range(name).map(|range| &part.bytes[range])
    }
}

/// Reads the headers in `block` and sets their buffers. Trailers have no `first_line`.
pub(super) fn read(
    context: &mut Context,
    part: &mut Part,
    block: Range<usize>,
    first_line: Option<Range<usize>>,
) -> Values {
    let mut headers =
        Headers { list: std::mem::take(&mut context.headers), tidy: true, seen: [0; 4] };
    let status_line = first_line.clone().filter(|_| part.direction == ToClient);
    let modern_response = status_line.is_some_and(|line| part.bytes[line].starts_with(b"HTTP/1.1"));
    headers.split(part, block.clone(), modern_response);
    headers.join_repetitions(part);

    let mut values = Values::default();
    for Header { known, value, .. } in &headers.list {
        let Some(name) = *known else { continue };
        values.0[name as usize] = Some((value.start as u32, value.end as u32));
        if let Some(field) = name.field(part.direction) {
            part.set(field, value.clone());
        }
    }
    part.set(fields::RAW_HEADER, block.clone());
    headers.set_lines(context, part, block.clone());
    if let Some(first_line) = first_line {
        headers.set_overviews(context, part, block, first_line);
    }
    headers.list.clear();
    context.headers = headers.list;
    values
}

/// The line at the start of `range` without its break, and where the next one starts.
pub(super) fn line_at(bytes: &[u8], range: Range<usize>) -> (Range<usize>, usize) {
    let Some(length) = memchr(b'\n', &bytes[range.clone()]) else {
        return (range.clone(), range.end);
    };
    let end = range.start + length;
    (range.start..end - usize::from(length > 0 && bytes[end - 1] == b'\r'), end + 1)
}

pub(super) fn trim(bytes: &[u8], range: Range<usize>) -> Range<usize> {
    let text = &bytes[range.clone()];
    let front = text.iter().take_while(|&&byte| is_blank(byte)).count();
    let back = text[front..].iter().rev().take_while(|&&byte| is_blank(byte)).count();
    range.start + front..range.end - back
}

struct Headers {
    list: Vec<Header>,
    /// Whether the block is already in normal form, so that buffers can be ranges of it.
    tidy: bool,
    /// One bit for each name so far, which spares most names the search for an earlier twin.
    seen: [u64; 4],
}

impl Headers {
    fn split(&mut self, part: &mut Part, block: Range<usize>, modern_response: bool) {
        let direction = part.direction;
        let mut next = block.start;
        loop {
            let (mut line, after) = line_at(&part.bytes, next..block.end);
            self.tidy &= after == line.end + 2;
            next = after;
            let cut_in_name = after == line.end && !part.bytes[line.clone()].contains(&b':');
            if line.is_empty() || cut_in_name {
                return;
            }
            if self.list.len() == HEADER_LIMIT {
                self.tidy = false;
                return part.raise(either(
                    direction,
                    Event::RequestTooManyHeaders,
                    Event::ResponseTooManyHeaders,
                ));
            }
            if is_blank(part.bytes[line.start]) {
                part.raise(either(
                    direction,
                    Event::InvalidRequestFieldFolding,
                    Event::InvalidResponseFieldFolding,
                ));
            }
            while next < block.end && is_blank(part.bytes[next]) {
                let (folded, after) = line_at(&part.bytes, next..block.end);
                if modern_response && part.bytes[folded.clone()].contains(&b':') {
                    break;
                }
                if line.start < block.end {
                    line = part.write(|bytes| bytes.extend_from_within(line));
                }
                line.end = part.write(|bytes| bytes.extend_from_within(folded)).end;
                self.tidy = false;
                next = after;
            }
            self.add(part, line);
        }
    }

    fn add(&mut self, part: &mut Part, line: Range<usize>) {
        let direction = part.direction;
        let text = &part.bytes[line.clone()];
        let colon = match direction {
            ToServer => memchr::memchr2(b':', 0, text).filter(|&at| text[at] == b':'),
            ToClient => memchr(b':', text),
        };
        let (name, value) = match colon.map(|at| line.start + at) {
            Some(colon) => {
                (trim(&part.bytes, line.start..colon), trim(&part.bytes, colon + 1..line.end))
            }
            None => (line.start..line.start, trim(&part.bytes, line.clone())),
        };
        let tidy = name.start == line.start
            && value.start == name.end + 2
            && value.end == line.end
            && part.bytes[name.end..value.start] == *b": ";
        self.tidy &= tidy;
        match colon {
            None => part.raise(either(
                direction,
                Event::RequestFieldMissingColon,
                Event::ResponseFieldMissingColon,
            )),
            Some(at) if name.is_empty() || name.end != line.start + at => {
                part.raise(either(
                    direction,
                    Event::RequestHeaderInvalid,
                    Event::ResponseHeaderInvalid,
                ));
            }
            Some(_) => {}
        }
        let text = &part.bytes[name.clone()];
        let repeats = self.earlier_twin(&part.bytes, text);
        self.list.push(Header { name, value, known: Name::of(text), repeats });
    }

    fn earlier_twin(&mut self, bytes: &[u8], name: &[u8]) -> Option<usize> {
        let letter = |byte: Option<&u8>| usize::from(byte.map_or(0, |byte| byte | 0x20));
        let hash = name.len() * 37 + letter(name.first()) * 11 + letter(name.last());
        let (word, bit) = (&mut self.seen[hash / 64 % 4], 1 << (hash % 64));
        let maybe = *word & bit != 0;
        *word |= bit;
        let same = |header: &Header| bytes[header.name.clone()].eq_ignore_ascii_case(name);
        if maybe { self.list.iter().position(same) } else { None }
    }

    /// Gives the first header of each name the values of all, with commas between.
    fn join_repetitions(&mut self, part: &mut Part) {
        let direction = part.direction;
        for index in 0..self.list.len() {
            let Some(first) = self.list[index].repeats.filter(|&first| first != index) else {
                continue;
            };
            self.tidy = false;
            let mut joined = self.list[first].value.clone();
            let is_length = self.list[first].known == Some(Name::ContentLength);
            if !is_length {
                joined = part.write(|bytes| bytes.extend_from_within(joined));
            }
            let mut repetitions = 0;
            for (later, header) in self.list.iter_mut().enumerate().skip(index) {
                if header.repeats != Some(first) {
                    continue;
                }
                // Pointing at itself marks it as joined.
                header.repeats = Some(later);
                repetitions += 1;
                if !is_length {
                    part.append(b", ");
                    joined.end =
                        part.write(|bytes| bytes.extend_from_within(header.value.clone())).end;
                } else if part.bytes[header.value.clone()] != part.bytes[joined.clone()] {
                    part.raise(either(
                        direction,
                        Event::DuplicateContentLengthFieldInRequest,
                        Event::DuplicateContentLengthFieldInResponse,
                    ));
                }
            }
            self.list[first].value = joined;
            if repetitions > USUAL_REPETITIONS {
                part.raise(either(
                    direction,
                    Event::RequestHeaderRepetition,
                    Event::ResponseHeaderRepetition,
                ));
            }
        }
        self.list.retain(|header| header.repeats.is_none());
    }

    /// `http.header`, and each header by itself.
    fn set_lines(&self, context: &Context, part: &mut Part, block: Range<usize>) {
        let (cookie, single) = match part.direction {
            ToServer => (Name::Cookie, fields::REQUEST_HEADER),
            ToClient => (Name::SetCookie, fields::RESPONSE_HEADER),
        };
        if context.wants(fields::HEADER) {
            let cookie = self.list.iter().position(|header| header.known == Some(cookie));
            let lines = match cookie.map(|index| &self.list[index]) {
                None if self.tidy => block.start..block.end - 2,
                Some(cookie) if self.tidy => part.write(|bytes| {
                    bytes.extend_from_within(block.start..cookie.name.start);
                    bytes.extend_from_within(cookie.value.end + 2..block.end - 2);
                }),
                _ => part.write(|bytes| self.write_lines(bytes, cookie)),
            };
            if !lines.is_empty() {
                part.set(fields::HEADER, lines);
            }
        }
        if context.wants(single) {
            for header in &self.list {
                match self.tidy {
                    true => part.set(single, header.name.start..header.value.end),
                    false => part.set_with(single, |bytes| header.write(bytes)),
                }
            }
        }
    }

    /// `http.start` and `http.header_names`.
    fn set_overviews(
        &self,
        context: &Context,
        part: &mut Part,
        block: Range<usize>,
        first_line: Range<usize>,
    ) {
        if self.list.is_empty() {
            return part.set_with(fields::START, |bytes| {
                bytes.extend_from_within(first_line);
                bytes.extend_from_slice(b"\r\n");
            });
        }
        if self.tidy && first_line.end + 2 == block.start {
            part.set(fields::START, first_line.start..block.end);
        } else if context.wants(fields::START) {
            part.set_with(fields::START, |bytes| {
                bytes.extend_from_within(first_line);
                bytes.extend_from_slice(b"\r\n");
                self.write_lines(bytes, None);
                bytes.extend_from_slice(b"\r\n");
            });
        }
        if context.wants(fields::HEADER_NAMES) {
            part.set_with(fields::HEADER_NAMES, |bytes| {
                for header in &self.list {
                    bytes.extend_from_slice(b"\r\n");
                    bytes.extend_from_within(header.name.clone());
                }
                bytes.extend_from_slice(b"\r\n\r\n");
            });
        }
    }

    fn write_lines(&self, bytes: &mut Vec<u8>, except: Option<usize>) {
        for (_, header) in self.list.iter().enumerate().filter(|&(index, _)| Some(index) != except)
        {
            header.write(bytes);
            bytes.extend_from_slice(b"\r\n");
        }
    }
}

impl Header {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_within(self.name.clone());
        bytes.extend_from_slice(b": ");
        bytes.extend_from_within(self.value.clone());
    }
}
