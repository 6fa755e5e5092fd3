//! The memory caps, which hold for all workers together.
//!
//! A worker reads the totals before a pass and adds what it changed afterwards. So a cap can be
//! overrun by what the other workers take in one batch each.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What counts against each cap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    pub(crate) flows: usize,
    /// Those that shards have beyond their equal share.
    pub(crate) borrowed_flows: usize,
    pub(crate) stream_bytes: usize,
    pub(crate) parser_bytes: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Budget([AtomicUsize; 4]);

impl Budget {
    pub(crate) fn read(&self) -> Usage {
        let [flows, borrowed_flows, stream_bytes, parser_bytes] =
            self.0.each_ref().map(|total| total.load(Relaxed));
        Usage { flows, borrowed_flows, stream_bytes, parser_bytes }
    }

    pub(crate) fn settle(&self, before: Usage, after: Usage) {
        let [before, after] = [before, after]
            .map(|it| [it.flows, it.borrowed_flows, it.stream_bytes, it.parser_bytes]);
        for ((total, before), after) in self.0.iter().zip(before).zip(after) {
            total.fetch_add(after.wrapping_sub(before), Relaxed);
        }
    }
}
