//! Pairs calls with replies, and turns them into transactions.

use std::collections::VecDeque;

use minke_net::Direction::{self, ToClient, ToServer};
use minke_rules::FieldId;

use super::fields::*;
use super::files::{Chunk, Files, Handle};
use super::record::note;
use super::rpc::{Call, Message, NFS_PROGRAM, Protection, Reply, UNIX_FLAVOUR, Xdr};
use super::{version3, version4};
use crate::file::Carrier;
use crate::memory::Held;
use crate::reader::Reader;
use crate::{Context, Part, Stage, ids};

/// How many calls may await their replies.
const CALL_LIMIT: usize = 1024;

/// What a call asks for, as far as it matters here.
#[derive(Debug, Default)]
pub(super) struct Intent<'a> {
    /// The procedure or operation, if the call is a transaction of its own.
    pub procedure: Option<u32>,
    pub handle: Option<Handle>,
    pub name: Option<&'a [u8]>,
    pub new_name: Option<&'a [u8]>,
    /// Whether the reply will give the handle of `name`.
    pub asks_for_handle: bool,
    pub read: Option<(Handle, u64)>,
    pub writes: Vec<Chunk<'a>>,
    /// The file that has been written in full.
    pub committed: Option<Handle>,
}

/// What a reply gives, as far as it matters here.
#[derive(Debug, Default)]
pub(super) struct Answer<'a> {
    pub handle: Option<Handle>,
    pub data: Option<Chunk<'a>>,
}

/// A call that awaits its reply.
#[derive(Debug)]
pub(super) struct Awaited {
    id: u32,
    pub version: u32,
    pub procedure: u32,
    protection: Protection,
    transaction: Option<u64>,
    /// The name whose handle the reply will give.
    name: Held,
    pub read: Option<(Handle, u64)>,
}

#[derive(Debug, Default)]
pub(super) struct Session {
    pub files: Files,
    awaited: VecDeque<Awaited>,
    /// The id of the latest call, which may be a write whose data is still arriving.
    latest_call: u32,
    next_transaction: u64,
}

impl Session {
    pub fn new(next_transaction: u64) -> Self {
        Self { next_transaction, ..Self::default() }
    }

    /// Reads a message, or only its front. [`Session::end_message`] must follow.
    pub fn read(
        &mut self,
        context: &mut Context,
        direction: Direction,
        front: &[u8],
        is_whole: bool,
    ) {
        let understood = match (Message::read(front), direction) {
            (Some(Message::Call(call)), ToServer) => self.call(context, front, call),
            (Some(Message::Reply(reply)), ToClient) => self.reply(context, reply),
            // Version 4.1 lets the server call back on the same connection.
            (Some(_), _) => Some(()),
            (None, _) => None,
        };
        if understood.is_none() && is_whole {
            self.report(context, direction, Event::MalformedData);
        } else if understood.is_none() && direction == ToServer {
            context.counters.oversized_messages += 1;
        }
    }

    pub fn end_message(&mut self, context: &mut Context, direction: Direction) {
        let Some(handle) = self.files.end_chunk(direction) else { return };
        if direction == ToServer {
            return self.end_write(context, handle);
        }
        // The reply that marks the end may overtake others.
        let is_awaited =
            self.awaited.iter().any(|call| call.read.is_some_and(|read| read.0 == handle));
        if !is_awaited && let Some(transaction) = self.files.end(context, handle, direction) {
            context.finish(ids::NFS, transaction);
        }
    }

    /// Raises an event in a transaction of its own.
    pub fn report(&mut self, context: &mut Context, direction: Direction, event: Event) {
        let mut part = self.new_transaction(context, direction);
        let transaction = part.transaction;
        part.raise(event);
        context.emit(part);
        context.finish(ids::NFS, transaction);
    }

    pub fn close(&mut self, context: &mut Context) {
        self.forget(context, self.awaited.len());
        self.files.close(context);
    }

    fn call(&mut self, context: &mut Context, message: &[u8], call: Call<'_>) -> Option<()> {
        let Call { id, version, procedure, arguments, .. } = call;
        let header = &message[..message.len() - arguments.len()];
        emit_frames(
            context,
            ToServer,
            &[(RPC_HEADER, header), (RPC_DATA, arguments), (RPC_CREDENTIALS, call.credentials)],
        );
        if call.program != NFS_PROGRAM {
            return Some(());
        }
        let (protection, mut intent) = (call.protection(), Intent::default());
        let understood = match (version, protection.unwrap(arguments)) {
            (2..=4, None) => Some(()),
            (2 | 3, Some(arguments)) => version3::call(context, &call, arguments, &mut intent),
            (4, Some(arguments)) => version4::call(context, &call, arguments, &mut intent),
            _ => {
                self.report(context, ToServer, Event::NonExistingVersion);
                return Some(());
            }
        };
        let transaction = intent.procedure.map(|procedure| {
            let mut part = self.begin(context, id, version, procedure, intent.handle);
            note_caller(&mut part, &call);
            intent.name.inspect(|name| part.note_bytes(note::NAME, name));
            intent.new_name.inspect(|name| part.note_bytes(note::NEW_NAME, name));
            let transaction = part.transaction;
            context.emit(part);
            transaction
        });
        if self.awaited.len() == context.transaction_limit(CALL_LIMIT) {
            context.counters.pipeline_overflows += 1;
            self.report(context, ToServer, Event::TooManyTransactions);
            // Half go, so that a flow seen one way does not raise the event for each call.
            self.forget(context, context.transaction_limit(CALL_LIMIT) / 2);
        }
        let name = Files::hold_name(
            context,
            intent.name.filter(|_| intent.asks_for_handle).unwrap_or_default(),
        );
        self.awaited.push_back(Awaited {
            id,
            version,
            procedure,
            protection,
            transaction,
            name,
            read: intent.read,
        });
        self.latest_call = id;
        for chunk in intent.writes {
            self.end_message(context, ToServer);
            self.carry(context, ToServer, id, version, chunk, |part| note_caller(part, &call));
        }
        intent.committed.inspect(|&handle| self.end_write(context, handle));
        understood
    }

