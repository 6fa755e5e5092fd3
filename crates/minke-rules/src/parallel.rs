//! Spreads the work on a rule set over the CPUs.

use std::thread;

/// Fewer items than this are not worth a thread.
const SMALLEST_SHARE: usize = 1024;
const MOST_THREADS: usize = 8;

/// How many threads [`map_shares`] would use for so many items.
pub(crate) fn threads_for(items: usize) -> usize {
    let cpus = || thread::available_parallelism().map_or(1, usize::from);
    if items < 2 * SMALLEST_SHARE {
        1
    } else {
        cpus().min(MOST_THREADS).min(items / SMALLEST_SHARE)
    }
}

/// Gives each thread a stretch of `items` and the index of its first, and returns their results in order.
pub fn map_shares<T: Sync, R: Send>(items: &[T], work: impl Fn(usize, &[T]) -> R + Sync) -> Vec<R> {
    let (size, work) = (items.len().div_ceil(threads_for(items.len())).max(1), &work);
    thread::scope(|scope| {
        let start = |(index, share)| {
            let task = move || work(index * size, share);
            // The first share is the caller's, and so is any for which there is no thread.
            (
                task,
                (index > 0)
                    .then(|| thread::Builder::new().spawn_scoped(scope, task).ok())
                    .flatten(),
            )
        };
        let started: Vec<_> = items.chunks(size).enumerate().map(start).collect();
        let results = started.into_iter().map(|(task, thread)| match thread {
            Some(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            None => task(),
        });
        results.collect()
    })
}
