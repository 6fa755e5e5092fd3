//! The one type in front of every algorithm, and its builder.

use std::convert::Infallible;
use std::fmt;
use std::ops::ControlFlow;

use crate::auto::Auto;
use crate::automata::{AhoCorasick, Hybrid, Pfac};
use crate::dfc::Dfc;
use crate::patch::Patch;
use crate::vector::Cpu;
use crate::{Algorithm, BuildError, InstructionSet, Match, Pattern};

/// Keeps every index in the tables within 32 bits.
const MAX_TOTAL_BYTES: usize = 1 << 28;

/// A set of patterns, compiled for searching.
#[derive(Clone)]
pub struct Matcher {
    algorithm: Algorithm,
    searcher: Searcher,
    pattern_count: usize,
    longest_pattern: usize,
}

/// The tables of one algorithm. Each has `try_for_each` and `memory_usage`.
#[derive(Clone)]
enum Searcher {
    Auto(Box<Auto>),
    AhoCorasick(AhoCorasick),
    Dfc(Dfc),
    Pfac(Pfac),
    Hybrid(Hybrid),
    Patch(Patch),
}

/// Evaluates `$body` with `$searcher` bound to the tables, whichever type they have.
macro_rules! with_searcher {
    ($matcher:expr, $searcher:ident => $body:expr) => {
        match &$matcher.searcher {
            Searcher::Auto($searcher) => $body,
            Searcher::AhoCorasick($searcher) => $body,
            Searcher::Dfc($searcher) => $body,
            Searcher::Pfac($searcher) => $body,
            Searcher::Hybrid($searcher) => $body,
            Searcher::Patch($searcher) => $body,
        }
    };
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
        let ControlFlow::<Infallible>::Continue(()) = self.try_for_each(haystack, |hit| {
            report(hit);
            ControlFlow::Continue(())
        });
    }

    /// As [`for_each`](Self::for_each), but stops as soon as `report` breaks, and returns its value.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use minke_match::{Matcher, Pattern};
    ///
    /// let matcher = Matcher::new([Pattern::new(b"krill")])?;
    /// let any = matcher.try_for_each(b"more krill", ControlFlow::Break).break_value();
    /// assert_eq!(any.map(|hit| hit.start()), Some(5));
    /// # Ok::<(), minke_match::BuildError>(())
    /// ```
    #[inline]
    pub fn try_for_each<B>(
        &self,
        haystack: &[u8],
        mut report: impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        with_searcher!(self, searcher => searcher.try_for_each(haystack, &mut report))
    }

    /// Internal, for benchmarks: runs the filters alone, and counts the verifications that they ask
    /// for. `None` if the algorithm has no filters.
    #[doc(hidden)]
    pub fn count_candidates(&self, haystack: &[u8]) -> Option<usize> {
        match &self.searcher {
            Searcher::AhoCorasick(_) | Searcher::Pfac(_) => None,
            Searcher::Auto(auto) => Some(auto.count_candidates(haystack)),
            Searcher::Dfc(dfc) => Some(dfc.count_candidates(haystack)),
            Searcher::Hybrid(hybrid) => Some(hybrid.count_candidates(haystack)),
            Searcher::Patch(patch) => Some(patch.count_candidates(haystack)),
        }
    }

    /// How many patterns this matcher was built from, copies included.
    pub fn pattern_count(&self) -> usize {
        self.pattern_count
    }

    /// The length of the longest pattern in bytes, or zero for an empty set.
    pub fn longest_pattern(&self) -> usize {
        self.longest_pattern
    }

    /// The algorithm that this matcher was built with.
    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The instructions that a search runs on: always portable ones for a scalar algorithm.
    pub fn instruction_set(&self) -> InstructionSet {
        match &self.searcher {
            Searcher::AhoCorasick(_)
            | Searcher::Dfc(_)
            | Searcher::Pfac(_)
            | Searcher::Hybrid(_) => InstructionSet::Portable,
            Searcher::Auto(auto) => auto.instruction_set(),
            Searcher::Patch(patch) => patch.instruction_set(),
        }
    }

    /// The bytes of heap memory that this matcher holds.
    pub fn memory_usage(&self) -> usize {
        with_searcher!(self, searcher => searcher.memory_usage())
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
    is_lazy: bool,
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

    /// Internal, for the engine's many matchers: what only hostile input needs is built on first use.
    #[doc(hidden)]
    pub fn lazy(self) -> Self {
        Self { is_lazy: true, ..self }
    }

    /// Compiles `patterns`.
    ///
    /// # Errors
    ///
    /// As for [`Matcher::new`], if this CPU lacks the chosen instruction set, and if the chosen
    /// algorithm's state machine would be too large.
    pub fn build<'a>(
        &self,
        patterns: impl IntoIterator<Item = Pattern<'a>>,
    ) -> Result<Matcher, BuildError> {
        let wanted = self.instruction_set.unwrap_or_else(InstructionSet::detect);
        let cpu = Cpu::check(wanted).ok_or(BuildError::UnsupportedInstructionSet(wanted))?;
        let patterns = validate(patterns)?;
        let searcher = match self.algorithm {
            Algorithm::Auto if self.is_lazy => Searcher::Auto(Box::new(Auto::new(&patterns, cpu))),
            Algorithm::Auto => Searcher::Auto(Box::new(Auto::new(&patterns, cpu).prepared())),
            Algorithm::AhoCorasick => Searcher::AhoCorasick(AhoCorasick::new(&patterns)?),
            Algorithm::Dfc => Searcher::Dfc(Dfc::new(&patterns)),
            Algorithm::Pfac => Searcher::Pfac(Pfac::new(&patterns)?),
            Algorithm::Hybrid => Searcher::Hybrid(Hybrid::new(&patterns)?),
            Algorithm::SPatch => Searcher::Patch(Patch::new(&patterns, Cpu::Portable)),
            Algorithm::VPatch => Searcher::Patch(Patch::new(&patterns, cpu)),
        };
        Ok(Matcher {
            algorithm: self.algorithm,
            searcher,
            pattern_count: patterns.len(),
            longest_pattern: patterns.iter().map(|pattern| pattern.bytes.len()).max().unwrap_or(0),
        })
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
