use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;

use super::{Hosts, PacketHeader, Side, TextVariable};
use crate::{FieldId, FieldTest, ProtocolId, ProtocolSet};

/// A test that needs no search through bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// `flow`.
    Flow(FlowTest),
    /// A number in the packet's headers.
    Packet(PacketNumber, Comparison),
    /// `flags`.
    TcpFlags(BitTest),
    /// `fragbits`, on the bits 1 (more fragments), 2 (do not fragment) and 4 (reserved).
    FragmentBits(BitTest),
    /// `ipopts`: the option's type byte, or `None` for any option.
    IpOption(Option<u8>),
    /// `sameip`.
    SameAddress,
    /// `stream_size`.
    StreamSize(StreamSide, Comparison),
    /// `flow.age`, in seconds.
    FlowAge(Comparison),
    /// `app-layer-protocol`.
    Protocol {
        /// The protocols, or `None` for `failed`.
        protocols: Option<ProtocolSet>,
        /// Whether any other protocol is wanted.
        negated: bool,
        /// Which counts, in a flow that changed its protocol.
        era: Era,
    },
    /// `decode-event` and its kin: an index into the vocabulary's packet events.
    PacketEvent(u16),
    /// `tcpv4-csum` and its kin.
    Checksum {
        /// The header that holds it.
        header: PacketHeader,
        /// Whether a right checksum is wanted.
        valid: bool,
    },
    /// `l3_proto`: whether IPv6 is wanted.
    IsIpv6(bool),
    /// `vlan.id`.
    Vlan(VlanLayer, Comparison),
    /// `flow.pkts` and `flow.bytes`.
    FlowCount(FlowUnit, StreamSide, Comparison),
    /// `rpc`: a call with this program, version and procedure. `None` stands for any.
    RpcCall([Option<u32>; 3]),
    /// `iprep` and `geoip`.
    Address(Hosts, AddressTest),
    /// `flowvar` and `pktvar`: the variable holds these bytes somewhere.
    TextContains(TextVariable, Box<[u8]>),
    /// `xbits` with `track tx`: a bit of the transaction, and its wanted state.
    TransactionBit(Arc<str>, bool),
    /// `app-layer-event`: a protocol, and an index into its events.
    ProtocolEvent(ProtocolId, u16),
    /// A number that a protocol parser extracts.
    Field(FieldId, Comparison),
    /// A test that a protocol reads and runs itself.
    Custom(FieldId, FieldTest),
    /// `flowbits:isset` and `isnotset`: holds if any of the bits is as wanted.
    Flowbits {
        /// The names that `|` joins. Names joined by `&` become one condition each.
        names: Vec<Arc<str>>,
        /// The wanted state.
        set: bool,
    },
    /// `xbits` and `hostbits`, with `isset` or `isnotset`.
    Xbit {
        /// The bit.
        bit: Xbit,
        /// The wanted state.
        set: bool,
    },
    /// `flowint` with a test.
    Flowint(Arc<str>, FlowintTest),
}

/// Which of a flow's protocols is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// The one that it carries now.
    Present,
    /// The one before the change.
    Original,
}

/// Which VLAN tags are tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VlanLayer {
    /// One must pass.
    Any,
    /// All must pass.
    All,
    /// The one at this index from the outermost, or if it is negative from the innermost.
    At(i8),
}

/// What a flow counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowUnit {
    /// Packets.
    Packets,
    /// The bytes of their frames.
    Bytes,
}

/// A test of an address against a list that was loaded with the rules.
#[derive(Clone)]
pub struct AddressTest(pub Arc<dyn Fn(IpAddr) -> bool + Send + Sync>);

impl fmt::Debug for AddressTest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("AddressTest")
    }
}

impl PartialEq for AddressTest {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for AddressTest {}

/// A test of an unsigned number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    /// The lowest value in the range.
    pub low: u64,
    /// The highest value in the range.
    pub high: u64,
    /// Whether values outside the range are the ones wanted.
    pub negated: bool,
}

