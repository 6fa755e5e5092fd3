//! The matchers that are compared, behind one interface.

use std::fmt;
use std::str::FromStr;

use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::DFA;
use anyhow::Result;
use minke_match::{Algorithm, InstructionSet, Matcher, Pattern};

use crate::hyperscan::Hyperscan;
use crate::patterns::Literal;

/// What every engine's callback does with an occurrence. Equal tallies mean the same occurrences.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    checksum: u64,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, pattern: usize, end: usize) {
        self.count += 1;
        self.checksum = self.checksum.wrapping_add((pattern as u64 + 1).wrapping_mul(end as u64));
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.checksum = self.checksum.wrapping_add(other.checksum);
    }

    pub fn per_kilobyte(self, input: &[u8]) -> f64 {
        self.count as f64 * 1e3 / input.len() as f64
    }
}

/// A kind of engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Contender {
    Minke(Algorithm),
    /// minke's default algorithm, held to AVX2.
    Avx2,
    Hyperscan,
    /// The DFA of the `aho-corasick` crate.
    Dfa,
}

impl Contender {
    pub fn ours() -> Self {
        Self::Minke(Algorithm::default())
    }

    pub fn runs_here(self) -> bool {
        self != Self::Avx2 || InstructionSet::Avx2.is_supported()
    }

    pub fn build(self, literals: &[Literal]) -> Result<Engine> {
        let patterns = literals.iter().map(|it| Pattern::new(&it.bytes).caseless(it.caseless));
        let builder = Matcher::builder();
        Ok(match self {
            Self::Minke(algorithm) => {
                Engine::Minke(builder.algorithm(algorithm).build(patterns)?.into())
            }
            Self::Avx2 => {
                Engine::Minke(builder.instruction_set(InstructionSet::Avx2).build(patterns)?.into())
            }
            Self::Hyperscan => Engine::Hyperscan(Hyperscan::compile(literals)?),
            Self::Dfa => Engine::Dfa(Dfa::new(literals)?.into()),
        })
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Minke(algorithm) => algorithm.fmt(formatter),
            Self::Avx2 => write!(formatter, "{} (AVX2)", Algorithm::default()),
            Self::Hyperscan => formatter.write_str("Hyperscan"),
            Self::Dfa => formatter.write_str("DFA"),
        }
    }
}

impl FromStr for Contender {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "avx2" => Ok(Self::Avx2),
            "hyperscan" => Ok(Self::Hyperscan),
            "dfa" => Ok(Self::Dfa),
            _ => name
                .parse()
                .map(Self::Minke)
                .map_err(|error| format!("{error}; or avx2, hyperscan, dfa")),
        }
    }
}

/// A contender, built for one set.
pub enum Engine {
    Minke(Box<Matcher>),
    Hyperscan(Hyperscan),
    Dfa(Box<Dfa>),
}

impl Engine {
    pub fn scan(&self, haystack: &[u8], tally: &mut Tally) {
        match self {
            Self::Minke(matcher) => {
                matcher.for_each(haystack, |hit| tally.add(hit.pattern(), hit.end()))
            }
            Self::Hyperscan(hyperscan) => hyperscan.scan(haystack, tally),
            Self::Dfa(dfa) => dfa.scan(haystack, tally),
        }
    }

    pub fn matcher(&self) -> Option<&Matcher> {
        match self {
            Self::Minke(matcher) => Some(matcher),
            Self::Hyperscan(_) | Self::Dfa(_) => None,
        }
    }

    pub fn memory_usage(&self) -> usize {
        match self {
            Self::Minke(matcher) => matcher.memory_usage(),
            Self::Hyperscan(hyperscan) => hyperscan.memory_usage(),
            Self::Dfa(dfa) => dfa.automaton.memory_usage(),
        }
    }
}

/// The crate ignores case for all patterns or for none. So a mixed set gets one caseless automaton,
/// and an occurrence of an exact pattern that has letters is compared again.
pub struct Dfa {
    automaton: DFA,
    to_compare: Vec<Option<Box<[u8]>>>,
}

impl Dfa {
    fn new(literals: &[Literal]) -> Result<Self> {
        let caseless = literals.iter().any(|literal| literal.caseless);
        let automaton = DFA::builder()
            .ascii_case_insensitive(caseless)
            .prefilter(false)
            .build(literals.iter().map(|literal| &literal.bytes))?;
        let to_compare = literals.iter().map(|literal| {
            let has_letters = literal.bytes.iter().any(u8::is_ascii_alphabetic);
            (caseless && !literal.caseless && has_letters).then(|| literal.bytes.as_slice().into())
        });
        Ok(Self { automaton, to_compare: to_compare.collect() })
    }

    fn scan(&self, haystack: &[u8], tally: &mut Tally) {
        let hits = self.automaton.try_find_overlapping_iter(haystack.into());
        for hit in hits.expect("the default automaton supports overlapping searches") {
            let pattern = hit.pattern().as_usize();
            if self.to_compare[pattern]
                .as_deref()
                .is_none_or(|exact| *exact == haystack[hit.range()])
            {
                tally.add(pattern, hit.end());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_engine_reports_overlaps_duplicates_and_case() {
        let literals = [("aa", false), ("aa", false), ("AA", true), ("a.\0", false)]
            .map(|(text, caseless)| Literal { bytes: text.into(), caseless });
        let mut expected = Tally::default();
        for (pattern, end) in [(2, 2), (0, 3), (1, 3), (2, 3), (3, 5)] {
            expected.add(pattern, end);
        }
        for contender in [Contender::ours(), Contender::Hyperscan, Contender::Dfa] {
            let mut tally = Tally::default();
            contender.build(&literals).unwrap().scan(b"Aaa.\0ax\0", &mut tally);
            assert_eq!(tally, expected, "{contender}");
        }
    }
}
