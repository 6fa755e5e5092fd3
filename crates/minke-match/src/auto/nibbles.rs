//! A filter on three bytes that needs only shuffles, and so costs a tenth of a table lookup.
//!
//! Its entries are sorted into classes, eight to a bank. For each of the three bytes and each of its
//! halves, a table has a bit for each class that may have it. A class stays sharp for two or three
//! entries, or more if they are alike.

use std::array::from_fn;

use super::keys::{BACKGROUND, SURPRISE};
use super::sweep::{Candidates, Filter, Step, Sweeper};
use crate::vector::Simd;

pub(super) const WIDTH: usize = 3;
pub(super) const CLASSES: usize = 8;

/// The values that each half of each of three bytes may have.
#[derive(Clone, Copy, Default)]
pub(super) struct Gram([[u16; 2]; WIDTH]);

impl Gram {
    /// Up to three bytes, and anything after them. `ignored_bits` of each may differ.
    pub(super) fn new(bytes: &[u8], ignored_bits: impl Fn(u8) -> u8) -> Self {
        Self(from_fn(|at| {
            bytes.get(at).map_or([u16::MAX; 2], |&byte| {
                [1 << (byte & 15), 1 << (byte >> 4) | 1 << ((byte ^ ignored_bits(byte)) >> 4)]
            })
        }))
    }

    fn joined(self, other: Self) -> Self {
        Self(from_fn(|at| from_fn(|half| self.0[at][half] | other.0[at][half])))
    }

    /// How many inputs it stands for.
    fn size(self) -> u32 {
        self.0.as_flattened().iter().map(|halves| halves.count_ones()).product()
    }
}

#[derive(Clone)]
pub(super) struct Nibbles(Box<[Bank]>, Width);

/// How many bytes a sweep tests. Where nearly all grams are pairs, a third would tell little.
#[derive(Clone, Copy)]
enum Width {
    Two,
    Three,
}

#[derive(Clone)]
struct Bank([[[u8; 16]; 2]; WIDTH]);

impl Nibbles {
    /// Puts each gram in the class that grows least by it, and says which that is.
    pub(super) fn new(grams: &[Gram], banks: usize) -> (Self, Vec<usize>) {
        let (mut classes, mut class_of) =
            (vec![Gram::default(); banks * CLASSES], vec![0; grams.len()]);
        let mut widest_first: Vec<usize> = (0..grams.len()).collect();
        widest_first.sort_by_key(|&index| std::cmp::Reverse(grams[index].size()));
        for index in widest_first {
            let growth =
                |&class: &usize| classes[class].joined(grams[index]).size() - classes[class].size();
            let class = (0..classes.len()).min_by_key(growth).unwrap_or(0);
            (classes[class], class_of[index]) = (classes[class].joined(grams[index]), class);
        }
        let triples = classes.iter().filter(|class| class.0[WIDTH - 1] != [u16::MAX; 2]).count();
        let width =
            if banks > 1 && 4 * triples < classes.len() { Width::Two } else { Width::Three };
        if matches!(width, Width::Two) {
            classes.iter_mut().for_each(|class| class.0[WIDTH - 1] = [u16::MAX; 2]);
        }
        (Self(classes.chunks(CLASSES).map(Bank::new).collect(), width), class_of)
    }

    /// A bit for each class of the first bank that admits the low three bytes of `word`.
    #[inline(always)]
    pub(super) fn classes(&self, word: u64) -> u8 {
        self.0[0].classes(word)
    }

    /// A guess at the share of positions that pass: the worst of text, zeros and independent bytes.
    pub(super) fn pass_rate(&self) -> f32 {
        let passes = |&[a, b, c]: &[u8; WIDTH]| {
            self.0.iter().any(|bank| bank.classes(u32::from_le_bytes([a, b, c, 0]).into()) != 0)
        };
        let in_text = BACKGROUND.array_windows().filter(|gram| passes(gram)).count() as f32
            / BACKGROUND.len() as f32;
        let in_zeros = if passes(&[0; WIDTH]) { 0.1 } else { 0.0 };
        self.0.iter().map(Bank::chance).sum::<f32>().max(in_text).max(in_zeros)
    }

    #[inline(always)]
    pub(super) fn sweep(&self, sweeper: &Sweeper<impl Simd>, candidates: &mut Candidates) {
        match (&*self.0, self.1) {
            // With the count known, the tables stay in registers.
            ([only], _) => {
                sweeper.sweep(&Banks::<WIDTH>(std::slice::from_ref(&only.clone())), candidates)
            }
            (banks, Width::Two) => sweeper.sweep(&Banks::<2>(banks), candidates),
            (banks, Width::Three) => sweeper.sweep(&Banks::<WIDTH>(banks), candidates),
        }
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(&*self.0)
    }
}

impl Bank {
    fn new(classes: &[Gram]) -> Self {
        let having = |at: usize, half: usize, value: usize| {
            classes
                .iter()
                .rfold(0, |bits, class| bits << 1 | (class.0[at][half] >> value & 1) as u8)
        };
        Self(from_fn(|at| from_fn(|half| from_fn(|value| having(at, half, value)))))
    }

    #[inline(always)]
    fn classes(&self, word: u64) -> u8 {
        (0..WIDTH)
            .fold(u8::MAX, |classes, at| classes & self.admitting(at, (word >> (8 * at)) as u8))
    }

    #[inline(always)]
    fn admitting(&self, at: usize, byte: u8) -> u8 {
        self.0[at][0][usize::from(byte & 15)] & self.0[at][1][usize::from(byte >> 4)]
    }

    /// The odds that three independent bytes pass.
    fn chance(&self) -> f32 {
        let weight = |byte: u8| 1.0 / (1 << SURPRISE[usize::from(byte)]) as f32;
        let total: f32 = (0..=u8::MAX).map(weight).sum();
        let share = |at, class: usize| {
            (0..=u8::MAX)
                .filter(|&byte| self.admitting(at, byte) >> class & 1 == 1)
                .map(weight)
                .sum::<f32>()
                / total
        };
        (0..CLASSES).map(|class| (0..WIDTH).map(|at| share(at, class)).product::<f32>()).sum()
    }
}

struct Banks<'a, const BYTES: usize>(&'a [Bank]);

impl<const BYTES: usize> Filter for Banks<'_, BYTES> {
    type Words<S: Simd> = ();

    #[inline(always)]
    fn fetch<S: Simd>(&self, _: S, _: &[u8]) {}

    #[inline(always)]
    fn sift<S: Simd>(&self, mut step: Step<S>, (): ()) {
        let simd = step.simd;
        let (mut halves, mut passed) = ([[simd.splat(0); 2]; BYTES], simd.splat(0));
        for (at, halves) in halves.iter_mut().enumerate() {
            *halves = [step.load(at), simd.shift_right(step.load(at), simd.splat(4))];
        }
        for bank in self.0 {
            let mut classes = simd.splat(u32::MAX);
            for (&[low, high], halves) in bank.0.iter().zip(&halves) {
                let both = simd.and(
                    simd.look_up_nibbles(low, halves[0]),
                    simd.look_up_nibbles(high, halves[1]),
                );
                classes = simd.and(classes, both);
            }
            passed = simd.or(passed, classes);
        }
        step.note_bits(simd.nonzero_bytes(passed));
    }
}
