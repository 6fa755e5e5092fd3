//! How a worker's lines reach the logs.
//!
//! A worker that is alone writes them as it goes. Several that read one file hold theirs, and the
//! lines of a round are then published in the order that one worker would have given them. That is
//! also when thresholds are counted, so no worker waits for another to learn whether to alert.

use std::collections::HashSet;
use std::sync::Mutex;

use minke_detect::{Tally, Thresholds};
use minke_net::Flow;
use minke_output::{Alert, FlowEnd, HeldLines, Parcel, Writer};

use crate::lock;
use crate::schedule::Rank;

/// Whether a flow has had an alert.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Alerted {
    surely: bool,
    /// Only the publisher knows.
    perhaps: bool,
}

minke_net::counters! {
    pub(crate) struct AlertCounters {
        raised,
        suppressed,
    }
}

/// When held lines are written.
#[derive(Debug)]
enum Proviso {
    Always,
    /// If its threshold admits the alert, which is on the flow with this id.
    Admitted(Box<Tally>, Option<u64>),
    /// The record of the flow with this id, in the form for a flow that alerted and for one that did not.
    Alerted {
        flow: u64,
        otherwise: Parcel,
    },
}

/// The held lines of one job.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    lines: HeldLines,
    entries: Vec<(Rank, Proviso, Parcel)>,
}

pub(crate) struct Outbox<'a> {
    pub(crate) writer: Writer,
    pub(crate) counters: AlertCounters,
    thresholds: &'a Mutex<Thresholds>,
    /// `None` if lines are not held.
    held: Option<Findings>,
    rank: Rank,
    /// The number of the last frame that is sure to be in the capture of alerts.
    kept_frame: Option<u64>,
}

impl<'a> Outbox<'a> {
    pub(crate) fn new(writer: Writer, thresholds: &'a Mutex<Thresholds>, holds: bool) -> Self {
        let (counters, rank) = Default::default();
        Self {
            writer,
            counters,
            thresholds,
            held: holds.then(Findings::default),
            rank,
            kept_frame: None,
        }
    }

    /// Says where the lines that follow belong.
    #[inline]
    pub(crate) fn move_to(&mut self, rank: Rank) {
        self.seal();
        self.rank = rank;
    }

    pub(crate) fn alert(&mut self, alert: &Alert, tally: Option<Tally>, alerted: &mut Alerted) {
        match tally {
            Some(tally) if self.held.is_some() => {
                self.seal();
                self.write(alert, false);
                self.hold(Proviso::Admitted(Box::new(tally), alert.connection.flow_id));
                alerted.perhaps = true;
            }
            Some(tally) if !lock(self.thresholds).admit(&tally) => self.counters.suppressed += 1,
            _ => {
                self.write(alert, tally.is_none());
                self.counters.raised += 1;
                alerted.surely = true;
            }
        }
    }

    pub(crate) fn flow(&mut self, flow: &Flow, end: FlowEnd, alerted: Alerted) {
        self.seal();
        self.writer.flow(flow, FlowEnd { alerted: alerted.surely, ..end });
        if let Some(held) = self.held.as_mut().filter(|_| alerted.perhaps) {
            let otherwise = self.writer.hold(&mut held.lines);
            self.writer.flow(flow, FlowEnd { alerted: true, ..end });
            self.hold(Proviso::Alerted { flow: flow.id(), otherwise });
        }
    }

    /// All that has been held since the last call.
    pub(crate) fn take_findings(&mut self) -> Option<Findings> {
        self.held.as_mut().filter(|held| !held.entries.is_empty()).map(std::mem::take)
    }

    /// Holds any lines that wait, if lines are held at all.
    #[inline]
    pub(crate) fn seal(&mut self) {
        if self.held.is_some() && self.writer.has_lines() {
            self.hold(Proviso::Always);
        }
    }

    fn write(&mut self, alert: &Alert, is_sure: bool) {
        self.writer.alert(alert);
        if self.kept_frame != alert.sequence {
            self.writer.frame_of(alert);
            self.kept_frame = alert.sequence.filter(|_| is_sure);
        }
    }

    fn hold(&mut self, proviso: Proviso) {
        if let Some(held) = &mut self.held {
            held.entries.push((self.rank, proviso, self.writer.hold(&mut held.lines)));
        }
    }
}

pub(crate) struct Publisher {
    pub(crate) writer: Writer,
    pub(crate) counters: AlertCounters,
    /// The ids of the live flows on which a threshold has admitted an alert.
    alerted: HashSet<u64>,
}

impl Publisher {
    pub(crate) fn new(writer: Writer) -> Self {
        Self { writer, counters: AlertCounters::default(), alerted: HashSet::new() }
    }

    /// Takes on the lines of one round's jobs.
    pub(crate) fn publish(&mut self, findings: &[Findings], thresholds: &mut Thresholds) {
        let mut entries: Vec<_> = findings
            .iter()
            .flat_map(|job| job.entries.iter().map(|entry| (entry, &job.lines)))
            .collect();
        entries.sort_by_key(|((rank, ..), _)| *rank);
        for (&(_, ref proviso, mut parcel), lines) in entries {
            match proviso {
                Proviso::Always => {}
                Proviso::Admitted(tally, flow) if thresholds.admit(tally) => {
                    self.counters.raised += 1;
                    self.alerted.extend(flow);
                }
                Proviso::Admitted(..) => {
                    self.counters.suppressed += 1;
                    continue;
                }
                Proviso::Alerted { flow, .. } if self.alerted.remove(flow) => {}
                Proviso::Alerted { otherwise, .. } => parcel = *otherwise,
            }
            self.writer.release(lines, parcel);
        }
    }
}
