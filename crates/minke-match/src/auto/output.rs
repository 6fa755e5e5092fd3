//! Gathers matches, and hands them over many at a time. So the search is compiled once and not for
//! each callback, and the callback runs in a tight loop of its own.

use crate::stack_list::{StackList, Writer};

const CAPACITY: usize = 1024;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Found {
    pub(super) pattern: u32,
    /// From the start of the block, which a long pattern may begin before.
    pub(super) start: i32,
}

impl Found {
    #[inline(always)]
    pub(super) fn new(pattern: u32, start: usize) -> Self {
        Self { pattern, start: start as i32 }
    }
}

/// The caller wants no more matches.
pub(super) struct Stop;

/// Takes the start of a block, and matches in it.
pub(super) type Sink<'a> = &'a mut dyn FnMut(usize, &[Found]) -> Result<(), Stop>;

pub(super) struct Output<'a> {
    found: &'a mut StackList<Found, CAPACITY>,
    pub(super) block_start: usize,
    sink: Sink<'a>,
}

impl<'a> Output<'a> {
    #[inline(always)]
    pub(super) fn new(found: &'a mut StackList<Found, CAPACITY>, sink: Sink<'a>) -> Self {
        Self { found, block_start: 0, sink }
    }

    /// A writer with room for more than `count` matches, which is under the capacity.
    #[inline(always)]
    pub(super) fn reserve(&mut self, count: usize) -> Result<Writer<'_, Found, CAPACITY>, Stop> {
        if self.found.len() + count >= CAPACITY {
            self.flush()?;
        }
        Ok(self.found.writer())
    }

    #[inline(always)]
    pub(super) fn flush(&mut self) -> Result<(), Stop> {
        if !self.found.is_empty() {
            (self.sink)(self.block_start, self.found)?;
            self.found.clear();
        }
        Ok(())
    }
}
