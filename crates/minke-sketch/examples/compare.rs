//! The Delegation Sketch paper's comparison, at equal memory, as Markdown tables.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use minke_sketch::baselines::{SingleShared, ThreadLocal};
use minke_sketch::{Config, Delegation};

const KEYS: usize = 1_000_000;
const OPERATIONS: usize = 4_000_000;
const RUNS: usize = 5;
const DESIGNS: [&str; 4] =
    ["Single-shared", "Thread-local", "Thread-local Augmented", "Delegation"];
/// The skew, the percentage of queries, and the threads.
const SETTINGS: [(f64, f64, usize); 9] = [
    (0.5, 0.3, 2),
    (1.0, 0.3, 2),
    (1.5, 0.3, 2),
    (2.0, 0.3, 2),
    (1.5, 0.0, 2),
    (1.5, 0.1, 2),
    (1.5, 3.0, 2),
    (1.5, 0.3, 1),
    (1.5, 0.3, 4),
];

/// A key, and whether it is asked for and not inserted.
type Operation = (u32, bool);

#[derive(Clone, Copy)]
struct Outcome {
    millions_a_second: f64,
    query_nanos: f64,
    error: f64,
}

fn operations(skew: f64, query_percent: f64, thread: usize) -> Vec<Operation> {
    let sums = Vec::from_iter((1..=KEYS).scan(0.0, |sum, rank| {
        Some(*sum + (rank as f64).powf(-skew)).inspect(|next| *sum = *next)
    }));
    let mut state = thread as u64;
    let mut uniform = || {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    let next = |_| {
        let point = uniform() * sums[KEYS - 1];
        (sums.partition_point(|&sum| sum < point) as u32, 100.0 * uniform() < query_percent)
    };
    (0..OPERATIONS).map(next).collect()
}

/// `actor` gives a thread its way to carry out an operation.
fn run<A: FnMut(Operation) + Send>(
    streams: &[Vec<Operation>],
    actor: impl Fn(usize) -> A,
    estimate: impl Fn(&u32) -> u64,
) -> Outcome {
    let (barrier, mut truth) = (Barrier::new(streams.len()), vec![0_u64; KEYS]);
    let work = |mut act: A, stream: &[Operation]| {
        barrier.wait();
        let (started, mut in_queries) = (Instant::now(), Duration::ZERO);
        for &operation in stream {
            let asked = operation.1.then(Instant::now);
            act(operation);
            if let Some(asked) = asked {
                in_queries += asked.elapsed();
            }
        }
        (started, Instant::now(), in_queries)
    };
    let times: Vec<_> = std::thread::scope(|scope| {
        let start = |(stream, act): (_, A)| scope.spawn(move || work(act, Vec::as_slice(stream)));
        Vec::from_iter(streams.iter().zip((0..).map(actor)).map(start))
            .into_iter()
            .flat_map(|thread| thread.join())
            .collect()
    });
    let elapsed = times
        .iter()
        .flat_map(|one| times.iter().map(|other| one.1.saturating_duration_since(other.0)))
        .max()
        .unwrap_or_default();
    streams
        .iter()
        .flatten()
        .for_each(|&(key, is_query)| truth[key as usize] += u64::from(!is_query));
    let error = |(key, &count): (u32, &u64)| {
        estimate(&key).checked_sub(count).expect("no estimate is too low") as f64 / count as f64
    };
    let errors = Vec::from_iter((0..).zip(&truth).filter(|&(_, &count)| count > 0).map(error));
    let total = (OPERATIONS * streams.len()) as f64;
    Outcome {
        millions_a_second: total / elapsed.as_secs_f64() / 1e6,
        query_nanos: times.iter().map(|time| time.2.as_nanos() as f64).sum::<f64>()
            / (total - truth.iter().sum::<u64>() as f64),
        error: errors.iter().sum::<f64>() / errors.len() as f64,
    }
}

fn measure(
    design: usize,
    streams: &[Vec<Operation>],
) -> Result<Outcome, minke_sketch::SketchError> {
    let (config, threads) = (Config::with_memory(256 << 10).depth(8).top(16), streams.len());
    Ok(match design {
        0 => {
            let sketch = &SingleShared::new(&config)?;
            let actor = |_| {
                move |(key, is_query): Operation| {
                    if is_query {
                        _ = black_box(sketch.estimate(&key))
                    } else {
                        sketch.insert(&key, 1)
                    }
                }
            };
            run(streams, actor, |key| sketch.estimate(key))
        }
        1 | 2 => {
            let sketch = &ThreadLocal::new(&config, threads, design == 2)?;
            let actor = |thread| {
                let mut own = sketch.inserter(thread);
                move |(key, is_query): Operation| {
                    if is_query {
                        _ = black_box(sketch.estimate(&key))
                    } else {
                        own.insert(&key, 1)
                    }
                }
            };
            run(streams, actor, |key| sketch.estimate(key))
        }
        _ => {
            let sketch = Delegation::<u32>::new(&config, threads)?;
            let actor = |_| {
                let mut own = sketch.inserter().expect("a seat for each thread");
                move |(key, is_query): Operation| {
                    if is_query { _ = black_box(own.estimate(&key)) } else { own.insert(&key, 1) }
                }
            };
            run(streams, actor, |key| sketch.estimate(key))
        }
    })
}

fn main() -> Result<(), minke_sketch::SketchError> {
    println!("Cells are **million operations a second / nanoseconds for a query / error**.\n");
    println!(
        "| Skew | Queries | Threads | {} |\n|--:|--:|--:|{}",
        DESIGNS.join(" | "),
        "--:|".repeat(DESIGNS.len())
    );
    for (skew, query_percent, threads) in SETTINGS {
        let streams =
            Vec::from_iter((0..threads).map(|thread| operations(skew, query_percent, thread)));
        let mut runs = DESIGNS.map(|_| Vec::new());
        for design in (0..DESIGNS.len()).cycle().take(RUNS * DESIGNS.len()) {
            runs[design].push(measure(design, &streams)?);
        }
        let cells = runs.map(|mut runs| {
            runs.sort_by(|one, other| one.millions_a_second.total_cmp(&other.millions_a_second));
            let Outcome { millions_a_second, query_nanos, error } = runs[RUNS / 2];
            let latency =
                if query_percent == 0.0 { "none".into() } else { format!("{query_nanos:.0}") };
            format!("{millions_a_second:.0} / {latency} / {error:.3}")
        });
        println!("| {skew:.1} | {query_percent}% | {threads} | {} |", cells.join(" | "));
    }
    Ok(())
}
