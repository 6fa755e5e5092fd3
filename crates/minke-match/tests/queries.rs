//! Every way to search, with every algorithm, against a naive search.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use minke_match::{Algorithm, Match, Matcher, Pattern, PatternSet, Stream, StreamMatch};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// A pattern's bytes, and whether it is caseless.
type Literal = (Vec<u8>, bool);

/// Pattern, start and end.
type Hit = (usize, usize, usize);

fn naive(literals: &[Literal], haystack: &[u8]) -> Vec<Hit> {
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

fn every_matcher(literals: &[Literal]) -> impl Iterator<Item = Matcher> {
    Algorithm::ALL.iter().map(|&algorithm| {
        let patterns = literals.iter().map(|(bytes, fold)| Pattern::new(bytes).caseless(*fold));
        Matcher::builder().algorithm(algorithm).build(patterns).unwrap()
    })
}

fn plain(hit: Match) -> Hit {
    (hit.pattern(), hit.start(), hit.end())
}

fn streamed(hit: StreamMatch) -> Hit {
    (hit.pattern(), hit.start() as usize, hit.end() as usize)
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items
}

/// So few that long patterns occur too.
fn bytes(length: std::ops::Range<usize>) -> impl Strategy<Value = Vec<u8>> {
    vec(select(&b"aaaaaaAb"[..]), length)
}

fn literals() -> impl Strategy<Value = Vec<Literal>> {
    vec((prop_oneof![bytes(1..4), bytes(1..14)], any::<bool>()), 0..8)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn one_set_tells_which_patterns_occur_in_each_haystack(
        sets in vec(vec((bytes(2..12), any::<bool>()), 0..150), 2),
        haystacks in vec(bytes(0..30), 1..4),
    ) {
        let mut found = PatternSet::new();
        for literals in &sets {
            for matcher in every_matcher(literals) {
                for haystack in &haystacks {
                    let expected: BTreeSet<_> = naive(literals, haystack).iter().map(|hit| hit.0).collect();
                    matcher.find_patterns(haystack, &mut found);
                    assert_eq!(sorted(found.iter().collect()), Vec::from_iter(expected.clone()));
                    assert!((0..200).all(|index| found.contains(index) == expected.contains(&index)));
                    assert_eq!((found.len(), found.is_empty()), (expected.len(), expected.is_empty()));
                    assert_eq!(matcher.is_match(haystack), !expected.is_empty());
                }
            }
        }
    }

    #[test]
    fn nothing_is_reported_after_a_break(
        literals in literals(),
        haystack in bytes(0..200),
        wanted in 1..100_usize,
    ) {
        let expected = naive(&literals, &haystack);
        for matcher in every_matcher(&literals) {
            let mut found = BTreeSet::new();
            let flow = matcher.try_for_each(&haystack, |hit| {
                assert!(expected.contains(&plain(hit)) && found.insert(plain(hit)));
                if found.len() == wanted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            assert_eq!(found.len(), wanted.min(expected.len()));
            assert_eq!(flow.is_break(), wanted <= expected.len());
        }
    }

    #[test]
    fn a_stream_reports_each_occurrence_once_and_in_time(
        literals in literals(),
        pieces in vec((prop_oneof![bytes(0..4), bytes(0..30)], any::<bool>()), 0..24),
    ) {
        let whole: Vec<u8> = pieces.iter().flat_map(|(piece, _)| piece.clone()).collect();
        let expected = naive(&literals, &whole);
        for matcher in every_matcher(&literals) {
            let (mut stream, mut found) = (Stream::new(), Vec::new());
            for (piece, lazily) in &pieces {
                let report = |hit| found.push(streamed(hit));
                let lag = if *lazily {
                    matcher.feed_lazily(&mut stream, piece, report);
                    matcher.longest_pattern().saturating_sub(1)
                } else {
                    matcher.feed(&mut stream, piece, report);
                    0
                };
                let due = |hit: &&Hit| hit.2 + lag <= stream.position() as usize;
                assert_eq!(found.iter().filter(due).count(), expected.iter().filter(due).count());
                assert!(stream.memory_usage() <= 3 * matcher.longest_pattern());
            }
            matcher.feed(&mut stream, b"", |hit| found.push(streamed(hit)));
            assert_eq!(sorted(found), expected);
            assert_eq!(stream.position(), whole.len() as u64);
        }
    }

    #[test]
    fn a_batch_keeps_its_haystacks_apart(literals in literals(), batch in vec(bytes(0..40), 0..10)) {
        let expected = Vec::from_iter(batch.iter().map(|haystack| naive(&literals, haystack)));
        for matcher in every_matcher(&literals) {
            let mut found = vec![Vec::new(); batch.len()];
            matcher.for_each_in_batch(&batch, |index, hit| found[index].push(plain(hit)));
            assert_eq!(Vec::from_iter(found.into_iter().map(sorted)), expected);
        }
    }

    #[test]
    fn a_range_holds_the_occurrences_that_start_in_it(
        literals in literals(),
        haystack in bytes(0..100),
        start in 0..60_usize,
        end in prop_oneof![4 => 0..120_usize, 1 => Just(usize::MAX)],
    ) {
        let mut expected = naive(&literals, &haystack);
        expected.retain(|hit| (start..end).contains(&hit.1));
        for matcher in every_matcher(&literals) {
            let mut found = Vec::new();
            matcher.for_each_starting_in(&haystack, start..end, |hit| found.push(plain(hit)));
            assert_eq!(sorted(found), expected);
        }
    }
}

#[test]
fn threads_find_each_occurrence_once() {
    // The first pattern tiles the haystack, so an occurrence spans any cut.
    let tile: Vec<u8> = (0..101).collect();
    let literals = [([&tile[..], &tile[..2]].concat(), false), (vec![7], true)];
    for haystack in [Vec::new(), tile.repeat(3), tile.repeat(4000)] {
        let expected = naive(&literals, &haystack);
        for matcher in every_matcher(&literals) {
            for threads in [1, 3, usize::MAX] {
                let limit = NonZeroUsize::new(threads).unwrap();
                let push = |found: &mut Vec<Hit>, hit| found.push(plain(hit));
                let states = matcher.fold_parallel(&haystack, limit, Vec::new, push);
                assert!((1..=threads).contains(&states.len()));
                assert_eq!(sorted(states.concat()), expected, "{matcher:?}");
            }
        }
    }
}

/// Searching the overlap again for each of these bytes would take 20 GB of searching.
#[test]
fn single_bytes_against_a_long_pattern_take_linear_time() {
    let long: Vec<u8> = (0..25_000_u32).flat_map(u32::to_le_bytes).collect();
    let matcher = Matcher::new([Pattern::new(&long)]).unwrap();
    let (mut stream, mut starts) = (Stream::new(), Vec::new());
    for byte in [&b"abc"[..], &long, &long].concat() {
        matcher.feed_lazily(&mut stream, &[byte], |hit| starts.push(hit.start()));
    }
    matcher.feed(&mut stream, b"", |hit| starts.push(hit.start()));
    assert_eq!(starts, [3, 100_003]);
}
