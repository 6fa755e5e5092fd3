//! What a connection remembers from one message to the next, and where data goes.

use std::collections::VecDeque;

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;

use super::fields::{Event, VERSION};
use super::handles::{Handles, Serial};
use super::header::Header;
use super::record::{note, note_file_id};
use super::{version1, version2};
use crate::dcerpc::{Host, is_plausible_header};
use crate::file::Carrier;
use crate::file::Disorder;
use crate::file::Transfer;
use crate::{Context, Part, Stage, ids};

/// How many requests may await their responses.
const REQUEST_LIMIT: usize = 1024;
/// How many trees are remembered, and how much of their paths and of a list of dialects.
const TREE_LIMIT: usize = 128;
pub(super) const TEXT_LIMIT: usize = 512;
/// The largest read or write that is not an anomaly, unless less was negotiated.
pub(super) const CHUNK_LIMIT: u32 = 16 << 20;

/// The pipes whose calls are all logged. Of others, only those are that Suricata has a record for.
const LOGGED_PIPES: [&[u8]; 7] =
    [b"atsvc", b"lsarpc", b"samr", b"spoolss", b"srvsvc", b"svcctl", b"winreg"];

/// What a response will mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Plain,
    Negotiate,
    Create(Serial),
    Read(Serial, u64),
    Transact(Serial),
    Close(Serial),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub id: u64,
    pub version: u8,
    pub command: u16,
    pub transaction: Option<u64>,
    pub purpose: Purpose,
}

#[derive(Debug)]
pub(super) struct Tree {
    /// The id of its request, until the response gives it its own.
    pub id: Result<u32, u64>,
    pub is_pipe: bool,
    pub path: Box<[u8]>,
}

/// Where the data of a read or a write goes, and how much of it is still to come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outlet {
    header: Header,
    serial: Serial,
    left: usize,
    is_logged: bool,
}

#[derive(Debug, Default)]
pub(super) struct Session {
    pub next_transaction: u64,
    pub requests: VecDeque<Request>,
    pub trees: Vec<Tree>,
    pub handles: Handles,
    /// The handle last used, which a later command of a compound may leave unnamed.
    pub related: Option<Serial>,
    /// The dialects that SMB 1 offered, each ended by a zero byte.
    pub offered_dialects: Vec<u8>,
    pub dialect: Vec<u8>,
    /// The largest write and read that were negotiated, or 0.
    pub chunk_limits: PerDirection<u32>,
}

pub(super) fn host<'a>(next_transaction: &'a mut u64, label: &'a dyn Fn(&mut Part)) -> Host<'a> {
    Host { protocol: ids::SMB, next_transaction, malformed: Event::MalformedData.into(), label }
}

/// Adds what every part says of its message.
pub(super) fn label(part: &mut Part, header: &Header, dialect: &[u8]) {
    part.set_number(VERSION, header.version.into());
    part.note_number(note::COMMAND, u64::from(header.version) << 16 | u64::from(header.command));
    part.note_number(note::SESSION, header.session);
    part.note_number(note::TREE, header.tree.into());
    part.note_bytes(note::DIALECT, dialect);
    if header.is_response {
        let key = if header.has_dos_status { note::DOS_STATUS } else { note::STATUS };
        part.note_number(key, header.status.into());
    }
}

impl Session {
    pub fn new(next_transaction: u64) -> Self {
        Self { next_transaction, ..Self::default() }
    }

    pub fn new_transaction(&mut self) -> u64 {
        self.next_transaction += 1;
        self.next_transaction - 1
    }

    /// Raises an event in a transaction of its own.
    pub fn report(&mut self, context: &mut Context, direction: Direction, event: Event) {
        let transaction = self.new_transaction();
        let mut part = context.part(ids::SMB, transaction, direction, Stage::Head);
        part.raise(event);
        context.emit(part);
        context.finish(ids::SMB, transaction);
    }

    pub fn remember(&mut self, context: &mut Context, request: Request) {
        if self.requests.len() == context.transaction_limit(REQUEST_LIMIT) {
            context.counters.pipeline_overflows += 1;
            self.report(context, ToServer, Event::TooManyTransactions);
            // Half go, so that a flow seen one way does not raise the event for each request.
            self.forget(context, context.transaction_limit(REQUEST_LIMIT) / 2);
        }
        self.requests.push_back(request);
    }

    /// Takes the request that a response answers. SMB 2 may answer a negotiation in SMB 1.
    pub fn recall(&mut self, header: &Header) -> Option<Request> {
        let is_negotiation = (header.version, header.command) == (2, version2::NEGOTIATE);
        let index = self.requests.iter().position(|request| {
            (request.id, request.command, request.version)
                == (header.id, header.command, header.version)
                || is_negotiation && request.purpose == Purpose::Negotiate
        })?;
        self.requests.remove(index)
    }

    pub fn add_tree(&mut self, context: &mut Context, request: u64, path: &[u8], is_pipe: bool) {
        if self.trees.len() == TREE_LIMIT {
            context.counters.pipeline_overflows += 1;
            self.trees.remove(0);
        }
        let path = path[..path.len().min(TEXT_LIMIT)].into();
        self.trees.push(Tree { id: Err(request), is_pipe, path });
    }

