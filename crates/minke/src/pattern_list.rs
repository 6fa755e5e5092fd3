//! Reads patterns from text. This file needs only the matcher, so that the benchmarks can include it.

use std::fmt;
use std::io::{self, BufRead, Read};

/// The matcher's own limit, checked here so that an endless file is never read to its end.
const MAX_TOTAL_BYTES: usize = 256 << 20;
const MAX_LINE_BYTES: usize = 16 << 20;

/// How a line spells its pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A rule's content string, then `nocase` if it is caseless: `"GET |2f|" nocase`.
    /// Blank lines and `#` comments are skipped.
    Contents,
    /// The line is the pattern, byte for byte.
    Literals,
    /// The line is a phrase of ModSecurity's `@pmFromFile`.
    Phrases,
}

/// Patterns in the order of their file, with all their bytes in one allocation.
#[derive(Debug, Default)]
pub struct PatternList {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    /// In `bytes`. A pattern starts where the one before it ends.
    end: u32,
    line: u32,
    caseless: bool,
}

/// One pattern of a [`PatternList`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listed<'a> {
    pub bytes: &'a [u8],
    pub caseless: bool,
    /// Counted from 1.
    pub line: u32,
}

#[derive(Debug)]
pub enum ListError {
    Read(io::Error),
    Line { line: u32, problem: Problem },
}

/// What is wrong with a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Empty,
    Unquoted,
    OpenQuote,
    OpenHex,
    NotHex(u8),
    HalfByte,
    UnknownEscape(u8),
    AfterQuote,
    CarriageReturn,
    Utf16,
    LongLine,
    LargeSet,
}

impl PatternList {
    /// Takes a byte order mark, CRLF, and a missing or repeated final newline.
    pub fn read(mut text: impl BufRead, format: Format) -> Result<Self, ListError> {
        let mut list = Self::default();
        let mut buffer = Vec::new();
        // An empty literal, unless only more empty lines follow it.
        let mut empty_line = None;
        for line in 1..u32::MAX {
            buffer.clear();
            let mut limited = text.by_ref().take(MAX_LINE_BYTES as u64 + 1);
            if limited.read_until(b'\n', &mut buffer).map_err(ListError::Read)? == 0 {
                return Ok(list);
            }
            let at_line = |problem| ListError::Line { line, problem };
            let text = unwrap_line(&buffer, line == 1).map_err(at_line)?;
            match (format, empty_line) {
                (Format::Contents, _) => list.push_content(text, line).map_err(at_line)?,
                (Format::Phrases, _) => list.push_phrase(text, line).map_err(at_line)?,
                (Format::Literals, _) if text.is_empty() => empty_line = empty_line.or(Some(line)),
                (Format::Literals, None) => list.push_literal(text, line).map_err(at_line)?,
                (Format::Literals, Some(line)) => {
                    return Err(ListError::Line { line, problem: Problem::Empty });
                }
            }
        }
        Err(ListError::Line { line: u32::MAX, problem: Problem::LargeSet })
    }

    /// The pattern at `index`, from zero. Panics if there are fewer.
    pub fn get(&self, index: usize) -> Listed<'_> {
        let Entry { end, line, caseless } = self.entries[index];
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].end);
        Listed { bytes: &self.bytes[start as usize..end as usize], caseless, line }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Listed<'_>> + Clone {
        (0..self.entries.len()).map(|index| self.get(index))
    }

    fn push_literal(&mut self, text: &[u8], line: u32) -> Result<(), Problem> {
        self.bytes.extend_from_slice(text);
        self.close_pattern(line, false)
    }

    fn push_phrase(&mut self, text: &[u8], line: u32) -> Result<(), Problem> {
        let Some(phrase) = minke_match::phrases(text).next() else { return Ok(()) };
        self.bytes.extend_from_slice(phrase.bytes());
        self.close_pattern(line, true)
    }

    fn push_content(&mut self, text: &[u8], line: u32) -> Result<(), Problem> {
        let quoted = match text.trim_ascii() {
            [] | [b'#', ..] => return Ok(()),
            [b'"', quoted @ ..] => quoted,
            _ => return Err(Problem::Unquoted),
        };
        let modifier = decode_content(quoted, &mut self.bytes)?.trim_ascii_start();
        let caseless = modifier.eq_ignore_ascii_case(b"nocase");
        if !caseless && !modifier.is_empty() {
            return Err(Problem::AfterQuote);
        }
        self.close_pattern(line, caseless)
    }

    /// Makes a pattern of the bytes that belong to none yet.
    fn close_pattern(&mut self, line: u32, caseless: bool) -> Result<(), Problem> {
        let end = self.bytes.len();
        if end > MAX_TOTAL_BYTES {
            return Err(Problem::LargeSet);
        }
        if end == self.entries.last().map_or(0, |last| last.end as usize) {
            return Err(Problem::Empty);
        }
        self.entries.push(Entry { end: end as u32, line, caseless });
        Ok(())
    }
}

