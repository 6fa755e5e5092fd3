//! `auto`.

mod crowd;
mod directory;
mod key_filter;
mod keyed;
mod keys;
mod literals;
mod output;
mod shape;
mod sieve;
mod tiny;

use std::array::from_fn;
use std::ops::ControlFlow;

use self::keyed::Keyed;
use self::literals::Literals;
use self::output::{Output, Sink, Stop};
use self::tiny::Tiny;
use crate::stack_list::{StackList, Writer};
use crate::vector::{Cpu, Kernel, Simd};
use crate::{InstructionSet, Match, Pattern};

/// The bytes that go through each round together: a packet's payload, and a multiple of any step.
const BLOCK: usize = 1536;

type Samples = StackList<u16, { BLOCK / 2 + 64 }>;
type Positions = StackList<u16, { BLOCK + 8 }>;

#[cfg(feature = "stats")]
pub static STATS: [std::sync::atomic::AtomicUsize; 8] =
    [const { std::sync::atomic::AtomicUsize::new(0) }; 8];
#[inline(always)]
fn stat(_index: usize, _count: usize) {
    #[cfg(feature = "stats")]
    STATS[_index].fetch_add(_count, std::sync::atomic::Ordering::Relaxed);
}

#[derive(Clone)]
pub(crate) struct Auto {
    cpu: Cpu,
    keyed: Option<Keyed>,
    tiny: Option<Tiny>,
    literals: Literals,
}

#[derive(Clone, Copy)]
struct Block<'a> {
    haystack: &'a [u8],
    start: usize,
}

impl<'a> Block<'a> {
    /// From the start of the block to the end of the haystack.
    #[inline(always)]
    fn input(self) -> &'a [u8] {
        &self.haystack[self.start..]
    }
}

impl Auto {
    pub(crate) fn new(patterns: &[Pattern], cpu: Cpu) -> Self {
        Self {
            cpu,
            keyed: Keyed::new(patterns),
            tiny: Tiny::new(patterns),
            literals: Literals::new(patterns),
        }
    }

    #[inline]
    pub(crate) fn try_for_each<B>(
        &self,
        haystack: &[u8],
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut outcome = ControlFlow::Continue(());
        self.search(haystack, &mut |block_start, found| {
            outcome = found.iter().try_for_each(|found| {
                let start = block_start.wrapping_add_signed(found.start as isize);
                report(Match {
                    pattern: found.pattern as usize,
                    start,
                    end: start + self.literals.length(found.pattern),
                })
            });
            if outcome.is_break() { Err(Stop) } else { Ok(()) }
        });
        outcome
    }

    fn search(&self, haystack: &[u8], sink: Sink) {
        self.cpu.run(Search { auto: self, haystack, sink });
    }

    pub(crate) fn count_candidates(&self, haystack: &[u8]) -> usize {
        let mut count = 0;
        self.cpu.run(Census { auto: self, haystack, count: &mut count });
        count
    }

    pub(crate) fn instruction_set(&self) -> InstructionSet {
        self.cpu.instruction_set()
    }

    pub(crate) fn memory_usage(&self) -> usize {
        self.keyed.as_ref().map_or(0, Keyed::memory_usage)
            + self.tiny.as_ref().map_or(0, Tiny::memory_usage)
            + self.literals.memory_usage()
    }
}

struct Search<'a, 's> {
    auto: &'a Auto,
    haystack: &'a [u8],
    sink: Sink<'s>,
}

impl Kernel for Search<'_, '_> {
    #[inline(always)]
    fn run_scalar(self) {
        let _ = self.run(Scalar);
    }

    #[inline(always)]
    fn run_vector<S: Simd>(self, simd: S) {
        let _ = self.run(simd);
    }
}

/// The first rounds, which are all that differs between instruction sets.
trait Sifter: Copy {
    fn keyed(self, keyed: &Keyed, input: &[u8], end: usize, samples: &mut Samples);
    fn tiny(self, tiny: &Tiny, input: &[u8], end: usize, positions: &mut Positions) -> usize;
}

#[derive(Clone, Copy)]
struct Scalar;

