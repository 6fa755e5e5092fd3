//! Every algorithm, on every instruction set that this CPU has, against a naive search.

use std::ops::ControlFlow;

use minke_match::{Algorithm, InstructionSet, Matcher, Pattern};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// A pattern's bytes, and whether it is caseless.
type Literal = (Vec<u8>, bool);

/// Pattern, start and end.
type Found = Vec<(usize, usize, usize)>;

fn naive(literals: &[Literal], haystack: &[u8]) -> Found {
    let mut found = Vec::new();
    for (index, (bytes, caseless)) in literals.iter().enumerate() {
        for (start, window) in haystack.windows(bytes.len()).enumerate() {
            if window == bytes || *caseless && window.eq_ignore_ascii_case(bytes) {
                found.push((index, start, start + bytes.len()));
            }
        }
    }
    found
}

fn every_matcher(literals: &[Literal]) -> Vec<Matcher> {
    let patterns = literals.iter().map(|(bytes, caseless)| Pattern::new(bytes).caseless(*caseless));
    let mut matchers = Vec::new();
    for &algorithm in Algorithm::ALL {
        for &set in InstructionSet::ALL.iter().filter(|set| set.is_supported()) {
            let builder = Matcher::builder().algorithm(algorithm).instruction_set(set);
            matchers.push(builder.build(patterns.clone()).unwrap());
        }
    }
    matchers.dedup_by_key(|matcher| (matcher.algorithm(), matcher.instruction_set()));
    matchers
}

fn assert_all_find(matchers: &[Matcher], haystack: &[u8], expected: &Found) {
    for matcher in matchers {
        let mut found = Vec::new();
        matcher.for_each(haystack, |hit| found.push((hit.pattern(), hit.start(), hit.end())));
        found.sort_unstable();
        assert_eq!(&found, expected, "{matcher:?} in {}", haystack.escape_ascii());
    }
}

fn check(literals: &[Literal], haystack: &[u8]) {
    assert_all_find(&every_matcher(literals), haystack, &naive(literals, haystack));
}

#[test]
fn overlaps_and_duplicates_are_all_reported() {
    let literals = ["aa", "aa", "aaaa", "a"].map(|text| (text.into(), false));
    let mut expected = vec![(0, 0, 2), (0, 1, 3), (0, 2, 4), (1, 0, 2), (1, 1, 3), (1, 2, 4)];
    expected.extend([(2, 0, 4), (3, 0, 1), (3, 1, 2), (3, 2, 3), (3, 3, 4)]);
    assert_all_find(&every_matcher(&literals), b"aaaa", &expected);
}

#[test]
fn a_search_stops_when_it_is_told_to() {
    let literals = ["a", "a", "aaa", "aaaaa", "aaaaaaaaa"].map(|text| (text.into(), false));
    let haystack = [b'a'; 1500];
    let total = naive(&literals, &haystack).len();
    for matcher in every_matcher(&literals) {
        assert_eq!((matcher.pattern_count(), matcher.longest_pattern()), (5, 9));
        for wanted in [1, 2, 3, 4000, total, total + 1] {
            let mut calls = 0;
            let flow = matcher.try_for_each(&haystack, |_| {
                calls += 1;
                if calls == wanted {
                    ControlFlow::Break("enough")
                } else {
                    ControlFlow::Continue(())
                }
            });
            assert_eq!(
                (calls, flow.is_break()),
                (wanted.min(total), wanted <= total),
                "{matcher:?}"
            );
        }
    }
}

#[test]
fn filters_alone_pass_the_occurrences_and_little_else() {
    let literals = ["GET", "whale"].map(|text| (text.into(), false));
    let haystack = b"GET a whale, said the captain to all of his crew. ".repeat(30);
    for matcher in every_matcher(&literals) {
        let count = matcher.count_candidates(&haystack);
        match matcher.algorithm() {
            Algorithm::AhoCorasick | Algorithm::Pfac => assert_eq!(count, None),
            _ => assert!((60..=150).contains(&count.unwrap()), "{count:?} from {matcher:?}"),
        }
    }
}

#[test]
fn a_match_is_found_across_every_boundary() {
    let text = b"Qwertyuiopasdfghjklzxcvbnm0123456789";
    // The second pattern never occurs, but a short one changes which filters run.
    for (length, other) in
        [1, 2, 3, 4, 5, 8, 9, 16, 17, 33].into_iter().flat_map(|n| [(n, "#"), (n, "####")])
    {
        let matchers =
            every_matcher(&[(text[..length].to_vec(), length % 2 == 0), (other.into(), false)]);
        for start in (0..140).chain(470..530).chain(1015..1030).chain(1495..1545) {
            let end = start + length;
            let mut haystack = vec![b'.'; end + 70];
            haystack[start..end].copy_from_slice(&text[..length]);
            for after in [0, 1, 2, 3, 7, 8, 19, 70] {
                assert_all_find(&matchers, &haystack[..end + after], &vec![(0, start, end)]);
            }
            assert_all_find(&matchers, &haystack[..end - 1], &vec![]);
        }
    }
}

