//! Spares the sieve most of its lookups where the keys are text and the input is not.
//!
//! The high halves of text's bytes have few values. In compressed data, about one sample in thirty lies among four such
//! bytes. Those few are found with shuffles, and then tested one at a time.

use super::keys::Key;
use super::sweep::{BLOCK, Filter, PASSED, Step};
use crate::Pattern;
use crate::vector::Simd;
use crate::verify::load;

/// With more high halves, too many samples pass.
const MOST_HALVES: usize = 7;
/// Past this many samples in a block, the sieve's own sweep is quicker.
pub(super) const MOST_SAMPLES: usize = BLOCK / 12;

/// All ones for each high half that some key has.
#[derive(Clone)]
pub(super) struct Alphabet([u8; 16]);

impl Alphabet {
    /// `None` unless the keys are within a small part of ASCII.
    pub(super) fn of(patterns: &[Pattern], keys: &[Key]) -> Option<Self> {
        let mut halves = [0; 16];
        for key in keys {
            let pattern = patterns[key.pattern as usize];
            for &byte in &pattern.bytes[key.offset.into()..][..4] {
                let cases = [byte, byte ^ pattern.ignored_bits(byte)];
                byte.is_ascii()
                    .then(|| cases.map(|case| halves[usize::from(case >> 4)] = u8::MAX))?;
            }
        }
        (halves.iter().filter(|&&half| half != 0).count() <= MOST_HALVES).then_some(Self(halves))
    }

    /// A guess, from two words in the block. It decides only which way is taken.
    #[inline(always)]
    pub(super) fn may_thin_out(input: &[u8]) -> bool {
        let is_binary = |at: usize| load(input, at) & 0x8080_8080_8080_8080 != 0;
        let length = input.len().min(BLOCK);
        is_binary(length / 8) & is_binary(length / 8 * 7)
    }
}

impl Filter for Alphabet {
    type Words<S: Simd> = ();

    #[inline(always)]
    fn fetch<S: Simd>(&self, _: S, _: &[u8]) {}

    /// A key's first four bytes start at its sample, or one later.
    #[inline(always)]
    fn sift<S: Simd>(&self, mut step: Step<S>, (): ()) {
        let simd = step.simd;
        for sample in [0, 2] {
            let mut verdicts = simd.splat(0);
            for lead in [0, 1] {
                let known = simd.look_up_nibbles(
                    self.0,
                    simd.shift_right(step.load(sample + lead), simd.splat(4)),
                );
                verdicts = simd
                    .or(verdicts, simd.if_has_all(known, simd.splat(u32::MAX), simd.splat(PASSED)));
            }
            step.note_lanes(sample, verdicts);
        }
    }
}
