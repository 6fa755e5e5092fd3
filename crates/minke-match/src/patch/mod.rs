//! S-PATCH and V-PATCH, from "Multiple pattern matching for network security applications:
//! acceleration through vectorization" by Stylianopoulos, Almgren, Landsiedel and Papatriantafilou.
//!
//! A search takes the haystack block by block, in two rounds. The first asks the [`filters`] about
//! each position and notes those at which a pattern may start. The second verifies only those.
//! Kept apart, the first round runs in vector lanes, and neither evicts the other's tables.
//!
//! The two algorithms differ only in the first round's [`kernel`].

mod filters;
mod kernel;
mod rates;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use crate::vector::{Cpu, WINDOW};
use crate::verify::Verifier;
use crate::{InstructionSet, Match, Pattern};
use filters::Filters;
use kernel::{BLOCK, Candidates, FilterBlock};
pub(crate) use rates::PatchRates;

#[derive(Clone)]
pub(crate) struct Patch {
    cpu: Cpu,
    filters: Filters,
    short: Verifier,
    long: Verifier,
    /// The length of the shortest pattern.
    shortest: usize,
}

/// Whether `pattern` cannot fill the window that the third filter hashes.
fn is_short(pattern: &Pattern) -> bool {
    pattern.bytes.len() < WINDOW
}

impl Patch {
    pub(crate) fn new(patterns: &[Pattern], cpu: Cpu) -> Self {
        Self {
            cpu,
            filters: Filters::new(patterns),
            short: Verifier::new(patterns, is_short),
            long: Verifier::new(patterns, |pattern| !is_short(pattern)),
            shortest: patterns
                .iter()
                .map(|pattern| pattern.bytes.len())
                .min()
                .unwrap_or(usize::MAX),
        }
    }

    pub(crate) fn try_for_each<B>(
        &self,
        haystack: &[u8],
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut candidates = Candidates::default();
        for (block, positions) in self.blocks(haystack) {
            self.filter(&haystack[block..], positions, &mut candidates);
            candidates.short.drain(|offset| self.short.verify(haystack, block + offset, report))?;
            candidates.long.drain(|offset| self.long.verify(haystack, block + offset, report))?;
        }
        ControlFlow::Continue(())
    }

    /// The first round alone. A position counts once for each verifier that it would go to.
    pub(crate) fn count_candidates(&self, haystack: &[u8]) -> usize {
        let mut candidates = Candidates::default();
        let count = |(block, positions)| {
            self.filter(&haystack[block..], positions, &mut candidates);
            candidates.short.take_count() + candidates.long.take_count()
        };
        self.blocks(haystack).map(count).sum()
    }

    /// Where each block starts, and how many of its positions leave room for a pattern.
    #[inline(always)]
    fn blocks(&self, haystack: &[u8]) -> impl Iterator<Item = (usize, usize)> {
        let starts = (haystack.len() + 1).saturating_sub(self.shortest);
        (0..starts.div_ceil(BLOCK))
            .map(move |index| (index * BLOCK, BLOCK.min(starts - index * BLOCK)))
    }

    /// Not generic, so that callers with many kinds of callback share one copy of the kernels.
    fn filter(&self, input: &[u8], positions: usize, candidates: &mut Candidates) {
        self.cpu.run(FilterBlock { filters: &self.filters, input, positions, candidates });
    }

    pub(crate) fn instruction_set(&self) -> InstructionSet {
        self.cpu.instruction_set()
    }

    pub(crate) fn memory_usage(&self) -> usize {
        self.filters.memory_usage() + self.short.memory_usage() + self.long.memory_usage()
    }
}