#[test]
fn nothing_past_the_end_matches_zeros() {
    let literals: Vec<_> = (1..20).map(|length| (vec![0; length], false)).collect();
    let matchers = every_matcher(&literals);
    for length in (0..90).chain(505..535).chain(1530..1560) {
        let haystack = vec![0; length];
        assert_all_find(&matchers, &haystack, &naive(&literals, &haystack));
    }
}

#[test]
fn only_ascii_letters_have_a_case() {
    for length in [1, 2, 4, 9] {
        let run = |byte| vec![byte; length];
        let literals: Vec<_> =
            (0..=255).flat_map(|byte| [(run(byte), false), (run(byte), true)]).collect();
        check(&literals, &(0..=255).flat_map(run).collect::<Vec<_>>());
    }
}

#[test]
fn every_byte_of_a_pattern_is_compared() {
    for length in 1..=42 {
        let pattern: Vec<u8> = (b'0'..).take(length).collect();
        let matchers = every_matcher(&[(pattern.clone(), false)]);
        for (offset, bit) in (0..length).flat_map(|offset| (0..8).map(move |bit| (offset, bit))) {
            let mut haystack = pattern.clone();
            haystack[offset] ^= 1 << bit;
            assert_all_find(&matchers, &haystack, &vec![]);
        }
    }
}

#[test]
fn thousands_of_patterns_with_one_prefix_are_told_apart() {
    let request = |number: usize| format!("GET /{number}").into_bytes();
    let literals: Vec<_> = (0..3000).map(|number| (request(number), number % 3 == 0)).collect();
    let mut haystack: Vec<_> = (0..4000).step_by(97).flat_map(request).collect();
    haystack.extend(haystack.to_ascii_lowercase());
    check(&literals, &haystack);
}

#[test]
fn input_that_floods_the_filters_loses_no_match_and_still_stops() {
    let path = |number: usize| format!("/cgi-bin/{number}.php").into_bytes();
    let mut literals: Vec<_> = (0..40).map(|number| (path(number), number % 2 == 0)).collect();
    literals.extend(["/cgi", "bin/", ".php/", "p"].map(|text| (text.into(), false)));
    let varied: Vec<_> = (0..900).flat_map(|number| path(number * 7 % 61)).collect();
    let haystack = [path(7).repeat(700), varied, b"/CGI-BIN/8.PHP".repeat(700)].concat();
    let expected = naive(&literals, &haystack);
    let matchers = every_matcher(&literals);
    assert_all_find(&matchers, &haystack, &expected);
    for matcher in matchers {
        let mut left = 3000;
        let flow = matcher.try_for_each(&haystack, |_| {
            left -= 1;
            if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        assert_eq!((left, flow.is_break()), (0, true), "{matcher:?}");
    }
}

/// Few enough that patterns collide, with pairs that differ only in the case bit.
fn tricky_byte() -> impl Strategy<Value = u8> {
    select(&b"aAbB\0 @`\xdf\xff"[..])
}

/// A haystack of the patterns themselves: whole, cut short, or in the other case.
fn splice(literals: &[Literal], pieces: &[(Index, Index, u8)]) -> Vec<u8> {
    let piece = |(which, cut, form): &(Index, Index, u8)| {
        let (bytes, _) = which.get(literals);
        match form {
            0 => bytes[..cut.index(bytes.len())].to_vec(),
            1 => bytes.to_ascii_uppercase(),
            _ => bytes.clone(),
        }
    };
    pieces.iter().flat_map(piece).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn short_patterns_over_few_bytes(
        literals in vec((vec(tricky_byte(), 1..7), any::<bool>()), 0..60),
        haystack in vec(tricky_byte(), 0..1200),
    ) {
        check(&literals, &haystack);
    }

    #[test]
    fn long_patterns_over_few_bytes(
        literals in vec((vec(tricky_byte(), 4..12), any::<bool>()), 1..200),
        pieces in vec((any::<Index>(), any::<Index>(), 0..4_u8), 0..120),
    ) {
        check(&literals, &splice(&literals, &pieces));
    }

    #[test]
    fn patterns_of_any_bytes(
        literals in vec((vec(any::<u8>(), 1..40), any::<bool>()), 1..100),
        pieces in vec((any::<Index>(), any::<Index>(), 0..4_u8), 0..60),
    ) {
        check(&literals, &splice(&literals, &pieces));
    }

    #[test]
    fn patterns_that_branch_from_one_stem(
        stem in vec(tricky_byte(), 40),
        branches in vec((1..40_usize, vec(tricky_byte(), 0..12), any::<bool>()), 1..100),
        pieces in vec((any::<Index>(), any::<Index>(), 0..4_u8), 0..40),
    ) {
        let literals: Vec<_> = branches
            .iter()
            .map(|(fork, branch, caseless)| ([&stem[..*fork], branch].concat(), *caseless))
            .collect();
        check(&literals, &splice(&literals, &pieces));
    }
}
