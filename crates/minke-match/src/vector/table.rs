//! A table that any index can be looked up in.

/// Words whose count is a power of two. Indices wrap around, so a gather needs no bounds check.
#[derive(Clone)]
pub(crate) struct Table {
    /// From 1 to 2^31 words, a power of two. The vector gathers are sound because of this.
    words: Box<[u32]>,
}

impl Table {
    /// A table of `2^index_bits` zeros.
    pub(crate) fn new(index_bits: u32) -> Self {
        assert!(index_bits < 32, "a gather reads its indices as signed");
        Self { words: vec![0; 1 << index_bits].into() }
    }

    /// Sets `bits` in the word at `index`.
    pub(crate) fn insert(&mut self, index: u32, bits: u32) {
        self.words[(index & self.index_mask()) as usize] |= bits;
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: u32) -> u32 {
        self.words[index as usize & (self.words.len() - 1)]
    }

    /// The bits of an index that count.
    #[inline(always)]
    pub(super) fn index_mask(&self) -> u32 {
        (self.words.len() - 1) as u32
    }

    #[inline(always)]
    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }
}