/// A line without its ending or byte order mark.
fn unwrap_line(mut text: &[u8], is_first: bool) -> Result<&[u8], Problem> {
    if is_first {
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = text {
            return Err(Problem::Utf16);
        }
        text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    }
    if text.len() > MAX_LINE_BYTES {
        return Err(Problem::LongLine);
    }
    text = text.strip_suffix(b"\n").unwrap_or(text);
    text = text.strip_suffix(b"\r").unwrap_or(text);
    // Lines that end in CR alone would otherwise become one pattern that never matches.
    if text.contains(&b'\r') { Err(Problem::CarriageReturn) } else { Ok(text) }
}

/// Decodes `text` up to its closing quote, and returns what follows that.
fn decode_content<'a>(mut text: &'a [u8], out: &mut Vec<u8>) -> Result<&'a [u8], Problem> {
    loop {
        let (byte, rest) = match text {
            [] | [b'\\'] => return Err(Problem::OpenQuote),
            [b'"', rest @ ..] => return Ok(rest),
            [b'|', rest @ ..] => {
                text = decode_hex(rest, out)?;
                continue;
            }
            [b'\\', byte @ (b'"' | b'\\' | b';' | b':' | b'|'), rest @ ..] => (byte, rest),
            [b'\\', byte, ..] => return Err(Problem::UnknownEscape(*byte)),
            [byte, rest @ ..] => (byte, rest),
        };
        out.push(*byte);
        text = rest;
    }
}

/// Decodes `text` up to its closing `|`, and returns what follows that.
fn decode_hex<'a>(mut text: &'a [u8], out: &mut Vec<u8>) -> Result<&'a [u8], Problem> {
    let digit = |byte| char::from(byte).to_digit(16).ok_or(Problem::NotHex(byte));
    loop {
        match *text.trim_ascii_start() {
            [b'|', ref rest @ ..] => return Ok(rest),
            [] | [_] | [b'"', ..] => return Err(Problem::OpenHex),
            [high, b' ' | b'|' | b'"', ..] => return digit(high).and(Err(Problem::HalfByte)),
            [high, low, ref rest @ ..] => {
                out.push((digit(high)? << 4 | digit(low)?) as u8);
                text = rest;
            }
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = match self {
            Self::Empty => "the pattern is empty",
            Self::Unquoted => "expected a content string in quotes: plain lines need --literals",
            Self::OpenQuote => "the closing quote is missing",
            Self::OpenHex => "bad hex: the closing `|` is missing",
            Self::NotHex(byte) => &format!("bad hex: `{}` is no hex digit", byte.escape_ascii()),
            Self::HalfByte => "bad hex: a byte needs two digits",
            Self::UnknownEscape(byte) => {
                &format!("unknown escape `\\{}`: a backslash is `|5c|`", byte.escape_ascii())
            }
            Self::AfterQuote => "only `nocase` may follow the closing quote",
            Self::CarriageReturn => {
                "a carriage return inside the line: end lines with LF or CRLF, \
                 and write the byte as `|0d|` in a file for --contents"
            }
            Self::Utf16 => "the file is UTF-16: save it as UTF-8",
            Self::LongLine => {
                &format!("the line is past the limit of {} MiB", MAX_LINE_BYTES >> 20)
            }
            Self::LargeSet => &format!(
                "the patterns together are past the limit of {} MiB",
                MAX_TOTAL_BYTES >> 20
            ),
        };
        formatter.write_str(message)
    }
}

impl fmt::Display for ListError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(error) => error.fmt(formatter),
            Self::Line { line, problem } => write!(formatter, "line {line}: {problem}"),
        }
    }
}

impl std::error::Error for ListError {}
