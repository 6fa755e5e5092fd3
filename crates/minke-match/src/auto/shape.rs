//! The kinds of key, and where each lies relative to a sample.

use crate::pattern::fold_case;

/// Patterns shorter than this have no key.
pub(super) const MIN_KEYED: usize = 4;

/// All shapes contain the three bytes after the sample, which choose the sieve's word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// Four bytes, from the sample itself. It gives a pattern of four bytes its second alignment.
    Early,
    /// Four, six or eight bytes, from the byte after the sample.
    Four,
    Six,
    Eight,
}

impl Shape {
    pub(super) const ALL: [Self; 4] = [Self::Early, Self::Four, Self::Six, Self::Eight];

    /// The widest shape that fits in a pattern at both an even and an odd offset.
    pub(super) const fn for_length(length: usize) -> Self {
        match length {
            0..=6 => Self::Four,
            7..=8 => Self::Six,
            _ => Self::Eight,
        }
    }

    /// How far after the sample the key starts.
    pub(super) const fn lead(self) -> usize {
        if matches!(self, Self::Early) { 0 } else { 1 }
    }

    pub(super) const fn width(self) -> usize {
        match self {
            Self::Early | Self::Four => 4,
            Self::Six => 6,
            Self::Eight => 8,
        }
    }

    /// How far after the sample the four bytes start that the sieve tests: the key's last.
    pub(super) const fn tested(self) -> usize {
        self.lead() + self.width() - 4
    }

    /// Hashes the key at the start of `word`, whatever its case. The high bits are the good ones.
    #[inline(always)]
    pub(super) fn hash(self, word: u64) -> u64 {
        let multiplier: u64 = match self {
            Self::Early => 0xd6e8_feb8_6659_fd93,
            Self::Four => 0xa076_1d64_78bd_642f,
            Self::Six => 0xe703_7ed1_a0b4_28db,
            Self::Eight => 0x9e37_79b9_7f4a_7c15,
        };
        (fold_case(word) & (u64::MAX >> (64 - 8 * self.width()))).wrapping_mul(multiplier)
    }
}
