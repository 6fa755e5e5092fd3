//! One try of a rule, with all that failed in it, and how to tell which of two came closer.

use std::cmp::Reverse;
use std::net::IpAddr;
use std::ops::Range;

use minke_capture::Timestamp;
use minke_net::Direction;
use minke_proto::Recognition;
use minke_rules::model::{Buffer, Side, Span};

use crate::Ends;

/// What a rule must get through, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Being read and compiled.
    Load,
    /// Its transport, addresses and ports.
    Header,
    /// The flow's state and direction.
    Flow,
    /// The application protocol.
    Protocol,
    /// The presence of the bytes that it searches.
    Buffer,
    /// Every other keyword.
    Option,
    /// Thresholds and suppressions.
    Threshold,
    /// `noalert`, and rules that pass the traffic.
    Alert,
}

/// Why a test failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The packet has another transport or IP version.
    Transport,
    /// This address is not among those on this side of the arrow.
    Address(Side, IpAddr),
    /// Nor is this port.
    Port(Side, u16),
    /// The connection's handshake has not been seen.
    Handshake,
    /// The bytes travel the other way.
    Direction,
    /// Something else that `flow` asks for is not so.
    FlowState,
    /// The flow carries another protocol.
    Protocol,
    /// There is no such buffer.
    Absent(Buffer),
    /// The payload is ciphertext.
    Encrypted,
    /// The test is of a protocol's message, and this is a bare packet.
    NoMessage,
    /// A condition does not hold.
    Condition,
    /// A step of a search failed.
    Step,
    /// Every test holds, but the engine does not try the rule on these bytes.
    NotTried,
}

impl Cause {
    /// The stage that it belongs to.
    pub const fn stage(self) -> Stage {
        match self {
            Self::Transport | Self::Address(..) | Self::Port(..) => Stage::Header,
            Self::Handshake | Self::Direction | Self::FlowState => Stage::Flow,
            Self::Protocol => Stage::Protocol,
            Self::Absent(_) | Self::Encrypted | Self::NoMessage | Self::NotTried => Stage::Buffer,
            Self::Condition | Self::Step => Stage::Option,
        }
    }
}

/// A test that failed.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    /// Why.
    pub cause: Cause,
    /// Its text in the rule.
    pub span: Span,
    /// How many tests it stands for: itself, and those that it kept from being run.
    pub(crate) steps: u32,
}

/// How far one search got.
#[derive(Clone, Debug)]
pub struct Searched {
    /// The buffer that it names.
    pub buffer: Buffer,
    /// The bytes, after any transforms or decoding.
    pub bytes: Vec<u8>,
    /// Each step that held, and what it found.
    pub found: Vec<(Span, Range<usize>)>,
    /// The step that failed, and where it looked.
    pub sought: Option<(Span, Range<usize>)>,
    /// How many of a failed content's first bytes occur together, in either case.
    pub(crate) likeness: usize,
}

/// One try of a rule.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// Whether the engine found a match here.
    pub is_match: bool,
    /// When it was made.
    pub time: Timestamp,
    /// The number of its frame, unless the end of a flow caused it.
    pub frame: Option<u64>,
    /// The sender and the receiver of its bytes.
    pub ends: Ends,
    /// Their way, if they have a flow.
    pub direction: Option<Direction>,
    /// Their protocol.
    pub recognition: Recognition,
    /// What failed.
    pub misses: Vec<Miss>,
    /// The searches whose buffers were there.
    pub searched: Vec<Searched>,
    pub(crate) has_bytes: bool,
}

impl Attempt {
    /// The failure of the earliest stage.
    pub fn first_miss(&self) -> Option<&Miss> {
        self.misses.iter().min_by_key(|miss| miss.cause.stage())
    }

    /// How much would have to change for it to match. A header counts once, since one wrong variable can
    /// fail both sides. The other direction counts for more than a test, since it is another message.
    pub fn distance(&self) -> u32 {
        let weigh = |miss: &Miss| match miss.cause {
            Cause::Direction => 3,
            Cause::NotTried => 1,
            Cause::Address(..) | Cause::Port(..) => 0,
            // No change to the rule's addresses would help.
            Cause::Transport => 4,
            _ => 2 * miss.steps,
        };
        let is_outside = self
            .misses
            .iter()
            .any(|miss| matches!(miss.cause, Cause::Address(..) | Cause::Port(..)));
        self.misses.iter().map(weigh).sum::<u32>() + 2 * u32::from(is_outside)
    }

    /// Greater is closer. Of two as distant, one that found all its bytes is likelier the traffic that was meant.
    pub(super) fn closeness(&self) -> impl Ord + use<> {
        let lacks_bytes = self
            .misses
            .iter()
            .any(|miss| matches!(miss.cause, Cause::Absent(_) | Cause::Encrypted | Cause::Step));
        let is_hidden = self.misses.iter().any(|miss| miss.cause == Cause::Encrypted);
        let (stage, likeness) = (
            self.first_miss().map(|miss| miss.cause.stage()),
            self.searched.iter().map(|searched| searched.likeness).sum::<usize>(),
        );
        (
            self.is_match,
            Reverse(self.distance()),
            !lacks_bytes,
            stage,
            Reverse(self.misses.len()),
            likeness,
            self.has_bytes,
            is_hidden,
        )
    }
}
