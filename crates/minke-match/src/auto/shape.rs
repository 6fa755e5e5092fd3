//! The kinds of key, and where each lies relative to a sample.

use crate::pattern::fold_case;

/// Patterns shorter than this have no key.
pub(super) const MIN_KEYED: usize = 4;

/// All shapes contain the three bytes after the sample, and all but `Early` the fourth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// Four bytes, from the sample itself. It gives any four bytes their second alignment.
    Early,
    /// Four, six or eight bytes, from the byte after the sample.
    Four,
    Six,
    Eight,
}

impl Shape {
    pub(super) const ALL: [Self; 4] = [Self::Early, Self::Four, Self::Six, Self::Eight];

    /// Whether a pattern of `length` bytes can have a key of this shape.
    pub(super) const fn suits(self, length: usize) -> bool {
        self.width() <= length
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
        // A multiplier's trailing zeros push the bytes after the key out of the product.
        const MULTIPLIERS: [u64; 4] =
            [0x6659_fd93 << 32, 0x78bd_642f << 32, 0x7ed1_a0b4_28db << 16, 0x9e37_79b9_7f4a_7c15];
        fold_case(word).wrapping_mul(MULTIPLIERS[self as usize])
    }
}
