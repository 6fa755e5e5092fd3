//! The data of one incomplete datagram.
//!
//! Bytes are stored in the order of arrival, so memory follows what a sender sent and not the offsets that it
//! claimed. A sorted list of runs says which stored bytes stand where in the datagram.

use crate::Fragment;

/// Which of two overlapping fragments a host believes. Where neither rule applies, the earlier one stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverlapPolicy {
    /// A later fragment wins if it starts before the earlier one.
    Bsd,
    /// A later fragment wins if it starts before the earlier one and ends after it.
    Windows,
}

impl OverlapPolicy {
    fn prefers(self, later: Span, earlier: Span) -> bool {
        later.start < earlier.start && (self == Self::Bsd || later.end > earlier.end)
    }
}

/// A range of the datagram's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span {
    start: u16,
    end: u16,
}

/// The part of one fragment that no other has displaced.
#[derive(Clone, Copy, Debug)]
struct Run {
    span: Span,
    fragment: Span,
    /// Where the fragment's first byte is stored.
    stored_at: usize,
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
        policy: OverlapPolicy,
    ) -> bool {
        let fragment = Span { start: offset, end: offset + data.len() as u16 };
        if !more && self.last.is_none_or(|last| fragment.start < last.start) {
            self.last = Some(fragment);
        }
        let first = self.runs.partition_point(|run| run.span.end <= fragment.start);
        let after = self.runs.partition_point(|run| run.span.start < fragment.end);

        // The runs that replace `first..after` are built at the end of the list, and then moved into place.
        let (old_count, stored_at) = (self.runs.len(), self.stored.len());
        let mut is_used = false;
        let mut claim = |runs: &mut Vec<Run>, start, end| {
            if start < end {
                is_used = true;
                runs.push(Run { span: Span { start, end }, fragment, stored_at });
            }
        };
        let mut from = fragment.start;
        for index in first..after {
            let mut run = self.runs[index];
            if policy.prefers(fragment, run.fragment) {
                // A winner starts before the run, so only the run's tail can remain.
                run.span.start = fragment.end;
            }
            if run.span.start < run.span.end {
                claim(&mut self.runs, from, run.span.start);
                self.runs.push(run);
                from = run.span.end;
            }
        }
        claim(&mut self.runs, from, fragment.end);
        let new_count = self.runs.len() - old_count;
        self.runs[after..].rotate_right(new_count);
        self.runs.drain(first..after);

        if is_used {
            self.stored.extend_from_slice(data);
        }
        for run in &self.runs[first..] {
            if run.span.start > self.whole_up_to {
                break;
            }
            self.whole_up_to = self.whole_up_to.max(run.span.end);
        }
        first < after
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
        for Run { span, fragment, stored_at } in
            self.runs.iter().take_while(|run| usize::from(run.span.start) < length)
        {
            let wanted = usize::from(span.end).min(length) - usize::from(span.start);
            out.extend_from_slice(
                &self.stored[stored_at + usize::from(span.start - fragment.start)..][..wanted],
            );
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
