//! Keeps a few greedy connections from using up a memory cap that all share.

/// An ordinary connection seldom holds more: a flight of segments, or a message's head.
const MODEST_BYTES: usize = 32 << 10;

/// How much of `cap` may be in use for a connection to hold `bytes`. The last quarter is for modest ones.
#[inline]
pub const fn share_of_cap(cap: usize, bytes: usize) -> usize {
    if bytes > MODEST_BYTES { cap - cap / 4 } else { cap }
}