impl Comparison {
    /// The test that every number passes.
    pub const ANY: Self = Self { low: 0, high: u64::MAX, negated: false };

    /// Whether `value` passes.
    pub const fn holds(&self, value: u64) -> bool {
        (self.low <= value && value <= self.high) != self.negated
    }
}

/// The options of `flow`. `None` accepts both cases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FlowTest {
    /// `to_server` or `to_client`.
    pub to_server: Option<bool>,
    /// `established` or `not_established`.
    pub established: Option<bool>,
    /// `only_stream` or `no_stream`.
    pub stream: Option<bool>,
    /// `only_frag` or `no_frag`: whether the packet was put together from fragments.
    pub defragmented: Option<bool>,
}

/// The numbers in a packet that rules can test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PacketNumber {
    /// `dsize`.
    PayloadSize,
    /// `ttl`.
    TimeToLive,
    /// `tos`.
    TypeOfService,
    /// `id`.
    IpId,
    /// `ip_proto`.
    IpProtocol,
    /// `fragoffset`: in units of eight bytes for IPv4, and in bytes for IPv6.
    FragmentOffset,
    /// `seq`.
    TcpSequence,
    /// `ack`.
    TcpAcknowledgement,
    /// `window`.
    TcpWindow,
    /// `tcp.mss`.
    TcpMaximumSegment,
    /// `tcp.wscale`.
    TcpWindowScale,
    /// `vlan.layers`.
    VlanLayers,
    /// `itype`.
    IcmpType,
    /// `icode`.
    IcmpCode,
    /// `icmp_id`.
    IcmpId,
    /// `icmp_seq`.
    IcmpSequence,
    /// `icmpv6.mtu`.
    Icmpv6Mtu,
}

/// A test of flag bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitTest {
    /// The bits named.
    pub bits: u8,
    /// The bits that are cleared before the test.
    pub ignored: u8,
    /// How the named bits must appear.
    pub mode: BitMode,
}

/// How the bits of a [`BitTest`] must appear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitMode {
    /// These and no others.
    Exactly,
    /// `+`: all of these, and any others.
    All,
    /// `*`: at least one of these.
    Any,
    /// `!`: not all of these.
    NotAll,
}

impl BitTest {
    /// Whether `flags` pass.
    pub const fn holds(&self, flags: u8) -> bool {
        let flags = flags & !self.ignored;
        match self.mode {
            BitMode::Exactly => flags == self.bits,
            BitMode::All => flags & self.bits == self.bits,
            BitMode::Any => flags & self.bits != 0,
            BitMode::NotAll => flags & self.bits != self.bits,
        }
    }
}

/// Whose traffic is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamSide {
    /// Those that the client sent.
    Client,
    /// Those that the server sent.
    Server,
    /// Each side must pass.
    Both,
    /// One side must pass.
    Either,
}

/// A named bit that outlives flows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Xbit {
    /// Its name.
    pub name: Arc<str>,
    /// The host that holds it, or `None` for the pair of hosts.
    pub host: Option<Side>,
}

/// A test of a flow's counter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlowintTest {
    /// `isset` (true) or `notset` (false).
    IsSet(bool),
    /// The counter is set, and orders against the operand in one of the ways marked.
    Compare(Relation, FlowintOperand),
}

/// The right side of a `flowint` operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlowintOperand {
    /// A number.
    Number(u32),
    /// Another counter.
    Counter(Arc<str>),
}

/// How two numbers must order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// `<`.
    Less,
    /// `<=`.
    LessOrEqual,
    /// `=`.
    Equal,
    /// `!=`.
    NotEqual,
    /// `>=`.
    GreaterOrEqual,
    /// `>`.
    Greater,
}

impl Relation {
    /// Whether `left` and `right` order this way.
    pub const fn holds(self, left: u64, right: u64) -> bool {
        match self {
            Self::Less => left < right,
            Self::LessOrEqual => left <= right,
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::GreaterOrEqual => left >= right,
            Self::Greater => left > right,
        }
    }
}
