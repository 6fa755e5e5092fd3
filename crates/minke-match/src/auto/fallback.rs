//! Searches input that the filters are bad at, with an automaton.
//!
//! Such input is mostly repetitive, so the automaton's recent transitions are remembered in a small
//! table, where a step is one load as in a DFA. On other input the steps are slow but bounded.
//!
//! The filters report a match in the block that holds its sample. To take over from them and hand
//! back with no match lost or repeated, the automaton does the same: it reads a little to either
//! side of its stretch, and keeps the matches whose samples are inside.

use std::ops::Range;
use std::sync::OnceLock;

use super::cost::{self, Cost};
use super::keys::REACH;
use super::literals::Literals;
use super::output::{Found, Output, Stop};
use super::trie::{ROOT, State, Trie};
use crate::Pattern;

/// Larger sets do without: the automaton takes 13 bytes and about 50 ns for each of these bytes.
const MAX_TOTAL_BYTES: usize = 1 << 21;
/// The filters get another chance after this many bytes, however well the automaton does.
const MAX_STRETCH: usize = 1 << 19;
/// The automaton's progress is judged after each this many bytes.
const PIECE: usize = 256;
/// Each remembers two transitions, since two steps of one loop often fall in the same set.
const SETS: usize = 2048;

#[derive(Clone)]
pub(super) struct Fallback {
    trie: OnceLock<Trie>,
    /// For each pattern, where its sample is in it when it starts at an even and at an odd position.
    samples: Box<[[i8; 2]]>,
}

impl Fallback {
    /// Each of `places` is a pattern, the parity of its start, and where its sample is then.
    pub(super) fn new(
        patterns: &[Pattern],
        places: impl Iterator<Item = (u32, usize, i8)>,
    ) -> Option<Self> {
        let total: usize = patterns.iter().map(|pattern| pattern.bytes.len()).sum();
        (total <= MAX_TOTAL_BYTES).then(|| {
            let mut samples: Box<[_]> = vec![[0; 2]; patterns.len()].into();
            places.for_each(|(pattern, parity, sample)| samples[pattern as usize][parity] = sample);
            Self { trie: OnceLock::new(), samples }
        })
    }

    pub(super) fn prepare(&self, literals: &Literals) {
        self.trie(literals);
    }

    fn trie(&self, literals: &Literals) -> &Trie {
        self.trie.get_or_init(|| Trie::new(&literals.each().map(Pattern::new).collect::<Vec<_>>()))
    }

    /// Searches from `start` until it has run `credit` into debt, and says where it stopped. Both
    /// places are even, unless it reached the end.
    #[inline(never)]
    pub(super) fn search(
        &self,
        haystack: &[u8],
        start: usize,
        credit: Cost,
        literals: &Literals,
        output: &mut Output,
    ) -> Result<usize, Stop> {
        let owned = start..usize::MAX;
        let mut run = Run {
            trie: self.trie(literals),
            samples: &self.samples,
            literals,
            haystack,
            owned,
            state: ROOT,
            scatter: (start as u32 + 1).wrapping_mul(0x9e37_79b1),
            newer: [Transition::UNKNOWN; SETS],
            older: [Transition::UNKNOWN; SETS],
            rows: [0; SETS],
        };
        output.origin = start;
        run.read(start.saturating_sub(REACH)..start, output)?;

        let (mut at, limit) = (start, haystack.len().min(start + MAX_STRETCH));
        let mut debt = 0;
        while at < limit && debt < credit {
            let end = limit.min(at + PIECE);
            let misses = run.read(at..end, output)?;
            debt = (debt + misses * cost::TRIE_STEP).saturating_sub(PIECE * cost::ALLOWANCE);
            at = end;
        }

        // Finish the matches that are under way.
        run.owned.end = at;
        for past in at..haystack.len() {
            if !run.trie.is_as_deep_as(run.state, past - at + 1) {
                break;
            }
            run.read(past..past + 1, output)?;
        }
        output.flush()?;
        Ok(at)
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.trie.get().map_or(0, Trie::memory_usage) + size_of_val(&*self.samples)
    }
}

#[derive(Clone, Copy)]
struct Transition {
    /// The state, then the byte, then a bit that says whether patterns end at `to`.
    from: u32,
    to: State,
}

impl Transition {
    const UNKNOWN: Self = Self { from: u32::MAX, to: ROOT };
}

struct Run<'a> {
    trie: &'a Trie,
    samples: &'a [[i8; 2]],
    literals: &'a Literals,
    haystack: &'a [u8],
    /// The samples whose matches are reported.
    owned: Range<usize>,
    state: State,
    /// It differs from one turn to the next, so three steps that share a set do not do so for long.
    scatter: u32,
    newer: [Transition; SETS],
    older: [Transition; SETS],
    /// The hash of each newer transition's target, so that a step waits for one load and no more.
    rows: [u16; SETS],
}

impl Run<'_> {
    /// Steps over `range`, and counts the transitions that it did not remember.
    fn read(&mut self, range: Range<usize>, output: &mut Output) -> Result<usize, Stop> {
        let (mut state, mut row, mut misses) = (self.state, self.hash(self.state), 0);
        for (&byte, at) in self.haystack[range.clone()].iter().zip(range) {
            let from = (state << 8 | u32::from(byte)) << 1;
            let set = row + self.hash(byte.into());
            let newer = self.newer[set];
            if newer.from == from {
                (state, row) = (newer.to, self.rows[set].into());
                continue;
            }
            if newer.from == from | 1 {
                state = newer.to;
            } else if self.older[set].from | 1 == from | 1 {
                state = self.older[set].to;
            } else {
                self.older[set] = newer;
                misses += 1;
                state = self.trie.step(state, byte);
                let has_patterns = self.trie.patterns(state).next().is_some();
                self.newer[set] = Transition { from: from | u32::from(has_patterns), to: state };
                self.rows[set] = self.hash(state) as u16;
            }
            row = self.hash(state);
            self.report(state, at + 1, output)?;
        }
        self.state = state;
        Ok(misses)
    }

    /// Under half of `SETS`, so that the sum of two is a set.
    #[inline(always)]
    fn hash(&self, value: u32) -> usize {
        (value.wrapping_mul(self.scatter) >> (33 - SETS.ilog2())) as usize
    }

    #[inline(always)]
    fn report(&self, state: State, end: usize, output: &mut Output) -> Result<(), Stop> {
        for pattern in self.trie.patterns(state) {
            let start = end - self.literals.length(pattern);
            let sample =
                start.wrapping_add_signed(self.samples[pattern as usize][start % 2].into());
            if self.owned.contains(&sample)
                && self.literals.has_its_case_at(pattern, self.haystack, start)
            {
                let found = Found::new(pattern, start.wrapping_sub(output.origin));
                output.reserve(1)?.push_if(true, found);
            }
        }
        Ok(())
    }
}
