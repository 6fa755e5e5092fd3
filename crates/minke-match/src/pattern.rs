//! What is searched for, and what is found.

/// A literal to search for: one byte or more, of any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pattern<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) caseless: bool,
}

impl<'a> Pattern<'a> {
    /// A pattern that matches exactly these bytes. A matcher keeps its own copy of them.
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, caseless: false }
    }

    /// Sets whether the pattern's ASCII letters match in either case.
    #[must_use]
    pub const fn caseless(self, caseless: bool) -> Self {
        Self { caseless, ..self }
    }

    /// What is searched for.
    pub const fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The bits in which input may differ from `byte`, one of this pattern's bytes, and still match.
    pub(crate) fn ignored_bits(self, byte: u8) -> u8 {
        if self.caseless && byte.is_ascii_alphabetic() { CASE_BIT } else { 0 }
    }
}

/// The bit that tells an ASCII letter's two cases apart.
const CASE_BIT: u8 = 0x20;

/// The bit above [`CASE_BIT`], which every ASCII letter has.
pub(crate) const LETTER_BIT: u8 = 0x40;

/// Makes eight bytes the same in either case, for hashing. Some other bytes merge too (`[` and `{`),
/// but not those that fill real input: zero and space stay apart.
#[inline(always)]
pub(crate) fn fold_case(word: u64) -> u64 {
    word | (word & u64::from_ne_bytes([LETTER_BIT; 8])) >> 1
}

/// One occurrence of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Match {
    pub(crate) pattern: usize,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Match {
    /// The pattern's position among those that the matcher was built from, from zero.
    #[inline]
    pub fn pattern(&self) -> usize {
        self.pattern
    }

    /// The offset of the occurrence's first byte in the haystack.
    #[inline]
    pub fn start(&self) -> usize {
        self.start
    }

    /// The offset just past the occurrence's last byte.
    #[inline]
    pub fn end(&self) -> usize {
        self.end
    }
}
