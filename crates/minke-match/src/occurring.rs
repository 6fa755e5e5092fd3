//! Whether any pattern occurs, and which.

use std::fmt;
use std::ops::ControlFlow;

use crate::Matcher;

impl Matcher {
    /// Whether any pattern occurs. The search stops at the first occurrence that it finds.
    ///
    /// ```
    /// use minke_match::{Matcher, Pattern};
    ///
    /// let matcher = Matcher::new([Pattern::new(b"krill")])?;
    /// assert!(matcher.is_match(b"more krill"));
    /// assert!(!matcher.is_match(b"herring"));
    /// # Ok::<(), minke_match::BuildError>(())
    /// ```
    pub fn is_match(&self, haystack: &[u8]) -> bool {
        self.try_for_each(haystack, |_| ControlFlow::Break(())).is_break()
    }

    /// Replaces what `found` holds with the patterns that occur. The search stops once all have.
    ///
    /// ```
    /// use minke_match::{Matcher, Pattern, PatternSet};
    ///
    /// let matcher = Matcher::new([Pattern::new(b"cod"), Pattern::new(b"krill")])?;
    /// let mut found = PatternSet::new();
    /// matcher.find_patterns(b"krill, krill, krill", &mut found);
    /// assert_eq!(found.iter().collect::<Vec<_>>(), [1]);
    /// assert!(!found.contains(0));
    /// # Ok::<(), minke_match::BuildError>(())
    /// ```
    pub fn find_patterns(&self, haystack: &[u8], found: &mut PatternSet) {
        found.reset(self.pattern_count());
        let _ = self.try_for_each(haystack, |hit| {
            found.insert(hit.pattern());
            let complete = found.len() == self.pattern_count();
            if complete { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
}

/// The patterns that [`Matcher::find_patterns`] found, by their positions in the matcher's set.
///
/// Reuse one, with any matcher: it keeps its memory, and emptying it takes a step for each pattern
/// that it holds, however many the matcher has.
#[derive(Clone, Default)]
pub struct PatternSet {
    /// A bit for each pattern, set for those in `members`.
    bits: Vec<u64>,
    members: Vec<usize>,
}

impl PatternSet {
    /// An empty set, which has allocated nothing.
    pub const fn new() -> Self {
        Self { bits: Vec::new(), members: Vec::new() }
    }

    /// Whether `pattern` occurred.
    pub fn contains(&self, pattern: usize) -> bool {
        self.bits.get(pattern / 64).is_some_and(|word| word >> (pattern % 64) & 1 == 1)
    }

    /// Each pattern that occurred, once, in no particular order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.members.iter().copied()
    }

    /// How many patterns occurred.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether no pattern occurred.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    fn reset(&mut self, pattern_count: usize) {
        for pattern in self.members.drain(..) {
            self.bits[pattern / 64] = 0;
        }
        self.bits.resize(self.bits.len().max(pattern_count.div_ceil(64)), 0);
    }

    #[inline]
    fn insert(&mut self, pattern: usize) {
        if !self.contains(pattern) {
            self.bits[pattern / 64] |= 1 << (pattern % 64);
            self.members.push(pattern);
        }
    }
}

impl fmt::Debug for PatternSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.iter()).finish()
    }
}
