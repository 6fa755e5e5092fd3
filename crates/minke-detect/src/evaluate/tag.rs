use minke_capture::Timestamp;
use minke_rules::model::{Tag, TagUnit};

/// What is left of a `tag`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Allowance {
    Packets(u32),
    Bytes(u32),
    Until(Timestamp),
}

impl Allowance {
    pub(super) fn new(tag: Tag, now: Timestamp) -> Self {
        match tag.unit {
            TagUnit::Packets => Self::Packets(tag.count),
            TagUnit::Bytes => Self::Bytes(tag.count),
            TagUnit::Seconds => Self::Until(now.plus_seconds(tag.count.into())),
        }
    }

    /// Whether it covers one more packet, of `length` bytes.
    pub(super) fn take(&mut self, now: Timestamp, length: usize) -> bool {
        let (left, cost) = match self {
            Self::Packets(left) => (left, 1),
            Self::Bytes(left) => (left, u32::try_from(length).unwrap_or(u32::MAX)),
            Self::Until(end) => return now <= *end,
        };
        let covered = *left >= cost;
        *left = left.saturating_sub(cost);
        covered
    }
}
