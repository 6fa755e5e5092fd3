//! Every sketch beside exact counts.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use minke_sketch::{Augmented, Config, CountMin, Delegation, Heavy, SketchError, Windows};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Stream = Vec<(u16, [u64; 2])>;

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// A few heavy keys among many light ones.
fn stream() -> impl Strategy<Value = Stream> {
    prop::collection::vec((prop_oneof![0..3_u16, 0..500_u16], [1..4_u64, 0..1500]), 0..1500)
}

fn exact<'a>(stream: impl IntoIterator<Item = &'a (u16, [u64; 2])>) -> HashMap<u16, [u64; 2]> {
    let mut counts = HashMap::<u16, [u64; 2]>::new();
    for (key, weight) in stream {
        counts
            .entry(*key)
            .or_default()
            .iter_mut()
            .zip(weight)
            .for_each(|(count, more)| *count += more);
    }
    counts
}

/// No estimate is too low, each heavy key is within its error, and none that is heavier than the last is missing.
fn check(
    truth: &HashMap<u16, [u64; 2]>,
    estimate: impl Fn(&u16) -> [u64; 2],
    top: &[Heavy<u16, [u64; 2]>],
    is_whole: bool,
) {
    // An eighth of the mean cell, in rows of at least eight.
    let margin = truth.values().map(|count| count[0]).sum::<u64>() / 64;
    for (key, count) in truth {
        assert!((0..2).all(|lane| estimate(key)[lane] >= count[lane]));
        assert!(
            !is_whole
                || top.iter().any(|heavy| heavy.key == *key)
                || count[0] <= top.last().unwrap().estimate[0] + margin
        );
    }
    for heavy in top {
        assert!((0..2).all(|lane| {
            (heavy.estimate[lane] - heavy.error[lane]..=heavy.estimate[lane])
                .contains(&truth[&heavy.key][lane])
        }));
    }
    assert!(top.is_sorted_by(|more, less| more.estimate[0] >= less.estimate[0]));
}

#[test]
fn small_sketches_bound_every_count_before_and_after_merging() {
    let config = Config::with_error(0.2, 0.1).top(4);
    proptest!(seeded(), |(streams in [stream(), stream()])| {
        let [(mut plain, mut augmented), (more_plain, more_augmented)] = streams.each_ref().map(|stream| {
            let (mut plain, mut augmented) = (CountMin::new(&config).unwrap(), Augmented::new(&config).unwrap());
            stream.iter().for_each(|(key, weight)| (plain.insert(key, *weight), augmented.insert(key, *weight)).0);
            check(&exact(stream), |key| augmented.estimate(key), &augmented.top(4), true);
            (plain, augmented)
        });
        plain.merge(&more_plain).and(augmented.merge(&more_augmented)).unwrap();
        let truth = exact(streams.iter().flatten());
        check(&truth, |key| plain.estimate(key), &[], false);
        check(&truth, |key| augmented.estimate(key), &augmented.top(4), false);
        prop_assert_eq!([plain.total()[1], augmented.total()[1]], [truth.values().map(|count| count[1]).sum::<u64>(); 2]);
    });
}

#[test]
fn windows_of_threads_slide_and_merge() {
    proptest!(seeded(), |(periods in [stream(), stream(), stream()])| {
        let sketch = Delegation::new(&Config::with_error(0.1, 0.1).top(4), 3).unwrap();
        let (mut inserters, mut last_two, mut closed) = ([(); 2].map(|()| sketch.inserter().unwrap()), Windows::new(NonZeroUsize::new(2).unwrap()), Vec::new());
        for period in &periods {
            let (singly, together) = period.split_at(period.len() / 2);
            singly.iter().for_each(|(key, weight)| inserters[0].insert(key, *weight));
            inserters[1].insert_all(together);
            check(&exact(period), |key| sketch.estimate(key), &[], false);
            check(&exact(period), |key| sketch.estimate(key), &sketch.top(4), true);
            closed.push(sketch.close_window());
            last_two.push(closed[closed.len() - 1].clone());
        }
        let (truth, mut merged) = (exact(periods[1..].iter().flatten()), closed[1].clone());
        check(&truth, |key| last_two.estimate(key), &last_two.top(4), false);
        merged.merge(&closed[2]).unwrap();
        check(&truth, |key| merged.estimate(key), &merged.top(4), false);
        prop_assert_eq!(merged.total()[0], truth.values().map(|count| count[0]).sum::<u64>());
    });
}

#[test]
fn an_error_bound_holds_for_nearly_every_key() {
    let mut sketch = CountMin::new(&Config::with_error(0.001, 0.02)).unwrap();
    (1..=20_000_u64).for_each(|key| sketch.insert(&key, 20_000 / key));
    let over = (1..=20_000)
        .filter(|key| sketch.estimate(key) - 20_000 / key > sketch.error_bound())
        .count();
    assert!(sketch.error_bound() <= sketch.total() / 1000 + 1 && over < 400, "{over}");
}

#[test]
fn counters_saturate() {
    let sketch = Delegation::new(&Config::with_memory(1 << 20), 2).unwrap();
    let mut inserter = sketch.inserter().unwrap();
    (0..5).for_each(|_| inserter.insert(&"whale", u64::MAX / 2));
    assert_eq!([inserter.estimate(&"whale"), sketch.close_window().total()], [u64::MAX; 2]);
    inserter.insert(&"whale", 7);
    assert_eq!(sketch.estimate(&"whale"), 7);
}

#[test]
fn impossible_sizes_are_errors_and_budgets_hold() {
    let new = |config: Config, threads| {
        Delegation::<u64>::new(&config, threads).map(|sketch| sketch.memory_usage())
    };
    let Err(SketchError::TooLittleMemory { needed }) = new(Config::with_memory(100), 3) else {
        panic!()
    };
    assert_eq!(new(Config::with_memory(needed), 3), Ok(needed));
    assert!(
        (1_000_000 - 100..=1_000_000).contains(&new(Config::with_memory(1_000_000), 3).unwrap())
    );
    assert_eq!(new(Config::with_error(1e-300, 0.1), 1), Err(SketchError::TooMuchMemory));
    let usual = Config::with_memory(1 << 20);
    for (config, threads) in [
        (Config::with_error(0.0, 0.1), 1),
        (Config::with_error(0.1, f64::NAN), 1),
        (usual.depth(0), 1),
        (usual.top(usize::MAX), 1),
        (usual, 0),
    ] {
        assert!(matches!(new(config, threads), Err(SketchError::OutOfRange(_))));
    }
    assert_eq!(
        CountMin::<u64>::new(&usual).unwrap().merge(&CountMin::new(&usual.seed(1)).unwrap()),
        Err(SketchError::Incompatible)
    );
}
