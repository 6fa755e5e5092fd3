//! Under the shuttle model checker, with filters of two slots. The sketch is large enough to be exact.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Runner, thread};

use crate::{Config, Delegation};

const KEYS: usize = 32;
const BEGUN: usize = 0;
const FINISHED: usize = 1;

/// For each key, the inserts that have begun and those that have finished.
#[derive(Default)]
struct Truth([[AtomicU64; 2]; KEYS]);

impl Truth {
    fn note(&self, batch: &[(usize, u64)], stage: usize) {
        for &(key, weight) in batch {
            self.0[key][stage].fetch_add(weight, SeqCst);
        }
    }

    fn check(&self, key: usize, ask: impl FnOnce() -> u64) {
        let (finished, answer) = (self.0[key][FINISHED].load(SeqCst), ask());
        assert!((finished..=self.0[key][BEGUN].load(SeqCst)).contains(&answer));
    }
}

/// Threads work for different lengths of time, so owners end or have yet to start. One seat is never taken.
fn run(closes_windows: bool) {
    let (sketch, truth) = (
        Arc::new(Delegation::<usize>::new(&Config::with_memory(64 << 10), 4).unwrap()),
        Arc::new(Truth::default()),
    );
    let start = |_| {
        let (sketch, truth) = (sketch.clone(), truth.clone());
        thread::spawn(move || {
            let (mut inserter, mut random) = (sketch.inserter().unwrap(), thread_rng());
            for _ in 0..random.gen_range(0..30) {
                let length = random.gen_range(1..6);
                let mut key = || random.gen_range(0..KEYS).min(random.gen_range(0..KEYS));
                let batch = Vec::from_iter((0..length).map(|_| (key(), 1)));
                if !closes_windows && random.gen_bool(0.3) {
                    let key = batch[0].0 % 2;
                    truth.check(key, || inserter.estimate(&key));
                }
                truth.note(&batch, BEGUN);
                match batch[..] {
                    [(key, weight)] => inserter.insert(&key, weight),
                    _ => inserter.insert_all(&batch),
                }
                truth.note(&batch, FINISHED);
            }
        })
    };
    let (threads, mut windows) = (Vec::from_iter((0..3).map(start)), Vec::new());
    for key in 0..3 {
        if closes_windows {
            windows.push(sketch.close_window());
        } else {
            truth.check(key, || sketch.estimate(&key));
            truth.check(key, || {
                sketch
                    .top(KEYS)
                    .iter()
                    .find(|heavy| heavy.key == key)
                    .map_or(0, |heavy| heavy.estimate)
            });
        }
    }
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    (0..KEYS).for_each(|key| {
        truth.check(key, || {
            sketch.estimate(&key) + windows.iter().map(|window| window.estimate(&key)).sum::<u64>()
        })
    });
}

fn explore(closes_windows: bool) {
    Runner::new(RandomScheduler::new_from_seed(1, 100), Default::default())
        .run(move || run(closes_windows));
    Runner::new(PctScheduler::new_from_seed(1, 4, 100), Default::default())
        .run(move || run(closes_windows));
}

#[test]
fn a_query_counts_each_finished_insert_once_and_never_deadlocks() {
    explore(false);
}

#[test]
fn each_insert_is_in_exactly_one_window() {
    explore(true);
}
