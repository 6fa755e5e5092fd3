//! Direct filter classification, from "DFC: accelerating string pattern matching for network
//! applications" by Choi, Chae, Jamshed, Park and Han.
//!
//! Each position meets up to three phases:
//!
//! 1. The initial filter, a [`direct`] filter that knows one segment of every pattern.
//! 2. The filters of each [`class`] of lengths. Longer patterns have more.
//! 3. The compact [`table`] of each class that is left.
//!
//! The paper leaves the filters of a crowded bucket's second stage open. Here they are indexed by
//! one byte, since 8 KiB for each would let a set of many small crowds take gigabytes.

mod class;
mod direct;
mod rates;
mod table;
#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::ops::ControlFlow;

use crate::verify::{WORD, load};
use crate::{Match, Pattern};
use class::Class;
pub(crate) use direct::PairFilter;
use direct::{DirectFilter, TripleFilter};
pub(crate) use rates::DfcRates;
use table::CompactTable;

/// Past this many patterns, the paper finds an initial filter of three bytes faster than one of two.
const HUGE_SET: usize = 50_000;

#[derive(Clone)]
enum Initial {
    Pairs(PairFilter),
    Triples(TripleFilter),
}

#[derive(Clone)]
pub(crate) struct Dfc {
    initial: Initial,
    classes: Box<Classes>,
}

/// The paper's classes, each with its classifying filter and 0, 0, 1 and 3 additional ones.
#[derive(Clone)]
struct Classes {
    one: Option<Class<1>>,
    two_to_three: Option<Class<1>>,
    four_to_seven: Option<Class<2>>,
    eight_or_more: Option<Class<4>>,
}

impl Dfc {
    pub(crate) fn new(patterns: &[Pattern]) -> Self {
        if patterns.len() > HUGE_SET {
            Self::with_initial(patterns, Initial::Triples)
        } else {
            Self::with_initial(patterns, Initial::Pairs)
        }
    }

    fn with_initial<const SIZE: usize>(
        patterns: &[Pattern],
        wrap: fn(DirectFilter<SIZE>) -> Initial,
    ) -> Self {
        // Short patterns have the least choice of segment, so they go first.
        let mut initial = DirectFilter::new();
        let classes = Box::new(Classes {
            one: Class::new(patterns, 1, 1, &mut initial),
            two_to_three: Class::new(patterns, 2, 3, &mut initial),
            four_to_seven: Class::new(patterns, 4, 7, &mut initial),
            eight_or_more: Class::new(patterns, 8, usize::MAX, &mut initial),
        });
        Self { initial: wrap(initial), classes }
    }

    pub(crate) fn try_for_each<B>(
        &self,
        haystack: &[u8],
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        self.filter(haystack, |table, start| table.verify(haystack, start, report))
    }

    /// Counts the lookups in compact tables that a search would start.
    pub(crate) fn count_candidates(&self, haystack: &[u8]) -> usize {
        let mut count = 0;
        let ControlFlow::<Infallible>::Continue(()) = self.filter(haystack, |_, _| {
            count += 1;
            ControlFlow::Continue(())
        });
        count
    }

    fn filter<B>(
        &self,
        haystack: &[u8],
        passed: impl FnMut(&CompactTable, usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        match &self.initial {
            Initial::Pairs(initial) => self.slide(initial, haystack, passed),
            Initial::Triples(initial) => self.slide(initial, haystack, passed),
        }
    }

    fn slide<const SIZE: usize, B>(
        &self,
        initial: &DirectFilter<SIZE>,
        haystack: &[u8],
        mut passed: impl FnMut(&CompactTable, usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        for (position, &word) in haystack.array_windows().enumerate() {
            if initial.test(u64::from_le_bytes(word)) {
                self.classes.filter(haystack, position, &mut passed)?;
            }
        }
        for position in haystack.len().saturating_sub(WORD - 1)..haystack.len() {
            if initial.test(load(haystack, position)) {
                self.classes.filter(haystack, position, &mut passed)?;
            }
        }
        ControlFlow::Continue(())
    }

    pub(crate) fn memory_usage(&self) -> usize {
        let initial = match &self.initial {
            Initial::Pairs(initial) => initial.memory_usage(),
            Initial::Triples(initial) => initial.memory_usage(),
        };
        let classes = &*self.classes;
        initial
            + size_of_val(classes)
            + classes.one.as_ref().map_or(0, Class::memory_usage)
            + classes.two_to_three.as_ref().map_or(0, Class::memory_usage)
            + classes.four_to_seven.as_ref().map_or(0, Class::memory_usage)
            + classes.eight_or_more.as_ref().map_or(0, Class::memory_usage)
    }
}

impl Classes {
    #[inline(always)]
    fn filter<B>(
        &self,
        haystack: &[u8],
        position: usize,
        passed: &mut impl FnMut(&CompactTable, usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        if let Some(class) = &self.one {
            class.filter(haystack, position, passed)?;
        }
        if let Some(class) = &self.two_to_three {
            class.filter(haystack, position, passed)?;
        }
        if let Some(class) = &self.four_to_seven {
            class.filter(haystack, position, passed)?;
        }
        if let Some(class) = &self.eight_or_more {
            class.filter(haystack, position, passed)?;
        }
        ControlFlow::Continue(())
    }
}
