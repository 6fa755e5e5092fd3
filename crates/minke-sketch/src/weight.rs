/// What is counted for a key: a `u64`, or an array of them. The first number ranks the keys.
pub trait Weight: Lanes {}

impl Weight for u64 {}
impl<const N: usize> Weight for [u64; N] {}

/// It cannot be named outside the crate, which seals [`Weight`].
pub trait Lanes: Copy + Send + Sync {
    const COUNT: usize;

    fn lane(&self, index: usize) -> u64;

    fn from_lanes(lane: impl FnMut(usize) -> u64) -> Self;

    #[inline]
    fn zero() -> Self {
        const { assert!(Self::COUNT > 0, "a weight needs a number") };
        Self::from_lanes(|_| 0)
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        Self::from_lanes(|index| self.lane(index).saturating_add(other.lane(index)))
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        Self::from_lanes(|index| self.lane(index).saturating_sub(other.lane(index)))
    }

    #[inline]
    fn least(self, other: Self) -> Self {
        Self::from_lanes(|index| self.lane(index).min(other.lane(index)))
    }

    #[inline]
    fn most(self, other: Self) -> Self {
        Self::from_lanes(|index| self.lane(index).max(other.lane(index)))
    }

    fn is_zero(&self) -> bool {
        (0..Self::COUNT).all(|index| self.lane(index) == 0)
    }
}

impl Lanes for u64 {
    const COUNT: usize = 1;

    #[inline]
    fn lane(&self, _: usize) -> u64 {
        *self
    }

    #[inline]
    fn from_lanes(mut lane: impl FnMut(usize) -> u64) -> Self {
        lane(0)
    }
}

impl<const N: usize> Lanes for [u64; N] {
    const COUNT: usize = N;

    #[inline]
    fn lane(&self, index: usize) -> u64 {
        self[index]
    }

    #[inline]
    fn from_lanes(lane: impl FnMut(usize) -> u64) -> Self {
        std::array::from_fn(lane)
    }
}
