//! Cuts a file into rules as Snort 3 does: a rule ends at its closing parenthesis, on whichever
//! line that is, and comments may stand anywhere outside quotes.

use std::ops::Range;

use crate::source::{Line, Source, starts_rule};

pub(crate) struct Statements<'a> {
    source: &'a Source,
    position: usize,
    /// The line that `position` is on.
    number: u32,
    /// Where the text of that line ends, once it has been sought. A line may hold millions of pieces.
    text_end: usize,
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
        Self { source, position: 0, number: 1, text_end: 0 }
    }

    fn rest(&self) -> &'a [u8] {
        &self.source.bytes()[self.position..]
    }

    /// What is left of the line, without the blanks at its end. It must not be called at a blank.
    fn text(&mut self) -> &'a [u8] {
        if self.text_end <= self.position {
            self.text_end = self.position + line_of(self.rest()).trim_ascii_end().len();
        }
        &self.source.bytes()[self.position..self.text_end]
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
                [b'#', ..] if self.text() == b"#begin" => until(b"#end"),
                [b'#', ..] => line_of(rest).len(),
                [b'/', b'*', ..] => until(b"*/"),
                [0xef, 0xbb, 0xbf, ..] => 3,
                [b'\\', after @ ..] if self.text().len() == 1 => {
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
        let text = self.text();
        let (length, is_over) = if statement.is_open && text.starts_with(b")") {
            (1, true)
        } else if let Some(end) = find_plain(text, if statement.is_open { b';' } else { b'(' }) {
            statement.is_open = true;
            (end + 1, false)
        } else {
            let length = text.strip_suffix(b"\\").unwrap_or(text).len().max(1);
            (length, statement.is_open && text.ends_with(b")"))
        };
        // The blank that follows keeps words on different lines apart.
        let blank =
            self.rest().get(length).is_some_and(|byte| !is_over && byte.is_ascii_whitespace());
        let end = self.position + length + usize::from(blank);
        match statement.pieces.last_mut() {
            Some(last) if last.end == self.position => last.end = end,
            _ => statement.pieces.push(self.position..end),
        }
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
        let pieces = if statement.pieces.len() > 1 { &statement.pieces[..] } else { &[] };
        let mut line = self.source.line(statement.first_line, whole, pieces);
        line.spans_lines_freely = statement.spans_lines_freely && line.text().ends_with(')');
        Some(line)
    }
}

/// The first `wanted` that is neither quoted nor escaped.
fn find_plain(text: &[u8], wanted: u8) -> Option<usize> {
    let (mut quoted, mut escaped) = (false, false);
    text.iter().position(|&byte| {
        let is_plain = !std::mem::take(&mut escaped);
        escaped = is_plain && byte == b'\\';
        quoted ^= is_plain && byte == b'"';
        is_plain && !quoted && byte == wanted
    })
}

fn line_of(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())]
}

fn begins_rule(line: &[u8]) -> bool {
    let word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    starts_rule(line) && str::from_utf8(word).is_ok_and(|word| crate::header::action(word).is_ok())
}
