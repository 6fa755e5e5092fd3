//! Numbering a flow's transactions, and keeping those that await a reply.

use std::collections::VecDeque;

use minke_net::Direction;
use minke_rules::ProtocolId;

use super::{MESSAGE_NOTE, Message, Next};
use crate::parser::{Opening, Transport};
use crate::{Context, Part, Stage};

/// How many transactions of a flow may await a reply. One more finishes the oldest.
const OPEN_LIMIT: usize = 500;

#[derive(Debug)]
pub(crate) struct Ledger<T> {
    protocol: ProtocolId,
    transport: Transport,
    next: u64,
    open: VecDeque<(u64, T)>,
    /// On a stream, a transaction is finished only after the end of its message is signalled.
    complete: Vec<u64>,
}

impl<T> Ledger<T> {
    pub fn new(protocol: ProtocolId, opening: &Opening) -> Self {
        let Opening { transport, first_transaction: next, .. } = *opening;
        Self { protocol, transport, next, open: VecDeque::new(), complete: Vec::new() }
    }

    pub fn next_number(&self) -> u64 {
        self.next
    }

    /// The first part of a new transaction.
    pub fn begin(&mut self, context: &mut Context, direction: Direction) -> Part {
        self.next += 1;
        context.part(self.protocol, self.next - 1, direction, Stage::Head)
    }

    /// A further part of the oldest open transaction that `is_answered`, which is then not open.
    pub fn resume(
        &mut self,
        context: &mut Context,
        direction: Direction,
        is_answered: impl Fn(&T) -> bool,
    ) -> Option<(Part, T)> {
        let index = self.open.iter().position(|(_, pending)| is_answered(pending))?;
        let (number, pending) = self.open.remove(index)?;
        Some((context.part(self.protocol, number, direction, Stage::Head), pending))
    }

    /// Emits the last part of a transaction.
    pub fn complete(&mut self, context: &mut Context, part: Part) {
        let number = part.transaction;
        context.emit(part);
        match self.transport {
            Transport::Stream => self.complete.push(number),
            Transport::Datagram => context.finish(self.protocol, number),
        }
    }

    /// A message that is a whole transaction: it is kept for the record and `fill`s a part, or it raises its fault.
    pub fn take_whole<P>(
        &mut self,
        context: &mut Context,
        message: Message<'_>,
        packet: Result<P, impl Into<u16>>,
        fill: impl FnOnce(&mut Context, &mut Part, &P),
    ) -> Next {
        let mut part = self.begin(context, message.direction);
        match packet {
            Ok(packet) => {
                part.note_bytes(MESSAGE_NOTE, message.bytes);
                fill(context, &mut part, &packet);
            }
            Err(fault) => part.raise(fault),
        }
        self.complete(context, part);
        Next::Message
    }

    /// Whether one more open transaction would push out the oldest.
    pub fn is_full(&self, context: &Context) -> bool {
        self.open.len() == context.transaction_limit(OPEN_LIMIT)
    }

    /// Emits a part, and keeps its transaction open.
    pub fn suspend(&mut self, context: &mut Context, part: Part, pending: T) {
        if self.is_full(context) {
            context.counters.pipeline_overflows += 1;
            self.complete.extend(self.open.pop_front().map(|(oldest, _)| oldest));
        }
        let place = self.open.partition_point(|&(number, _)| number < part.transaction);
        self.open.insert(place, (part.transaction, pending));
        context.emit(part);
    }

    /// Makes a transaction of nothing but an event.
    pub fn report(&mut self, context: &mut Context, direction: Direction, event: impl Into<u16>) {
        let mut part = self.begin(context, direction);
        part.raise(event);
        self.complete(context, part);
    }

    /// Shows the events of `part` to the rules of the other direction too.
    pub fn mirror_events(&self, context: &mut Context, part: &Part) {
        if !part.events.is_empty() {
            let direction = part.direction.opposite();
            let mut mirror = context.part(self.protocol, part.transaction, direction, Stage::Head);
            mirror.events.clone_from(&part.events);
            context.emit(mirror);
        }
    }

    pub fn flush(&mut self, context: &mut Context) {
        self.complete.drain(..).for_each(|number| context.finish(self.protocol, number));
    }

    pub fn close(&mut self, context: &mut Context) {
        self.flush(context);
        self.open.drain(..).for_each(|(number, _)| context.finish(self.protocol, number));
    }
}
