//! Joins fragments into requests and replies, and pairs those into transactions.

use std::collections::VecDeque;

use minke_net::Direction;
use minke_rules::ProtocolId;

use super::fields::{BYTE_ORDER, OPERATION, STUB_DATA};
use super::record::{REPLY_NOTES, REQUEST_NOTES, note};
use super::wire::{self, REQUEST, RESPONSE};
use crate::memory::Draft;
use crate::{Context, Part, Stage};

/// How many calls may await their replies.
const CALL_LIMIT: usize = 128;
/// How much is inspected of the stub data of one request or reply.
const STUB_LIMIT: usize = 1 << 20;

/// The protocol whose transactions the calls become.
pub(crate) struct Host<'a> {
    pub protocol: ProtocolId,
    pub next_transaction: &'a mut u64,
    /// Its event for a malformed fragment.
    pub malformed: u16,
    /// Adds what it has to say to each part.
    pub label: &'a dyn Fn(&mut Part),
}

impl Host<'_> {
    fn new_transaction(&mut self) -> u64 {
        *self.next_transaction += 1;
        *self.next_transaction - 1
    }

    pub(super) fn report_malformed(&mut self, context: &mut Context, direction: Direction) {
        let transaction = self.new_transaction();
        let mut part = context.part(self.protocol, transaction, direction, Stage::Head);
        part.raise(self.malformed);
        context.emit(part);
        context.finish(self.protocol, transaction);
    }
}

/// A datagram's activity and sequence number, or 0 and a connection's call id.
pub(super) type CallId = (u128, u32);

/// What a request calls. Its reply is inspected under the same.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub operation: u16,
    pub presentation: u16,
    pub has_first_fragment: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment<'a> {
    pub call: CallId,
    pub direction: Direction,
    pub kind: u8,
    pub is_first: bool,
    pub is_last: bool,
    pub is_big_endian: bool,
    pub target: Option<Target>,
    pub stub: &'a [u8],
}

#[derive(Debug, Default)]
pub(super) struct Calls(VecDeque<Call>);

#[derive(Debug)]
struct Call {
    id: CallId,
    protocol: ProtocolId,
    transaction: u64,
    target: Option<Target>,
    message: Option<Message>,
}

/// A request or a reply that lacks its last fragment.
#[derive(Debug)]
struct Message {
    kind: u8,
    draft: Draft,
    stub_start: usize,
    fragments: u64,
    size: u64,
}

impl Calls {
    /// `describe` fills the part of each new request or reply.
    pub fn add(
        &mut self,
        context: &mut Context,
        host: &mut Host<'_>,
        fragment: Fragment<'_>,
        describe: impl FnOnce(&mut Part, Option<Target>),
    ) {
        let Fragment { kind, direction, .. } = fragment;
        let index = self.find(&fragment).unwrap_or_else(|| self.open(context, host, &fragment));
        let call = &mut self.0[index];
        if !call.is_continued_by(&fragment) {
            call.emit(context);
            let mut part = context.part(host.protocol, call.transaction, direction, Stage::Head);
            (host.label)(&mut part);
            if fragment.is_big_endian {
                part.set_number(BYTE_ORDER, 1);
            }
            describe(&mut part, call.target);
            if let Some(target) = call.target {
                part.set_number(OPERATION, target.operation.into());
                part.note_number(note::OPERATION, target.operation.into());
            }
            let stub_start = part.bytes.len();
            call.message =
                Some(Message { kind, draft: Draft::new(part), stub_start, fragments: 0, size: 0 });
        }
        let may_wait = call.message.as_mut().is_some_and(|open| open.append(context, &fragment));
        if fragment.is_last || !may_wait {
            call.emit(context);
            if !wire::awaits_reply(kind) {
                self.finish(context, index);
            }
        }
    }

    pub fn close(&mut self, context: &mut Context) {
        while !self.0.is_empty() {
            self.finish(context, 0);
        }
    }

    fn find(&self, fragment: &Fragment<'_>) -> Option<usize> {
        let continued = self.0.iter().rposition(|call| call.is_continued_by(fragment));
        let answered = || self.0.iter().position(|call| call.id == fragment.call);
        continued.or_else(|| answered().filter(|_| wire::is_reply(fragment.kind)))
    }

    fn open(
        &mut self,
        context: &mut Context,
        host: &mut Host<'_>,
        fragment: &Fragment<'_>,
    ) -> usize {
        if self.0.len() == context.transaction_limit(CALL_LIMIT) {
            context.counters.pipeline_overflows += 1;
            self.finish(context, 0);
        }
        self.0.push_back(Call {
            id: fragment.call,
            protocol: host.protocol,
            transaction: host.new_transaction(),
            target: fragment.target,
            message: None,
        });
        self.0.len() - 1
    }

    fn finish(&mut self, context: &mut Context, index: usize) {
        if let Some(mut call) = self.0.remove(index) {
            call.emit(context);
            context.finish(call.protocol, call.transaction);
        }
    }
}

impl Call {
    fn is_continued_by(&self, fragment: &Fragment<'_>) -> bool {
        let is_same = |message: &Message| {
            message.kind == fragment.kind && message.draft.part.direction == fragment.direction
        };
        self.id == fragment.call && !fragment.is_first && self.message.as_ref().is_some_and(is_same)
    }

    fn emit(&mut self, context: &mut Context) {
        let Some(Message { kind, draft, stub_start, fragments, size }) = self.message.take() else {
            return;
        };
        let mut part = draft.into_part(context);
        let notes = if wire::is_reply(kind) { REPLY_NOTES } else { REQUEST_NOTES };
        part.note_number(notes.kind, kind.into());
        part.note_number(note::CALL, self.id.1.into());
        if matches!(kind, REQUEST | RESPONSE) {
            part.note_number(notes.fragments, fragments);
            part.note_number(notes.size, size);
        }
        if part.bytes.len() > stub_start {
            part.set(STUB_DATA, stub_start..part.bytes.len());
        }
        context.emit(part);
    }
}

impl Message {
    /// Says whether there is memory to wait for more.
    fn append(&mut self, context: &mut Context, fragment: &Fragment<'_>) -> bool {
        let room = (STUB_LIMIT as u64).saturating_sub(self.size) as usize;
        self.fragments += 1;
        self.size += fragment.stub.len() as u64;
        if room == 0 || !context.wants(STUB_DATA) {
            return true;
        }
        context.counters.bodies_truncated += u64::from(fragment.stub.len() > room);
        self.draft.part.append(&fragment.stub[..fragment.stub.len().min(room)]);
        fragment.is_last || self.draft.keep(context)
    }
}