impl Sifter for Scalar {
    #[inline(always)]
    fn keyed(self, keyed: &Keyed, input: &[u8], end: usize, samples: &mut Samples) {
        keyed.sieve.sift_scalar(input, 0, end, samples);
    }

    #[inline(always)]
    fn tiny(self, _: &Tiny, _: &[u8], _: usize, _: &mut Positions) -> usize {
        0
    }
}

impl<S: Simd> Sifter for S {
    #[inline(always)]
    fn keyed(self, keyed: &Keyed, input: &[u8], end: usize, samples: &mut Samples) {
        keyed.sieve.sift(self, input, end, samples);
    }

    #[inline(always)]
    fn tiny(self, tiny: &Tiny, input: &[u8], end: usize, positions: &mut Positions) -> usize {
        tiny.sift(self, input, end, positions)
    }
}

impl Search<'_, '_> {
    #[inline(always)]
    fn run(self, sifter: impl Sifter) -> Result<(), Stop> {
        let Self { auto, haystack, sink } = self;
        let mut found = StackList::new();
        let mut output = Output::new(&mut found, sink);
        for start in (0..haystack.len()).step_by(BLOCK) {
            let block = Block { haystack, start };
            let input = block.input();
            output.block_start = start;
            if let Some(keyed) = &auto.keyed {
                let mut samples = Samples::new();
                sifter.keyed(
                    keyed,
                    input,
                    BLOCK.min(input.len().saturating_sub(shape::MIN_KEYED - 1)),
                    &mut samples,
                );
                keyed.examine(block, &samples, &auto.literals, &mut output)?;
            }
            if let Some(tiny) = &auto.tiny {
                let (mut positions, end) = (Positions::new(), BLOCK.min(input.len()));
                let sifted = sifter.tiny(tiny, input, end, &mut positions);
                tiny.examine(block, &mut positions, sifted, end, &auto.literals, &mut output)?;
            }
            output.flush()?;
        }
        Ok(())
    }
}

/// Adds `first + i * STRIDE` for each bit `i` among the low `count` of `bits`.
#[inline(always)]
fn push_positions<const STRIDE: u16, const N: usize>(
    list: &mut Writer<u16, N>,
    first: usize,
    bits: impl Into<u64>,
    count: usize,
) {
    let bytes = bits.into().to_le_bytes();
    for (nth, &byte) in bytes[..count.div_ceil(8)].iter().enumerate() {
        let (first, set) =
            ((first + 8 * nth * usize::from(STRIDE)) as u16, &SET_BITS[usize::from(byte)]);
        list.push_first::<8>(byte.count_ones() as usize, from_fn(|nth| first + set[nth] * STRIDE));
    }
}

/// For each byte, the numbers of its set bits.
static SET_BITS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < table.len() {
        let (mut bits, mut nth) = (byte, 0);
        while bits != 0 {
            table[byte][nth] = bits.trailing_zeros() as u16;
            bits &= bits - 1;
            nth += 1;
        }
        byte += 1;
    }
    table
};

/// The first rounds alone.
struct Census<'a> {
    auto: &'a Auto,
    haystack: &'a [u8],
    count: &'a mut usize,
}

impl Kernel for Census<'_> {
    #[inline(always)]
    fn run_scalar(self) {
        self.run(Scalar);
    }

    #[inline(always)]
    fn run_vector<S: Simd>(self, simd: S) {
        self.run(simd);
    }
}

impl Census<'_> {
    #[inline(always)]
    fn run(self, sifter: impl Sifter) {
        for start in (0..self.haystack.len()).step_by(BLOCK) {
            let input = &self.haystack[start..];
            if let Some(keyed) = &self.auto.keyed {
                let mut samples = Samples::new();
                sifter.keyed(
                    keyed,
                    input,
                    BLOCK.min(input.len().saturating_sub(shape::MIN_KEYED - 1)),
                    &mut samples,
                );
                *self.count += samples.len();
            }
            if let Some(tiny) = &self.auto.tiny {
                let (mut positions, end) = (Positions::new(), BLOCK.min(input.len()));
                *self.count +=
                    end - sifter.tiny(tiny, input, end, &mut positions) + positions.len();
            }
        }
    }
}
