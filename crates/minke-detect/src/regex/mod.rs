//! Regular expressions with PCRE's meaning.
//!
//! PCRE2 judges the syntax of every pattern. One whose meaning an automaton can keep then runs in
//! linear time; the others stay with PCRE2, under a match limit.

mod backtracker;
mod class;
mod shortcut;
mod translate;

use std::ops::Range;

use minke_rules::model::Regex;
use regex_automata::{Anchored, Input, meta};
use regex_syntax::hir::Hir;

pub(crate) use self::backtracker::{Backtracker, Retries};
use self::shortcut::Shortcut;

/// Room for the lazy DFA of one pattern on one thread. Past it, a slower linear engine takes over.
const LAZY_DFA_BYTES: usize = 256 << 10;

/// PCRE2 reached a limit before it knew the answer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct GaveUp;

/// A pattern that is ready to search.
#[derive(Debug)]
pub(crate) enum CompiledRegex {
    Linear { automaton: meta::Regex, anchored: bool },
    Backtracking(Box<Backtracker>, Option<Box<Shortcut>>),
}

/// Says what is wrong with a pattern, if anything. Far cheaper than compiling it for use.
pub(crate) fn check(regex: &Regex) -> Result<(), String> {
    match backtracker::interpreted(regex) {
        Ok(_) => Ok(()),
        // The offset in PCRE2's message counts our prefix, so only its reason is kept.
        Err(error) => Err(match error.to_string().splitn(3, ": ").last() {
            Some(reason) => format!("bad regular expression: {reason}"),
            None => "bad regular expression".to_owned(),
        }),
    }
}

impl CompiledRegex {
    /// Compiles a pattern that passed [`check`]. `needs_end` says that the match's bounds will be
    /// used, and not only its existence.
    pub(crate) fn new(regex: &Regex, needs_end: bool) -> Result<Self, pcre2::Error> {
        match build_linear(regex, needs_end) {
            Some(automaton) => Ok(Self::Linear { automaton, anchored: regex.anchored }),
            None => Backtracker::new(regex).map(|whole| {
                Self::Backtracking(Box::new(whole), Shortcut::new(regex).map(Box::new))
            }),
        }
    }

    pub(crate) fn is_match(&self, subject: &[u8], retries: &mut Retries) -> Result<bool, GaveUp> {
        match self {
            Self::Linear { automaton, anchored } => {
                Ok(automaton.is_match(input(subject, 0, *anchored)))
            }
            Self::Backtracking(regex, Some(shortcut)) => shortcut.is_match(regex, subject, retries),
            Self::Backtracking(regex, None) => Ok(regex.find(subject, 0, retries)?.is_some()),
        }
    }

    /// The first match that starts at `from` or later.
    pub(crate) fn find(
        &self,
        subject: &[u8],
        from: usize,
        retries: &mut Retries,
    ) -> Result<Option<Range<usize>>, GaveUp> {
        match self {
            Self::Linear { automaton, anchored } => {
                Ok(automaton.find(input(subject, from, *anchored)).map(|found| found.range()))
            }
            Self::Backtracking(regex, _) => regex.find(subject, from, retries),
        }
    }
}

/// Whether a pattern may care where its subject starts. One that does not, and is not found, is not
/// found from any later start either.
pub(crate) fn may_see_start(regex: &Regex) -> bool {
    const SIGNS: [&str; 10] =
        ["^", r"\A", r"\G", r"\b", r"\B", "(?<=", "(?<!", "(?<*", "(*", "[[:"];
    let pattern = regex.pattern.replace(r"\[", "").replace("[^", "");
    regex.anchored || SIGNS.iter().any(|sign| pattern.contains(sign))
}

/// A pattern with the same matches, if it can run as an automaton.
pub(crate) fn to_automaton_syntax(regex: &Regex) -> Option<Hir> {
    translate::to_hir(regex, false)
}

fn input(subject: &[u8], from: usize, anchored: bool) -> Input<'_> {
    Input::new(subject).range(from..).anchored(if anchored { Anchored::Yes } else { Anchored::No })
}

fn build_linear(regex: &Regex, needs_end: bool) -> Option<meta::Regex> {
    automaton(&translate::to_hir(regex, needs_end)?)
}

fn automaton(hir: &Hir) -> Option<meta::Regex> {
    let config = meta::Config::new()
        .utf8_empty(false)
        .which_captures(regex_automata::nfa::thompson::WhichCaptures::Implicit)
        .hybrid_cache_capacity(LAZY_DFA_BYTES);
    meta::Builder::new().configure(config).build_from_hir(hir).ok()
}

#[cfg(test)]
mod tests;
