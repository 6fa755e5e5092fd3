//! The one typed rule that every dialect becomes. Variables are resolved and spellings are gone.

mod condition;
mod dataset;
mod effect;
mod header;
mod inspection;
mod step;
mod text;
mod threshold;
mod transform;

use std::sync::Arc;

pub use condition::*;
pub use dataset::*;
pub use effect::*;
pub use header::*;
pub use inspection::*;
pub use text::RuleText;
pub use threshold::*;
pub use transform::*;

/// A rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// What a match does to the traffic.
    pub action: Action,
    /// The traffic that the rule applies to.
    pub header: Header,
    /// Tests of the packet, its flow and stored state. All must hold.
    pub conditions: Vec<Located<Condition>>,
    /// Searches of the payload and of protocol buffers, in the order written. All must match.
    pub inspections: Vec<Inspection>,
    /// Changes of state that a match makes.
    pub effects: Vec<Located<Effect>>,
    /// The rule's own `threshold` or `detection_filter`.
    pub threshold: Option<Located<Threshold>>,
    /// False for `noalert`, and for a `pass` rule that does not say `alert`.
    pub alerts: bool,
    /// What an alert says about the rule.
    pub info: RuleInfo,
    /// Where the rule was written.
    pub origin: Origin,
}

/// What a match does to the traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Stop inspecting.
    Pass,
    /// Alert, and stop the traffic when inline.
    Drop,
    /// Drop, and reset the connection at these ends.
    Reject(Hosts),
    /// Alert.
    Alert,
}

impl Action {
    /// The name of each kind, in the order in which rules are tried by default.
    pub const NAMES: [&str; 4] = ["pass", "drop", "reject", "alert"];

    /// Its name in `action-order`.
    pub const fn name(self) -> &'static str {
        Self::NAMES[match self {
            Self::Pass => 0,
            Self::Drop => 1,
            Self::Reject(_) => 2,
            Self::Alert => 3,
        }]
    }

    /// Whether it stops the traffic when inline.
    pub const fn blocks(self) -> bool {
        matches!(self, Self::Drop | Self::Reject(_))
    }
}

/// What an alert says about its rule.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuleInfo {
    /// The generator id; 1 unless the rule says otherwise.
    pub gid: u32,
    /// The signature id.
    pub sid: u32,
    /// The revision; 0 unless the rule gives one.
    pub rev: u32,
    /// The message, with escapes resolved.
    pub message: Box<str>,
    /// The description of the rule's `classtype`.
    pub category: Option<Arc<str>>,
    /// From 1, the most urgent: the rule's `priority`, else its class's, else 3.
    pub priority: u8,
    /// The `metadata` as keys and values, in the order written. Equal pairs are shared.
    pub metadata: Vec<Metadata>,
    /// Each `reference`, as a URL.
    pub references: Vec<Box<str>>,
    /// The side that `target` names as the victim.
    pub target: Option<Side>,
}

/// A key and its value.
pub type Metadata = Arc<(Box<str>, Box<str>)>;

/// One end of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Its sender.
    Source,
    /// Its receiver.
    Destination,
}

/// Some of the two ends of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hosts {
    /// This one.
    One(Side),
    /// At least one.
    Either,
    /// Both.
    Both,
}

/// Where a rule was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The file's name, as the user gave it.
    pub file: Arc<str>,
    /// The rule's first line, from 1.
    pub line: u32,
    /// The rule as written, with its indentation and any continued lines.
    pub text: RuleText,
}

/// A range of bytes in [`Origin::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

/// A part of a rule, and the text that it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Located<T> {
    /// The part.
    pub value: T,
    /// Its text.
    pub span: Span,
}
