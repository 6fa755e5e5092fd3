//! Sets of byte values.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ByteSet(u128, u128);

impl ByteSet {
    pub(crate) const NONE: Self = Self(0, 0);
    pub(crate) const ALL: Self = Self::NONE.complement();
    pub(crate) const DIGITS: Self = Self::range(b'0', b'9');
    pub(crate) const LOWER: Self = Self::range(b'a', b'z');
    pub(crate) const UPPER: Self = Self::range(b'A', b'Z');
    pub(crate) const ALPHANUMERIC: Self = Self::DIGITS.or(Self::LOWER).or(Self::UPPER);
    pub(crate) const WORD: Self = Self::ALPHANUMERIC.or(Self::of(b"_"));
    pub(crate) const SPACE: Self = Self::of(b" \t\n\x0b\x0c\r");
    pub(crate) const PRINTABLE: Self = Self::range(b' ', b'~');

    pub(crate) const fn one(byte: u8) -> Self {
        if byte < 128 { Self(1 << byte, 0) } else { Self(0, 1 << (byte - 128)) }
    }

    pub(crate) const fn of(bytes: &[u8]) -> Self {
        match bytes {
            [first, rest @ ..] => Self::one(*first).or(Self::of(rest)),
            [] => Self::NONE,
        }
    }

    pub(crate) const fn range(first: u8, last: u8) -> Self {
        let (mut set, mut byte) = (Self::NONE, first as usize);
        while byte <= last as usize {
            set = set.or(Self::one(byte as u8));
            byte += 1;
        }
        set
    }

    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0, self.1 | other.1)
    }

    pub(crate) const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0, self.1 & other.1)
    }

    pub(crate) const fn complement(self) -> Self {
        Self(!self.0, !self.1)
    }

    /// The set with each letter in both cases.
    pub(crate) const fn caseless(self) -> Self {
        Self(self.0 | (self.0 & Self::UPPER.0) << 32 | (self.0 & Self::LOWER.0) >> 32, self.1)
    }

    pub(crate) const fn is_empty(self) -> bool {
        self.0 | self.1 == 0
    }

    pub(crate) const fn contains(self, byte: u8) -> bool {
        !self.and(Self::one(byte)).is_empty()
    }

    pub(crate) const fn len(self) -> usize {
        (self.0.count_ones() + self.1.count_ones()) as usize
    }

    /// The member that has `rank` smaller ones. There must be one.
    pub(crate) fn nth(self, rank: usize) -> u8 {
        let (mut bits, base, rank) = match rank.checked_sub(self.0.count_ones() as usize) {
            Some(rank) => (self.1, 128, rank),
            None => (self.0, 0, rank),
        };
        for _ in 0..rank {
            bits &= bits - 1;
        }
        base + bits.trailing_zeros() as u8
    }
}
