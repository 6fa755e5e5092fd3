//! Skips the positions at which no pattern of one to three bytes starts.

use std::array::from_fn;

use super::sweep::{Candidates, Filter, Step, Sweeper};
use super::tiny::{DEPTH, Spelling};
use crate::vector::{Simd, Table};

/// Up to this many spellings, classes of nibbles let little through that does not match.
const FEW: usize = 24;

#[derive(Clone)]
pub(super) enum TinyFilter {
    Nibbles(Nibbles),
    Pairs(Pairs),
}

impl TinyFilter {
    pub(super) fn new(spellings: &[Spelling]) -> Self {
        if spellings.len() <= FEW {
            Self::Nibbles(Nibbles::new(spellings))
        } else {
            Self::Pairs(Pairs::new(spellings))
        }
    }

    #[inline(always)]
    pub(super) fn sweep(&self, sweeper: &Sweeper<impl Simd>, candidates: &mut Candidates) {
        match self {
            Self::Nibbles(nibbles) => sweeper.sweep(nibbles, candidates),
            Self::Pairs(pairs) => sweeper.sweep(pairs, candidates),
        }
    }

    pub(super) fn memory_usage(&self) -> usize {
        match self {
            Self::Nibbles(_) => 0,
            Self::Pairs(pairs) => size_of_val(pairs.0.words()),
        }
    }
}

/// For each of the three bytes and each of its halves, a bit for each of eight classes of patterns
/// that may have it. It needs only shuffles.
#[derive(Clone)]
pub(super) struct Nibbles([[[u8; 16]; 2]; DEPTH]);

impl Nibbles {
    /// Puts each spelling in the one of eight classes whose share of all inputs grows least by it.
    fn new(spellings: &[Spelling]) -> Self {
        type Class = [[u16; 2]; DEPTH];
        let size = |class: &Class| {
            class.as_flattened().iter().map(|halves| halves.count_ones()).product::<u32>()
        };
        let mut classes = [Class::default(); 8];
        let mut shortest_first = spellings.to_vec();
        shortest_first.sort_by_key(|spelling| spelling.bytes.iter().flatten().count());
        for spelling in shortest_first {
            let halves = spelling.bytes.map(|byte| {
                byte.map_or([u16::MAX; 2], |byte| [1 << (byte & 15), 1 << (byte >> 4)])
            });
            let joined = |class: &Class| -> Class {
                from_fn(|at| from_fn(|half| class[at][half] | halves[at][half]))
            };
            if let Some(class) =
                classes.iter_mut().min_by_key(|class| size(&joined(class)) - size(class))
            {
                *class = joined(class);
            }
        }
        let having = |at: usize, half: usize, value: usize| {
            classes.iter().rfold(0, |bits, class| bits << 1 | (class[at][half] >> value & 1) as u8)
        };
        Self(from_fn(|at| from_fn(|half| from_fn(|value| having(at, half, value)))))
    }
}

impl Filter for Nibbles {
    type Words<S: Simd> = ();

    #[inline(always)]
    fn fetch<S: Simd>(&self, _: S, _: &[u8]) {}

    #[inline(always)]
    fn sift<S: Simd>(&self, mut step: Step<S>, (): ()) {
        let simd = step.simd;
        let mut classes = simd.splat(u32::MAX);
        for (at, &[low, high]) in self.0.iter().enumerate() {
            let bytes = step.load(at);
            let high = simd.look_up_nibbles(high, simd.shift_right(bytes, simd.splat(4)));
            classes = simd.and(classes, simd.and(simd.look_up_nibbles(low, bytes), high));
        }
        step.note_bits(simd.nonzero_bytes(classes));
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
