//! Frames to packets, flows and ordered streams. Internal to minke.

mod checksum;
mod counters;
mod decode;
mod defrag;
mod direction;
mod fairness;
mod flow;
mod growth;
mod overlap;
mod packet;
#[allow(unsafe_code)]
mod prefetch;
mod tcp;
mod unreachable;

pub use checksum::ChecksumLayer;
pub use decode::{
    Anomalies, Anomaly, Undecoded, decode, decode_common, decode_datagram, decode_tunnel,
};
pub use defrag::{DefragConfig, DefragCounters, Defragmenter};
pub use direction::{Direction, PerDirection};
pub use fairness::share_of_cap;
pub use flow::{
    EndReason, Flow, FlowConfig, FlowCounters, FlowHash, FlowIndex, FlowState, FlowTable,
    SweepClock, Timeouts,
};
pub use growth::reserve_modestly;
pub use overlap::{HostPolicies, OverlapPolicy};
pub use packet::{
    Address, Extent, Fragment, IpVersion, Packet, TcpFields, TcpFlags, Transport, Tunnel,
};
pub use prefetch::{Reach, prefetch, prefetch_end};
pub use tcp::{
    Delivery, Fate, Forwarded, Segment, StreamConfig, StreamContext, StreamCounters, StreamEvent,
    StreamEvents, TcpSession,
};
pub use unreachable::UNREACHABLE_EVENTS;
