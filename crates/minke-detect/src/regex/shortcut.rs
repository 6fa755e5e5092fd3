//! Spares PCRE2 its quadratic case: a branch that starts with an open repeat, as `(\w+):=\1` does.
//!
//! PCRE2 would read each long word once for each of its letters. So the other branches are tried
//! alone, and these only from where an automaton finds the start of one.

use std::ops::Range;

use minke_rules::model::Regex;
use regex_automata::meta;
use regex_syntax::hir::{Hir, HirKind};

use super::{Backtracker, GaveUp, Retries, automaton, translate};

/// How many of the automaton's matches are tried from their ends, and at how many starts each.
const PLACES_GUESSED: usize = 4;
const STARTS_GUESSED: usize = 24;

#[derive(Debug)]
pub(crate) struct Shortcut {
    /// Matches wherever a costly branch does, and in more places.
    costly_starts: meta::Regex,
    /// The whole pattern, at one start only.
    anchored: Backtracker,
    /// The pattern with those branches made to fail, unless it has no others.
    others: Option<Backtracker>,
}

impl Shortcut {
    /// `None` if the pattern has no costly branch, or syntax that ties its branches together.
    pub(super) fn new(regex: &Regex) -> Option<Self> {
        let branches = branches(&regex.pattern).filter(|_| !regex.anchored && !regex.extended)?;
        let (mut pattern, mut starts) = (regex.pattern.to_string(), Vec::new());
        for branch in branches.iter().rev() {
            let start = translate::start_of(regex, branch.clone());
            if is_open(&start) {
                // The branch stays, so that groups keep their numbers.
                pattern.insert_str(branch.start, "(?!)");
                starts.push(start);
            }
        }
        let others = match starts.len() {
            0 => return None,
            all if all == branches.len() => None,
            _ => Some(Backtracker::new(&Regex { pattern: pattern.into(), ..regex.clone() }).ok()?),
        };
        let anchored = Backtracker::new(&Regex { anchored: true, ..regex.clone() }).ok()?;
        Some(Self { costly_starts: automaton(&Hir::alternation(starts))?, anchored, others })
    }

    pub(super) fn is_match(
        &self,
        whole: &Backtracker,
        subject: &[u8],
        retries: &mut Retries,
    ) -> Result<bool, GaveUp> {
        if let Some(others) = &self.others
            && others.find(subject, 0, retries)?.is_some()
        {
            return Ok(true);
        }
        let Some(found) = self.costly_starts.find(subject) else { return Ok(false) };
        // Any match will do, and those with a short repeat are the quickest to try.
        let places = self.costly_starts.find_iter(subject).take(PLACES_GUESSED);
        let mut starts = places.flat_map(|place| place.range().rev().take(STARTS_GUESSED));
        if starts
            .any(|start| matches!(self.anchored.find(subject, start, &mut Retries(0)), Ok(Some(_))))
        {
            return Ok(true);
        }
        Ok(whole.find(subject, found.start(), retries)?.is_some())
    }
}

fn is_open(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Repetition(repeat) => repeat.max.is_none(),
        HirKind::Concat(parts) => is_open(&parts[0]),
        _ => false,
    }
}

/// The alternatives of the pattern, or of the one group that is all of it.
fn branches(pattern: &str) -> Option<Vec<Range<usize>>> {
    const PLAIN_GROUPS: [&str; 7] = ["?:", "?=", "?!", "?<", "?>", "?P<", "?P="];
    if ["\\Q", "\\g", "\\G", "\\c", "(*", "[:"].iter().any(|odd| pattern.contains(odd)) {
        return None;
    }
    let bytes = pattern.as_bytes();
    let (mut at, mut depth, mut first_close) = (0, 0_usize, None);
    let mut bars = [Vec::new(), Vec::new()];
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'\\' => at += 1,
            b'[' => {
                // Its first member may be a `]`.
                at += usize::from(bytes.get(at) == Some(&b'^'));
                loop {
                    at += if *bytes.get(at)? == b'\\' { 2 } else { 1 };
                    if *bytes.get(at)? == b']' {
                        break;
                    }
                }
            }
            b'(' if pattern[at..].starts_with('?')
                && !PLAIN_GROUPS.iter().any(|kind| pattern[at..].starts_with(kind)) =>
            {
                return None;
            }
            b'(' => depth += 1,
            b')' => {
                depth = depth.checked_sub(1)?;
                first_close = first_close.or((depth == 0).then_some(at));
            }
            b'|' if depth < 2 => bars[depth].push(at - 1),
            _ => {}
        }
    }
    let opening = match bytes {
        _ if first_close != Some(bytes.len()) => 0,
        [b'(', b'?', b':', ..] => 3,
        [b'(', next, ..] if *next != b'?' => 1,
        _ => 0,
    };
    let (bars, end) = (&bars[usize::from(opening > 0)], bytes.len() - usize::from(opening > 0));
    let starts = [opening].into_iter().chain(bars.iter().map(|bar| bar + 1));
    Some(starts.zip(bars.iter().copied().chain([end])).map(|(start, end)| start..end).collect())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    const PIECES: &[&str] = &[
        r"(\w+)", "a*", "[]|(]+", "[^:]+?", ":", "b", r"\|", "(?=b)", "(?<!a)", r"\1", "(a|:)",
        "a++", "$", r"\b", "|", "|",
    ];

    proptest! {
        #![proptest_config(crate::testing::seeded(600))]

        #[test]
        fn it_matches_when_the_whole_pattern_does(
            pieces in vec(select(PIECES), 1..7),
            is_wrapped: bool,
            subjects in vec("[abA:|(\n]{0,9}", 12),
        ) {
            let pattern = if is_wrapped { format!("({})", pieces.concat()) } else { pieces.concat() };
            let regex = Regex { pattern: pattern.into(), ..Regex::default() };
            if let (Ok(whole), Some(shortcut)) = (Backtracker::new(&regex), Shortcut::new(&regex)) {
                for subject in subjects.iter().map(String::as_bytes) {
                    let expected = whole.find(subject, 0, &mut Retries::default()).unwrap().is_some();
                    prop_assert_eq!(shortcut.is_match(&whole, subject, &mut Retries::default()), Ok(expected));
                }
            }
        }
    }

    #[test]
    fn a_long_word_is_not_read_again_for_each_letter() {
        let regex = Regex { pattern: r"((\w+):=\2|x=>)".into(), ..Regex::default() };
        let shortcut = Shortcut::new(&regex).unwrap();
        assert!(shortcut.others.is_some());
        assert_eq!(
            shortcut.costly_starts.find(b"aaaaaaaa b:=c").map(|found| found.start()),
            Some(9)
        );
    }
}
