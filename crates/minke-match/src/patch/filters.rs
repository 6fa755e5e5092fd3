//! The three bit filters, which tell from the four bytes at a position whether a pattern may start.
//!
//! | Filter | Holds | Indexed by |
//! |---|---|---|
//! | 1 | short patterns | the first two bytes |
//! | 2 | long patterns | the first two bytes |
//! | 3 | long patterns | a hash of the first four bytes |
//!
//! Filters 1 and 2 are merged: a word holds sixteen bits of each, so one lookup answers both. Bits
//! count from the top of a word, where a left shift brings them to the bit that vectors can test.
//!
//! The paper's filters have 64 Kibit each. These follow the size of the set, so that many small
//! matchers can share a cache.

use super::is_short;
use crate::Pattern;
use crate::pattern::CASE_BIT;
use crate::vector::{Simd, Table, WINDOW};

const TOP_BIT: u32 = 1 << 31;
/// How far below a pair's bit in filter 2 its bit in filter 1 lies.
const SHORT_SHIFT: u32 = 16;
/// Filter 3 ignores case, so that a caseless pattern sets one bit and not sixteen.
const FOLD: u32 = u32::from_ne_bytes([CASE_BIT; WINDOW]);
/// A prime near 2^32 divided by the golden ratio.
const MULTIPLIER: u32 = 0x9e37_79b1;

/// One bit for each position that was tested, the first lowest.
#[derive(Clone, Copy, Default)]
pub(super) struct Hits {
    /// Passed filter 1.
    pub(super) short: u64,
    /// Passed filters 2 and 3.
    pub(super) long: u64,
}

#[derive(Clone)]
pub(super) struct Filters {
    /// Filters 1 and 2. A table under the full size ignores the top bits of the second byte.
    pairs: Table,
    /// Filter 3.
    hashes: Table,
    /// Turns a product into the index of a bit in `hashes`.
    hash_shift: u32,
}

impl Filters {
    pub(super) fn new(patterns: &[Pattern]) -> Self {
        let short = patterns.iter().filter(|pattern| is_short(pattern)).count();
        let long = patterns.len() - short;
        // A false hit in filter 1 costs more than one in filter 2, which has another filter behind it.
        let pair_bits =
            index_bits(short.saturating_mul(4096).max(long.saturating_mul(1024)), 13, 16);
        let hash_bits = index_bits(long.saturating_mul(128), 12, 19);
        let mut filters = Self {
            pairs: Table::new(pair_bits - 4),
            hashes: Table::new(hash_bits - 5),
            hash_shift: u32::BITS - hash_bits,
        };
        patterns.iter().for_each(|pattern| filters.insert(pattern));
        filters
    }

    fn insert(&mut self, pattern: &Pattern) {
        let cases = |byte: u8| [byte, byte ^ pattern.ignored_bits(byte)];
        let bit = if is_short(pattern) { TOP_BIT >> SHORT_SHIFT } else { TOP_BIT };
        for first in cases(pattern.bytes[0]) {
            let insert_pair = |second: u8| {
                let pair = u32::from(u16::from_le_bytes([first, second]));
                self.pairs.insert(pair >> 4, bit >> (pair & 15));
            };
            match pattern.bytes.get(1) {
                Some(&second) => cases(second).into_iter().for_each(insert_pair),
                None => (0..=u8::MAX).for_each(insert_pair),
            }
        }
        if let Some(&window) = pattern.bytes.first_chunk() {
            let hash = self.hash(u32::from_le_bytes(window));
            self.hashes.insert(hash >> 5, TOP_BIT >> (hash & 31));
        }
    }

    #[inline(always)]
    fn hash(&self, window: u32) -> u32 {
        (window | FOLD).wrapping_mul(MULTIPLIER) >> self.hash_shift
    }

    /// Tests one position. Filter 3 is always read: that costs less than a branch that is hard to predict.
    #[inline(always)]
    pub(super) fn test(&self, window: u32) -> Hits {
        let pair = self.pairs.get(window >> 4) << (window & 15);
        let hash = self.hash(window);
        let third = self.hashes.get(hash >> 5) << (hash & 31);
        Hits { short: u64::from(pair << SHORT_SHIFT >> 31), long: u64::from((pair & third) >> 31) }
    }

    /// Tests the first `VECTORS * S::LANES` positions of `input`.
    #[inline(always)]
    pub(super) fn test_vectors<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        input: &[u8],
    ) -> Hits {
        let input = &input[..VECTORS * S::LANES + WINDOW - 1];
        let mut windows = [simd.splat(0); VECTORS];
        let mut hits = Hits::default();
        for (index, window) in windows.iter_mut().enumerate() {
            let first = index * S::LANES;
            *window = simd.windows(&input[first..]);
            let words = simd.gather(&self.pairs, simd.shift_right(*window, simd.splat(4)));
            let long = simd.shift_left(words, simd.and(*window, simd.splat(15)));
            let short = simd.shift_left(long, simd.splat(SHORT_SHIFT));
            hits.short |= u64::from(simd.top_bits(short)) << first;
            hits.long |= u64::from(simd.top_bits(long)) << first;
        }
        if hits.long == 0 {
            return hits;
        }
        // Every lane goes through filter 3: that is cheaper than packing those that passed filter 2.
        let mut third = 0;
        for (index, &window) in windows.iter().enumerate() {
            let product = simd.multiply(simd.or(window, simd.splat(FOLD)), simd.splat(MULTIPLIER));
            let hash = simd.shift_right(product, simd.splat(self.hash_shift));
            let words = simd.gather(&self.hashes, simd.shift_right(hash, simd.splat(5)));
            let passed = simd.shift_left(words, simd.and(hash, simd.splat(31)));
            third |= u64::from(simd.top_bits(passed)) << (index * S::LANES);
        }
        hits.long &= third;
        hits
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(self.pairs.words()) + size_of_val(self.hashes.words())
    }
}

/// The width of an index into `wanted` bits, kept from `least` to `most`.
fn index_bits(wanted: usize, least: u32, most: u32) -> u32 {
    wanted.clamp(1 << least, 1 << most).next_power_of_two().ilog2()
}
