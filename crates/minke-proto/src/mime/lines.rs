//! Cuts one direction of a stream into lines.

use std::borrow::Cow;

use crate::Context;
use crate::memory::Held;
use crate::parser::take_up_to;

/// The size of the pieces that a long line is cut into, where a protocol has no need of more.
pub(crate) const LINE_LIMIT: usize = 4096;

/// A line, or a piece of one that is too long to keep.
#[derive(Debug)]
pub(crate) struct Line<'a> {
    /// With the line break, if it is there.
    pub bytes: Cow<'a, [u8]>,
    /// Whether this is the first piece.
    pub starts: bool,
}

impl Line<'_> {
    /// Whether this is the last piece.
    pub fn ends(&self) -> bool {
        self.bytes.ends_with(b"\n")
    }

    /// The bytes before the line break.
    pub fn text(&self) -> &[u8] {
        match &*self.bytes {
            [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] | text => text,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Lines {
    held: Held,
    /// Whether a piece of the current line has been given out.
    continues: bool,
}

impl Lines {
    /// Takes the next line, of at most `limit` bytes, off `bytes`, or else all of them.
    pub fn next<'a>(
        &mut self,
        context: &mut Context,
        bytes: &mut &'a [u8],
        limit: usize,
    ) -> Option<Line<'a>> {
        let room = limit - self.held.len();
        let line_feed = memchr::memchr(b'\n', &bytes[..bytes.len().min(room)]);
        let piece = take_up_to(bytes, line_feed.map_or(room, |at| at + 1));
        if line_feed.is_none() && piece.len() < room && self.held.push(context, piece) {
            return None;
        }
        let bytes = if self.held.is_empty() {
            Cow::Borrowed(piece)
        } else {
            let mut joined = self.held.take(context);
            joined.extend_from_slice(piece);
            Cow::Owned(joined)
        };
        Some(Line { bytes, starts: !std::mem::replace(&mut self.continues, line_feed.is_none()) })
    }

    pub fn is_between_lines(&self) -> bool {
        self.held.is_empty() && !self.continues
    }

    /// Gives up the unfinished line. Whatever comes next starts a new one.
    pub fn reset(&mut self, context: &mut Context) -> Line<'static> {
        let starts = !std::mem::take(&mut self.continues);
        Line { bytes: Cow::Owned(self.held.take(context)), starts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FieldSet, ProtoConfig};

    #[test]
    fn lines_come_to_an_end_when_others_have_overrun_the_memory_limit() {
        let mut context = Context::new(
            ProtoConfig { memory_limit: 10, ..ProtoConfig::default() },
            FieldSet::all(),
            [],
        );
        context.set_memory_held(11);
        let (mut lines, mut bytes) = (Lines::default(), &b"one\ntwo"[..]);
        let all = std::iter::from_fn(|| lines.next(&mut context, &mut bytes, LINE_LIMIT)).take(9);
        assert_eq!(Vec::from_iter(all.map(|line| line.text().to_vec())), [b"one", b"two"]);
    }
}
