//! Files to logical lines: encodings, line endings, comments and continuation.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Fault, Inert, Parsed, Severity};
use crate::model::{Origin, RuleText, Span};
use crate::snort3::statements::Statements;

/// The largest file that is read. It is far above any rule set, and keeps offsets within 32 bits.
const SIZE_LIMIT: u64 = 1 << 29;

/// A file or folder that could not be read at all.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", Inert(&path.to_string_lossy()))]
pub struct LoadError {
    /// The file or folder.
    pub path: PathBuf,
    /// Why not.
    pub cause: io::Error,
}

impl LoadError {
    pub(crate) fn new(path: &Path, cause: io::Error) -> Self {
        Self { path: path.to_owned(), cause }
    }
}

/// A text file, as UTF-8 or as bytes of an unknown 8-bit encoding.
pub(crate) struct Source {
    name: Arc<str>,
    bytes: Arc<Vec<u8>>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), bytes: Arc::new(text.into()) }
    }

    pub fn read(path: &Path) -> Result<Self, LoadError> {
        let bytes = read_text(path).map_err(|cause| LoadError::new(path, cause))?;
        Ok(Self { name: path.to_string_lossy().into(), bytes: bytes.into() })
    }

    /// The logical lines that are neither blank nor comments.
    pub fn lines(&self) -> Lines<'_> {
        Lines { source: self, position: 0, number: 0 }
    }

    /// The same, as Snort 3 cuts them.
    pub fn snort3_lines(&self) -> Statements<'_> {
        Statements::new(self)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The logical line that is `written` there. If it has `pieces`, only those are parsed.
    pub fn line(&self, number: u32, written: Range<usize>, pieces: &[Range<usize>]) -> Line<'_> {
        let (bytes, mut read) = (self.bytes(), written.start);
        let start = written.start;
        let (written, latin1) = match str::from_utf8(&bytes[written.clone()]) {
            Ok(text) => (Cow::Borrowed(text), false),
            Err(_) => (bytes[written].iter().map(|&byte| char::from(byte)).collect(), true),
        };
        let width = |bytes: &[u8]| {
            bytes.len() + bytes.iter().filter(|byte| latin1 && !byte.is_ascii()).count()
        };
        let (mut joined, mut offset) = (None::<Joined>, 0);
        for piece in pieces {
            let joined = joined.get_or_insert_default();
            offset += width(&bytes[read..piece.start]);
            read = piece.start;
            joined.starts.push((joined.text.len(), offset));
            joined.text.push_str(&written[offset..offset + width(&bytes[piece.clone()])]);
        }
        Line { source: self, start, number, written, joined, latin1, spans_lines_freely: false }
    }

    /// Hands each line of a configuration file to `read`, and locates the faults that it returns.
    pub fn read_lines(&self, mut read: impl FnMut(&str) -> Parsed) -> Vec<Diagnostic> {
        let check = |line: Line<'_>| Some(line.report(Severity::Error, read(line.text()).err()?));
        self.lines().filter_map(check).collect()
    }
}

/// A text file's bytes, as UTF-8 if it was UTF-16.
pub fn read_text(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(SIZE_LIMIT) as usize);
    file.take(SIZE_LIMIT).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == SIZE_LIMIT {
        return Err(io::Error::other("it holds 512 MiB or more, which is too much for rules"));
    }
    let bytes = as_utf8(bytes);
    if bytes.iter().take(64).any(|&byte| byte == 0) || bytes.starts_with(b"\x1f\x8b") {
        return Err(io::Error::other("it is not text (if it is an archive, unpack it first)"));
    }
    Ok(bytes)
}

/// Turns UTF-16 into UTF-8, and leaves other text as it is.
pub fn as_utf8(bytes: Vec<u8>) -> Vec<u8> {
    match bytes[..] {
        [0xff, 0xfe, ..] | [1..0x80, 0, ..] => from_utf16(&bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..0x80, ..] => from_utf16(&bytes, u16::from_be_bytes),
        _ => bytes,
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Vec<u8> {
    let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
    let characters = char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER));
    characters.collect::<String>().into_bytes()
}

/// One rule or setting, which may be written over several lines.
pub(crate) struct Line<'a> {
    source: &'a Source,
    start: usize,
    pub number: u32,
    written: Cow<'a, str>,
    joined: Option<Joined>,
    /// The line was not UTF-8, so each of its characters stands for one byte.
    pub latin1: bool,
    /// It runs over several lines without backslashes, as only Snort 3 allows.
    pub spans_lines_freely: bool,
}

