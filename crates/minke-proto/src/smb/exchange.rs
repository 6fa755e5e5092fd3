//! What commands mean, whichever version spells them.

use std::ops::Range;

use minke_net::Direction::{self, ToClient, ToServer};

use super::fields::{Event, NAMED_PIPE, SHARE};
use super::handles::Serial;
use super::header::{Header, Layout, SUCCESS, push_narrowed};
use super::parser::Command;
use super::record::{note, note_file_id};
use super::session::{CHUNK_LIMIT, Outlet, Purpose, Request, Session, label};
use crate::{Context, Part, Stage, ids};

const DELETE_ON_CLOSE: u32 = 0x1000;

/// One request or response while it is being read.
pub(super) struct Exchange<'a> {
    pub context: &'a mut Context,
    pub session: &'a mut Session,
    pub header: Header,
    pub part: Part,
    /// What a request's response will mean, or what a response's request was for.
    pub purpose: Purpose,
    /// Whether a request starts a transaction. Those about data join that of a file or a call.
    pub is_transaction: bool,
    /// Whether a response will be followed by another to the same request.
    pub is_interim: bool,
    answered: Option<Request>,
    outlet: Option<Outlet>,
}

impl<'a> Exchange<'a> {
    /// Runs `read`, which gives `None` for a malformed command, and emits what it found.
    pub fn run(
        context: &'a mut Context,
        session: &'a mut Session,
        header: Header,
        read: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<Outlet> {
        let answered = header.is_response.then(|| session.recall(&header)).flatten();
        let mut exchange = Self {
            part: context.part(ids::SMB, 0, header.direction(), Stage::Head),
            context,
            session,
            header,
            purpose: answered.map_or(Purpose::Plain, |request| request.purpose),
            is_transaction: true,
            is_interim: false,
            answered,
            outlet: None,
        };
        if read(&mut exchange).is_none() {
            exchange.part.raise(Event::MalformedData);
        }
        exchange.conclude()
    }

    fn conclude(self) -> Option<Outlet> {
        let Self { context, session, header, mut part, purpose, answered, .. } = self;
        let transaction = match header.is_response {
            true => answered.and_then(|request| request.transaction).filter(|_| !self.is_interim),
            false => self.is_transaction.then(|| session.new_transaction()),
        };
        if let Some(transaction) = transaction {
            part.transaction = transaction;
            label(&mut part, &header, &session.dialect);
            context.emit(part);
            if header.is_response {
                context.finish(ids::SMB, transaction);
            }
        } else if part.events().is_empty() {
            context.recycle(part);
        } else {
            let transaction = session.new_transaction();
            context.emit(Part { transaction, ..part });
            context.finish(ids::SMB, transaction);
        }
        if let Some(request) = answered.filter(|_| self.is_interim) {
            session.remember(context, request);
        } else if !header.is_response && (transaction.is_some() || purpose != Purpose::Plain) {
            let Header { id, version, command, .. } = header;
            session.remember(context, Request { id, version, command, transaction, purpose });
        }
        self.outlet
    }

    pub fn succeeded(&self) -> bool {
        self.header.status == SUCCESS
    }

    /// Notes text from the wire, and gives its place in the part.
    pub fn note_text(&mut self, key: u8, text: &[u8]) -> Range<usize> {
        let range = self.part.write(|out| push_narrowed(out, text));
        self.part.note_text(key, range.clone());
        range
    }

    /// The handle with this id. Without one, that of the command before.
    pub fn handle(&mut self, id: Option<u128>) -> Serial {
        let session = &mut *self.session;
        let serial =
            id.map_or(session.related, |id| session.handles.find(id)).unwrap_or_else(|| {
                session.handles.add(
                    self.context,
                    &mut session.next_transaction,
                    &self.header,
                    id,
                    &[],
                )
            });
        *session.related.insert(serial)
    }

    /// Notes a handle's id, and under `key` its name.
    pub fn note_handle(&mut self, key: u8, serial: Serial) {
        if let Some(handle) = self.session.handles.get(serial) {
            self.part
                .note_bytes(key, if handle.name.is_empty() { b"<unknown>" } else { &handle.name });
            note_file_id(&mut self.part, self.header.version, handle.id);
        }
    }

    pub fn negotiate(&mut self) {
        let is_rival = |request: &Request| {
            (request.purpose, request.version) == (Purpose::Negotiate, self.header.version)
        };
        if self.session.requests.iter().any(is_rival) {
            self.part.raise(Event::DuplicateNegotiate);
            self.is_transaction = false;
        } else {
            self.purpose = Purpose::Negotiate;
        }
    }

    pub fn connect_tree(&mut self, path: &[u8]) {
        let range = self.note_text(note::TREE_PATH, path);
        let path = &self.part.bytes[range.clone()];
        let is_pipe = path.last_chunk::<4>().is_some_and(|end| end.eq_ignore_ascii_case(b"IPC$"));
        self.session.add_tree(self.context, self.header.id, path, is_pipe);
        self.part.set(if is_pipe { NAMED_PIPE } else { SHARE }, range);
        self.part.note_number(note::IS_PIPE, is_pipe.into());
    }

    /// Says whether the tree is that of the pipes, or with `None` that it was refused.
    pub fn tree_connected(&mut self, is_pipe: Option<bool>) {
        let trees = &mut self.session.trees;
        let Some(index) = trees.iter().rposition(|tree| tree.id == Err(self.header.id)) else {
            return;
        };
        let Some(is_pipe) = is_pipe else { return drop(trees.remove(index)) };
        (trees[index].id, trees[index].is_pipe) = (Ok(self.header.tree), is_pipe);
        self.part.note_number(note::IS_PIPE, is_pipe.into());
    }

    pub fn disconnect_tree(&mut self) {
        self.session.trees.retain(|tree| tree.id != Ok(self.header.tree));
    }

    /// Begins a handle that the response will name.
    pub fn open(&mut self, name: &[u8]) -> Range<usize> {
        let range = self.part.write(|out| push_narrowed(out, name));
        let (session, name) = (&mut *self.session, &self.part.bytes[range.clone()]);
        let serial = session.handles.add(
            self.context,
            &mut session.next_transaction,
            &self.header,
            None,
            name,
        );
        (session.related, self.purpose) = (Some(serial), Purpose::Create(serial));
        range
    }

    pub fn create(&mut self, name: &[u8], disposition: u32, options: u32) {
        match self.open(name) {
            name if name.is_empty() => self.part.note_bytes(note::FILE_NAME, b"<share_root>"),
            name => self.part.note_text(note::FILE_NAME, name),
        }
        self.part.note_number(note::DISPOSITION, disposition.into());
        self.part.note_number(note::DELETES, (options & DELETE_ON_CLOSE != 0).into());
    }

    /// Gives the handle its id, or with `None` says that it was refused.
    pub fn opened(&mut self, id: Option<u128>) {
        let Purpose::Create(serial) = self.purpose else { return };
        let session = &mut *self.session;
        if let Some(dead) = id.map_or(Some(serial), |id| session.handles.find(id)) {
            session.handles.remove(self.context, &mut session.next_transaction, dead);
        }
        if let Some(handle) = session.handles.get(serial) {
            handle.id = id;
        }
    }

    /// Notes the four times that start `details`, and the size at `size_offset`.
    pub fn created(&mut self, id: u128, details: &[u8], size_offset: usize) -> Option<()> {
        self.opened(Some(id));
        note_file_id(&mut self.part, self.header.version, Some(id));
        for (key, offset) in note::TIMES.into_iter().zip([0, 8, 16, 24]) {
            self.part.note_number(key, details.u64_at(offset)?);
        }
        self.part.note_number(note::SIZE, details.u64_at(size_offset)?);
        Some(())
    }

    /// Ends what was written. What is read may be on its way until the response.
    pub fn close(&mut self, serial: Serial) {
        self.purpose = Purpose::Close(serial);
        if let Some(handle) = self.session.handles.get(serial) {
            handle.is_closing = true;
            handle.end_transfer(self.context, ToServer, true);
        }
    }

    pub fn closed(&mut self) {
        if let Purpose::Close(serial) = self.purpose {
            let session = &mut *self.session;
            session.handles.remove(self.context, &mut session.next_transaction, serial);
        }
    }

    pub fn read(&mut self, serial: Serial, offset: u64, length: u32) {
        self.purpose = Purpose::Read(serial, offset);
        if self.is_too_large(length, ToClient) {
            self.part.raise(Event::ReadRequestTooLarge);
        }
    }

    pub fn reached_end_of_file(&mut self) {
        if let Purpose::Read(serial, _) = self.purpose
            && let Some(handle) = self.session.handles.get(serial)
        {
            handle.end_transfer(self.context, ToClient, true);
        }
    }

    /// The data of a response to a read or to a pipe's transaction.
    pub fn received(&mut self, command: Command<'_>, start: usize, length: u32) -> Option<()> {
        match self.purpose {
            Purpose::Read(serial, offset) => {
                self.carry(command, serial, Some(offset), start, length)
            }
            Purpose::Transact(serial) => self.carry(command, serial, None, start, length),
            _ => Some(()),
        }
    }

    /// The `length` bytes at `start` in the command belong at `offset` in a file, or in a pipe.
    pub fn carry(
        &mut self,
        command: Command<'_>,
        serial: Serial,
        offset: Option<u64>,
        start: usize,
        length: u32,
    ) -> Option<()> {
        let front = command.bytes.get(start..).or((length == 0).then_some(&[]))?;
        let present = command.size.saturating_sub(start).min(length as usize);
        let direction = self.header.direction();
        if offset.is_some() && (present < length as usize || self.is_too_large(length, direction)) {
            self.part.raise(if direction == ToServer {
                Event::WriteRequestTooLarge
            } else {
                Event::ReadResponseTooLarge
            });
        }
        // Servers refuse such a length, but old ones ignore its upper half.
        if present < length as usize && self.header.version == 2 {
            return Some(());
        }
        let front = &front[..front.len().min(present)];
        self.outlet =
            self.session.open_outlet(self.context, &self.header, serial, offset, present, front);
        Some(())
    }

    fn is_too_large(&self, length: u32, way: Direction) -> bool {
        let negotiated = self.session.chunk_limits[way];
        length > CHUNK_LIMIT || self.header.version == 2 && negotiated != 0 && length > negotiated
    }
}
