//! Events to EVE, `fast.log` and the terminal. Internal to minke.
//!
//! A run opens its [`Outputs`] once. Each worker formats events with a [`Writer`] of its own, which
//! takes no lock until it flushes and allocates only while its buffers grow.

mod calendar;
mod community_id;
mod config;
mod destination;
mod escape;
mod eve;
mod event;
mod fast;
mod held;
mod json;
mod names;
mod packets;
mod recent;
mod sink;
mod spool;
mod store;
mod terminal;
mod writer;

pub use calendar::iso_time;
pub use config::{AlertFields, EveConfig, LogFile, LogKind, OutputConfig};
pub use escape::inert;
pub use event::{Alert, Connection, Crossing, FlowEnd, FlowTotals, Ranking, Talker};
pub use held::{HeldLines, Parcel};
pub use sink::OutputError;
pub use spool::Losses;
pub use store::replace_file;
pub use terminal::wants_colour;
pub use writer::{Outputs, Writer};
