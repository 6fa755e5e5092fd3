//! A regex as a DFA that says only whether there is a match.

use foldhash::HashMap;
use regex_automata::Anchored;
use regex_automata::hybrid::{LazyStateID, dfa::DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_syntax::hir::Hir;

use super::{Header, Words, packed, packed_pairs};

/// Kargus's limit. A regex that needs this many stays on the CPU.
pub const MOST_REGEX_STATES: usize = 5000;
const CACHE_BYTES: usize = 16 << 20;
const DEAD: u32 = 0;
const MATCHED: u32 = 1;

/// Walks a lazy DFA until it has shown all its states, so one that explodes is given up early.
pub(crate) fn for_regex(regex: &Hir, is_anchored: bool) -> Option<Vec<u32>> {
    let config = thompson::Config::new().utf8(false).which_captures(WhichCaptures::None);
    let automaton = thompson::Compiler::new().configure(config).build_from_hir(regex).ok()?;
    let lazy = DFA::builder()
        .configure(DFA::config().cache_capacity(CACHE_BYTES))
        .build_from_nfa(automaton)
        .ok()?;
    let (mut cache, classes) =
        (lazy.create_cache(), Vec::from_iter((0..=255).map(|byte| lazy.byte_classes().get(byte))));
    let examples =
        Vec::from_iter((0..=255).filter(|&byte| {
            byte == 0 || classes[usize::from(byte)] != classes[usize::from(byte - 1)]
        }));
    let width = examples.len() + 1;

    let mut states = States::default();
    let anchoring =
        start::Config::new().anchored(if is_anchored { Anchored::Yes } else { Anchored::No });
    let first = states.number(lazy.start_state(&mut cache, &anchoring).ok()?);
    let mut rows = [vec![DEAD; width], vec![MATCHED; width]].concat();
    while let Some(&state) = states.found.get(rows.len() / width - 2) {
        for byte in examples.iter().map(Some).chain([None]) {
            let next = match byte {
                Some(&byte) => lazy.next_state(&mut cache, state, byte).ok()?,
                None => lazy.next_eoi_state(&mut cache, state).ok()?,
            };
            // Clearing the cache makes earlier states meaningless.
            if cache.clear_count() > 0 || states.found.len() + 2 >= MOST_REGEX_STATES {
                return None;
            }
            rows.push(if byte.is_some() || next.is_match() { states.number(next) } else { DEAD });
        }
    }
    let mut words = Words::new();
    words.set(Header::Root, first as usize);
    words.set(Header::Width, width);
    words.part(Header::Classes, packed(&classes));
    words.part(Header::Rows, packed_pairs(&rows));
    Some(words.0)
}

#[derive(Default)]
struct States {
    found: Vec<LazyStateID>,
    numbers: HashMap<LazyStateID, u32>,
}

impl States {
    fn number(&mut self, state: LazyStateID) -> u32 {
        match state {
            _ if state.is_match() => MATCHED,
            _ if state.is_dead() => DEAD,
            _ => *self.numbers.entry(state).or_insert_with(|| {
                self.found.push(state);
                self.found.len() as u32 + 1
            }),
        }
    }
}
