//! The choice of search algorithm.

use std::fmt;
use std::str::FromStr;

use crate::ParseAlgorithmError;

/// How a [`Matcher`](crate::Matcher) searches. The choice changes the speed, never the matches.
///
/// The default may change to a faster algorithm in any release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// `auto`: our own, planned from the patterns and the CPU.
    #[default]
    Auto,
    /// `aho-corasick`: one transition of a state machine for each byte.
    AhoCorasick,
    /// `dfc`: bit filters for each class of lengths, then hash tables.
    Dfc,
    /// `pfac`: a walk down a trie from every position.
    Pfac,
    /// `hybrid`: a bit filter, then PFAC from the positions that pass.
    Hybrid,
    /// `s-patch`: filters a block of input one position at a time, then verifies what passed.
    SPatch,
    /// `v-patch`: S-PATCH with a position in each vector lane. With
    /// [`InstructionSet::Portable`](crate::InstructionSet::Portable) it is the same as S-PATCH.
    VPatch,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: &'static [Self] = &[
        Self::Auto,
        Self::AhoCorasick,
        Self::Dfc,
        Self::Pfac,
        Self::Hybrid,
        Self::SPatch,
        Self::VPatch,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::AhoCorasick => "aho-corasick",
            Self::Dfc => "dfc",
            Self::Pfac => "pfac",
            Self::Hybrid => "hybrid",
            Self::SPatch => "s-patch",
            Self::VPatch => "v-patch",
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Algorithm {
    type Err = ParseAlgorithmError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.iter().find(|algorithm| algorithm.name() == name);
        known.copied().ok_or_else(|| ParseAlgorithmError { name: name.to_owned() })
    }
}
