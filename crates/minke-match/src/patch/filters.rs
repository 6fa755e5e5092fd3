//! The three bit filters, which tell from the four bytes at a position whether a pattern may start.
//!
//! | Filter | Holds | Indexed by |
//! |---|---|---|
//! | 1 | short patterns | the first two bytes |
//! | 2 | long patterns | the first two bytes |
//! | 3 | long patterns | a hash of the first four bytes |
//!
//! Bits count from the top of a word, where a left shift brings them to the bit that vectors test.
//!
//! Three things differ from the paper:
//!
//! - The filters follow the size of the set, so that many small matchers can share a cache.
//! - A pattern sets two bits in one word of filter 3. One lookup then gives far fewer false hits.
//! - A set without short patterns has only filter 3. Filter 2 is free beside filter 1, but alone it
//!   costs the lookup that it might save.

use super::is_short;
use crate::Pattern;
use crate::pattern::{LETTER_BIT, fold_case};
use crate::vector::{Simd, Table, WINDOW};

const TOP_BIT: u32 = 1 << 31;

/// One bit for each position that was tested, the first lowest.
#[derive(Clone, Copy, Default)]
pub(super) struct Hits {
    /// A short pattern may start here.
    pub(super) short: u64,
    /// A long pattern may start here.
    pub(super) long: u64,
}

#[derive(Clone)]
pub(super) struct Filters {
    pub(super) pairs: Option<PairFilters>,
    pub(super) windows: WindowFilter,
}

impl Filters {
    pub(super) fn new(patterns: &[Pattern]) -> Self {
        Self {
            pairs: patterns.iter().any(is_short).then(|| PairFilters::new(patterns)),
            windows: WindowFilter::new(patterns),
        }
    }

    pub(super) fn memory_usage(&self) -> usize {
        let pairs = self.pairs.as_ref().map_or(0, |pairs| size_of_val(pairs.table.words()));
        pairs + size_of_val(self.windows.table.words())
    }
}

/// Filters 1 and 2, merged: a word holds sixteen bits of each, so one lookup answers both.
#[derive(Clone)]
pub(super) struct PairFilters {
    /// Under its full size of 2^12 words, it ignores the top bits of the second byte.
    table: Table,
}

impl PairFilters {
    /// How far below a pair's bit in filter 2 its bit in filter 1 lies.
    const SHORT_SHIFT: u32 = 16;

    fn new(patterns: &[Pattern]) -> Self {
        let mut table = Table::new(index_bits(patterns.len().saturating_mul(256), 10, 12));
        for pattern in patterns {
            let cases = |byte: u8| [byte, byte ^ pattern.ignored_bits(byte)];
            let bit = if is_short(pattern) { TOP_BIT >> Self::SHORT_SHIFT } else { TOP_BIT };
            for first in cases(pattern.bytes[0]) {
                let insert = |second: u8| {
                    let pair = u32::from(u16::from_le_bytes([first, second]));
                    table.insert(pair >> 4, bit >> (pair & 15));
                };
                match pattern.bytes.get(1) {
                    Some(&second) => cases(second).into_iter().for_each(insert),
                    None => (0..=u8::MAX).for_each(insert),
                }
            }
        }
        Self { table }
    }

    /// Tests one position, given its two bytes, first byte lowest.
    #[inline(always)]
    pub(super) fn test(&self, pair: u16) -> Hits {
        let bits = self.table.get(u32::from(pair >> 4)) << (pair & 15);
        Hits { short: u64::from(bits << Self::SHORT_SHIFT >> 31), long: u64::from(bits >> 31) }
    }

    /// Tests the position in each lane.
    #[inline(always)]
    pub(super) fn test_vector<S: Simd>(&self, simd: S, windows: S::Vector) -> Hits {
        let words = simd.gather(&self.table, simd.shift_right(windows, simd.splat(4)));
        let long = simd.shift_left(words, simd.and(windows, simd.splat(15)));
        let short = simd.shift_left(long, simd.splat(Self::SHORT_SHIFT));
        Hits { short: simd.top_bits(short).into(), long: simd.top_bits(long).into() }
    }
}

/// Filter 3. It ignores case, so that a caseless pattern enters once and not sixteen times.
#[derive(Clone)]
pub(super) struct WindowFilter {
    table: Table,
    /// Leaves the top bits of a hash, which choose the word. The ten below them choose its two bits.
    word_shift: u32,
}

impl WindowFilter {
    /// A prime near 2^32 divided by the golden ratio.
    const MULTIPLIER: u32 = 0x9e37_79b1;

    fn new(patterns: &[Pattern]) -> Self {
        let width = index_bits(patterns.len().saturating_mul(4), 6, 14);
        let mut filter = Self { table: Table::new(width), word_shift: u32::BITS - width };
        for &window in patterns.iter().filter_map(|pattern| pattern.bytes.first_chunk()) {
            let (index, first, second) = filter.locate(window);
            filter.table.insert(index, TOP_BIT >> first | TOP_BIT >> second);
        }
        filter
    }

    /// The chance that a window which never entered finds both its bits set.
    pub(super) fn false_hit_rate(&self) -> f64 {
        let words = self.table.words();
        let both = |word: &u32| (f64::from(word.count_ones()) / f64::from(u32::BITS)).powi(2);
        words.iter().map(both).sum::<f64>() / words.len() as f64
    }

    /// The word that stands for `window`, and two of its bits.
    #[inline(always)]
    fn locate(&self, window: [u8; WINDOW]) -> (u32, u32, u32) {
        let folded = fold_case(u32::from_le_bytes(window).into()) as u32;
        let hash = folded.wrapping_mul(Self::MULTIPLIER) >> (self.word_shift - 10);
        (hash >> 10, hash >> 5 & 31, hash & 31)
    }

    /// Tests one position.
    #[inline(always)]
    pub(super) fn test(&self, window: [u8; WINDOW]) -> bool {
        let (index, first, second) = self.locate(window);
        let word = self.table.get(index);
        word << first & word << second & TOP_BIT != 0
    }

    /// Tests the position in each lane.
    #[inline(always)]
    pub(super) fn test_vector<S: Simd>(&self, simd: S, windows: S::Vector) -> u64 {
        let letters = simd.and(windows, simd.splat(u32::from_ne_bytes([LETTER_BIT; WINDOW])));
        let folded = simd.or(windows, simd.shift_right(letters, simd.splat(1)));
        let product = simd.multiply(folded, simd.splat(Self::MULTIPLIER));
        let hash = simd.shift_right(product, simd.splat(self.word_shift - 10));
        let words = simd.gather(&self.table, simd.shift_right(hash, simd.splat(10)));
        let first = simd.and(simd.shift_right(hash, simd.splat(5)), simd.splat(31));
        let second = simd.and(hash, simd.splat(31));
        simd.top_bits(simd.and(simd.shift_left(words, first), simd.shift_left(words, second)))
            .into()
    }
}

/// The width of an index into `words` words, kept from `least` to `most`.
fn index_bits(words: usize, least: u32, most: u32) -> u32 {
    words.clamp(1 << least, 1 << most).next_power_of_two().ilog2()
}
