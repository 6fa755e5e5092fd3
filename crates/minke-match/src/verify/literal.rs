//! Compares a pattern with the input, eight bytes at a time and without a branch on case.

use std::ops::Range;

use crate::Pattern;

/// The bytes that are compared at once.
pub(crate) const WORD: usize = 8;

/// Reads the eight bytes at `offset`, first byte lowest. Bytes past the end read as zero.
#[inline(always)]
pub(crate) fn load(bytes: &[u8], offset: usize) -> u64 {
    match bytes.get(offset..offset + WORD).and_then(<[u8]>::first_chunk) {
        Some(&word) => u64::from_le_bytes(word),
        None => load_at_end(bytes, offset),
    }
}

fn load_at_end(bytes: &[u8], offset: usize) -> u64 {
    let rest = bytes.get(offset..).unwrap_or_default();
    match bytes.last_chunk() {
        Some(&last) => u64::from_le_bytes(last).unbounded_shr(8 * (WORD - rest.len()) as u32),
        None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Up to eight bytes of a pattern.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    value: u64,
    /// The bits that must agree: not the case of a caseless letter, and nothing past the end.
    mask: u64,
}

impl Word {
    fn new(pattern: Pattern, offset: usize) -> Self {
        let bytes = pattern.bytes[offset..].iter().take(WORD);
        let mask = bytes.rfold(0, |mask, &byte| mask << 8 | u64::from(!pattern.ignored_bits(byte)));
        Self { value: load(pattern.bytes, offset) & mask, mask }
    }

    #[inline(always)]
    fn matches(self, input: u64) -> bool {
        input & self.mask == self.value
    }
}

/// A pattern, ready to be compared.
#[derive(Clone)]
pub(crate) struct Literal {
    /// The first word is kept here, because it settles most comparisons.
    head: Word,
    /// Where the other words start in the pool. They are aligned with the pattern's end, last first:
    /// patterns that begin alike tend to end differently.
    tail: u32,
    pub(crate) length: u32,
    /// The range of `Verifier::indices` to report.
    pub(crate) indices: Range<u32>,
}

impl Literal {
    pub(crate) fn new(pattern: Pattern, indices: Range<u32>, pool: &mut Vec<Word>) -> Self {
        let (length, tail) = (pattern.bytes.len(), pool.len() as u32);
        pool.extend(
            (1..length.div_ceil(WORD)).map(|word| Word::new(pattern, length - word * WORD)),
        );
        Self { head: Word::new(pattern, 0), tail, length: length as u32, indices }
    }

    /// Whether `input`, whose first word is `head`, starts with this pattern.
    #[inline(always)]
    pub(crate) fn is_prefix_of(&self, input: &[u8], head: u64, pool: &[Word]) -> bool {
        if !self.head.matches(head) {
            return false;
        }
        let Some(input) = input.get(..self.length as usize) else { return false };
        let (_, words) = input[1..].as_rchunks::<WORD>();
        let mut pairs = words.iter().rev().zip(&pool[self.tail as usize..]);
        pairs.all(|(&input, word)| word.matches(u64::from_le_bytes(input)))
    }
}
