//! The end of a line that announces counted bytes, as in `BODY[]<0> {512}`.

use crate::text::decimal;

#[derive(Clone, Copy, Debug)]
pub(super) struct Literal<'a> {
    pub length: u64,
    /// The line before the count.
    before: &'a [u8],
}

impl<'a> Literal<'a> {
    pub fn announced_by(line: &'a [u8]) -> Option<Self> {
        let (before, count) = enclosed_tail(line, b'{', b'}')?;
        let length = decimal(count.strip_suffix(b"+").unwrap_or(count))?;
        // A tilde marks a literal that may hold any byte.
        Some(Self { length, before: before.strip_suffix(b"~").unwrap_or(before).trim_ascii_end() })
    }

    /// Where in its message the literal starts, if only a range was fetched.
    pub fn origin(self) -> Option<u64> {
        decimal(enclosed_tail(self.before, b'<', b'>')?.1)
    }

    /// Whether a server's literal is a message or a section of one, and not a name or a subject.
    pub fn is_content(self) -> bool {
        let item = self.before.rsplit(|byte| b" (".contains(byte)).next().unwrap_or_default();
        item.ends_with(b"]") || self.origin().is_some() || item.eq_ignore_ascii_case(b"RFC822")
    }
}

/// What precedes the brackets that end `text`, and what is in them.
fn enclosed_tail(text: &[u8], open: u8, close: u8) -> Option<(&[u8], &[u8])> {
    let text = text.strip_suffix(&[close])?;
    let at = memchr::memrchr(open, text)?;
    Some((&text[..at], &text[at + 1..]))
}
