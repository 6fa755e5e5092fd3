//! The first round: one table lookup for each two bytes of input, in vector lanes.
//!
//! The three bytes after a sample choose a word. Each key sets four bits in its word, one in each
//! byte, chosen by the low halves of the key's last four bytes. So a single lookup tests all four
//! shapes, each with a byte shuffle and no hashing, and case makes no difference.

use super::keys::{Key, tunable};
use super::shape::Shape;
use super::{Samples, push_positions};
use crate::Pattern;
use crate::vector::{Simd, Table};
use crate::verify::load;

/// The bit that each low half of a byte stands for. Halves that share a bit are seldom both common.
const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 64, 128, 1, 32, 4, 16, 2, 8];
const MULTIPLIER: u32 = 0x9e37_79b1;
/// How far past a sample the widest shape reaches.
const REACH: usize = 9;

#[derive(Clone)]
pub(super) struct Sieve {
    words: Table,
    shift: u32,
    /// The bits of the four bytes after a sample that choose the word.
    gram_mask: u32,
}

impl Sieve {
    pub(super) fn new(patterns: &[Pattern], keys: &[Key]) -> Self {
        let bits = (keys.len() * tunable("SIEVE", 16) as usize)
            .next_power_of_two()
            .ilog2()
            .clamp(6, 13)
            .max((keys.len() * tunable("SIEVE2", 4) as usize / 4).next_power_of_two().ilog2());
        let is_early = |key: &Key| key.shape == Shape::Early;
        let gram_mask = if keys.iter().any(is_early) { 0x00df_dfdf } else { 0xdfdf_dfdf };
        let mut sieve = Self { words: Table::new(bits), shift: 32 - bits, gram_mask };
        for key in keys {
            let after_sample = |distance: usize| {
                load(
                    patterns[key.pattern as usize].bytes,
                    distance.wrapping_add_signed(key.sample()),
                ) as u32
            };
            let tested = after_sample(key.shape.tested()).to_le_bytes();
            let bits = u32::from_le_bytes(tested.map(|byte| BITS[usize::from(byte & 15)]));
            sieve.words.insert(sieve.index(after_sample(1)), bits);
        }
        sieve
    }

    #[inline(always)]
    fn index(&self, gram: u32) -> u32 {
        (gram & self.gram_mask).wrapping_mul(MULTIPLIER) >> self.shift
    }

    /// Without vectors the second round is the cheaper judge of all but empty words.
    #[inline(always)]
    pub(super) fn sift_scalar(&self, input: &[u8], from: usize, end: usize, samples: &mut Samples) {
        let mut samples = samples.writer();
        for sample in (from..end).step_by(2) {
            samples.push_if(
                self.words.get(self.index(load(input, sample + 1) as u32)) != 0,
                sample as u16,
            );
        }
    }

    /// Notes the even positions before `end` that may be a key's sample.
    #[inline(always)]
    pub(super) fn sift<S: Simd>(&self, simd: S, input: &[u8], end: usize, samples: &mut Samples) {
        let step = 4 * S::LANES;
        // The last step may go back over the one before, so as not to read past the input.
        let Some(last_step) = input.len().checked_sub(step - 2 + REACH).map(|last| last & !1)
        else {
            return self.sift_scalar(input, 0, end, samples);
        };
        let mut writer = samples.writer();
        let mut done = 0;
        while done < end && done <= last_step {
            let passed = self.test_step(simd, &input[done..][..step - 2 + REACH]);
            for (half, passed) in passed.into_iter().enumerate() {
                push_positions::<4, _>(&mut writer, done + 2 * half, passed, S::LANES);
            }
            done += step;
        }
        if done < end && done < last_step + step {
            let passed = self.test_step(simd, &input[last_step..][..step - 2 + REACH]);
            for (half, passed) in passed.into_iter().enumerate() {
                let first = last_step + 2 * half;
                let repeated = done.saturating_sub(first).div_ceil(4);
                push_positions::<4, _>(
                    &mut writer,
                    first,
                    passed >> repeated << repeated,
                    S::LANES,
                );
            }
            done = last_step + step;
        }
        drop(writer);
        self.sift_scalar(input, done, end, samples);
    }

    /// A bit for each of the samples 0, 4, 8 and so on, and for each of 2, 6, 10 and so on.
    #[inline(always)]
    fn test_step<S: Simd>(&self, simd: S, input: &[u8]) -> [u32; 2] {
        [self.test_lanes(simd, input), self.test_lanes(simd, &input[2..])]
    }

    #[inline(always)]
    fn test_lanes<S: Simd>(&self, simd: S, input: &[u8]) -> u32 {
        let grams = simd.and(simd.load(&input[1..]), simd.splat(self.gram_mask));
        let hashes = simd.multiply(grams, simd.splat(MULTIPLIER));
        let words = simd.gather(&self.words, simd.shift_right(hashes, simd.splat(self.shift)));
        let mut wanted = [words; 4];
        for (wanted, shape) in wanted.iter_mut().zip(Shape::ALL) {
            *wanted = simd.look_up_nibbles(BITS, simd.load(&input[shape.tested()..]));
        }
        simd.has_any_of(words, wanted)
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(self.words.words())
    }
}
