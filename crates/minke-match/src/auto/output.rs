//! Gathers matches, and hands them over many at a time. So the search is compiled once and not for
//! each callback, and the callback runs in a tight loop of its own.

use std::array::from_fn;
use std::ops::Range;

use super::cost::Cost;
use crate::stack_list::{StackList, Writer};

const CAPACITY: usize = 1024;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Found {
    pub(super) pattern: u32,
    /// From the origin, which a long pattern may begin before.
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

/// Takes an origin in the haystack, and matches near it.
pub(super) type Sink<'a> = &'a mut dyn FnMut(usize, &[Found]) -> Result<(), Stop>;

pub(super) struct Output<'a> {
    found: &'a mut StackList<Found, CAPACITY>,
    pub(super) origin: usize,
    /// The work that finding them has taken since this was last reset.
    pub(super) spent: Cost,
    /// How many have been handed over since this was last reset.
    pub(super) reported: usize,
    sink: Sink<'a>,
}

impl<'a> Output<'a> {
    #[inline(always)]
    pub(super) fn new(found: &'a mut StackList<Found, CAPACITY>, sink: Sink<'a>) -> Self {
        Self { found, origin: 0, spent: 0, reported: 0, sink }
    }

    /// A writer with room for more than `count` matches, which is under the capacity.
    #[inline(always)]
    pub(super) fn reserve(&mut self, count: usize) -> Result<Writer<'_, Found, CAPACITY>, Stop> {
        if self.found.len() + count >= CAPACITY {
            self.flush()?;
        }
        Ok(self.found.writer())
    }

    /// Adds a match of `pattern` at each of `starts`.
    #[inline(always)]
    pub(super) fn push_each(&mut self, pattern: u32, starts: Range<usize>) -> Result<(), Stop> {
        const GROUP: usize = 16;
        for first in starts.clone().step_by(GROUP) {
            let group: [_; GROUP] = from_fn(|nth| Found::new(pattern, first + nth));
            self.reserve(GROUP)?.push_first(starts.end - first, &group);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn flush(&mut self) -> Result<(), Stop> {
        if !self.found.is_empty() {
            (self.sink)(self.origin, self.found)?;
            self.reported += self.found.len();
            self.found.clear();
        }
        Ok(())
    }
}
