//! TCP: follows a connection, and turns its segments into two ordered streams.
//!
//! Data that arrives in order is handed over at once, where it lies. Only data behind a hole is
//! copied. A sensor cannot know which of two disagreeing segments the receiver took, so the stream
//! keeps what it has delivered, and behind a hole what the receiver's policy prefers. Every payload that
//! the stream cannot vouch for gets a [`Fate`] that asks for it to be inspected alone.

mod backlog;
mod context;
mod diagnosis;
mod event;
mod expected;
mod forwarded;
mod handshake;
mod header;
mod reassembly;
mod sequence;
mod session;
mod stream;
mod turn;

pub use context::{StreamConfig, StreamContext, StreamCounters};
pub use event::{StreamEvent, StreamEvents};
pub use forwarded::Forwarded;
pub(crate) use handshake::Reuse;
pub use session::TcpSession;

use crate::Direction;

/// The next thing that happened in one of a connection's streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery<'a> {
    /// The next bytes: one segment, less what was seen before. Never empty.
    Data {
        /// The stream they belong to.
        direction: Direction,
        /// The bytes.
        bytes: &'a [u8],
        /// Whether they are exactly the current packet's payload, in place.
        whole_payload: bool,
    },
    /// Bytes that the sensor has stopped waiting for.
    Gap {
        /// The stream they belong to.
        direction: Direction,
        /// How many are missing.
        length: u64,
    },
    /// The stream reached its FIN or the depth limit, or was reset. Nothing follows.
    End {
        /// The stream that ended.
        direction: Direction,
    },
}

/// What tracking learned about one packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Whether `flow:established` holds for this packet.
    pub established: bool,
    /// What became of its payload.
    pub fate: Fate,
    /// What is odd about it.
    pub events: StreamEvents,
}

/// What became of a packet's payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It has none.
    Empty,
    /// Its new bytes were delivered or stored, so stream rules will see them.
    Reassembled,
    /// The stream already has all of it: the same bytes, or bytes that the receiver acknowledged.
    Retransmitted,
    /// It overlaps the stream with bytes that differ, that cannot be compared, or that were given up
    /// as a gap. Any new bytes were reassembled.
    Conflicting,
    /// It starts past the depth limit.
    PastDepth,
    /// No handshake has been completed.
    NoHandshake,
    /// It is invalid for the connection, rides on a RST, or follows the end of its stream.
    Rejected,
}
