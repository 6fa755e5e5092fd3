//! Keeps workers on their CPUs.
//!
//! Linux puts a page on the NUMA node of the thread that first touches it, and the allocator keeps a
//! heap for each thread. So a worker that is pinned before it allocates has its memory close by.

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::Threading;

/// How many CPUs the process may keep busy, by its affinity and its cgroup's quota.
pub(crate) fn usable_cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The CPUs that workers take in turn; none if they are not to be pinned.
#[derive(Debug)]
pub(crate) struct Seats(Vec<usize>);

impl Seats {
    pub(crate) fn for_workers(threading: &Threading) -> Self {
        let allowed = sched_getaffinity(None).unwrap_or_default();
        let mut cpus: Vec<usize> =
            (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).collect();
        // With CPUs to spare, the kernel knows better which are free.
        if !threading.pinned.unwrap_or(threading.workers() == cpus.len()) {
            cpus.clear();
        }
        Self(cpus)
    }

    /// Pins the calling thread, and names its CPU. A refusal costs only speed.
    pub(crate) fn take(&self, worker: usize) -> Option<usize> {
        let cpu = self.0[worker.checked_rem(self.0.len())?];
        let mut only = CpuSet::new();
        only.set(cpu);
        sched_setaffinity(None, &only).is_ok().then_some(cpu)
    }
}
