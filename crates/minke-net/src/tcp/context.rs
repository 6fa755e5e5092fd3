//! What all of a worker's connections share: settings, a memory budget and counters.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use foldhash::fast::RandomState;

use super::StreamEvents;
use super::backlog::{Backlog, Fingerprint};
use super::sequence::Sequence;
use super::stream::MAX_DEPTH;
use crate::overlap::Preference;
use crate::{HostPolicies, Packet, PerDirection, share_of_cap};

/// How many emptied backlogs are kept for reuse.
const SPARE_BACKLOGS: usize = 1024;

/// One key for all contexts, since a connection may move between them.
static FINGERPRINTER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// Settings for TCP. The defaults are Suricata's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamConfig {
    /// `stream.midstream`: follow connections whose handshake was not seen.
    pub midstream: bool,
    /// `stream.async-oneside`: follow connections of which only one side is seen.
    pub async_oneside: bool,
    /// `stream.reassembly.depth`: how many bytes of each stream are reassembled; 0 for all.
    pub depth: u64,
    /// `stream.reassembly.memcap`: the bytes that all connections may hold together.
    pub memory_cap: usize,
    /// `stream.reassembly.stream-memcap`: the bytes that one direction of one connection may hold behind holes.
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

crate::counters! {
    /// What TCP tracking has seen.
    pub struct StreamCounters {
        /// Connections that were followed from a SYN or picked up.
        sessions,
        /// Connections that were picked up without their SYN.
        midstream_pickups,
        /// Connections that carried data and ended without a handshake. Counted when they are flushed.
        no_handshake,
        /// Segments that were stored behind a hole.
        out_of_order,
        /// Segments whose fate was [`Retransmitted`](super::Fate::Retransmitted).
        retransmitted,
        /// Segments whose fate was [`Conflicting`](super::Fate::Conflicting), or that displaced other bytes.
        conflicting,
        /// Segments whose fate was [`Rejected`](super::Fate::Rejected).
        rejected,
        /// Holes that were given up.
        gaps,
        /// The bytes in those holes.
        gap_bytes,
        /// Streams that reached [`StreamConfig::depth`].
        depth_reached,
        /// Holes given up because of [`StreamConfig::memory_cap`].
        memory_cap_hits,
        /// Holes given up because of [`StreamConfig::stream_memory_cap`].
        stream_memory_cap_hits,
    }
}

/// One worker's share of TCP tracking.
#[derive(Debug)]
pub struct StreamContext {
    pub(super) config: StreamConfig,
    pub(super) counters: StreamCounters,
    pub(super) budget: Budget,
    /// Those of the segment that is being tracked.
    pub(super) events: StreamEvents,
    /// That of its receiver.
    pub(super) preference: Preference,
    /// Without any, the first bytes win.
    policies: Option<HostPolicies>,
    /// Keyed, so that a sender cannot make two payloads with one fingerprint.
    fingerprinter: RandomState,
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
            preference: Preference::FIRST,
            policies: None,
            fingerprinter: FINGERPRINTER.clone(),
            spare: Vec::new(),
        }
    }

    /// Settles overlaps behind a hole as `policies` say. Otherwise the first bytes win.
    pub fn follow_policies(&mut self, policies: HostPolicies) {
        self.policies = Some(policies);
    }

    pub(super) fn note_receiver(&mut self, packet: &Packet) {
        if let Some(policies) = &self.policies {
            self.preference = policies.of_receiver(packet).segments;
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

    /// Whether that is more than the cap.
    pub fn is_over_budget(&self) -> bool {
        self.budget.is_exceeded_by(0)
    }

    /// Sets that figure to what the connections of all workers hold, any of which may come here.
    pub fn set_memory_used(&mut self, bytes: usize) {
        self.budget.used = bytes;
    }

    #[inline]
    pub(super) fn fingerprint(&self, start: Sequence, bytes: &[u8]) -> Fingerprint {
        let mut hasher = self.fingerprinter.build_hasher();
        hasher.write(bytes);
        Fingerprint { start, end: start + bytes.len(), hash: hasher.finish() as u32 }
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
    /// Whether a stream that has `stored` bytes must give some back.
    pub fn is_exceeded_by(&self, stored: usize) -> bool {
        self.used > share_of_cap(self.cap, stored)
    }

    /// Whether there is room for what is only nice to have. Half is kept for data behind holes.
    pub fn is_ample(&self) -> bool {
        self.used < self.cap / 2
    }
}
