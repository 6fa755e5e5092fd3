//! Seeded random bytes.

/// SplitMix64.
pub(super) struct Random(pub(super) u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub(super) fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    pub(super) fn bytes(&mut self, length: usize) -> Vec<u8> {
        std::iter::repeat_with(|| self.next().to_le_bytes()).flatten().take(length).collect()
    }

    /// `count` strings, each with one of `lengths`.
    pub(super) fn strings(
        &mut self,
        count: usize,
        lengths: std::ops::Range<usize>,
    ) -> Vec<Vec<u8>> {
        let string = |_| {
            let length = lengths.start + self.below(lengths.len());
            self.bytes(length)
        };
        (0..count).map(string).collect()
    }
}
