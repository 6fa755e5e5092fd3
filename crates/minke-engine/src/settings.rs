use std::num::NonZeroUsize;
use std::sync::Arc;

use minke_net::{DefragConfig, FlowConfig, HostPolicies, StreamConfig};
use minke_proto::ProtoConfig;
use minke_rules::FieldId;
use minke_rules::model::AddressSet;

use crate::affinity::usable_cpus;
use crate::shard::{SHARDS, ShardId, ShardSet};

/// How a run treats traffic. The defaults are Suricata's, wherever they change a verdict.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The flow table.
    pub flow: FlowConfig,
    /// TCP tracking.
    pub stream: StreamConfig,
    /// IP defragmentation.
    pub defrag: DefragConfig,
    /// How each host settles overlaps.
    pub host_policies: HostPolicies,
    /// How large and how deeply wrapped a frame may be.
    pub frames: FrameLimits,
    /// The protocol parsers.
    pub protocols: ProtoConfig,
    /// The fields that logs need, whether or not a rule reads them.
    pub forced_fields: Vec<FieldId>,
    /// What a bad checksum means.
    pub checksums: Checksums,
    /// Whether each packet is judged at once, and `drop` takes effect.
    pub inline: bool,
    /// What is dropped beyond what rules ask for. Only a live inline sensor has any.
    pub guard: Option<Guard>,
    /// `HOME_NET`, so that the summary can say if no traffic touched it.
    pub home_net: Option<Arc<AddressSet>>,
    /// How the work is shared out.
    pub threading: Threading,
    /// How OpenCL devices share it.
    pub gpu: crate::GpuSettings,
    /// If only some flows are inspected: which of how many equal shares, from 0.
    pub share: Option<(u16, u16)>,
    /// How talkers are counted.
    pub talkers: crate::TalkerSettings,
    /// The lists of domains that label flows.
    pub labels: Arc<crate::Labels>,
}

impl Settings {
    /// The shards whose flows are inspected.
    pub(crate) fn shards(&self) -> ShardSet {
        let ((index, count), mut shards) = (self.share.unwrap_or((0, 1)), ShardSet::default());
        (0..=ShardId::MAX)
            .filter(|&shard| u16::from(shard) % count == index)
            .for_each(|shard| shards.insert(shard));
        shards
    }
}

/// The limits of one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameLimits {
    /// The bytes of its record in a file.
    pub record_bytes: usize,
    /// Its packets: itself, those in its tunnels, and datagrams that it completes.
    pub layers: usize,
}

impl Default for FrameLimits {
    fn default() -> Self {
        Self { record_bytes: minke_capture::Capture::DEFAULT_RECORD_LIMIT, layers: 16 }
    }
}

/// An inline sensor drops segments that contradict their stream. This says what it does with a connection
/// that it cannot wholly inspect, for want of memory or of a handshake.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Guard {
    /// It drops the rest.
    #[default]
    FailClosed,
    /// It forwards the rest, and inspects what it can.
    FailOpen,
}

/// What a bad checksum means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Checksums {
    /// It is counted, and the packet is inspected: captures made on a sender are full of them.
    #[default]
    Count,
    /// The packet is skipped, as its receiver would have dropped it.
    Enforce,
    /// Checksums are not computed.
    Ignore,
}

/// How the work is shared out. None of it changes a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Threading {
    /// How many workers run; one for each CPU that the process may use, unless given.
    pub threads: Option<NonZeroUsize>,
    /// How flows reach them.
    pub scheduler: Scheduler,
    /// The most frames that a batch holds for each of them.
    pub batch_size: NonZeroUsize,
    /// Whether each stays on one CPU. Unless given, they do if there is one for every CPU.
    pub pinned: Option<bool>,
}

impl Default for Threading {
    fn default() -> Self {
        let batch_size = const { NonZeroUsize::new(256).unwrap() };
        Self { threads: None, scheduler: Scheduler::default(), batch_size, pinned: None }
    }
}

impl Threading {
    /// The number of workers.
    pub fn workers(&self) -> usize {
        self.threads.map_or_else(|| usable_cpus().min(SHARDS), NonZeroUsize::get)
    }
}

/// How flows reach workers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheduler {
    /// A flow's hash decides, once and for all.
    Hash,
    /// A flow with no packet waiting goes to the shortest queue.
    Flow,
    /// The same, and idle workers scan the buffers of one that has fallen behind.
    #[default]
    Optimistic,
}
