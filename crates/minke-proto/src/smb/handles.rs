//! The files and pipes that a client has open.

use minke_net::{Direction, PerDirection};

use super::header::{Header, SUCCESS};
use super::record::note;
use super::session::host;
use crate::dcerpc::Association;
use crate::file::Transfer;
use crate::memory::Held;
use crate::{Context, Stage, ids};

/// How many handles are remembered, and how many of them may carry files or calls at once.
const HANDLE_LIMIT: usize = 1024;
const ACTIVE_LIMIT: usize = 128;
/// How much is remembered of a name.
const NAME_LIMIT: usize = 4096;

/// Our own name for a handle, which a compound may use before the server has given it one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Serial(u64);

#[derive(Debug)]
pub(super) struct Handle {
    serial: Serial,
    /// The server's name for it.
    pub id: Option<u128>,
    pub tree: u32,
    pub name: Held,
    /// The file as it is written, and as it is read.
    pub transfers: PerDirection<Option<Box<Transfer>>>,
    pub pipe: Option<Box<Association>>,
    pub is_closing: bool,
}

impl Handle {
    pub fn is_active(&self) -> bool {
        self.pipe.is_some() || self.transfers.0.iter().any(Option::is_some)
    }

    pub fn end_transfer(&mut self, context: &mut Context, direction: Direction, is_whole: bool) {
        let Some(transfer) = self.transfers[direction].take() else { return };
        let transaction = transfer.carrier.transaction;
        if is_whole && context.logs(ids::SMB) {
            let mut part = context.part(ids::SMB, transaction, direction, Stage::Head);
            part.note_number(note::STATUS, SUCCESS.into());
            context.emit(part);
        }
        transfer.close(context, is_whole);
        context.finish(ids::SMB, transaction);
    }

    fn release(mut self, context: &mut Context, next_transaction: &mut u64) {
        self.deactivate(context, next_transaction);
        self.name.clear(context);
    }

    fn deactivate(&mut self, context: &mut Context, next_transaction: &mut u64) {
        for direction in Direction::BOTH {
            self.end_transfer(context, direction, self.is_closing);
        }
        if let Some(mut pipe) = self.pipe.take() {
            pipe.close(context, &mut host(next_transaction, &|_| {}));
        }
    }
}

/// The oldest comes first. Closing a pipe may start a transaction, hence `next_transaction`.
#[derive(Debug, Default)]
pub(super) struct Handles {
    open: Vec<Handle>,
    count: u64,
}

impl Handles {
    pub fn get(&mut self, serial: Serial) -> Option<&mut Handle> {
        let index = self.index(serial)?;
        Some(&mut self.open[index])
    }

    pub fn find(&self, id: u128) -> Option<Serial> {
        self.open.iter().rfind(|handle| handle.id == Some(id)).map(|handle| handle.serial)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Handle> {
        self.open.iter_mut()
    }

    pub fn add(
        &mut self,
        context: &mut Context,
        next_transaction: &mut u64,
        header: &Header,
        id: Option<u128>,
        name: &[u8],
    ) -> Serial {
        if self.open.len() == HANDLE_LIMIT {
            context.counters.pipeline_overflows += 1;
            let idle = self.open.iter().find(|handle| !handle.is_active());
            self.remove(context, next_transaction, idle.unwrap_or(&self.open[0]).serial);
        }
        self.count += 1;
        let mut handle = Handle {
            serial: Serial(self.count),
            id,
            tree: header.tree,
            name: Held::default(),
            transfers: PerDirection::default(),
            pipe: None,
            is_closing: false,
        };
        // Without memory the file is still inspected, nameless.
        let _ = handle.name.push(context, &name[..name.len().min(NAME_LIMIT)]);
        self.open.push(handle);
        Serial(self.count)
    }

    /// Makes room for a handle to carry a file or calls.
    pub fn activate(&mut self, context: &mut Context, next_transaction: &mut u64, serial: Serial) {
        if self.get(serial).is_some_and(|handle| !handle.is_active())
            && self.open.iter().filter(|handle| handle.is_active()).count() >= ACTIVE_LIMIT
            && let Some(oldest) = self.open.iter_mut().find(|handle| handle.is_active())
        {
            context.counters.pipeline_overflows += 1;
            oldest.deactivate(context, next_transaction);
        }
    }

    pub fn remove(&mut self, context: &mut Context, next_transaction: &mut u64, serial: Serial) {
        if let Some(index) = self.index(serial) {
            self.open.remove(index).release(context, next_transaction);
        }
    }

    pub fn close(&mut self, context: &mut Context, next_transaction: &mut u64) {
        self.open.drain(..).for_each(|handle| handle.release(context, next_transaction));
    }

    fn index(&self, serial: Serial) -> Option<usize> {
        self.open.binary_search_by_key(&serial.0, |handle| handle.serial.0).ok()
    }
}
