//! `Content-Range`, and files that come in several responses.

use crate::Context;
use crate::file::{self, Ending, HeldFile};
use crate::memory::Held;
use crate::text::decimal;

/// `bytes 0-99/1000`, where either side of the slash may be `*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ContentRange {
    pub start: Option<u64>,
    pub end: Option<u64>,
    pub size: Option<u64>,
    has_form: bool,
}

impl ContentRange {
    pub fn parse(value: &[u8]) -> Self {
        fn halves(text: &[u8], separator: u8) -> (&[u8], &[u8]) {
            memchr::memchr(separator, text).map_or((text, &[]), |at| (&text[..at], &text[at + 1..]))
        }
        let (span, total) = halves(halves(value, b' ').1, b'/');
        let (first, last) = halves(span, b'-');
        let [start, end, size] = [first, last, total].map(|digits| decimal(digits.trim_ascii()));
        let has_form = (span.trim_ascii() == b"*" || start.is_some() && end.is_some())
            && (total.trim_ascii() == b"*" || size.is_some());
        Self { start, end, size, has_form }
    }

    pub fn is_valid(self) -> bool {
        self.has_form
            && self.start <= self.end
            && self.size.is_none_or(|size| self.end < Some(size))
    }
}

/// The one file that a connection is fetching in ranges, in order from its start.
#[derive(Debug, Default)]
pub(crate) struct Assembly(Option<Box<Progress>>);

#[derive(Debug)]
struct Progress {
    name: Option<Vec<u8>>,
    size: u64,
    reached: u64,
    front: Held,
}

impl Assembly {
    /// Adds a whole response's `length` bytes, of which `content` is all or nothing. Gives the file
    /// and its first bytes if that completes it.
    pub(super) fn add(
        &mut self,
        context: &mut Context,
        name: Option<&[u8]>,
        range: ContentRange,
        length: u64,
        content: &[u8],
    ) -> Option<(HeldFile, Vec<u8>)> {
        let (start, size) = range.start.zip(range.size).filter(|_| range.is_valid())?;
        if start == 0 && length < size {
            self.clear(context);
            let name = name.map(Vec::from);
            self.0 = Some(Box::new(Progress { name, size, reached: 0, front: Held::default() }));
        }
        let progress = self.0.as_mut().filter(|progress| {
            (progress.name.as_deref(), progress.size) == (name, size) && start <= progress.reached
        })?;
        let is_unbroken = progress.front.len() as u64 == progress.reached;
        if is_unbroken && file::is_content_wanted(context) {
            let news = content.get((progress.reached - start) as usize..).unwrap_or_default();
            let room = context.config.file_limit - progress.front.len();
            // Without memory the file is cut short here.
            _ = progress.front.push(context, &news[..news.len().min(room)]);
        }
        progress.reached = progress.reached.max(start.saturating_add(length));
        let mut whole = self.0.take_if(|progress| progress.reached >= size)?;
        let front = whole.front.take(context);
        let is_cut = file::is_content_wanted(context) && (front.len() as u64) < size;
        let ending = if is_cut { Ending::CutShort } else { Ending::Whole };
        Some((HeldFile { content: 0..front.len(), size, ending }, front))
    }

    pub fn clear(&mut self, context: &mut Context) {
        if let Some(mut progress) = self.0.take() {
            progress.front.clear(context);
        }
    }
}
