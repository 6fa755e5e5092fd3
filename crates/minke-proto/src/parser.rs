//! What a protocol's module implements.

use std::sync::Arc;

use minke_net::{Direction, PerDirection};
use minke_rules::ProtocolId;

use crate::Context;

/// The ports of a flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ports {
    /// The client's.
    pub client: u16,
    /// The server's.
    pub server: u16,
}

impl Ports {
    pub(crate) fn contains(self, port: u16) -> bool {
        self.client == port || self.server == port
    }

    pub(crate) fn reversed(self) -> Self {
        Self { client: self.server, server: self.client }
    }
}

/// How bytes reach a parser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transport {
    /// In order, cut anywhere.
    Stream,
    /// A whole datagram at a time.
    Datagram,
}

/// The first bytes of one direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample<'a> {
    pub bytes: &'a [u8],
    pub direction: Direction,
    pub transport: Transport,
    pub ports: Ports,
    /// Whether the flow's start was missed, so that `direction` is only a guess.
    pub unsure: bool,
}

/// A protocol's opinion of a [`Sample`]. More bytes of a stream may change only `Undecided`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    No,
    Undecided,
    /// It is this protocol, and such bytes travel this way.
    Yes(Direction),
}

/// What a new parser is told.
#[derive(Clone, Debug)]
pub(crate) struct Opening {
    pub transport: Transport,
    pub ports: Ports,
    /// The [`Announcement::details`] of a flow that another announced.
    pub details: Option<Arc<[u8]>>,
    /// Not 0 when the flow has carried the protocol before, as with HTTP inside `CONNECT`.
    pub first_transaction: u64,
}

/// A connection that two hosts agree on in another, as FTP's for data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Announcement {
    /// The TCP port that one of them listens on.
    pub port: u16,
    pub(crate) protocol: ProtocolId,
    /// What the announcing parser tells the new one.
    pub(crate) details: Arc<[u8]>,
}

/// What becomes of a parser after a call.
#[derive(Debug)]
pub(crate) enum Outcome {
    Continue,
    /// Nothing more can be learned from the flow. The parser will be closed.
    Done,
    /// Another protocol follows. The parser will be closed.
    Switch(Box<Handover>),
}

/// What a parser leaves to its successor.
#[derive(Debug)]
pub(crate) struct Handover {
    /// The protocol that was announced, if any. It is probed for first.
    pub expected: Option<ProtocolId>,
    /// Bytes already received that belong to the next protocol.
    pub unread: PerDirection<Vec<u8>>,
    /// The first transaction number that was not used.
    pub next_transaction: u64,
}

/// Reads both directions of one flow. Its output must not depend on how a stream is cut.
pub(crate) trait Parser: Send + std::fmt::Debug {
    /// The next bytes of a stream, or a datagram. Never empty.
    fn feed(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) -> Outcome;

    /// Whether the last byte fed in `direction` ended a message that no raw match reaches out of.
    /// For most protocols, Suricata's raw rules do match across messages.
    fn is_between_messages(&self, _direction: Direction) -> bool {
        false
    }

    /// `length` bytes of a stream will never be seen.
    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome;

    /// One direction of a stream is over.
    fn end(&mut self, _context: &mut Context, _direction: Direction) {}

    /// The last call: emits what is half read, finishes every transaction and releases all memory.
    fn close(&mut self, context: &mut Context);
}

/// Removes up to `count` bytes from the front of `bytes`.
pub(crate) fn take_up_to<'a>(bytes: &mut &'a [u8], count: usize) -> &'a [u8] {
    let (front, rest) = bytes.split_at(count.min(bytes.len()));
    *bytes = rest;
    front
}
