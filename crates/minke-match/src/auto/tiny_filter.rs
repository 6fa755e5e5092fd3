//! Skips the positions at which no pattern of one to three bytes starts.

use super::nibbles::{Gram, Nibbles};
use super::sweep::{Candidates, Filter, Step, Sweeper};
use super::tiny::Spelling;
use crate::vector::{Simd, Table};

/// Up to this many spellings, one bank of nibbles lets little through that does not match.
const FEW: usize = 24;
/// More get a bank for each this many, and keep them if they pass less than the share of positions
/// below. At that rate the candidates cost what the lookups of [`Pairs`] do.
const SPELLINGS_IN_A_BANK: usize = 20;
const MOST_BANKS: usize = 6;
const HIGHEST_PASS_RATE: f32 = 0.03;

#[derive(Clone)]
pub(super) enum TinyFilter {
    Nibbles(Nibbles),
    Pairs(Pairs),
}

impl TinyFilter {
    pub(super) fn new(spellings: &[Spelling]) -> Self {
        let gram = |spelling: &Spelling| {
            Gram::new(&spelling.bytes.into_iter().flatten().collect::<Vec<u8>>(), |_| 0)
        };
        let nibbles =
            |banks| Nibbles::new(&spellings.iter().map(gram).collect::<Vec<_>>(), banks).0;
        if spellings.len() <= FEW {
            return Self::Nibbles(nibbles(1));
        }
        let banks = spellings.len().div_ceil(SPELLINGS_IN_A_BANK);
        (banks <= MOST_BANKS)
            .then(|| nibbles(banks))
            .filter(|nibbles| nibbles.pass_rate() < HIGHEST_PASS_RATE)
            .map_or_else(|| Self::Pairs(Pairs::new(spellings)), Self::Nibbles)
    }

    #[inline(always)]
    pub(super) fn sweep(&self, sweeper: &Sweeper<impl Simd>, candidates: &mut Candidates) {
        match self {
            Self::Nibbles(nibbles) => nibbles.sweep(sweeper, candidates),
            Self::Pairs(pairs) => sweeper.sweep(pairs, candidates),
        }
    }

    pub(super) fn memory_usage(&self) -> usize {
        match self {
            Self::Nibbles(nibbles) => nibbles.memory_usage(),
            Self::Pairs(pairs) => size_of_val(pairs.0.words()),
        }
    }
}

/// A bit for each pair of bytes, looked up at every position. A pattern of three bytes sets a bit
/// in its pair's word that a hash of all three chooses.
#[derive(Clone)]
pub(super) struct Pairs(Table);

impl Pairs {
    const WORD_BITS: u32 = 11;
    /// Its trailing zeros push the fourth byte of a window out of the product.
    const MULTIPLIER: u32 = 0x9e_3779 << 8;

    fn new(spellings: &[Spelling]) -> Self {
        let mut words = Table::new(Self::WORD_BITS);
        for Spelling { bytes, .. } in spellings {
            for second in bytes[1].map_or(0..=u8::MAX, |byte| byte..=byte) {
                let window =
                    u32::from_le_bytes([bytes[0].unwrap_or(0), second, bytes[2].unwrap_or(0), 0]);
                let from_top = if bytes[2].is_some() {
                    window.wrapping_mul(Self::MULTIPLIER) >> 27
                } else {
                    window >> Self::WORD_BITS
                };
                words.insert(window, 1 << (31 - from_top));
            }
        }
        Self(words)
    }
}

impl Filter for Pairs {
    type Words<S: Simd> = [S::Vector; 4];

    #[inline(always)]
    fn fetch<S: Simd>(&self, simd: S, bytes: &[u8]) -> [S::Vector; 4] {
        let mut words = [simd.splat(0); 4];
        for offset in [0, 1, 2, 3] {
            words[offset] = simd.gather(&self.0, simd.load(&bytes[offset..]));
        }
        words
    }

    #[inline(always)]
    fn sift<S: Simd>(&self, mut step: Step<S>, words: [S::Vector; 4]) {
        let simd = step.simd;
        for offset in [0, 1, 2, 3] {
            let windows = step.load(offset);
            let words = words[offset];
            let pair =
                simd.and(simd.shift_right(windows, simd.splat(Self::WORD_BITS)), simd.splat(31));
            let triple = simd
                .shift_right(simd.multiply(windows, simd.splat(Self::MULTIPLIER)), simd.splat(27));
            let either = simd.or(simd.shift_left(words, pair), simd.shift_left(words, triple));
            step.note_lanes(offset, simd.and(either, simd.splat(super::sweep::PASSED)));
        }
    }
}
