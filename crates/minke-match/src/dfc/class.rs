//! Progressive filtering: the filters of one class of lengths.

use std::ops::ControlFlow;

use super::direct::{DirectFilter, PairFilter};
use super::table::{CompactTable, Member};
use crate::Pattern;
use crate::verify::load;

/// A direct filter on one two-byte segment of the patterns.
#[derive(Clone)]
pub(super) struct Segment {
    pub(super) offset: usize,
    pub(super) filter: PairFilter,
}

/// The patterns of one range of lengths, behind `FILTERS` filters.
#[derive(Clone)]
pub(super) struct Class<const FILTERS: usize> {
    /// Where in a pattern the segment lies that the initial filter knows.
    pub(super) anchor: usize,
    /// The classifying filter, at the anchor, and the additional ones: the emptiest first.
    pub(super) segments: [Segment; FILTERS],
    table: CompactTable,
}

impl<const FILTERS: usize> Class<FILTERS> {
    /// Gathers the patterns whose length is `shortest` to `longest`, and enters them into `initial`.
    pub(super) fn new<const SIZE: usize>(
        patterns: &[Pattern],
        shortest: usize,
        longest: usize,
        initial: &mut DirectFilter<SIZE>,
    ) -> Option<Self> {
        let mut members: Vec<_> = (0..)
            .zip(patterns)
            .filter(|(_, pattern)| (shortest..=longest).contains(&pattern.bytes.len()))
            .map(|(index, &pattern)| Member { pattern, index })
            .collect();
        if members.is_empty() {
            return None;
        }
        members.sort_unstable_by_key(|member| (member.pattern.bytes, member.pattern.caseless));
        let copies: Vec<_> =
            members.chunk_by(|left, right| left.pattern == right.pattern).collect();
        let distinct = || copies.iter().map(|copies| copies[0].pattern);

        let anchors = 0..=shortest.saturating_sub(DirectFilter::<SIZE>::WIDTH);
        let trials = anchors.map(|anchor| (anchor, initial.clone().with(distinct(), anchor)));
        let (anchor, emptiest) = trials.min_by_key(|(_, filter)| filter.set_bits())?;
        *initial = emptiest;

        let segment =
            |offset| Segment { offset, filter: PairFilter::new().with(distinct(), offset) };
        let segments =
            choose_segments((0..=shortest.saturating_sub(2)).map(segment).collect(), anchor);
        Some(Self { anchor, segments, table: CompactTable::new(copies, shortest) })
    }

    /// Calls `passed` with the table and a pattern's start, if the filters allow a pattern to have
    /// its anchor at `position`.
    #[inline(always)]
    pub(super) fn filter<B>(
        &self,
        haystack: &[u8],
        position: usize,
        passed: &mut impl FnMut(&CompactTable, usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let Some(start) = position.checked_sub(self.anchor) else {
            return ControlFlow::Continue(());
        };
        let head = load(haystack, start);
        if self.segments.iter().all(|segment| segment.filter.test(head >> (8 * segment.offset))) {
            passed(&self.table, start)?;
        }
        ControlFlow::Continue(())
    }

    pub(super) fn memory_usage(&self) -> usize {
        let filters = self.segments.iter().map(|segment| segment.filter.memory_usage());
        filters.sum::<usize>() + self.table.memory_usage()
    }
}

/// Takes the segment at `anchor`, then each time the emptiest of those that overlap least with the
/// ones taken.
fn choose_segments<const FILTERS: usize>(
    mut rest: Vec<Segment>,
    anchor: usize,
) -> [Segment; FILTERS] {
    let mut covered = 0_u32;
    let mut chosen = std::array::from_fn(|_| {
        rest.sort_by_key(|segment| {
            let overlap = (covered >> segment.offset & 0b11).count_ones();
            (segment.offset != anchor, overlap, segment.filter.set_bits())
        });
        covered |= 0b11 << rest[0].offset;
        rest.remove(0)
    });
    chosen.sort_by_key(|segment| segment.filter.set_bits());
    chosen
}
