//! Aho-Corasick, on the automata of the `aho-corasick` crate: one transition for each byte.

use std::ops::ControlFlow;

use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::{contiguous, noncontiguous};
use aho_corasick::{Anchored, dfa};

use super::dictionary::{Dictionary, Keys};
use crate::{BuildError, Match, Pattern};

/// The largest table of transitions that is built. It admits 30,000 patterns of a rule set.
const MAX_DFA_BYTES: usize = 512 << 20;

#[derive(Clone)]
enum Machine {
    /// A full table, as in Snort's `ac-full`.
    Dfa(Box<dfa::DFA>),
    /// Sparse states with failure links.
    Nfa(Box<contiguous::NFA>),
}

#[derive(Clone)]
pub(crate) struct AhoCorasick {
    machine: Machine,
    dictionary: Dictionary,
}

impl AhoCorasick {
    pub(crate) fn new(patterns: &[Pattern]) -> Result<Self, BuildError> {
        Self::within(patterns, MAX_DFA_BYTES).map_err(|_| BuildError::TooManyStates)
    }

    fn within(patterns: &[Pattern], dfa_bytes: usize) -> Result<Self, aho_corasick::BuildError> {
        let (dictionary, keys) = Dictionary::new(patterns);
        let trie = noncontiguous::Builder::new()
            .ascii_case_insensitive(dictionary.ignores_case)
            .prefilter(false)
            .build(&keys)?;
        let machine = if widest_table(&keys) <= dfa_bytes {
            Machine::Dfa(dfa::Builder::new().build_from_noncontiguous(&trie)?.into())
        } else {
            Machine::Nfa(contiguous::Builder::new().build_from_noncontiguous(&trie)?.into())
        };
        Ok(Self { machine, dictionary })
    }

    pub(crate) fn try_for_each<B>(
        &self,
        haystack: &[u8],
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        match &self.machine {
            Machine::Dfa(dfa) => self.walk(&**dfa, haystack, report),
            Machine::Nfa(nfa) => self.walk(&**nfa, haystack, report),
        }
    }

    /// The crate's own iterator would leave and enter this loop at each match.
    fn walk<B>(
        &self,
        automaton: &impl Automaton,
        haystack: &[u8],
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut state = automaton.start_state(Anchored::No).expect("built for unanchored search");
        for (position, &byte) in haystack.iter().enumerate() {
            state = automaton.next_state(Anchored::No, state, byte);
            if automaton.is_match(state) {
                for index in 0..automaton.match_len(state) {
                    let key = automaton.match_pattern(state, index).as_usize();
                    self.dictionary.report(key, haystack, position + 1, report)?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    pub(crate) fn memory_usage(&self) -> usize {
        let machine = match &self.machine {
            Machine::Dfa(dfa) => dfa.memory_usage(),
            Machine::Nfa(nfa) => nfa.memory_usage(),
        };
        machine + self.dictionary.memory_usage()
    }
}

/// The bytes of a table with a column for each byte value, and a row for each prefix of a key.
fn widest_table(keys: &Keys) -> usize {
    let mut previous: &[u8] = &[];
    let mut states = 1;
    for key in keys {
        states += key.len() - key.iter().zip(previous).take_while(|(new, old)| new == old).count();
        previous = key;
    }
    states.saturating_mul(256 * size_of::<u32>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_past_the_bound_gets_an_nfa_that_finds_the_same() {
        let patterns =
            [Pattern::new(b"She"), Pattern::new(b"he").caseless(true), Pattern::new(b"hers")];
        // The root, three states for "she" and four for "hers".
        for (bound, is_dfa) in [(8 * 1024, true), (8 * 1024 - 1, false)] {
            let searcher = AhoCorasick::within(&patterns, bound).unwrap();
            assert_eq!(matches!(searcher.machine, Machine::Dfa(_)), is_dfa);
            let mut found = Vec::new();
            let _ = searcher.try_for_each(b"uShers SHErs", &mut |hit| {
                found.push((hit.pattern, hit.start, hit.end));
                ControlFlow::<()>::Continue(())
            });
            found.sort_unstable();
            assert_eq!(found, [(0, 1, 4), (1, 2, 4), (1, 8, 10), (2, 2, 6)]);
        }
    }
}
