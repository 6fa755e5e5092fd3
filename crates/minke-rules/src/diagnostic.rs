//! What is wrong with a rule, and where.

use std::fmt::{self, Display, Write};
use std::ops::Range;
use std::sync::Arc;

use crate::model::{Origin, Rule, Span};

/// How bad a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The rule or line was not loaded.
    Error,
    /// It was loaded, but may not do what its author meant.
    Warning,
}

/// A located message about a rule or a line of configuration.
///
/// The fields hold the file's text as it is. Only `Display` escapes control characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How bad it is.
    pub severity: Severity,
    /// The file's name, as the user gave it.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
    /// The character within the line, from 1.
    pub column: u32,
    /// The rule's sid, if it has one.
    pub sid: Option<u32>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The text of `line`, without its line ending.
    pub source_line: String,
    /// The bytes of `source_line` to underline.
    pub underline: Range<usize>,
}

impl Diagnostic {
    /// Each holds a copy of its line, so one long rule could otherwise fill the memory with them.
    pub const MOST_WARNINGS_FOR_A_RULE: usize = 20;

    /// An error in a rule that was read, but that a later stage cannot use.
    pub fn refusal(rule: &Rule, span: Span, message: String) -> Self {
        Fault::new(message).at(span).locate(Severity::Error, &rule.origin, Some(rule.info.sid))
    }

    /// A doubt about a rule that has loaded, and what to do about it.
    pub fn warning(rule: &Rule, span: Span, message: String, help: String) -> Self {
        Fault::new(message).help(help).at(span).locate(
            Severity::Warning,
            &rule.origin,
            Some(rule.info.sid),
        )
    }
}

impl Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}: ", Inert(&self.file), self.line, self.column)?;
        Inert(&self.message).fmt(out)
    }
}

/// Text that cannot steer a terminal.
pub(crate) struct Inert<'a>(pub &'a str);

impl Display for Inert<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| {
            let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if character.is_control() || reorders {
                character.escape_default().fmt(out)
            } else {
                out.write_char(character)
            }
        })
    }
}

/// The user's text inside a message: in backticks, and cut short if it is long.
pub(crate) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(60) {
            Some((end, _)) => write!(out, "`{}...`", &self.0[..end]),
            None => write!(out, "`{}`", self.0),
        }
    }
}

/// A diagnostic that does not know its file yet.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub message: String,
    help: Option<String>,
    span: Option<Span>,
}

pub(crate) type Parsed<T = ()> = Result<T, Fault>;

/// Returns a [`Fault`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::diagnostic::Fault::new(format!($($message)*)))
    };
}
pub(crate) use refuse;

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, span: None }
    }

    /// Says that `found` stands where `wanted` should.
    pub fn expected(wanted: &str, found: &str) -> Self {
        match found {
            "" => Self::new(format!("expected {wanted}, found nothing")),
            _ => Self::new(format!("expected {wanted}, found {}", Quoted(found))),
        }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn suggest<'a>(self, word: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest_name(word, names) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// Gives the fault a place, unless it has one already.
    pub fn at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }

    pub fn locate(self, severity: Severity, origin: &Origin, sid: Option<u32>) -> Diagnostic {
        let text = &*origin.text;
        let span = self.span.unwrap_or(Span { start: 0, end: u32::MAX });
        let start = text.floor_char_boundary(span.start as usize);
        let before = &text[..start];
        let line_start = before.rfind(['\r', '\n']).map_or(0, |index| index + 1);
        let line_end = memchr::memchr2(b'\r', b'\n', &text.as_bytes()[start..])
            .map_or(text.len(), |index| start + index);
        let end = text.floor_char_boundary(span.end as usize).clamp(start, line_end);
        let breaks = before.matches(['\r', '\n']).count() - before.matches("\r\n").count();
        Diagnostic {
            severity,
            file: origin.file.clone(),
            line: origin.line.saturating_add(breaks as u32),
            column: before[line_start..].chars().count() as u32 + 1,
            sid,
            message: self.message,
            help: self.help,
            source_line: text[line_start..line_end].to_owned(),
            underline: start - line_start..end - line_start,
        }
    }
}

/// The one of `names` that `word` is most likely a misspelling of.
pub fn nearest_name<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let tolerance = (word.len() / 3).clamp(1, 3);
    let alike = names.into_iter().filter(|name| name.len().abs_diff(word.len()) <= tolerance);
    let (distance, name) =
        alike.map(|name| (edit_distance(word.as_bytes(), name.as_bytes()), name)).min()?;
    (distance <= tolerance).then_some(name)
}

/// Counts insertions, deletions, changes and swaps of neighbours, ignoring case.
fn edit_distance(left: &[u8], right: &[u8]) -> usize {
    let same = |i: usize, j: usize| left[i].eq_ignore_ascii_case(&right[j]);
    let mut older = Vec::new();
    let mut above: Vec<usize> = (0..=right.len()).collect();
    for i in 0..left.len() {
        let mut row = vec![i + 1];
        for j in 0..right.len() {
            let mut best = (above[j] + usize::from(!same(i, j))).min(above[j + 1].min(row[j]) + 1);
            if i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j) {
                best = best.min(older[j - 1] + 1);
            }
            row.push(best);
        }
        older = std::mem::replace(&mut above, row);
    }
    above[right.len()]
}
