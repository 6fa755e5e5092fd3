use std::sync::Arc;

use minke_net::{DefragConfig, FlowConfig, StreamConfig};
use minke_proto::ProtoConfig;
use minke_rules::FieldId;
use minke_rules::model::AddressSet;

/// How a run treats traffic. The defaults are Suricata's, wherever they change a verdict.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The flow table.
    pub flow: FlowConfig,
    /// TCP tracking.
    pub stream: StreamConfig,
    /// IP defragmentation.
    pub defrag: DefragConfig,
    /// The protocol parsers.
    pub protocols: ProtoConfig,
    /// The fields that logs need, whether or not a rule reads them.
    pub forced_fields: Vec<FieldId>,
    /// What a bad checksum means.
    pub checksums: Checksums,
    /// Whether each packet is judged at once, and `drop` takes effect.
    pub inline: bool,
    /// `HOME_NET`, so that the summary can say if no traffic touched it.
    pub home_net: Option<Arc<AddressSet>>,
    /// Which threads run.
    pub threading: Threading,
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

/// Which threads run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Threading {
    /// One, which reads and inspects in turn.
    Single,
    /// One that reads and decompresses, beside one that inspects.
    #[default]
    ReadAhead,
}
