//! The third step of detection: trying the triggered rules, in packet order.

mod condition;
mod flow_memory;
mod packet;
mod shared_memory;
mod stream;
mod tag;
mod threshold;
mod transaction;
mod trial;
mod verdict;
mod window;

use std::ops::Range;

use minke_net::Direction;
use minke_proto::{Part, Transaction};
use minke_rules::model::Rule;

pub use self::flow_memory::FlowMemory;
use self::flow_memory::OpenTransaction;
pub use self::shared_memory::SharedMemory;
use self::window::{Waiting, Window};
use crate::compile::RuleId;
use crate::plan::{Plan, Step};
use crate::search::Searcher;
use crate::{Database, Subject, Tracer, Untraced};

/// The most idle transactions that a worker keeps.
const SPARE_TRANSACTIONS: usize = 1024;

/// What a rule matched in.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Evidence {
    Packet,
    /// A range of [`Scratch::stream_evidence`].
    Stream(Range<usize>),
    /// An index into the flow's transactions, and any stream that its message is in.
    Transaction(usize, Option<Range<usize>>),
}

#[derive(Debug)]
struct Match {
    rule: RuleId,
    direction: Direction,
    evidence: Evidence,
}

/// A match that is to be reported.
#[derive(Clone, Copy, Debug)]
pub struct Alert<'a> {
    /// The rule.
    pub rule: &'a Rule,
    /// The way that the matched bytes travelled.
    pub direction: Direction,
    /// The part of the stream that it matched in, if it did.
    pub stream: Option<&'a [u8]>,
    /// The transaction that it matched in, or else the flow's latest.
    pub transaction: Option<&'a Transaction>,
}

/// What is to become of a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Judgement {
    /// A rule wants it stopped.
    pub drop: bool,
    /// An earlier match wants it logged.
    pub tagged: bool,
}

/// What an evaluator has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DetectCounters {
    /// Times that a rule's inspections were run.
    pub rules_tried: u64,
    /// Searches that a limit ended before their answer was known.
    pub searches_abandoned: u64,
    /// Matches that a threshold or a suppression kept quiet.
    pub alerts_suppressed: u64,
}

/// One worker's means of trying rules.
#[derive(Debug)]
pub struct Evaluator<'db, T = Untraced> {
    database: &'db Database,
    scratch: Scratch<T>,
}

#[derive(Debug, Default)]
struct Scratch<T> {
    tracer: T,
    /// Whether `drop` stops traffic, and so ends a flow's inspection.
    inline: bool,
    searcher: Searcher,
    candidates: Vec<RuleId>,
    triggered: Vec<Waiting>,
    matches: Vec<Match>,
    stream_evidence: Vec<u8>,
    #[expect(clippy::vec_box, reason = "flows hold them boxed")]
    spare_windows: Vec<Box<Window>>,
    spare_transactions: Vec<OpenTransaction>,
    rules_tried: u64,
    alerts_suppressed: u64,
}

/// All that the evaluation of one subject can touch.
struct Session<'a, 'db, T> {
    database: &'db Database,
    scratch: &'a mut Scratch<T>,
    subject: &'a Subject<'a>,
    flow: &'a mut FlowMemory,
    shared: &'a mut SharedMemory,
}

impl<'db, T: Tracer + Default> Evaluator<'db, T> {
    /// An evaluator whose drops take effect if it is `inline`.
    pub fn new(database: &'db Database, inline: bool) -> Self {
        Self { database, scratch: Scratch { inline, ..Scratch::default() } }
    }

    /// The tracer, with what it has seen.
    pub fn tracer(&mut self) -> &mut T {
        &mut self.scratch.tracer
    }

    /// What it has done so far.
    pub fn counters(&self) -> DetectCounters {
        DetectCounters {
            rules_tried: self.scratch.rules_tried,
            searches_abandoned: self.scratch.searcher.abandoned,
            alerts_suppressed: self.scratch.alerts_suppressed,
        }
    }

    /// Evaluates the `steps` of a scanned plan that one subject gave rise to, and reports its alerts.
    pub fn evaluate(
        &mut self,
        (plan, steps): (&Plan, Range<usize>),
        frames: &[u8],
        subject: &Subject,
        (flow, shared): (&mut FlowMemory, &mut SharedMemory),
        report: impl FnMut(Alert),
    ) -> Judgement {
        let mut session =
            Session { database: self.database, scratch: &mut self.scratch, subject, flow, shared };
        let tagged = session.take_tags();
        session.run(plan, &plan.steps[steps], frames);
        Judgement { drop: session.pronounce(report), tagged }
    }

    /// Hands over the flow's finished transactions, and then their parts.
    pub fn take_finished(
        &mut self,
        flow: &mut FlowMemory,
        mut log: impl FnMut(&Transaction),
        mut recycle: impl FnMut(Part),
    ) {
        for mut open in flow.transactions.extract_if(.., |open| open.finished) {
            log(&open.transaction);
            open.transaction.parts.drain(..).for_each(&mut recycle);
            open.waiting.0.iter_mut().for_each(Vec::clear);
            open.matched.clear();
            if self.scratch.spare_transactions.len() < SPARE_TRANSACTIONS {
                self.scratch.spare_transactions.push(open);
            }
        }
    }
}

impl<T: Tracer> Session<'_, '_, T> {
    fn run(&mut self, plan: &Plan, steps: &[Step], frames: &[u8]) {
        // Parts that arrive together are judged together, so that rule order holds across them.
        let mut unjudged = None;
        for step in steps {
            let progress = match step {
                Step::Part { index, jobs } => plan.parts[*index as usize]
                    .take()
                    .map(|part| self.file_part(plan, plan.jobs(jobs), part)),
                _ => None,
            };
            if let Some(earlier) = std::mem::replace(&mut unjudged, progress)
                .filter(|&earlier| Some(earlier) != progress)
            {
                self.judge_transaction(earlier);
            }
            match step {
                Step::Bytes { place, jobs, packet, stream } if self.flow.fate.is_none() => {
                    let (bytes, jobs) = (place.bytes(frames, plan.arena()), plan.jobs(jobs));
                    self.scratch.candidates.clear();
                    if let Some(view) = packet {
                        self.judge_packet(plan, jobs, bytes, *view);
                    }
                    if let Some(piece) = stream {
                        let matched = std::mem::take(&mut self.scratch.candidates);
                        self.extend_stream(plan, jobs, piece, bytes, &matched);
                        self.scratch.candidates = matched;
                    }
                }
                Step::Cut(direction, cut) => self.cut_stream(*direction, *cut),
                Step::Finished(protocol, id) => {
                    if let Some(index) = self.find_transaction(*protocol, *id) {
                        self.flow.transactions[index].finished = true;
                    }
                }
                Step::Reverse => self.flow.reverse(),
                Step::Bytes { .. } | Step::Part { .. } => {}
            }
        }
        if let Some(last) = unjudged {
            self.judge_transaction(last);
        }
    }
}
