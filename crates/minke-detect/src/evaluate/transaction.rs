//! Files parts under their transactions, and tries the rules that they trigger.

use minke_net::Direction;
use minke_proto::{Part, Stage, Transaction};
use minke_rules::ProtocolId;

use super::flow_memory::OpenTransaction;
use super::trial::Trial;
use super::{Evidence, Session};
use crate::Tracer;
use crate::compile::{Scope, Traits};
use crate::plan::{self, Haystack, Job, Plan};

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
            let mut open =
                self.scratch.spare_transactions.pop().unwrap_or_else(|| OpenTransaction {
                    transaction: Transaction { protocol, id, parts: Vec::new() },
                    waiting: Default::default(),
                    matched: Vec::new(),
                    finished: false,
                });
            (open.transaction.protocol, open.transaction.id, open.finished) = (protocol, id, false);
            self.flow.transactions.push(open);
            self.flow.transactions.len() - 1
        });
        let mut waiting = std::mem::take(&mut self.flow.transactions[index].waiting[direction]);
        let bytes_of = |job: &Job| match job.haystack {
            Haystack::Buffer { index, .. } => plan::buffer(&part, index),
            Haystack::Raw(_) | Haystack::Nothing => &[],
        };
        self.nominate(
            plan,
            jobs,
            bytes_of,
            Traits::of_stream(self.subject, direction),
            &mut waiting,
        );
        let open = &mut self.flow.transactions[index];
        open.waiting[direction] = waiting;
        open.transaction.parts.push(part);
        Progress { index, direction }
    }

    /// Tries the waiting rules whose buffers have all arrived.
    pub(super) fn judge_transaction(&mut self, Progress { index, direction }: Progress) {
        if self.flow.transactions[index].waiting[direction].is_empty() || self.flow.fate.is_some() {
            return;
        }
        // Rules change the flow's memory while they read these two.
        let mut transactions = std::mem::take(&mut self.flow.transactions);
        let window = self.flow.windows[direction].take();

        let OpenTransaction { transaction, waiting, matched, .. } = &mut transactions[index];
        let reached =
            transaction.side(direction).map(|part| part.stage).max().unwrap_or(Stage::Head);
        let payloads = match (&window, self.subject.packet) {
            (Some(window), _) => window.message(),
            (None, Some((packet, bytes))) if direction == self.subject.direction => {
                [packet.payload.of(bytes), &[]]
            }
            (None, _) => [&[][..]; 2],
        };
        let (ends, traits) =
            (self.subject.ends_facing(direction), Traits::of_stream(self.subject, direction));
        let trial = Trial { direction, ends, traits, transaction: Some(transaction) };
        waiting[direction].retain(|&rule| {
            if matches!(self.database.compiled(rule).scope, Scope::Transaction(stage) if stage > reached) {
                return true;
            }
            if matched.contains(&(rule, direction)) {
                return false;
            }
            if self.admits(rule, &trial) && self.finds(rule, &trial, &payloads) {
                matched.push((rule, direction));
                let message = payloads.into_iter().find(|bytes| window.is_some() && !bytes.is_empty());
                let stream = message.map(|bytes| self.keep_evidence(bytes));
                self.fire(rule, &trial, Evidence::Transaction(index, stream));
                return false;
            }
            // What it seeks may yet come: in the raw stream, or as a further value of a field.
            true
        });

        self.flow.windows[direction] = window;
        self.flow.transactions = transactions;
    }
}
