//! Ordered streams to transactions with named fields. Internal to minke.
//!
//! Each flow owns a [`Conversation`], which recognises its protocol and runs that protocol's
//! parser. Each worker owns a [`Context`], which lends the parsers memory and queues their output.
//!
//! A parser keeps only what it needs to find the next message. What it has understood leaves it as
//! a [`Part`], which never changes again, so matching can run later or on another thread.

mod ber;
mod config;
mod context;
mod conversation;
mod decompress;
mod field;
mod file;
mod framer;
mod gatherer;
mod memory;
mod messages;
mod notes;
mod packet_events;
mod parser;
mod protocol;
mod reader;
mod recognition;
mod record;
mod registry;
mod search;
mod text;
mod transaction;

mod bittorrent;
mod dcerpc;
mod dhcp;
mod dnp3;
mod dns;
mod enip;
mod ftp;
mod ftp_data;
mod http;
mod http2;
mod ike;
mod imap;
mod kerberos;
mod mime;
mod modbus;
mod mqtt;
mod nfs;
mod ntp;
mod pgsql;
mod pop3;
mod quic;
mod rdp;
mod rfb;
mod sip;
mod smb;
mod smtp;
mod snmp;
mod ssh;
mod telnet;
mod tftp;
mod tls;

pub use ber::BerHeader;
pub use config::ProtoConfig;
pub use context::{Context, Parsed, ProtoCounters};
pub use conversation::{Conversation, Recognition};
pub use dcerpc::BIG_ENDIAN as DCE_BIG_ENDIAN;
pub use field::{FIELD_LIMIT, Field, FieldSet, Sides, Stage};
pub use file::{describe_files, file_records, stored_files};
pub use http::{normalize_as_snort, stand_in};
pub use packet_events::{PacketEvents, RecognitionEvents};
pub use parser::{Announcement, Ports};
pub use protocol::{Describe, Protocol};
pub use record::Record;
pub use registry::{
    anomaly_records, describe_for_alert, field, field_named, ids, protocol, protocol_named,
    protocols, records, vocabulary,
};
pub use transaction::{Part, Transaction};
