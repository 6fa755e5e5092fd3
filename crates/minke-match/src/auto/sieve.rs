//! The first round: one table lookup for each two bytes of input, in vector lanes.
//!
//! The four bytes after a sample choose a word. Each key sets four bits in its word, one in each
//! byte, chosen by the low halves of the key's last four bytes. So a single lookup tests all four
//! shapes, each with a byte shuffle and no hashing, and case makes no difference.

use super::alphabet::{Alphabet, MOST_SAMPLES};
use super::keys::Key;
use super::shape::Shape;
use super::sweep::{Candidate, Candidates, Filter, PASSED, Step, Sweeper, position};
use crate::Pattern;
use crate::vector::{Simd, Table};
use crate::verify::load;

/// The bit that each low half of a byte stands for. Halves that share a bit are seldom both common.
const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 64, 128, 1, 32, 4, 16, 2, 8];
const MULTIPLIER: u32 = 0x9e37_79b1;

#[derive(Clone)]
pub(super) struct Sieve {
    words: Table,
    shift: u32,
    /// The bits of the four bytes after a sample that choose the word.
    gram_mask: u32,
    /// Whether a key may lie in a run of one byte. If none does, no sample there passes.
    has_runs: bool,
    alphabet: Option<Alphabet>,
}

impl Sieve {
    pub(super) fn new(patterns: &[Pattern], keys: &[Key]) -> Self {
        // Words are spent freely while they fit the nearest cache, and then one for each key.
        let log = keys.len().next_power_of_two().ilog2();
        let bits = (log + 4).clamp(6, 13).max(log);
        // An early key does not know the fourth byte, and is entered for each value that counts.
        let early = keys.iter().filter(|key| key.shape == Shape::Early).count();
        let affordable = keys.len() / 4 / early.max(1);
        let last_mask = (1 << affordable.max(1).ilog2().min(5)) - 1;
        let gram_mask = if early == 0 { 0xdfdf_dfdf } else { last_mask << 24 | 0x00df_dfdf };
        let has_runs = keys.iter().any(|key| key.starts_with_run(patterns));
        let mut sieve = Self {
            words: Table::new(bits),
            shift: 32 - bits,
            gram_mask,
            has_runs,
            alphabet: Alphabet::of(patterns, keys),
        };
        // A large table is far from the cache, and a loop that only inserts waits for many words at once.
        let mut entries = Vec::new();
        for keys in keys.chunks(256) {
            for key in keys {
                let after_sample = |distance: usize| {
                    load(
                        patterns[key.pattern as usize].bytes,
                        distance.wrapping_add_signed(key.sample()),
                    ) as u32
                };
                let bits = bits_of(after_sample(key.shape.tested()));
                let unknown = if key.shape == Shape::Early { last_mask } else { 0 };
                entries.extend(
                    (0..=unknown).map(|last| (sieve.index(after_sample(1) ^ last << 24), bits)),
                );
            }
            entries.drain(..).for_each(|(index, bits)| sieve.words.insert(index, bits));
        }
        sieve
    }

    /// Adds the block's samples that pass to `candidates`.
    #[inline(always)]
    pub(super) fn sweep(
        &self,
        sweeper: &Sweeper<impl Simd>,
        input: &[u8],
        candidates: &mut Candidates,
    ) {
        if let Some(alphabet) = self.alphabet.as_ref().filter(|_| Alphabet::may_thin_out(input)) {
            let mut samples = Candidates::new();
            sweeper.sweep(alphabet, &mut samples);
            if samples.len() <= MOST_SAMPLES {
                return self.test_each(input, &samples, candidates);
            }
        }
        sweeper.sweep(self, candidates);
    }

    #[inline(never)]
    fn test_each(&self, input: &[u8], samples: &[Candidate], candidates: &mut Candidates) {
        let mut candidates = candidates.writer();
        for &sample in samples {
            let after = load(input, position(sample) + 1);
            let (word, bytes) = (
                self.words.words()[self.index(after as u32) as usize],
                u128::from(after) << 8 | u128::from(input[position(sample)]),
            );
            let passes = |shape: Shape| {
                u32::from(bits_of((bytes >> (8 * shape.tested())) as u32) & !word == 0)
                    << shape as u32
            };
            let shapes = Shape::ALL.into_iter().fold(0, |shapes, shape| shapes | passes(shape));
            candidates.push_if(shapes != 0, sample | (shapes * FIRST_SHAPE));
        }
    }

    #[inline(always)]
    fn index(&self, gram: u32) -> u32 {
        (gram & self.gram_mask).wrapping_mul(MULTIPLIER) >> self.shift
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(self.words.words())
    }
}

#[inline(always)]
fn bits_of(bytes: u32) -> u32 {
    u32::from_le_bytes(bytes.to_le_bytes().map(|byte| BITS[usize::from(byte & 15)]))
}

impl Filter for Sieve {
    type Words<S: Simd> = [S::Vector; 2];

    #[inline(always)]
    fn fetch<S: Simd>(&self, simd: S, bytes: &[u8]) -> [S::Vector; 2] {
        let mut words = [simd.splat(0); 2];
        for sample in [0, 2] {
            let grams = simd.and(simd.load(&bytes[sample + 1..]), simd.splat(self.gram_mask));
            let hashes = simd.multiply(grams, simd.splat(MULTIPLIER));
            words[sample / 2] =
                simd.gather(&self.words, simd.shift_right(hashes, simd.splat(self.shift)));
        }
        words
    }

    #[inline(always)]
    fn sift<S: Simd>(&self, mut step: Step<S>, words: [S::Vector; 2]) {
        let simd = step.simd;
        for sample in [0, 2] {
            let words = words[sample / 2];
            let changes = simd.xor(step.load(sample), step.load(sample + 1));
            let changes = simd.or(changes, simd.splat(self.has_runs.into()));
            let words = simd.xor(words, simd.if_has_all(simd.splat(0), changes, words));
            let mut verdicts = simd.splat(0);
            for shape in Shape::ALL {
                let wanted = simd.look_up_nibbles(BITS, step.load(sample + shape.tested()));
                verdicts = simd.or(
                    verdicts,
                    simd.if_has_all(
                        words,
                        wanted,
                        simd.splat(PASSED | FIRST_SHAPE << shape as u32),
                    ),
                );
            }
            step.note_lanes(sample, verdicts);
        }
    }
}

/// A candidate has a bit for each shape that may be there, from this one up.
const FIRST_SHAPE: u32 = 1 << 16;

/// One of the shapes that may be at a candidate, and the candidate for the others, if any.
#[inline(always)]
pub(super) fn take_shape(candidate: Candidate) -> (Shape, Candidate, bool) {
    let shapes = candidate & !(FIRST_SHAPE - 1);
    let first = shapes & shapes.wrapping_neg();
    (Shape::ALL[shapes.trailing_zeros() as usize % 4], candidate ^ first, shapes ^ first != PASSED)
}

#[inline(always)]
pub(super) fn has_shape(candidate: Candidate, shape: Shape) -> bool {
    candidate & FIRST_SHAPE << shape as u32 != 0
}
