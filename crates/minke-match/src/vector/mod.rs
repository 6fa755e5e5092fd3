//! The vector operations that kernels are written in, and their implementations.
//!
//! Each implementation of [`Simd`] is an empty type whose only constructor checks the CPU. Holding
//! a value of it proves that its instructions exist, so the operations, and the kernels, are safe.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx512;
mod emulated;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
#[allow(unsafe_code)]
mod neon;
#[allow(unsafe_code)]
mod prefetch;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use emulated::Emulated;
pub(crate) use prefetch::prefetch;
pub(crate) use table::Table;

use crate::InstructionSet;

/// The bytes of input in one lane.
pub(crate) const WINDOW: usize = 4;

/// Operations on vectors of 32-bit lanes.
pub(crate) trait Simd: Copy {
    type Vector: Copy;

    /// An array with a word for each lane.
    type Lanes: AsRef<[u32]>;

    /// A power of two, 16 at most.
    const LANES: usize;

    /// Puts `value` in every lane.
    fn splat(self, value: u32) -> Self::Vector;

    /// Puts `bytes[i..i + WINDOW]` in lane `i`, first byte lowest. Panics if `bytes` is too short.
    fn windows(self, bytes: &[u8]) -> Self::Vector;

    fn and(self, left: Self::Vector, right: Self::Vector) -> Self::Vector;

    fn or(self, left: Self::Vector, right: Self::Vector) -> Self::Vector;

    fn xor(self, left: Self::Vector, right: Self::Vector) -> Self::Vector;

    /// Keeps the low 32 bits of each product.
    fn multiply(self, left: Self::Vector, right: Self::Vector) -> Self::Vector;

    /// Shifts each lane by its own count, which is under 32.
    fn shift_left(self, values: Self::Vector, counts: Self::Vector) -> Self::Vector;

    /// Shifts each lane by its own count, which is under 32, and fills with zeros.
    fn shift_right(self, values: Self::Vector, counts: Self::Vector) -> Self::Vector;

    /// [`Table::get`] for each lane.
    fn gather(self, table: &Table, indices: Self::Vector) -> Self::Vector;

    /// Returns the top bit of lane `i` as bit `i`.
    fn top_bits(self, values: Self::Vector) -> u32;

    /// Puts `bytes[4 * i..4 * i + 4]` in lane `i`. Panics if `bytes` is too short.
    fn load(self, bytes: &[u8]) -> Self::Vector;

    /// Replaces each byte with the entry of `table` that its low four bits name.
    fn look_up_nibbles(self, table: [u8; 16], bytes: Self::Vector) -> Self::Vector;

    /// Keeps each lane of `prize` in which `values` has all the bits of `wanted`, and zeroes the rest.
    fn if_has_all(
        self,
        values: Self::Vector,
        wanted: Self::Vector,
        prize: Self::Vector,
    ) -> Self::Vector;

    /// Stores the lanes that `chosen` has a bit for, in order. Any values may follow them.
    fn pack(self, values: Self::Vector, chosen: u32) -> Self::Lanes;

    /// Sets bit `i` if byte `i` is not zero.
    fn nonzero_bytes(self, values: Self::Vector) -> u64;
}

/// For each set of up to eight lanes, their numbers in order.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
static CHOSEN_LANES: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut chosen = 0;
    while chosen < table.len() {
        let (mut bits, mut nth) = (chosen, 0);
        while bits != 0 {
            table[chosen][nth] = bits.trailing_zeros() as u8;
            bits &= bits - 1;
            nth += 1;
        }
        chosen += 1;
    }
    table
};

/// Work that is written once for every instruction set.
///
/// Both methods, and all that they call, must be `#[inline(always)]`: only code that is inlined
/// into [`Cpu::run`]'s entry points is compiled with the vector instructions.
pub(crate) trait Kernel {
    fn run_scalar(self);

    #[cfg_attr(
        not(any(target_arch = "x86_64", target_arch = "aarch64", test)),
        expect(dead_code, reason = "no vectors here")
    )]
    fn run_vector<S: Simd>(self, simd: S);
}

/// An instruction set, with the proof that this CPU has it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cpu {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(neon::Neon),
}

impl Cpu {
    pub(crate) fn check(instruction_set: InstructionSet) -> Option<Self> {
        match instruction_set {
            InstructionSet::Portable => Some(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => avx2::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => avx512::Avx512::detect().map(Self::Avx512),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            InstructionSet::Neon => neon::Neon::detect().map(Self::Neon),
            _ => None,
        }
    }

    pub(crate) fn instruction_set(self) -> InstructionSet {
        match self {
            Self::Portable => InstructionSet::Portable,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => InstructionSet::Avx2,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => InstructionSet::Avx512,
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon(_) => InstructionSet::Neon,
        }
    }

    #[inline(always)]
    pub(crate) fn run(self, kernel: impl Kernel) {
        match self {
            Self::Portable => kernel.run_scalar(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => simd.run(kernel),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => simd.run(kernel),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon(simd) => simd.run(kernel),
        }
    }
}
