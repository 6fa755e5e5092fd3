//! The third step of detection: trying the triggered rules, in packet order.

mod condition;
mod datasets;
mod effect;
mod flow_memory;
mod inquire;
mod packet;
mod shared_memory;
mod stream;
mod succession;
mod tag;
mod threshold;
mod transaction;
mod trial;
mod verdict;
mod window;

use std::ops::Range;

use minke_net::{Direction, Extent};
use minke_proto::{Part, Transaction};
use minke_rules::model::{Action, Rule, Stored};

use self::flow_memory::OpenTransaction;
pub use self::flow_memory::{FlowMemory, Wishes};
pub use self::shared_memory::{SharedMemory, Tally, Thresholds, Turn};
pub use self::succession::Succession;
use self::window::{Waiting, Window};
use crate::compile::RuleId;
use crate::plan::{Cut, Place, Plan, Step, View};
use crate::search::Searcher;
use crate::transform::Workspace;
use crate::{Database, Subject, Tracer, Untraced};

/// The most idle transactions that a worker keeps.
const SPARE_TRANSACTIONS: usize = 1024;

/// A spare transaction keeps room for this many parts.
const USUAL_PARTS: usize = 4;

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
    /// Its action, unless a `rate_filter` has changed that.
    pub action: Action,
    /// If there is one, the match is an alert only if [`Thresholds::admit`] says so.
    pub tally: Option<Tally>,
    /// What rules have stored for the flow and the packet.
    pub stored: &'a [Stored<'a>],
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
    /// A rule wants its sender, and its receiver, told so.
    pub reject: [bool; 2],
    /// An earlier match wants it logged.
    pub tagged: bool,
}

minke_net::counters! {
    /// What an evaluator has done.
    pub struct DetectCounters {
        /// Times that a rule's inspections were run.
        rules_tried,
        /// Searches that a limit ended before their answer was known.
        searches_abandoned,
        /// Matches that a threshold or a suppression kept quiet.
        alerts_suppressed,
    }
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
    /// Whether the packet is being judged again, for state that its own stream has just changed.
    is_second_look: bool,
    reject: [bool; 2],
    searcher: Searcher,
    workspace: Workspace,
    candidates: Vec<RuleId>,
    /// The rules that the last buffer to be nominated for triggered by position.
    positioned: Vec<RuleId>,
    triggered: Vec<Waiting>,
    matches: Vec<Match>,
    stream_evidence: Vec<u8>,
    #[expect(clippy::vec_box, reason = "flows hold them boxed")]
    spare_windows: Vec<Box<Window>>,
    #[expect(clippy::vec_box, reason = "flows hold them boxed")]
    spare_transactions: Vec<Box<OpenTransaction>>,
    rules_tried: u64,
    alerts_suppressed: u64,
}

/// All that the evaluation of one subject can touch.
struct Session<'a, 'db, T> {
    database: &'db Database,
    scratch: &'a mut Scratch<T>,
    subject: &'a Subject<'a>,
    flow: &'a mut FlowMemory,
    shared: &'a mut dyn Turn,
}

impl<'db, T: Tracer> Evaluator<'db, T> {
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

    /// Whether a packet of this flow that gave rise to no steps can be passed over.
    #[inline]
    pub fn has_no_interest(&mut self, flow: &FlowMemory) -> bool {
        let is_tagged = self.database.tags_hosts
            || flow.notes.as_ref().is_some_and(|notes| notes.tag.is_some());
        !is_tagged
            && flow.fate.is_none()
            && flow.listed.0 == [false; 2]
            && self.scratch.tracer.inquiry().is_none()
    }

    /// Evaluates the `steps` of a scanned plan that one subject gave rise to, and reports its alerts.
    pub fn evaluate(
        &mut self,
        (plan, steps): (&Plan, Range<usize>),
        frames: &[u8],
        subject: &Subject,
        (flow, shared): (&mut FlowMemory, &mut dyn Turn),
        mut report: impl FnMut(Alert),
    ) -> Judgement {
        let mut session =
            Session { database: self.database, scratch: &mut self.scratch, subject, flow, shared };
        let tagged = session.take_tags();
        let bare = [Step::Bytes {
            place: Place::Frames(Extent::default()),
            jobs: 0..0,
            packet: Some(View::Hidden),
            stream: None,
        }];
        session.run(
            plan,
            if steps.is_empty() && subject.packet.is_some() { &bare } else { &plan.steps[steps] },
            frames,
        );
        let drop = session.pronounce(&mut report);
        flow.forget_packet();
        Judgement { drop, reject: std::mem::take(&mut self.scratch.reject), tagged }
    }

