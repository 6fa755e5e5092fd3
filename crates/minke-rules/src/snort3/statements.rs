//! Cuts a file into rules as Snort 3 does: a rule ends at its closing parenthesis, on whichever
//! line that is, and comments may stand anywhere outside quotes.

use std::ops::Range;

use crate::source::{Line, Source, starts_rule};

pub(crate) struct Statements<'a> {
    source: &'a Source,
    position: usize,
    /// The line that `position` is on.
    number: u32,
}

/// One rule so far.
#[derive(Default)]
struct Statement {
    pieces: Vec<Range<usize>>,
    first_line: u32,
    is_open: bool,
    spans_lines_freely: bool,
}

impl<'a> Statements<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, position: 0, number: 1 }
    }

    fn rest(&self) -> &'a [u8] {
        &self.source.bytes()[self.position..]
    }

    fn advance(&mut self, count: usize) {
        let (passed, after) = self.rest().split_at(count);
        let is_break = |&at: &usize| {
            passed[at] == b'\n' || passed.get(at + 1).or(after.first()) != Some(&b'\n')
        };
        let breaks = memchr::memchr2_iter(b'\n', b'\r', passed).filter(is_break).count();
        self.number = self.number.saturating_add(breaks as u32);
        self.position += count;
    }

    /// Passes white space, comments and continuation marks. Says whether a bare line break was among them.
    fn skip_filler(&mut self) -> bool {
        let mut broke_line = false;
        loop {
            let rest = self.rest();
            let until = |end: &[u8]| {
                memchr::memmem::find(rest, end).map_or(rest.len(), |at| at + end.len())
            };
            let count = match rest {
                [b'#', ..] if line_of(rest).trim_ascii_end() == b"#begin" => until(b"#end"),
                [b'#', ..] => line_of(rest).len(),
                [b'/', b'*', ..] => until(b"*/"),
                [0xef, 0xbb, 0xbf, ..] => 3,
                [b'\\', after @ ..] if line_of(after).trim_ascii().is_empty() => {
                    rest.len() - after.trim_ascii_start().len()
                }
                [blank, ..] if blank.is_ascii_whitespace() || *blank == 0x1a => {
                    broke_line |= matches!(blank, b'\n' | b'\r');
                    1
                }
                _ => return broke_line,
            };
            self.advance(count);
        }
    }

    /// Takes text up to a place where filler may stand, and says whether the rule ended there.
    fn take_piece(&mut self, statement: &mut Statement) -> bool {
        let line = line_of(self.rest());
        let mut is_over = statement.is_open && line.starts_with(b")");
        let (mut quoted, mut escaped) = (false, false);
        let end = line.iter().position(|&byte| {
            let is_plain = !std::mem::take(&mut escaped);
            escaped = is_plain && byte == b'\\';
            quoted ^= is_plain && byte == b'"';
            is_plain && !quoted && byte == if statement.is_open { b';' } else { b'(' }
        });
        let text = line.trim_ascii_end();
        let length = match end {
            _ if is_over => 1,
            Some(end) => end + 1,
            None => text.strip_suffix(b"\\").unwrap_or(text).len().max(1),
        };
        is_over |= end.is_none() && statement.is_open && text.ends_with(b")");
        statement.is_open |= end.is_some();
        // The blank that follows keeps words on different lines apart.
        let blank =
            self.rest().get(length).is_some_and(|byte| !is_over && byte.is_ascii_whitespace());
        statement.pieces.push(self.position..self.position + length + usize::from(blank));
        self.advance(length);
        is_over
    }
}

impl<'a> Iterator for Statements<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        self.skip_filler();
        let mut statement = Statement { first_line: self.number, ..Statement::default() };
        while !self.rest().is_empty() && !self.take_piece(&mut statement) {
            if self.skip_filler() {
                // A broken rule must not swallow the next one.
                if begins_rule(line_of(self.rest())) {
                    statement.spans_lines_freely = false;
                    break;
                }
                statement.spans_lines_freely = true;
            }
        }
        let whole = statement.pieces.first()?.start..statement.pieces.last()?.end;
        let mut line = self.source.line(statement.first_line, whole, &statement.pieces);
        line.spans_lines_freely = statement.spans_lines_freely && line.text().ends_with(')');
        Some(line)
    }
}

fn line_of(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())]
}

fn begins_rule(line: &[u8]) -> bool {
    let word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    starts_rule(line) && str::from_utf8(word).is_ok_and(|word| crate::header::action(word).is_ok())
}
