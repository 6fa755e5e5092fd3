//! Lists the occurrences in blocks, sorted, in bounded memory however many there are.

use std::io::Write;
use std::ops::{ControlFlow, Range};

use minke_output::inert;

use super::blocks::{Block, Blocks};
use super::ordered::{Closed, OrderedOutput};
use super::searcher::Searcher;
use crate::pattern_list::{Format, Listed, PatternList};

/// The most occurrences that are sorted at a time, unless more start at one offset.
const MAX_HITS: usize = 1 << 17;
/// With this much text, a thread waits for its turn to print.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// The work of one thread.
pub struct Lister<'a> {
    searcher: Searcher<'a>,
    style: Style<'a>,
    output: &'a OrderedOutput,
    /// Start and pattern.
    hits: Vec<(usize, usize)>,
    text: Vec<u8>,
    found: u64,
}

/// How an occurrence is written.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub list: &'a PatternList,
    pub format: Format,
    pub json: bool,
}

impl<'a> Lister<'a> {
    pub fn new(searcher: Searcher<'a>, style: Style<'a>, output: &'a OrderedOutput) -> Self {
        Self { searcher, style, output, hits: Vec::new(), text: Vec::new(), found: 0 }
    }

    /// Lists blocks until they or the output end, and returns how many occurrences it found.
    pub fn run(mut self, blocks: &Blocks) -> u64 {
        let mut buffer = Vec::new();
        while blocks.next(&mut buffer).is_some_and(|block| self.list(&block).is_ok()) {}
        self.found
    }

    fn list(&mut self, block: &Block) -> Result<(), Closed> {
        let mut opening = None;
        // A stretch with too many occurrences is halved until they fit.
        let (mut start, mut length) = (0, block.own);
        while start < block.own {
            let end = block.own.min(start + length);
            if self.collect(block.bytes, start..end).is_break() {
                length = (end - start) / 2;
                continue;
            }
            self.hits.sort_unstable();
            self.found += self.hits.len() as u64;
            for &(start, pattern) in &self.hits {
                let opening = opening.get_or_insert_with(|| self.style.opening(block));
                self.text.extend_from_slice(opening);
                self.style.write(&mut self.text, block.offset + start as u64, pattern);
                if self.text.len() >= MAX_TEXT_BYTES {
                    self.output.print(block.number, &mut self.text, false)?;
                }
            }
            if self.hits.len() < MAX_HITS / 4 {
                length = block.own.min(2 * length);
            }
            start = end;
        }
        self.output.print(block.number, &mut self.text, true)
    }

    /// Gathers the occurrences that start in `starts`, or breaks if they are too many.
    fn collect(&mut self, bytes: &[u8], starts: Range<usize>) -> ControlFlow<()> {
        self.hits.clear();
        let reach = bytes.len().min(starts.end + self.searcher.longest_pattern() - 1);
        self.searcher.try_for_each(&bytes[starts.start..reach], |start, pattern| {
            if start < starts.len() {
                self.hits.push((starts.start + start, pattern));
            }
            let too_many = self.hits.len() > MAX_HITS && starts.len() > 1;
            if too_many { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}

impl Drop for Lister<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.output.abandon();
        }
    }
}

// Writing to a vector cannot fail, so these drop the results.
impl Style<'_> {
    /// What each line for `block` starts with.
    fn opening(self, block: &Block) -> Vec<u8> {
        let mut out = Vec::from(if self.json { "{\"path\":" } else { "" });
        write_text(&mut out, block.input.path.as_os_str().as_encoded_bytes(), self.json);
        out.extend_from_slice(if self.json { b",\"offset\":" } else { b":" });
        out
    }

    /// The rest of a line.
    fn write(self, out: &mut Vec<u8>, offset: u64, pattern: usize) {
        let Listed { bytes, line, .. } = self.list.get(pattern);
        let _ = write!(out, "{offset}{}", if self.json { ",\"pattern\":" } else { ":" });
        match self.format {
            Format::Literals | Format::Phrases => write_text(out, bytes, self.json),
            Format::Contents => {
                out.extend(self.json.then_some(b'"'));
                write_content(out, bytes);
                out.extend(self.json.then_some(b'"'));
            }
        }
        if self.json {
            let _ = write!(out, ",\"line\":{line}}}");
        }
        out.push(b'\n');
    }
}

/// Writes a JSON string, or text that is safe on a terminal. What is not UTF-8 becomes `\xff`.
pub fn write_text(out: &mut Vec<u8>, bytes: &[u8], is_json: bool) {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    if is_json {
        let _ = serde_json::to_writer(out, &text);
    } else {
        out.extend_from_slice(inert(&text).as_bytes());
    }
}

/// Writes `bytes` as a rule would, in printable ASCII that needs no escapes in JSON.
fn write_content(out: &mut Vec<u8>, bytes: &[u8]) {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !b"\"\\|;".contains(byte);
    for run in bytes.chunk_by(|one, other| is_plain(one) == is_plain(other)) {
        if is_plain(&run[0]) {
            out.extend_from_slice(run);
            continue;
        }
        for (index, byte) in run.iter().enumerate() {
            let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
            out.extend([if index == 0 { b'|' } else { b' ' }, digit(byte >> 4), digit(byte & 15)]);
        }
        out.push(b'|');
    }
}
