//! The data of one incomplete datagram.
//!
//! Bytes are stored in the order of arrival, so memory follows what a sender sent and not the offsets that it
//! claimed. A sorted list of runs says which stored bytes stand where in the datagram.

use std::ops::Range;

use crate::Fragment;
use crate::overlap::Preference;

/// With twice what a datagram can hold, most of the stored bytes have been displaced.
const MOST_STORED: usize = 128 << 10;

/// A range of the datagram's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span {
    start: u16,
    end: u16,
}

impl Span {
    fn range(self) -> Range<u16> {
        self.start..self.end
    }

    fn len(self) -> usize {
        (self.end - self.start).into()
    }
}

/// A part of one fragment that no other has displaced.
#[derive(Clone, Copy, Debug)]
struct Run {
    span: Span,
    fragment: Span,
    /// Where its first byte is stored.
    stored_at: usize,
}

impl Run {
    /// What lies of it from `start` to `end`, if anything.
    fn within(self, start: u16, end: u16) -> Option<Self> {
        let span = Span { start: start.max(self.span.start), end: end.min(self.span.end) };
        let stored_at = self.stored_at + usize::from(span.start - self.span.start);
        (span.start < span.end).then_some(Self { span, stored_at, ..self })
    }
}

#[derive(Debug, Default)]
pub struct Pieces {
    stored: Vec<u8>,
    /// In order and disjoint.
    runs: Vec<Run>,
    /// Of the fragments that claim to be last, the one that starts first.
    last: Option<Span>,
    /// Every byte before this one is present.
    whole_up_to: u16,
}

impl Pieces {
    /// Adds a fragment, which is not empty and ends within 65,535 bytes. Returns whether it overlaps another.
    pub fn insert(
        &mut self,
        Fragment { offset, more, .. }: Fragment,
        data: &[u8],
        preference: Preference,
    ) -> bool {
        let fragment = Span { start: offset, end: offset + data.len() as u16 };
        if !more && self.last.is_none_or(|last| fragment.start < last.start) {
            self.last = Some(fragment);
        }
        let first = self.runs.partition_point(|run| run.span.end <= fragment.start);
        let after = self.runs.partition_point(|run| run.span.start < fragment.end);

        // The runs that replace `first..after` are built at the end of the list, and then moved into place.
        let old_count = self.runs.len();
        let whole = Run { span: fragment, fragment, stored_at: self.stored.len() };
        let (mut from, mut tail) = (fragment.start, None);
        for index in first..after {
            let run = self.runs[index];
            if preference.prefers(&fragment.range(), &run.fragment.range()) {
                self.runs.extend(run.within(0, fragment.start));
                tail = run.within(fragment.end, u16::MAX);
            } else {
                self.runs.extend(whole.within(from, run.span.start).into_iter().chain([run]));
                from = run.span.end;
            }
        }
        self.runs.extend(whole.within(from, fragment.end).into_iter().chain(tail));
        let is_used = self.runs[old_count..].iter().any(|run| run.stored_at >= whole.stored_at);
        let new_count = self.runs.len() - old_count;
        self.runs[after..].rotate_right(new_count);
        self.runs.drain(first..after);

        if is_used {
            self.stored.extend_from_slice(data);
        }
        if self.stored.len() > MOST_STORED {
            self.drop_displaced();
        }
        for run in &self.runs[first..] {
            if run.span.start > self.whole_up_to {
                break;
            }
            self.whole_up_to = self.whole_up_to.max(run.span.end);
        }
        first < after
    }

    fn drop_displaced(&mut self) {
        let old = std::mem::take(&mut self.stored);
        for run in &mut self.runs {
            let from = std::mem::replace(&mut run.stored_at, self.stored.len());
            self.stored.extend_from_slice(&old[from..][..run.span.len()]);
        }
    }

    /// How many pieces it keeps. A fragment that adds nothing is not one.
    pub fn count(&self) -> usize {
        self.runs.len()
    }

    /// The length of the data, once none is missing. A fragment that starts before the last and outruns it is
    /// kept whole, so that a false last fragment cannot hide its end.
    pub fn whole_length(&self) -> Option<usize> {
        let last = self.last.filter(|last| last.end <= self.whole_up_to)?;
        let earlier =
            self.runs.iter().map(|run| run.fragment).filter(|fragment| fragment.start < last.start);
        Some(earlier.fold(last.end, |end, fragment| end.max(fragment.end)).into())
    }

    /// Appends the first `length` bytes, which must be present.
    pub fn write(&self, length: usize, out: &mut Vec<u8>) {
        for run in self.runs.iter().map_while(|run| run.within(0, length as u16)) {
            out.extend_from_slice(&self.stored[run.stored_at..][..run.span.len()]);
        }
    }

    pub fn memory(&self) -> usize {
        self.stored.capacity() + self.runs.capacity() * size_of::<Run>()
    }

    pub fn clear(&mut self) {
        self.stored.clear();
        self.runs.clear();
        self.last = None;
        self.whole_up_to = 0;
    }
}
