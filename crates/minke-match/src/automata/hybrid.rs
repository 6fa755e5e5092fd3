//! HYBRID, from the same paper as [`pfac`](super::pfac): a filter in the manner of DFC, and a PFAC
//! walk from each position that passes it.
//!
//! The filter is indexed by a multiplicative hash of three bytes. A one-byte pattern would enter
//! it 65,536 times and fill it, so patterns under three bytes have a direct filter of their own.

use std::convert::Infallible;
use std::ops::ControlFlow;

use super::Pfac;
use crate::dfc::PairFilter;
use crate::pattern::fold_case;
use crate::verify::load;
use crate::{BuildError, Match, Pattern};

/// The bytes that the filter hashes.
const HASHED: usize = 3;

/// The width of a hash, for a filter of 32 KiB.
const HASH_BITS: u32 = 18;

const FILTER_BYTES: usize = (1 << HASH_BITS) / 8;

#[derive(Clone)]
pub(crate) struct Hybrid {
    hashed: Box<[u8; FILTER_BYTES]>,
    short: PairFilter,
    pfac: Pfac,
}

/// Hashes the low three bytes of `word`, in either case.
#[inline(always)]
fn hash(word: u64) -> usize {
    let product = ((fold_case(word) as u32) << 8).wrapping_mul(0x9e37_79b1);
    (product >> (u32::BITS - HASH_BITS)) as usize
}

impl Hybrid {
    pub(crate) fn new(patterns: &[Pattern]) -> Result<Self, BuildError> {
        let (mut hashed, mut short) = (Box::new([0; FILTER_BYTES]), PairFilter::new());
        for pattern in patterns {
            if pattern.bytes.len() < HASHED {
                short.insert(*pattern, 0);
            } else {
                let bit = hash(load(pattern.bytes, 0));
                hashed[bit / 8] |= 1 << (bit % 8);
            }
        }
        Ok(Self { hashed, short, pfac: Pfac::new(patterns)? })
    }

    pub(crate) fn try_for_each<B>(
        &self,
        haystack: &[u8],
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        self.filter(haystack, |start| self.pfac.walk(haystack, start, report))
    }

    /// Counts the walks that a search would start.
    pub(crate) fn count_candidates(&self, haystack: &[u8]) -> usize {
        let mut count = 0;
        let ControlFlow::<Infallible>::Continue(()) = self.filter(haystack, |_| {
            count += 1;
            ControlFlow::Continue(())
        });
        count
    }

    #[inline(always)]
    fn filter<B>(
        &self,
        haystack: &[u8],
        mut passed: impl FnMut(usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let has_short = self.short.set_bits() != 0;
        for start in 0..haystack.len() {
            let word = load(haystack, start);
            let bit = hash(word);
            if (self.hashed[bit / 8] >> (bit % 8) & 1 != 0) | (has_short && self.short.test(word)) {
                passed(start)?;
            }
        }
        ControlFlow::Continue(())
    }

    pub(crate) fn memory_usage(&self) -> usize {
        FILTER_BYTES + self.short.memory_usage() + self.pfac.memory_usage()
    }
}
