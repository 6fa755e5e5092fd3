//! The tables on a device. They share one buffer, so that a batch can mix them.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use regex_syntax::hir::Hir;

use crate::opencl::{Memory, Queue};
use crate::{Device, DeviceError, FilterMemory, Literal, tables};

/// A set of literals or a regex that is on the device: the index of its first word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Table(pub(crate) u32);

/// Tables that stay on a device until this is dropped.
#[derive(Debug)]
pub struct Session<'a> {
    pub(crate) device: &'a Device,
    queue: Queue,
    store: RwLock<Store>,
}

#[derive(Debug)]
pub(crate) struct Store {
    pub tables: Memory,
    words: usize,
    /// With image memory, the filters are kept here too.
    pub image: Option<Memory>,
    image_words: Vec<u32>,
}

impl<'a> Session<'a> {
    /// A session with no tables.
    pub fn new(device: &'a Device) -> Result<Self, DeviceError> {
        let store = Store {
            tables: device.buffer(0, false)?,
            words: 0,
            image: None,
            image_words: Vec::new(),
        };
        Ok(Self { device, queue: device.context.queue()?, store: RwLock::new(store) })
    }

    /// Builds and uploads the table of a set. No literal may be empty.
    pub fn add_literals(&self, literals: &[Literal]) -> Result<Table, DeviceError> {
        let tuning = &self.device.tuning;
        let mut words = tables::for_literals(literals, tuning, self.device.largest_buffer / 4)?;
        // No kernel runs while the store is changed.
        let store = &mut *self.store.write().unwrap_or_else(PoisonError::into_inner);
        if tuning.kernel.has_filters() && tuning.filter_memory == FilterMemory::Image {
            tables::move_filters(&mut words, &mut store.image_words);
            store.image = Some(self.device.context.image(&store.image_words)?);
        }
        self.append(store, &words)
    }

    /// The same for a regex, unless its DFA has [`MOST_REGEX_STATES`](crate::MOST_REGEX_STATES) or more.
    pub fn add_regex(&self, regex: &Hir, is_anchored: bool) -> Result<Table, DeviceError> {
        let words =
            tables::for_regex(regex, is_anchored).ok_or(DeviceError::TooLarge("a regex is"))?;
        self.append(&mut self.store.write().unwrap_or_else(PoisonError::into_inner), &words)
    }

    pub(crate) fn store(&self) -> RwLockReadGuard<'_, Store> {
        self.store.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn append(&self, store: &mut Store, words: &[u32]) -> Result<Table, DeviceError> {
        let (start, size) = (store.words, 4 * (store.words + words.len()));
        if size > self.device.largest_buffer {
            return Err(DeviceError::TooLarge("the tables are"));
        } else if size > store.tables.size {
            let larger = self.device.buffer(size, false)?;
            if start > 0 {
                self.queue.copy(&store.tables, &larger, 4 * start)?;
            }
            store.tables = larger;
        }
        self.queue.write(&store.tables, start, words)?;
        // A blocking write may return before the device has the words, and a read cannot.
        self.queue.read(&store.tables, start, &mut [0])?;
        store.words += words.len();
        Ok(Table(start as u32))
    }
}
