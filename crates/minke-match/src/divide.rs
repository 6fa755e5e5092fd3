//! Input in parts: many short buffers in one call, and one long buffer on many threads.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use crate::{Match, Matcher};

/// What a thread takes at a time: enough to repay starting one, and little enough that a stretch
/// full of matches is shared out.
const SHARE_BYTES: usize = 128 << 10;

impl Matcher {
    /// Calls `report` with the haystack's index for every occurrence in each of `haystacks`, in no
    /// particular order. No occurrence spans two of them, and offsets count from its own start.
    ///
    /// ```
    /// use minke_match::{Matcher, Pattern};
    ///
    /// let matcher = Matcher::new([Pattern::new(b"krill")])?;
    /// let mut found = Vec::new();
    /// matcher.for_each_in_batch(&["kri", "ll", "more krill"], |index, hit| {
    ///     found.push((index, hit.start()));
    /// });
    /// assert_eq!(found, [(2, 5)]);
    /// # Ok::<(), minke_match::BuildError>(())
    /// ```
    pub fn for_each_in_batch(
        &self,
        haystacks: &[impl AsRef<[u8]>],
        mut report: impl FnMut(usize, Match),
    ) {
        for (index, haystack) in haystacks.iter().enumerate() {
            self.for_each(haystack.as_ref(), |hit| report(index, hit));
        }
    }

    /// As [`for_each`](Self::for_each), for the occurrences that start in `starts`, wherever they
    /// end. Ranges that tile a haystack find each occurrence once, so your own thread pool can
    /// share them out. Any part of `starts` outside the haystack holds no occurrence.
    ///
    /// ```
    /// use minke_match::{Matcher, Pattern};
    ///
    /// let matcher = Matcher::new([Pattern::new(b"krill")])?;
    /// let mut found = Vec::new();
    /// matcher.for_each_starting_in(b"krill krill", 1..7, |hit| found.push(hit.start()..hit.end()));
    /// assert_eq!(found, [6..11]);
    /// # Ok::<(), minke_match::BuildError>(())
    /// ```
    pub fn for_each_starting_in(
        &self,
        haystack: &[u8],
        starts: Range<usize>,
        mut report: impl FnMut(Match),
    ) {
        let reach = starts.end.saturating_add(self.overlap()).min(haystack.len());
        let Some(window) = haystack.get(starts.start..reach) else { return };
        self.for_each(window, |hit| {
            let (start, end) = (starts.start + hit.start, starts.start + hit.end);
            if start < starts.end {
                report(Match { start, end, ..hit });
            }
        });
    }

    /// Searches one haystack on up to `threads` threads, the caller's among them. Each thread makes
    /// a state with `initial` and folds into it the occurrences that it finds, so threads share
    /// nothing. Every occurrence goes to exactly one of the returned states.
    ///
    /// Fewer threads run if the haystack is short, or the system refuses to start more.
    ///
    /// ```
    /// use minke_match::{Matcher, Pattern};
    ///
    /// let matcher = Matcher::new([Pattern::new(b"krill")])?;
    /// let sea = b"krill ".repeat(100_000);
    /// let threads = std::thread::available_parallelism()?;
    /// let counts = matcher.fold_parallel(&sea, threads, || 0, |count, _| *count += 1);
    /// assert_eq!(counts.iter().sum::<u32>(), 100_000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn fold_parallel<State: Send>(
        &self,
        haystack: &[u8],
        threads: NonZeroUsize,
        initial: impl Fn() -> State + Sync,
        fold: impl Fn(&mut State, Match) + Sync,
    ) -> Vec<State> {
        // Each share is searched with the overlap after it, which this keeps a small part.
        let share = SHARE_BYTES.max(8 * self.overlap());
        let shares = haystack.len().div_ceil(share);
        let next = AtomicUsize::new(0);
        let work = || {
            let mut state = initial();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if index >= shares {
                    return state;
                }
                let starts = index * share..(index + 1) * share;
                self.for_each_starting_in(haystack, starts, |hit| fold(&mut state, hit));
            }
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..threads.get().min(shares))
                .map_while(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let mut states = vec![work()];
            for other in others {
                states.push(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            }
            states
        })
    }

    /// The most bytes of an occurrence that can lie on one side of a cut through it.
    pub(crate) fn overlap(&self) -> usize {
        self.longest_pattern().saturating_sub(1)
    }
}
