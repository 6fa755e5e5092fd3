//! Flows: which packets belong together, and for how long.

mod clock;
mod config;
mod index;
mod key;
mod queues;
mod record;
mod route;
mod table;

pub use clock::SweepClock;
pub use config::{FlowConfig, Timeouts};
pub use key::FlowHash;
pub use record::{EndReason, Flow, FlowState};
pub use table::{FlowCounters, FlowIndex, FlowTable};