/// Continued lines without their backslashes and line endings.
#[derive(Default)]
struct Joined {
    text: String,
    /// Where each piece starts in `text`, and where it starts in the text as written.
    starts: Vec<(usize, usize)>,
}

impl Line<'_> {
    /// The text to parse.
    pub fn text(&self) -> &str {
        self.untrimmed().trim()
    }

    fn untrimmed(&self) -> &str {
        self.joined.as_ref().map_or(&self.written, |joined| &joined.text)
    }

    /// Where `part`, a slice of [`Self::text`], was written.
    pub fn span(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.untrimmed().as_ptr().addr();
        let end = start + part.len();
        let Some(Joined { starts, .. }) = &self.joined else {
            return Span { start: start as u32, end: end as u32 };
        };
        let written = |offset: usize, inside: usize| {
            let (from, to) = starts[starts.partition_point(|&(from, _)| from <= inside) - 1];
            (offset - from + to) as u32
        };
        Span { start: written(start, start), end: written(end, end.saturating_sub(1).max(start)) }
    }

    pub fn path(&self) -> &Path {
        Path::new(&*self.source.name)
    }

    pub fn origin(&self) -> Origin {
        let text = match &self.written {
            Cow::Borrowed(text) => {
                RuleText::within(&self.source.bytes, self.start..self.start + text.len())
            }
            Cow::Owned(text) => text.as_str().into(),
        };
        Origin { file: self.source.name.clone(), line: self.number, text }
    }

    pub fn report(&self, severity: Severity, fault: Fault) -> Diagnostic {
        fault.at(self.span(self.text())).locate(severity, &self.origin(), None)
    }
}

pub(crate) struct Lines<'a> {
    source: &'a Source,
    position: usize,
    number: u32,
}

impl<'a> Lines<'a> {
    /// The next line of the file, and where it starts.
    fn physical(&mut self) -> Option<(usize, &'a [u8])> {
        let bytes = self.source.bytes();
        // Files that were concatenated have byte order marks in the middle.
        if bytes.get(self.position..)?.starts_with("\u{feff}".as_bytes()) {
            self.position += 3;
        }
        let start = self.position;
        let rest = &bytes[start..];
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.position += length + if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        self.number = self.number.saturating_add(1);
        Some((start, &rest[..length]))
    }

    /// Reads the lines that continue `first`. Returns the ranges to join, and the end of the last.
    fn continuation(&mut self, start: usize, first: &'a [u8]) -> (Vec<Range<usize>>, usize) {
        let mut pieces = Vec::new();
        let mut between_options = false;
        let (mut start, mut line) = (start, first);
        loop {
            if !(between_options && is_comment(line)) {
                let Some(piece) = continued(line) else {
                    pieces.push(start..start + line.len());
                    break;
                };
                pieces.push(start..start + piece.len());
                between_options = matches!(piece.trim_ascii_end(), [.., b';' | b'(']);
            }
            let Some(next) = self.physical() else { break };
            (start, line) = next;
        }
        (pieces, start + line.len())
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let mut in_comment = false;
        let (start, first) = loop {
            let (start, line) = self.physical()?;
            // One `#` disables a continued rule, but a stray backslash must not hide the next rule.
            if is_comment(line) || (in_comment && !starts_rule(line)) {
                in_comment = continued(line).is_some();
            } else if !matches!(line.trim_ascii(), b"" | b"\x1a") {
                break (start, line);
            }
        };
        let number = self.number;
        let (pieces, end) = match continued(first) {
            Some(_) => self.continuation(start, first),
            None => (Vec::new(), start + first.len()),
        };
        Some(self.source.line(number, start..end, &pieces))
    }
}

fn is_comment(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"#")
}

fn continued(line: &[u8]) -> Option<&[u8]> {
    line.trim_ascii_end().strip_suffix(b"\\")
}

/// Whether the line starts with a bare word, as rules and settings do and options do not.
pub(crate) fn starts_rule(line: &[u8]) -> bool {
    let is_word = |byte: &&u8| byte.is_ascii_alphabetic() || **byte == b'_';
    let line = line.trim_ascii_start();
    let length = line.iter().take_while(is_word).count();
    length > 0 && line.get(length).is_some_and(u8::is_ascii_whitespace)
}
