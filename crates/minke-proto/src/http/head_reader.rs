//! Finding the end of a head.

use super::fields::{Event, either};
use super::head::words;
use super::headers::line_at;
use crate::memory::Draft;
use crate::parser::take_up_to;
use crate::{Context, Part};

/// Copies lines into a part, up to and including an empty one.
#[derive(Debug)]
pub(super) struct HeadReader {
    pub draft: Draft,
    line_start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    Unfinished,
    Complete,
    CutShort,
}

impl HeadReader {
    pub fn new(part: Part) -> Self {
        Self { draft: Draft::new(part), line_start: 0 }
    }

    pub fn read(&mut self, context: &mut Context, bytes: &mut &[u8]) -> Progress {
        let part = &mut self.draft.part;
        let kept = part.bytes.len();
        let window = &bytes[..bytes.len().min(context.config.head_limit.saturating_sub(kept))];
        let end = memchr::memchr_iter(b'\n', window).find(|&at| {
            let length = kept + at - std::mem::replace(&mut self.line_start, kept + at + 1);
            length == 0 || length == 1 && window[..at].last().or(part.bytes.last()) == Some(&b'\r')
        });
        part.append(take_up_to(bytes, end.map_or(window.len(), |at| at + 1)));
        if end.is_some() {
            Progress::Complete
        } else if part.bytes.len() >= context.config.head_limit {
            context.counters.oversized_messages += 1;
            part.raise(either(
                part.direction,
                Event::RequestFieldTooLong,
                Event::ResponseFieldTooLong,
            ));
            Progress::CutShort
        } else if self.draft.keep(context) {
            Progress::Unfinished
        } else {
            self.draft.part.raise(Event::UnknownError);
            Progress::CutShort
        }
    }

    /// Whether it holds just one line, and that without a version: a request of HTTP/0.9.
    pub fn holds_simple_request(&self) -> bool {
        let bytes = &self.draft.part.bytes;
        let (line, next) = line_at(bytes, 0..bytes.len());
        self.line_start == next && next == bytes.len() && words(bytes, line)[2].is_empty()
    }
}
