//! The choice of vector instructions.

use std::fmt;

use crate::vector::Cpu;

/// The instructions that a [`Matcher`](crate::Matcher) searches with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// Code that runs on any CPU.
    Portable,
    /// The 256-bit vectors of x86-64.
    Avx2,
    /// The 512-bit vectors of x86-64.
    Avx512,
    /// The 128-bit vectors of AArch64.
    Neon,
}

impl InstructionSet {
    /// Every instruction set, whether or not this CPU has it, from the least preferred to the most.
    pub const ALL: &'static [Self] = &[Self::Portable, Self::Neon, Self::Avx2, Self::Avx512];

    /// The best instruction set that this CPU has.
    pub fn detect() -> Self {
        Self::ALL.iter().copied().rfind(|set| set.is_supported()).unwrap_or(Self::Portable)
    }

    /// Whether this CPU has these instructions.
    pub fn is_supported(self) -> bool {
        Cpu::check(self).is_some()
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Portable => "portable",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
            Self::Neon => "NEON",
        })
    }
}
