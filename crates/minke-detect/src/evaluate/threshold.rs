//! Decides which of a rule's matches alert.

use minke_capture::Timestamp;
use minke_rules::model::{AlertFilter, AlertFilterKind, Rule, Threshold, ThresholdKind};

use crate::Ends;

/// The matches counted since a period began.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Period {
    pub(super) ends: Timestamp,
    count: u32,
}

impl Period {
    /// Counts a match, and says whether it alerts.
    pub(super) fn admit(&mut self, threshold: &Threshold, now: Timestamp) -> bool {
        if self.count == 0 || now > self.ends {
            *self = Self { ends: now.plus_seconds(threshold.seconds.into()), count: 0 };
        }
        self.count = self.count.saturating_add(1);
        match threshold.kind {
            ThresholdKind::Limit => self.count <= threshold.count,
            ThresholdKind::Both => self.count == threshold.count,
            ThresholdKind::DetectionFilter => self.count > threshold.count,
            ThresholdKind::Backoff(factor) => {
                let steps =
                    std::iter::successors(Some(threshold.count), |step| step.checked_mul(factor));
                steps.take_while(|&step| step <= self.count).any(|step| step == self.count)
            }
            ThresholdKind::Threshold => {
                let reached = self.count >= threshold.count;
                if reached {
                    self.count = 0;
                }
                reached
            }
        }
    }
}

pub(super) fn concerning<'a>(
    filters: &'a [AlertFilter],
    rule: &Rule,
) -> impl Iterator<Item = &'a AlertFilter> + use<'a> {
    let (gid, sid) = (rule.info.gid, rule.info.sid);
    filters
        .iter()
        .filter(move |filter| [0, gid].contains(&filter.gid) && [0, sid].contains(&filter.sid))
}

pub(super) fn is_suppressed(filters: &[AlertFilter], rule: &Rule, ends: &Ends) -> bool {
    concerning(filters, rule).any(|filter| match &filter.kind {
        AlertFilterKind::Suppress { source, destination } => {
            source.contains(ends.source.0.to_ip(ends.version))
                || destination.contains(ends.destination.0.to_ip(ends.version))
        }
        _ => false,
    })
}

/// A line of `threshold.config` that names the rule, else its own threshold, else a line for all.
pub(super) fn in_force(filters: &[AlertFilter], rule: &Rule) -> Option<Threshold> {
    let configured = |by_sid: bool| {
        concerning(filters, rule).find_map(|filter| match filter.kind {
            AlertFilterKind::Threshold(threshold) if (filter.sid != 0) == by_sid => Some(threshold),
            _ => None,
        })
    };
    configured(true).or(rule.threshold.as_ref().map(|own| own.value)).or_else(|| configured(false))
}
