//! Sequence numbers, which wrap around.

use std::ops::{Add, Sub};

/// A TCP sequence number. Comparisons take the shorter way round the circle, so they are not `Ord`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sequence(pub u32);

impl Sequence {
    /// How far this lies after `other`; negative if it lies before.
    pub fn since(self, other: Self) -> i64 {
        i64::from(self.0.wrapping_sub(other.0).cast_signed())
    }

    pub fn is_after(self, other: Self) -> bool {
        self.since(other) > 0
    }

    /// Whether this lies in `first..=last`.
    pub fn is_within(self, first: Self, last: Self) -> bool {
        self.0.wrapping_sub(first.0) <= last.0.wrapping_sub(first.0)
    }

    pub fn later(self, other: Self) -> Self {
        if other.is_after(self) { other } else { self }
    }

    pub fn earlier(self, other: Self) -> Self {
        if self.is_after(other) { other } else { self }
    }
}

impl Add<usize> for Sequence {
    type Output = Self;

    fn add(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes as u32))
    }
}

impl Sub<usize> for Sequence {
    type Output = Self;

    fn sub(self, bytes: usize) -> Self {
        Self(self.0.wrapping_sub(bytes as u32))
    }
}
