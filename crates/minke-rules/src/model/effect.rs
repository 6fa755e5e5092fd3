use std::sync::Arc;

use super::{FlowintOperand, Side, Xbit};

/// A change of state that a match makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// `flowbits` with `set`, `unset` or `toggle`; one effect for each name.
    Flowbit(Arc<str>, BitChange),
    /// `xbits` and `hostbits`, with `set`, `unset` or `toggle`.
    Xbit {
        /// The bit.
        bit: Xbit,
        /// What happens to it.
        change: BitChange,
        /// How long it stays set.
        expire_seconds: u32,
    },
    /// `flowint` with `=`, `+` or `-`.
    Flowint(Arc<str>, CounterChange, FlowintOperand),
    /// `tag`.
    Tag(Tag),
    /// `bypass`: inspect no more of this flow.
    Bypass,
    /// `xbits` with `track tx`: sets a bit of the transaction.
    TransactionBit(Arc<str>),
    /// `config`: the transaction gets no log record.
    SkipRecord,
    /// `filestore`.
    StoreFiles(Storage),
    /// `tls.store`.
    StoreCertificates,
}

/// Which files `filestore` keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Storage {
    /// Whether those sent to the server, and to the client, are kept; `None` for the match's way.
    pub directions: Option<[bool; 2]>,
    /// Whether those of the flow's later transactions are too.
    pub whole_flow: bool,
}

/// Something that rules have stored for a flow or a packet, as an alert shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored<'a> {
    /// A flowbit.
    Bit(&'a str),
    /// A `flowint`.
    Counter(&'a str, u32),
    /// A text that a regex captured, and whether it lasts for the flow.
    Text(&'a str, &'a [u8], bool),
}

/// What happens to a bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitChange {
    /// It is set.
    Set,
    /// It is cleared.
    Unset,
    /// It is flipped.
    Toggle,
}

/// What happens to a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CounterChange {
    /// `=`.
    Assign,
    /// `+`.
    Add,
    /// `-`.
    Subtract,
}

/// A request to log the packets that follow a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    /// The host whose packets are logged, or `None` for the flow's.
    pub host: Option<Side>,
    /// How much is logged.
    pub count: u32,
    /// What `count` counts.
    pub unit: TagUnit,
}

/// What a [`Tag`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagUnit {
    /// Packets.
    Packets,
    /// Bytes.
    Bytes,
    /// Seconds.
    Seconds,
}
