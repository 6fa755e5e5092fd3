//! From the strings that a state machine finds back to the patterns.

use std::borrow::Cow;
use std::ops::ControlFlow;

use crate::{Match, Pattern};

/// The distinct strings to search for, sorted. A key's number is its position.
pub(super) type Keys<'a> = Vec<Cow<'a, [u8]>>;

#[derive(Clone, Copy)]
struct Entry {
    pattern: u32,
    length: u32,
    /// Where `Dictionary::spellings` has the bytes that the input must equal, or `ANY_SPELLING`.
    spelling: u32,
}

/// Finding the key is enough.
const ANY_SPELLING: u32 = u32::MAX;

/// The patterns behind each key.
#[derive(Clone)]
pub(super) struct Dictionary {
    /// Whether the keys are in lower case, and must be searched for in either.
    pub(super) ignores_case: bool,
    /// Key `k` has the entries from `bounds[k]` up to `bounds[k + 1]`.
    bounds: Box<[u32]>,
    entries: Box<[Entry]>,
    spellings: Box<[u8]>,
}

impl Dictionary {
    pub(super) fn new<'a>(patterns: &[Pattern<'a>]) -> (Self, Keys<'a>) {
        let has_letters = |pattern: &Pattern| pattern.bytes.iter().any(u8::is_ascii_alphabetic);
        let ignores_case = patterns.iter().any(|pattern| pattern.caseless && has_letters(pattern));
        let key = |pattern: &Pattern<'a>| {
            if ignores_case {
                pattern.bytes.to_ascii_lowercase().into()
            } else {
                pattern.bytes.into()
            }
        };
        let mut sorted: Vec<(Cow<[u8]>, u32)> = patterns.iter().map(key).zip(0..).collect();
        sorted.sort_unstable();

        let mut keys = Keys::new();
        let (mut bounds, mut entries, mut spellings) = (Vec::new(), Vec::new(), Vec::new());
        for (key, index) in sorted {
            if keys.last() != Some(&key) {
                keys.push(key);
                bounds.push(entries.len() as u32);
            }
            let pattern = &patterns[index as usize];
            let mut spelling = ANY_SPELLING;
            if ignores_case && !pattern.caseless && has_letters(pattern) {
                spelling = spellings.len() as u32;
                spellings.extend_from_slice(pattern.bytes);
            }
            entries.push(Entry { pattern: index, length: pattern.bytes.len() as u32, spelling });
        }
        bounds.push(entries.len() as u32);
        let (bounds, entries, spellings) = (bounds.into(), entries.into(), spellings.into());
        (Self { ignores_case, bounds, entries, spellings }, keys)
    }

    /// Reports the patterns that occur, given that `key` was found just before `end`.
    #[inline(always)]
    pub(super) fn report<B>(
        &self,
        key: usize,
        haystack: &[u8],
        end: usize,
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        for entry in &self.entries[self.bounds[key] as usize..self.bounds[key + 1] as usize] {
            let start = end - entry.length as usize;
            if entry.spelling == ANY_SPELLING
                || self.spellings[entry.spelling as usize..].starts_with(&haystack[start..end])
            {
                report(Match { pattern: entry.pattern as usize, start, end })?;
            }
        }
        ControlFlow::Continue(())
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(&*self.bounds) + size_of_val(&*self.entries) + self.spellings.len()
    }
}
