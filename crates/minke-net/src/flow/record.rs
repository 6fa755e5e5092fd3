//! What is known about one flow.

use minke_capture::{Frame, Timestamp};

use super::config::{Class, Family, FlowConfig};
use super::key::Key;
use crate::packet::protocol::TCP;
use crate::{
    Address, Delivery, Direction, Fate, IpVersion, Packet, PerDirection, Reach, Segment,
    StreamContext, TcpSession, Transport,
};

/// How far a flow has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowState {
    /// No complete handshake or, outside TCP, no answer.
    New,
    /// Both sides take part.
    Established,
    /// Both sides sent a FIN, or one a RST.
    Closed,
}

impl FlowState {
    /// The name in EVE.
    pub const fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Established => "established",
            Self::Closed => "closed",
        }
    }
}

/// Why a flow was retired.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndReason {
    /// It was silent for too long, or a new connection took its ports.
    Timeout,
    /// The table was full.
    Forced,
    /// The run ended.
    Shutdown,
}

impl EndReason {
    /// The name in EVE.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Timeout => "timeout",
            Self::Forced => "forced",
            Self::Shutdown => "shutdown",
        }
    }
}

/// One conversation between two ends.
#[derive(Debug)]
#[repr(align(64))]
pub struct Flow {
    pub(super) key: Key,
    id: u64,
    started: Timestamp,
    last_seen: Timestamp,
    packets: PerDirection<u64>,
    bytes: PerDirection<u64>,
    icmp_codes: PerDirection<u8>,
    /// The direction in which no packet has been seen, ICMP errors aside.
    silent: Option<Direction>,
    pub(super) end_reason: Option<EndReason>,
    pub(super) session: TcpSession,
}

const _: () = assert!(size_of::<Option<Flow>>() <= 3 * 64, "a flow must fit in three cache lines");

impl Flow {
    pub(super) fn new(key: Key, id: u64, started: Timestamp, first: Direction) -> Self {
        Self {
            key,
            id,
            started,
            last_seen: started,
            packets: PerDirection::default(),
            bytes: PerDirection::default(),
            icmp_codes: PerDirection::default(),
            silent: Some(first.opposite()),
            end_reason: None,
            session: TcpSession::default(),
        }
    }

    /// A number below 2^53 that depends only on the flow's first packet.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The version of both addresses.
    pub fn version(&self) -> IpVersion {
        self.key.version
    }

    /// The IP protocol number.
    pub fn protocol(&self) -> u8 {
        self.key.protocol
    }

    /// The first packet's VLAN ids, outermost first.
    pub fn vlans(&self) -> [u16; 3] {
        self.key.vlans
    }

    /// The address and port of the end that opened the flow. The port is 0 where there is none.
    pub fn client(&self) -> (Address, u16) {
        self.sender(Direction::ToServer)
    }

    /// The address and port of the other end.
    pub fn server(&self) -> (Address, u16) {
        self.sender(Direction::ToClient)
    }

    fn sender(&self, direction: Direction) -> (Address, u16) {
        let (address, port) = self.key.sender(direction);
        (address, if self.key.has_ports() { port } else { 0 })
    }

    /// The type and code of the first ICMP message in `direction`, if there was one.
    pub fn icmp(&self, direction: Direction) -> Option<(u8, u8)> {
        let was_seen = self.key.family() == Family::Icmp && self.silent != Some(direction);
        was_seen.then(|| (self.key.sender(direction).1 as u8, self.icmp_codes[direction]))
    }

    /// The time of the first packet.
    pub fn started(&self) -> Timestamp {
        self.started
    }

    /// The latest time of any packet.
    pub fn last_seen(&self) -> Timestamp {
        self.last_seen
    }

    /// The packets seen each way.
    pub fn packets(&self) -> PerDirection<u64> {
        self.packets
    }

    /// The bytes on the wire each way.
    pub fn bytes(&self) -> PerDirection<u64> {
        self.bytes
    }

    /// Why the flow was retired; `None` while it is live.
    pub fn end_reason(&self) -> Option<EndReason> {
        self.end_reason
    }

    /// How far the flow has come.
    pub fn state(&self) -> FlowState {
        if self.session.is_closed() {
            FlowState::Closed
        } else if self.is_established() {
            FlowState::Established
        } else {
            FlowState::New
        }
    }

    /// Whether `flow:established` holds now. For a TCP packet, ask its [`Segment`].
    pub fn is_established(&self) -> bool {
        if self.key.protocol == TCP { self.session.is_established() } else { self.silent.is_none() }
    }

    /// The TCP connection, once one is followed.
    pub fn tcp(&self) -> Option<&TcpSession> {
        self.session.is_tracked().then_some(&self.session)
    }

    /// Starts to bring what the record points to into the cache.
    #[inline]
    pub fn prefetch(&self, reach: Reach) {
        self.session.prefetch(reach);
    }

    /// Reassembles the rest of its streams however long they are.
    pub fn lift_depth_limit(&mut self) {
        self.session.lift_depth_limit();
    }

    /// Swaps client and server, and with them the meaning of every [`Direction`] given out so far.
    pub fn reverse(&mut self) {
        self.key = self.key.reversed();
        self.packets.0.reverse();
        self.bytes.0.reverse();
        self.icmp_codes.0.reverse();
        self.silent = self.silent.map(Direction::opposite);
        self.session.reverse();
    }

    /// Follows one TCP packet, which was decoded from `bytes`, and delivers what it makes available
    /// in either stream. Nothing is delivered before the connection is established.
    #[inline(always)]
    pub fn track_tcp(
        &mut self,
        context: &mut StreamContext,
        direction: Direction,
        packet: &Packet,
        bytes: &[u8],
        deliver: impl FnMut(Delivery),
    ) -> Segment {
        let Transport::Tcp(fields) = packet.transport else {
            let established = self.is_established();
            return Segment { established, fate: Fate::Rejected, events: Default::default() };
        };
        self.session.track(context, direction, fields, packet, bytes, deliver)
    }

    /// Delivers what waits behind holes, and gives the connection's memory back to `context`.
    /// Every TCP flow needs this call, once, after it is retired.
    pub fn flush_tcp(&mut self, context: &mut StreamContext, deliver: impl FnMut(Delivery)) {
        self.session.flush(context, deliver);
    }

    pub(super) fn class(&self) -> Class {
        Class { family: self.key.family(), state: self.state() }
    }

    /// Like Suricata, this compares whole seconds, which keeps a 30-second heartbeat in one flow.
    pub(super) fn has_timed_out(&self, config: &FlowConfig, now: Timestamp) -> bool {
        now.seconds() > self.last_seen.seconds() + self.class().timeout(config)
    }

    pub(super) fn count(&mut self, direction: Direction, packet: &Packet, frame: &Frame) {
        if let (Transport::Icmp { code, .. }, 0) = (packet.transport, self.packets[direction]) {
            self.icmp_codes[direction] = code;
        }
        self.silent.take_if(|silent| *silent == direction);
        self.count_frame(direction, frame);
    }

    pub(super) fn count_frame(&mut self, direction: Direction, frame: &Frame) {
        self.packets[direction] += 1;
        self.bytes[direction] += u64::from(frame.wire_length);
        self.last_seen = self.last_seen.max(frame.time);
    }
}
