use std::sync::Arc;

use super::{Action, AddressSet};

/// A limit on how often a rule alerts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threshold {
    /// Which matches alert.
    pub kind: ThresholdKind,
    /// What matches are counted by.
    pub track: Track,
    /// The number of matches; at least 1.
    pub count: u32,
    /// The length of the period.
    pub seconds: u32,
}

/// Which of a period's matches alert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThresholdKind {
    /// The first `count`.
    Limit,
    /// Every `count`th.
    Threshold,
    /// Only the `count`th.
    Both,
    /// All after the first `count`: `detection_filter`.
    DetectionFilter,
    /// The `count`th, and then ever fewer: each time that their number has grown by this factor.
    Backoff(u32),
}

/// What matches are counted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Track {
    /// `by_src`.
    Source,
    /// `by_dst`.
    Destination,
    /// `by_both`: the pair of hosts.
    Pair,
    /// `by_rule`.
    Rule,
    /// `by_flow`.
    Flow,
}

/// One line of a `threshold.config`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AlertFilter {
    /// The generator id, or 0 for all.
    pub gid: u32,
    /// The signature id, or 0 for all.
    pub sid: u32,
    /// What the line asks for.
    pub kind: AlertFilterKind,
}

/// What a line of a `threshold.config` asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AlertFilterKind {
    /// `threshold` and `event_filter`.
    Threshold(Threshold),
    /// `rate_filter`: past a rate, the rule takes another action for a while.
    Rate {
        /// The matches that may come in a period before that.
        allowed: Threshold,
        /// The other action.
        action: Action,
        /// How long it applies.
        timeout_seconds: u32,
    },
    /// `suppress`: no alerts from the `source` hosts, nor to the `destination` hosts.
    /// A line that names no hosts has every address in both.
    Suppress {
        /// The senders that are silenced.
        source: Arc<AddressSet>,
        /// The receivers that are silenced.
        destination: Arc<AddressSet>,
    },
}
