//! Frames to packets, flows and ordered streams. Internal to minke.

mod direction;
mod flow;
mod packet;
mod tcp;

pub use direction::{Direction, PerDirection};
pub use flow::{
    EndReason, Flow, FlowConfig, FlowCounters, FlowIndex, FlowState, FlowTable, Timeouts,
};
pub use packet::{Address, Extent, IpVersion, Packet, TcpFields, TcpFlags, Transport};
pub use tcp::{Delivery, Fate, Segment, StreamConfig, StreamContext, StreamCounters, TcpSession};
