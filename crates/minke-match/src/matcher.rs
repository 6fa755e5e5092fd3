//! The one type in front of every algorithm, and its builder.

use std::fmt;

use crate::patch::Patch;
use crate::vector::Cpu;
use crate::{Algorithm, BuildError, InstructionSet, Match, Pattern};

/// Keeps every index in the tables within 32 bits.
const MAX_TOTAL_BYTES: usize = 1 << 28;

/// A set of patterns, compiled for searching.
#[derive(Clone)]
pub struct Matcher {
    algorithm: Algorithm,
    searcher: Patch,
}

impl Matcher {
    /// Compiles `patterns` with the default algorithm, for the best instructions of this CPU.
    ///
    /// The set may be empty. It may hold a pattern twice, and then both are reported.
    ///
    /// # Errors
    ///
    /// If a pattern is empty, or all together are longer than 256 MiB.
    pub fn new<'a>(patterns: impl IntoIterator<Item = Pattern<'a>>) -> Result<Self, BuildError> {
        Self::builder().build(patterns)
    }

    /// Starts a matcher with a chosen algorithm or instruction set.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Calls `report` once for every occurrence of every pattern, in no particular order.
    /// Occurrences may overlap.
    #[inline]
    pub fn for_each(&self, haystack: &[u8], mut report: impl FnMut(Match)) {
        self.searcher.for_each(haystack, &mut report);
    }

    /// The algorithm that this matcher was built with.
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The instructions that a search runs on: always portable ones for a scalar algorithm.
    pub fn instruction_set(&self) -> InstructionSet {
        self.searcher.instruction_set()
    }

    /// The bytes of heap memory that this matcher holds.
    pub fn memory_usage(&self) -> usize {
        self.searcher.memory_usage()
    }
}

impl fmt::Debug for Matcher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Matcher")
            .field("algorithm", &self.algorithm())
            .field("instruction_set", &self.instruction_set())
            .field("memory_usage", &self.memory_usage())
            .finish_non_exhaustive()
    }
}

/// The settings of a [`Matcher`].
///
/// ```
/// use minke_match::{Algorithm, InstructionSet, Matcher, Pattern};
///
/// let matcher = Matcher::builder().algorithm(Algorithm::SPatch).build([Pattern::new(b"whale")])?;
/// assert_eq!(matcher.instruction_set(), InstructionSet::Portable);
/// # Ok::<(), minke_match::BuildError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    algorithm: Algorithm,
    instruction_set: Option<InstructionSet>,
}

impl Builder {
    /// Uses `algorithm` instead of the default.
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Uses `instruction_set` instead of the best that this CPU has.
    pub fn instruction_set(self, instruction_set: InstructionSet) -> Self {
        Self { instruction_set: Some(instruction_set), ..self }
    }

    /// Compiles `patterns`.
    ///
    /// # Errors
    ///
    /// As for [`Matcher::new`], and if this CPU lacks the chosen instruction set.
    pub fn build<'a>(
        &self,
        patterns: impl IntoIterator<Item = Pattern<'a>>,
    ) -> Result<Matcher, BuildError> {
        let wanted = self.instruction_set.unwrap_or_else(InstructionSet::detect);
        let cpu = Cpu::check(wanted).ok_or(BuildError::UnsupportedInstructionSet(wanted))?;
        let patterns = validate(patterns)?;
        let searcher = match self.algorithm {
            Algorithm::SPatch => Patch::new(&patterns, Cpu::Portable),
            Algorithm::VPatch => Patch::new(&patterns, cpu),
        };
        Ok(Matcher { algorithm: self.algorithm, searcher })
    }
}

fn validate<'a>(
    patterns: impl IntoIterator<Item = Pattern<'a>>,
) -> Result<Vec<Pattern<'a>>, BuildError> {
    let mut room = MAX_TOTAL_BYTES;
    let check = |(index, pattern): (usize, Pattern<'a>)| {
        if pattern.bytes.is_empty() {
            return Err(BuildError::EmptyPattern { index });
        }
        let too_large = BuildError::TooLarge { index, limit: MAX_TOTAL_BYTES };
        room = room.checked_sub(pattern.bytes.len()).ok_or(too_large)?;
        Ok(pattern)
    };
    patterns.into_iter().enumerate().map(check).collect()
}