    fn reply(&mut self, context: &mut Context, reply: Reply<'_>) -> Option<()> {
        let index = self.awaited.iter().position(|call| call.id == reply.id);
        let Some(mut call) = index.and_then(|index| self.awaited.remove(index)) else {
            return Some(());
        };
        let results = reply.results.and_then(|results| call.protection.unwrap(results));
        let mut answer = Answer::default();
        let understood = match results.filter(|_| call.procedure != 0) {
            Some(results) if call.version == 4 => {
                version4::reply(context, &call, results, &mut answer)
            }
            Some(results) => version3::reply(context, &call, results, &mut answer),
            None => Some(()),
        };
        let note_outcome = |part: &mut Part| {
            part.note_number(note::IS_ACCEPTED, reply.is_accepted.into());
            results.inspect(|results| {
                part.note_number(note::STATUS, Reader(results).u32().unwrap_or(0).into())
            });
        };
        if let Some(transaction) = call.transaction {
            let mut part = context.part(ids::NFS, transaction, ToClient, Stage::Head);
            note_outcome(&mut part);
            answer
                .handle
                .inspect(|handle| part.note_number(note::HANDLE, handle.checksum().into()));
            context.emit(part);
            context.finish(ids::NFS, transaction);
        }
        match answer.handle.filter(|_| !call.name.is_empty()) {
            Some(handle) => self.files.set_name(context, handle, call.name),
            None => call.name.clear(context),
        }
        if let Some(chunk) = answer.data {
            self.carry(context, ToClient, reply.id, call.version, chunk, note_outcome);
        }
        understood
    }

    /// Starts a chunk, and if need be its file, whose first part `describe` adds to.
    fn carry(
        &mut self,
        context: &mut Context,
        direction: Direction,
        id: u32,
        version: u32,
        chunk: Chunk<'_>,
        describe: impl FnOnce(&mut Part),
    ) {
        if !self.files.is_open(chunk.handle, direction) {
            let procedure = match (version, direction) {
                (4, ToServer) => version4::WRITE,
                (4, ToClient) => version4::READ,
                (_, ToServer) => version3::WRITE,
                (_, ToClient) => version3::READ,
            };
            let mut part = self.begin(context, id, version, procedure, Some(chunk.handle));
            let carrier = Carrier { protocol: ids::NFS, transaction: part.transaction, direction };
            part.note_number(note::IS_WRITE, (direction == ToServer).into());
            describe(&mut part);
            context.emit(part);
            self.files.open(context, chunk.handle, carrier);
        }
        self.files.begin(context, direction, chunk);
    }

    /// Ends a written file. Its transaction waits for the status in the reply to the latest call.
    fn end_write(&mut self, context: &mut Context, handle: Handle) {
        let Some(transaction) = self.files.end(context, handle, ToServer) else { return };
        match self.awaited.back_mut() {
            Some(call) if call.id == self.latest_call && call.transaction.is_none() => {
                call.transaction = Some(transaction)
            }
            _ => context.finish(ids::NFS, transaction),
        }
    }

    fn new_transaction(&mut self, context: &mut Context, direction: Direction) -> Part {
        self.next_transaction += 1;
        context.part(ids::NFS, self.next_transaction - 1, direction, Stage::Head)
    }

    fn begin(
        &mut self,
        context: &mut Context,
        id: u32,
        version: u32,
        procedure: u32,
        handle: Option<Handle>,
    ) -> Part {
        let mut part = self.new_transaction(context, ToServer);
        part.set_number(VERSION, version.into());
        part.set_number(PROCEDURE, procedure.into());
        for (key, value) in
            [(note::CALL, id), (note::VERSION, version), (note::PROCEDURE, procedure)]
        {
            part.note_number(key, value.into());
        }
        if let Some(handle) = handle {
            part.note_number(note::HANDLE, handle.checksum().into());
            part.note_bytes(note::HANDLE_NAME, self.files.name(handle));
        }
        part
    }

    fn forget(&mut self, context: &mut Context, count: usize) {
        for mut call in self.awaited.drain(..count) {
            call.name.clear(context);
            call.transaction.inspect(|&transaction| context.finish(ids::NFS, transaction));
        }
    }
}

pub(super) fn emit_frames(
    context: &mut Context,
    direction: Direction,
    frames: &[(FieldId, &[u8])],
) {
    for &(frame, bytes) in frames.iter().filter(|(_, bytes)| !bytes.is_empty()) {
        context.frame(ids::NFS, direction, frame, bytes);
    }
}

fn note_caller(part: &mut Part, call: &Call<'_>) {
    part.note_number(note::FLAVOUR, call.flavour.into());
    let mut reader = Reader(call.credentials);
    if call.flavour == UNIX_FLAVOUR
        && let (Some(_stamp), Some(machine), Some(user), Some(group)) =
            (reader.u32(), reader.opaque(), reader.u32(), reader.u32())
    {
        part.note_bytes(note::MACHINE, machine);
        part.note_number(note::USER, user.into());
        part.note_number(note::GROUP, group.into());
    }
}
