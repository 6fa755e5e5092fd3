//! The direct filter: a bitmap that a few bytes of input index, without a hash.

use crate::Pattern;

/// Indexed by two bytes: 8 KiB.
pub(crate) type PairFilter = DirectFilter<{ 1 << 13 }>;

/// Indexed by three bytes: 2 MiB.
pub(super) type TripleFilter = DirectFilter<{ 1 << 21 }>;

/// Indexed by one byte: 32 bytes.
pub(super) type ByteFilter = DirectFilter<{ 1 << 5 }>;

/// A bitmap of `SIZE` bytes.
#[derive(Clone)]
pub(crate) struct DirectFilter<const SIZE: usize> {
    bits: Box<[u8; SIZE]>,
    set_bits: usize,
}

impl<const SIZE: usize> DirectFilter<SIZE> {
    /// The bytes in an index.
    pub(super) const WIDTH: usize = (8 * SIZE).ilog2() as usize / 8;

    pub(crate) fn new() -> Self {
        Self { bits: vec![0; SIZE].try_into().expect("the sizes agree"), set_bits: 0 }
    }

    /// This filter, with the segment at `offset` of each pattern added.
    pub(super) fn with<'a>(
        mut self,
        patterns: impl IntoIterator<Item = Pattern<'a>>,
        offset: usize,
    ) -> Self {
        patterns.into_iter().for_each(|pattern| self.insert(pattern, offset));
        self
    }

    /// Admits the segment at `offset` in each of its cases, and any byte past the pattern's end.
    pub(crate) fn insert(&mut self, pattern: Pattern, offset: usize) {
        let (mut fixed, mut free) = (0, 0);
        for place in 0..Self::WIDTH {
            let byte = pattern.bytes.get(offset + place);
            let (value, ignored) =
                byte.map_or((0, u8::MAX), |&byte| (byte, pattern.ignored_bits(byte)));
            fixed |= usize::from(value & !ignored) << (8 * place);
            free |= usize::from(ignored) << (8 * place);
        }
        // Counts down through the subsets of the free bits.
        let mut subset = free;
        loop {
            let index = fixed | subset;
            self.set_bits += usize::from(!self.test(index as u64));
            self.bits[index / 8] |= 1 << (index % 8);
            let Some(lower) = subset.checked_sub(1) else { return };
            subset = lower & free;
        }
    }

    /// Tests the low bytes of `word`.
    #[inline(always)]
    pub(crate) fn test(&self, word: u64) -> bool {
        self.bits[(word / 8) as usize % SIZE] >> (word % 8) & 1 != 0
    }

    /// Every index that passes.
    pub(super) fn indices(&self) -> impl Iterator<Item = u64> {
        let occupied = (0..).zip(self.bits.iter()).filter(|(_, bits)| **bits != 0);
        occupied.flat_map(|(byte, _)| 8 * byte..8 * byte + 8).filter(|&index| self.test(index))
    }

    pub(crate) fn set_bits(&self) -> usize {
        self.set_bits
    }

    pub(crate) fn memory_usage(&self) -> usize {
        SIZE
    }
}
