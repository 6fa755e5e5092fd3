//! The shape of the tree. The tests of the whole matcher check what it finds.

use super::{Bucket, Verifier};
use crate::Pattern;

fn verifier(patterns: &[String]) -> Verifier {
    Verifier::new(
        &patterns.iter().map(|text| Pattern::new(text.as_bytes())).collect::<Vec<_>>(),
        |_| true,
    )
}

/// The most buckets and literals that a search can meet from `bucket` down.
fn longest_walk(verifier: &Verifier, bucket: Bucket) -> u32 {
    let below = verifier.tables.get(bucket.table as usize).map_or(0, |table| {
        let buckets = &verifier.buckets[table.bucket(0)..=table.bucket(u64::MAX)];
        buckets.iter().map(|&bucket| longest_walk(verifier, bucket)).max().unwrap()
    });
    1 + (bucket.end - bucket.start) + below
}

#[test]
fn a_shared_prefix_does_not_make_a_long_walk() {
    for prefix in ["GET /", "\r\nUser-Agent: Mozilla/5.0 (", &"a".repeat(300)] {
        let mut patterns: Vec<_> = (0..5000).map(|number| format!("{prefix}{number}")).collect();
        patterns.extend([prefix, "POST", "Host: "].map(String::from));
        let verifier = verifier(&patterns);
        let walk = longest_walk(&verifier, verifier.buckets[0]);
        assert!(walk <= 20, "{walk} steps after {prefix:?}");
    }
}

#[test]
fn copies_of_a_pattern_are_compared_once() {
    let verifier = verifier(&vec!["User-Agent: curl".to_owned(); 1000]);
    assert_eq!(longest_walk(&verifier, verifier.buckets[0]), 2);
}

#[test]
fn memory_follows_the_patterns_when_each_extends_the_last() {
    let patterns: Vec<_> = (1..=1000).map(|length| "a".repeat(length)).collect();
    let bytes: usize = patterns.iter().map(String::len).sum();
    assert!(verifier(&patterns).memory_usage() < 3 * bytes);
}
