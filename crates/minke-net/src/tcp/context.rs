//! What all of a worker's connections share: settings, a memory budget and counters.

use foldhash::fast::RandomState;

use super::StreamEvents;
use super::backlog::Backlog;
use super::stream::MAX_DEPTH;
use crate::PerDirection;

/// How many emptied backlogs are kept for reuse.
const SPARE_BACKLOGS: usize = 1024;

/// Settings for TCP. The defaults are Suricata's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamConfig {
    /// `stream.midstream`: follow connections whose handshake was not seen.
    pub midstream: bool,
    /// `stream.async-oneside`: follow connections of which only one side is seen.
    pub async_oneside: bool,
    /// `stream.reassembly.depth`: how many bytes of each stream are reassembled; 0 for all.
    pub depth: u64,
    /// `stream.reassembly.memcap`: the bytes that one context's connections may hold together.
    pub memory_cap: usize,
    /// The bytes that one direction of one connection may hold behind holes.
    pub stream_memory_cap: usize,
}

impl Default for StreamConfig {
    fn default() -> Self {
        Self {
            midstream: false,
            async_oneside: false,
            depth: 1 << 20,
            memory_cap: 256 << 20,
            stream_memory_cap: 2 << 20,
        }
    }
}

/// What TCP tracking has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamCounters {
    /// Connections that were followed from a SYN or picked up.
    pub sessions: u64,
    /// Connections that were picked up without their SYN.
    pub midstream_pickups: u64,
    /// Connections that carried data and ended without a handshake. Counted when they are flushed.
    pub no_handshake: u64,
    /// Segments that were stored behind a hole.
    pub out_of_order: u64,
    /// Segments whose fate was [`Retransmitted`](super::Fate::Retransmitted).
    pub retransmitted: u64,
    /// Segments whose fate was [`Conflicting`](super::Fate::Conflicting).
    pub conflicting: u64,
    /// Segments whose fate was [`Rejected`](super::Fate::Rejected).
    pub rejected: u64,
    /// Holes that were given up.
    pub gaps: u64,
    /// The bytes in those holes.
    pub gap_bytes: u64,
    /// Streams that reached [`StreamConfig::depth`].
    pub depth_reached: u64,
    /// Holes given up because of [`StreamConfig::memory_cap`].
    pub memory_cap_hits: u64,
    /// Holes given up because of [`StreamConfig::stream_memory_cap`].
    pub stream_memory_cap_hits: u64,
}

/// One worker's share of TCP tracking. A connection must stay with one context until it is flushed.
#[derive(Debug)]
pub struct StreamContext {
    pub(super) config: StreamConfig,
    pub(super) counters: StreamCounters,
    pub(super) budget: Budget,
    /// Those of the segment that is being tracked.
    pub(super) events: StreamEvents,
    /// Keyed, so that a sender cannot make two payloads with one fingerprint.
    pub(super) fingerprinter: RandomState,
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    spare: Vec<Box<PerDirection<Backlog>>>,
}

impl StreamContext {
    /// A context with no connections.
    pub fn new(config: StreamConfig) -> Self {
        let depth = if config.depth == 0 { MAX_DEPTH } else { config.depth.min(MAX_DEPTH) };
        Self {
            config: StreamConfig { depth, ..config },
            counters: StreamCounters::default(),
            budget: Budget { used: 0, cap: config.memory_cap },
            events: StreamEvents::default(),
            fingerprinter: RandomState::default(),
            spare: Vec::new(),
        }
    }

    /// The counts so far.
    pub fn counters(&self) -> &StreamCounters {
        &self.counters
    }

    /// The bytes that now count against [`StreamConfig::memory_cap`].
    pub fn memory_used(&self) -> usize {
        self.budget.used
    }

    pub(super) fn lend_backlogs(&mut self) -> Box<PerDirection<Backlog>> {
        self.spare.pop().unwrap_or_default()
    }

    /// Takes back a pair of empty backlogs.
    pub(super) fn recycle(&mut self, backlogs: Box<PerDirection<Backlog>>) {
        if self.spare.len() < SPARE_BACKLOGS {
            self.spare.push(backlogs);
        }
    }
}

#[derive(Debug)]
pub(super) struct Budget {
    pub used: usize,
    cap: usize,
}

impl Budget {
    pub fn is_exceeded(&self) -> bool {
        self.used > self.cap
    }

    /// Whether there is room for what is only nice to have. Half is kept for data behind holes.
    pub fn is_ample(&self) -> bool {
        self.used < self.cap / 2
    }
}
