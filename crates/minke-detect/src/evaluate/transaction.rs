//! Files parts under their transactions, and tries the rules that they trigger.

use minke_net::Direction;
use minke_proto::{Part, Stage, Transaction};
use minke_rules::ProtocolId;
use minke_rules::model::Inspection;

use super::flow_memory::OpenTransaction;
use super::trial::Trial;
use super::window::Window;
use super::{Evidence, Session};
use crate::Tracer;
use crate::compile::{RuleId, Scope, Traits, field_bit};
use crate::plan::{Haystack, Job, Plan};

/// A side of a transaction that has new parts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Progress {
    index: usize,
    direction: Direction,
}

impl<T: Tracer> Session<'_, '_, T> {
    pub(super) fn find_transaction(&self, protocol: ProtocolId, id: u64) -> Option<usize> {
        let is_it = |open: &OpenTransaction| {
            (open.transaction.protocol, open.transaction.id) == (protocol, id)
        };
        self.flow.transactions.iter().rposition(|open| is_it(open) && !open.finished)
    }

    /// Adds a part to its transaction, with the rules that it triggers.
    pub(super) fn file_part(&mut self, plan: &Plan, jobs: &[Job], part: Part) -> Progress {
        let (protocol, id, direction) = (part.protocol, part.transaction, part.direction);
        let index = self.find_transaction(protocol, id).unwrap_or_else(|| {
            let mut open = self.scratch.spare_transactions.pop().unwrap_or_else(|| {
                Box::new(OpenTransaction {
                    transaction: Transaction { protocol, id, parts: Vec::new() },
                    waiting: Default::default(),
                    failed: Default::default(),
                    matched: Vec::new(),
                    bits: Vec::new(),
                    wishes: Default::default(),
                    finished: false,
                })
            });
            (open.transaction.protocol, open.transaction.id, open.finished) = (protocol, id, false);
            self.flow.transactions.push(open);
            self.flow.transactions.len() - 1
        });
        let open = &mut self.flow.transactions[index];
        let mut waiting = std::mem::take(&mut open.waiting[direction]);
        if !open.failed[direction].is_empty() {
            let fields = part
                .buffers()
                .map(|(field, _)| field)
                .chain(part.numbers().iter().map(|&(field, _)| field));
            let news = fields.fold(0, |bits, field| bits | field_bit(field));
            let is_concerned = |rule: &mut RuleId| {
                let reads = self.database.compiled(*rule).reads_fields;
                reads & news != 0 || reads == u64::MAX
            };
            waiting.extend(open.failed[direction].extract_if(.., is_concerned));
        }
        let bytes_of = |job: &Job| match job.haystack {
            Haystack::Buffer { index, .. } => part.buffer(index as usize),
            Haystack::Raw(place) => place.bytes(&[], plan.arena()),
            Haystack::Seam { .. } | Haystack::Nothing => &[],
        };
        let subject = self.subject;
        self.nominate(plan, jobs, bytes_of, || Traits::of_stream(subject, direction), &mut waiting);
        self.flow.weight += part.weight();
        let open = &mut self.flow.transactions[index];
        open.waiting[direction] = waiting;
        open.transaction.parts.push(part);
        Progress { index, direction }
    }

    /// Ends a transaction. What has not come by now is absent, which some rules wait for.
    pub(super) fn finish_transaction(&mut self, index: usize) {
        let open = &mut self.flow.transactions[index];
        open.finished = true;
        let awaits_absence = |rule: &RuleId| {
            self.database.rule(*rule).inspections.iter().any(Inspection::allows_absence)
        };
        open.waiting.0.iter_mut().for_each(|waiting| waiting.retain(awaits_absence));
        Direction::BOTH
            .into_iter()
            .for_each(|direction| self.judge_transaction(Progress { index, direction }));
    }

    /// Tries the waiting rules whose buffers have all arrived.
    pub(super) fn judge_transaction(&mut self, Progress { index, direction }: Progress) {
        let is_idle = self.flow.transactions[index].waiting[direction].is_empty();
        if (is_idle && self.scratch.tracer.inquiry().is_none()) || self.flow.fate.is_some() {
            return;
        }
        // Rules change the flow's memory while they read these two.
        let mut transactions = std::mem::take(&mut self.flow.transactions);
        let window = self.flow.windows[direction].take();

        let OpenTransaction { transaction, waiting, failed, matched, bits, wishes, finished } =
            &mut *transactions[index];
        let stages = transaction.side(direction).map(|part| part.stage);
        let reached = stages.chain(finished.then_some(Stage::End)).max().unwrap_or(Stage::Head);
        let payloads = match (&window, self.subject.packet) {
            (Some(window), _) => window.message(),
            (None, Some((packet, bytes))) if direction == self.subject.direction => {
                [packet.payload.of(bytes), &[]]
            }
            (None, _) => [&[][..]; 2],
        };
        let (ends, traits) =
            (self.subject.ends_facing(direction), Traits::of_stream(self.subject, direction));
        waiting[direction].retain(|&rule| {
            if matches!(self.database.compiled(rule).scope, Scope::Transaction(stage) if stage > reached) {
                return true;
            }
            if matched.contains(&(rule, direction)) {
                return false;
            }
            let is_unseen = |window: &Window| self.database.compiled(rule).has_witness && !window.has_witnessed(rule);
            let trial = Trial { direction, ends, traits, transaction: Some(transaction), bits };
            if !window.as_deref().is_some_and(is_unseen) && self.admits(rule, &trial) && self.finds(rule, &trial, &payloads) {
                matched.push((rule, direction));
                let message = payloads.into_iter().find(|bytes| window.is_some() && !bytes.is_empty());
                let stream = message.map(|bytes| self.keep_evidence(bytes));
                self.fire(rule, &trial, Evidence::Transaction(index, stream));
                self.apply_to_transaction(&self.database.rule(rule).effects, direction, (bits, wishes));
            } else if !failed[direction].contains(&rule) {
                failed[direction].push(rule);
            }
            false
        });
        let trial = Trial { direction, ends, traits, transaction: Some(transaction), bits };
        self.inquire_of_transaction(&trial, reached, &payloads);

        self.flow.windows[direction] = window;
        self.flow.transactions = transactions;
    }
}
