//! All that one screen shows, as it crosses the control socket.

use std::fs;

use minke_output::Ranking;
use serde::{Deserialize, Serialize};

/// The unit of times in `/proc`, on every Linux that minke runs on.
const TICKS_IN_A_SECOND: f64 = 100.0;

/// Counts run from the start, so rates come from two views.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct View {
    pub seconds: f64,
    pub packets: u64,
    pub bytes: u64,
    pub drops: u64,
    /// The CPU time of each.
    pub workers: Vec<f64>,
    pub ranking: Ranking,
    /// The newest first.
    pub alerts: Vec<String>,
}

/// The CPU time of each of this process's workers. The kernel keeps it anyway, so workers pay nothing for it.
pub fn worker_seconds() -> Vec<f64> {
    let of_thread = |thread: fs::DirEntry| {
        let stat = fs::read_to_string(thread.path().join("stat")).ok()?;
        let (index, fields) = stat.split_once("(worker-")?.1.split_once(") ")?;
        // `utime` and `stime`, fields 14 and 15 in proc_pid_stat(5).
        let ticks: Result<u64, _> = fields.split(' ').skip(11).take(2).map(str::parse::<u64>).sum();
        Some((index.parse::<usize>().ok()?, ticks.ok()?))
    };
    let mut workers = Vec::from_iter(
        fs::read_dir("/proc/self/task").into_iter().flatten().flatten().filter_map(of_thread),
    );
    workers.sort_unstable();
    workers.into_iter().map(|(_, ticks)| ticks as f64 / TICKS_IN_A_SECOND).collect()
}