    /// Hands over the flow's finished transactions, and then their parts.
    pub fn take_finished(
        &mut self,
        flow: &mut FlowMemory,
        mut log: impl FnMut(&Transaction, Wishes),
        mut recycle: impl FnMut(Part),
    ) {
        if flow.transactions.is_empty() {
            return;
        }
        for mut open in flow.transactions.extract_if(.., |open| open.finished) {
            let mut wishes = std::mem::take(&mut open.wishes);
            let always = flow.notes.as_ref().map_or([false; 2], |notes| notes.stores_files);
            wishes.store_files = [0, 1].map(|way| wishes.store_files[way] | always[way]);
            // What a blocked flow goes on sending reaches nobody.
            if !flow.fate.is_some_and(Action::blocks) {
                log(&open.transaction, wishes);
            }
            flow.weight -= open.transaction.parts.iter().map(Part::weight).sum::<usize>();
            open.transaction.parts.drain(..).for_each(&mut recycle);
            open.transaction.parts.shrink_to(USUAL_PARTS);
            open.waiting.0.iter_mut().chain(&mut open.failed.0).for_each(Vec::clear);
            open.bits.clear();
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
            let earlier = unjudged.take();
            if let Step::Part { index, jobs } = step {
                unjudged = plan.parts[*index as usize]
                    .take()
                    .map(|part| self.file_part(plan, plan.jobs(jobs), part));
            }
            if let Some(earlier) = earlier
                && Some(earlier) != unjudged
            {
                self.judge_transaction(earlier);
            }
            match step {
                Step::Bytes { place, jobs, packet, stream } if self.flow.fate.is_none() => {
                    let bytes = place.bytes(frames, plan.arena());
                    self.scratch.positioned.clear();
                    if let Some(view) = packet {
                        self.judge_packet(plan, plan.jobs(jobs), bytes, *view);
                    }
                    if let Some(piece) = stream {
                        let matched = std::mem::take(&mut self.scratch.candidates);
                        self.extend_stream(plan, jobs, piece, bytes, packet.map(|_| &matched[..]));
                        self.scratch.candidates = matched;
                    }
                }
                Step::Cut(direction, cut) => self.cut_stream(*direction, *cut),
                Step::Finished(protocol, id) => {
                    if let Some(index) = self.find_transaction(*protocol, *id) {
                        self.finish_transaction(index);
                    }
                }
                Step::Reverse => self.flow.reverse(),
                Step::Bytes { .. } | Step::Part { .. } => {}
            }
        }
        if let Some(last) = unjudged {
            self.judge_transaction(last);
        }
        if self.scratch.inline {
            self.look_again(plan, steps, frames);
        }
        self.inquire_of_packet(steps);
        for step in steps {
            if let Step::Cut(direction, Cut::Rest) = step
                && let Some(window) = &mut self.flow.windows[*direction]
            {
                window.rest();
            }
        }
    }

    /// Inline, Suricata judges a segment and its stream in one pass, so a rule on the packet sees
    /// the bits that a rule on the stream sets.
    fn look_again(&mut self, plan: &Plan, steps: &[Step], frames: &[u8]) {
        let sets_bits = |found: &Match| {
            matches!(found.evidence, Evidence::Stream(_))
                && self.database.compiled(found.rule).sets_bits != 0
        };
        if !self.scratch.matches.iter().any(sets_bits) {
            return;
        }
        self.scratch.is_second_look = true;
        for step in steps {
            if let Step::Bytes { place, jobs, packet: Some(view), .. } = step {
                self.judge_packet(plan, plan.jobs(jobs), place.bytes(frames, plan.arena()), *view);
            }
        }
        self.scratch.is_second_look = false;
    }
}