    /// Announces `length` bytes for a handle, the first of which are `front`. With an offset they
    /// are a file's, unless the handle is a pipe.
    pub fn open_outlet(
        &mut self,
        context: &mut Context,
        header: &Header,
        serial: Serial,
        offset: Option<u64>,
        length: usize,
        front: &[u8],
    ) -> Option<Outlet> {
        self.handles.activate(context, &mut self.next_transaction, serial);
        let handle = self.handles.get(serial)?;
        let tree = self.trees.iter().rfind(|tree| tree.id == Ok(handle.tree));
        let is_usual =
            LOGGED_PIPES.contains(&handle.name.strip_prefix(b"\\").unwrap_or(&handle.name));
        let looks_like_call = || front.first_chunk().is_some_and(is_plausible_header);
        let is_pipe = handle.pipe.is_some()
            || tree.map_or_else(
                || !handle.is_active() && (is_usual || looks_like_call()),
                |tree| tree.is_pipe,
            );
        let is_logged = match header.version {
            1 => is_usual || offset.is_some(),
            _ => is_usual || offset.is_none() || tree.is_none(),
        };
        let mut outlet = Outlet { header: *header, serial, left: length, is_logged };
        match offset.filter(|_| !is_pipe) {
            Some(offset) => {
                let direction = header.direction();
                let transfer = handle.transfers[direction].get_or_insert_with(|| {
                    let transaction = self.next_transaction;
                    self.next_transaction += 1;
                    let mut part = context.part(ids::SMB, transaction, direction, Stage::Head);
                    let command = transfer_command(header);
                    label(
                        &mut part,
                        &Header { command, is_response: false, ..*header },
                        &self.dialect,
                    );
                    part.note_bytes(note::FILE_NAME, &handle.name);
                    part.note_bytes(note::SHARE, tree.map_or(&[], |tree| &tree.path));
                    note_file_id(&mut part, header.version, handle.id);
                    context.emit(part);
                    let carrier = Carrier { protocol: ids::SMB, transaction, direction };
                    Box::new(Transfer::new(context, carrier, &handle.name))
                });
                if let Some(disorder) = transfer.begin(context, offset, length as u64) {
                    self.report(context, direction, event_for(disorder, direction));
                }
            }
            None => _ = handle.pipe.get_or_insert_default(),
        }
        self.pour(context, &mut outlet, front);
        Some(outlet)
    }

    pub fn pour(&mut self, context: &mut Context, outlet: &mut Outlet, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(outlet.left)];
        outlet.left -= bytes.len();
        let Some(handle) = self.handles.get(outlet.serial) else { return };
        let direction = outlet.header.direction();
        if let Some(pipe) = &mut handle.pipe {
            let label = |part: &mut Part| {
                label(part, &outlet.header, &self.dialect);
                part.note_number(note::IS_LOGGED, outlet.is_logged.into());
            };
            pipe.feed(context, &mut host(&mut self.next_transaction, &label), direction, bytes);
        } else if let Some(transfer) = &mut handle.transfers[direction] {
            transfer.push(context, bytes);
        }
    }

    pub fn pour_gap(&mut self, context: &mut Context, outlet: &mut Outlet, length: u64) {
        let length = length.min(outlet.left as u64);
        outlet.left -= length as usize;
        let Some(handle) = self.handles.get(outlet.serial).filter(|_| length > 0) else { return };
        let direction = outlet.header.direction();
        if let Some(pipe) = &mut handle.pipe {
            pipe.interrupt(context, &mut host(&mut self.next_transaction, &|_| {}), direction);
        } else if let Some(transfer) = &mut handle.transfers[direction] {
            transfer.gap(context, length);
        }
    }

    /// Says that messages were lost, which may have carried the rest of a fragment.
    pub fn interrupt_pipes(&mut self, context: &mut Context, direction: Direction) {
        for pipe in self.handles.iter_mut().filter_map(|handle| handle.pipe.as_mut()) {
            pipe.interrupt(context, &mut host(&mut self.next_transaction, &|_| {}), direction);
        }
    }

    pub fn close(&mut self, context: &mut Context) {
        self.forget(context, self.requests.len());
        self.handles.close(context, &mut self.next_transaction);
    }

    fn forget(&mut self, context: &mut Context, count: usize) {
        for transaction in self.requests.drain(..count).filter_map(|request| request.transaction) {
            context.finish(ids::SMB, transaction);
        }
    }
}

/// The command under which a file is logged, whichever carried it.
fn transfer_command(header: &Header) -> u16 {
    match (header.version, header.is_response) {
        (1, true) => version1::READ_ANDX,
        (1, false) => version1::WRITE_ANDX,
        _ => header.command,
    }
}

fn event_for(disorder: Disorder, direction: Direction) -> Event {
    match (disorder, direction) {
        (Disorder::Overlap, _) => Event::FileOverlap,
        (Disorder::TooManyChunks, ToServer) => Event::WriteQueueCountExceeded,
        (Disorder::TooManyChunks, ToClient) => Event::ReadQueueCountExceeded,
        (Disorder::TooManyBytes, ToServer) => Event::WriteQueueSizeExceeded,
        (Disorder::TooManyBytes, ToClient) => Event::ReadQueueSizeExceeded,
    }
}
