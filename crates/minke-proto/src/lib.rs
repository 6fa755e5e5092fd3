//! Ordered streams to transactions with named fields. Internal to minke.
//!
//! Each flow owns a [`Conversation`], which recognises its protocol and runs that protocol's
//! parser. Each worker owns a [`Context`], which lends the parsers memory and queues their output.
//!
//! A parser keeps only what it needs to find the next message. What it has understood leaves it as
//! a [`Part`], which never changes again, so matching can run later or on another thread.

mod config;
mod context;
mod conversation;
mod decompress;
mod field;
mod file;
mod memory;
mod parser;
mod protocol;
mod reader;
mod recognition;
mod record;
mod registry;
mod text;
mod transaction;

mod dns;
mod http;
mod tls;

pub use config::ProtoConfig;
pub use context::{Context, Parsed, ProtoCounters};
pub use conversation::{Conversation, Recognition};
pub use field::{FIELD_LIMIT, Field, FieldSet, Sides, Stage};
pub use parser::Ports;
pub use protocol::{Describe, Protocol, ProtocolSet};
pub use record::Record;
pub use registry::{
    describe_for_alert, field, ids, protocol, protocol_named, protocols, records, vocabulary,
};
pub use transaction::{Part, Transaction};
