//! Regular expressions with PCRE's meaning.
//!
//! PCRE2 judges the syntax of every pattern. One whose meaning an automaton can keep then runs in
//! linear time; the others stay with PCRE2, under a match limit.

mod class;
mod shortcut;
mod translate;

use std::ops::Range;

use minke_rules::model::Regex;
use regex_automata::{Anchored, Input, meta};
use regex_syntax::hir::Hir;

use self::shortcut::Shortcut;

/// Backtracking steps that PCRE2 may take in one search: a few milliseconds.
const MATCH_LIMIT: u32 = 1_000_000;
const JIT_STACK_BYTES: usize = 1 << 20;
/// Room for the lazy DFA of one pattern on one thread. Past it, a slower linear engine takes over.
const LAZY_DFA_BYTES: usize = 256 << 10;

/// PCRE2 reached a limit before it knew the answer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct GaveUp;

/// A pattern that is ready to search.
#[derive(Debug)]
pub(crate) enum CompiledRegex {
    Linear { automaton: meta::Regex, anchored: bool },
    Backtracking(pcre2::bytes::Regex, Option<Box<Shortcut>>),
}

/// A pattern whose groups are wanted.
#[derive(Debug)]
pub(crate) struct Groups(pcre2::bytes::Regex);

impl Groups {
    pub(crate) fn new(regex: &Regex) -> Result<Self, pcre2::Error> {
        build_backtracking(regex, true).map(Self)
    }

    pub(crate) fn find<'a>(&self, subject: &'a [u8]) -> Option<pcre2::bytes::Captures<'a>> {
        self.0.captures(subject).ok().flatten()
    }
}

/// Says what is wrong with a pattern, if anything. Far cheaper than compiling it for use.
pub(crate) fn check(regex: &Regex) -> Result<(), String> {
    match build_backtracking(regex, false) {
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
            None => build_backtracking(regex, true)
                .map(|whole| Self::Backtracking(whole, Shortcut::new(regex).map(Box::new))),
        }
    }

    pub(crate) fn is_match(&self, subject: &[u8]) -> Result<bool, GaveUp> {
        match self {
            Self::Linear { automaton, anchored } => {
                Ok(automaton.is_match(input(subject, 0, *anchored)))
            }
            Self::Backtracking(regex, Some(shortcut)) => shortcut.is_match(regex, subject),
            Self::Backtracking(regex, None) => regex.is_match(subject).map_err(|_| GaveUp),
        }
    }

    /// The first match that starts at `from` or later.
    pub(crate) fn find(&self, subject: &[u8], from: usize) -> Result<Option<Range<usize>>, GaveUp> {
        match self {
            Self::Linear { automaton, anchored } => {
                Ok(automaton.find(input(subject, from, *anchored)).map(|found| found.range()))
            }
            Self::Backtracking(regex, _) => match regex.find_at(subject, from) {
                Ok(found) => Ok(found.map(|found| found.start()..found.end())),
                Err(_) => Err(GaveUp),
            },
        }
    }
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

fn build_backtracking(regex: &Regex, jit: bool) -> Result<pcre2::bytes::Regex, pcre2::Error> {
    let mut pattern = regex.pattern.to_string();
    if regex.dollar_end_only && !regex.multi_line {
        pattern = dollars_at_very_end(&pattern);
    }
    if regex.anchored {
        // The line break ends any comment that an extended pattern leaves open.
        pattern = format!("\\G(?:{pattern}{})", if regex.extended { "\n" } else { "" });
    }
    let ungreedy = if regex.ungreedy { "(?U)" } else { "" };
    pcre2::bytes::RegexBuilder::new()
        .caseless(regex.caseless)
        .dotall(regex.dot_all)
        .multi_line(regex.multi_line)
        .extended(regex.extended)
        .jit_if_available(jit)
        .max_jit_stack_size(jit.then_some(JIT_STACK_BYTES))
        .build(&format!("(*LIMIT_MATCH={MATCH_LIMIT}){ungreedy}{pattern}"))
}

/// Spells the `E` flag, which PCRE2 has no inline form of, by turning each `$` into `\z`.
fn dollars_at_very_end(pattern: &str) -> String {
    let mut rewritten = String::with_capacity(pattern.len());
    let (mut escaped, mut in_class) = (false, false);
    for character in pattern.chars() {
        match character {
            '$' if !escaped && !in_class => rewritten.push_str("\\z"),
            _ => rewritten.push(character),
        }
        if !escaped {
            in_class = (in_class || character == '[') && character != ']';
        }
        escaped = !escaped && character == '\\';
    }
    rewritten
}

#[cfg(test)]
mod tests;
