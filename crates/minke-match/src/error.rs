//! What can go wrong before a search. A search itself cannot fail.

use crate::{Algorithm, InstructionSet};

/// Why a [`Matcher`](crate::Matcher) could not be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A pattern has no bytes.
    #[error("pattern {index} is empty")]
    EmptyPattern {
        /// The pattern's position among those given, from zero.
        index: usize,
    },
    /// The patterns together are too long.
    #[error("pattern {index} takes the set past the limit of {limit} bytes")]
    TooLarge {
        /// The position of the first pattern that does not fit.
        index: usize,
        /// The most bytes that all patterns together may have.
        limit: usize,
    },
    /// The algorithm's state machine cannot number as many states as the patterns need.
    #[error("the patterns need more states than this algorithm can hold")]
    TooManyStates,
    /// The builder asked for instructions that this CPU lacks.
    #[error("this CPU does not support {0}")]
    UnsupportedInstructionSet(InstructionSet),
}

/// A name that no [`Algorithm`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown algorithm {name:?}: expected one of {}", known_names())]
pub struct ParseAlgorithmError {
    pub(crate) name: String,
}

fn known_names() -> String {
    Algorithm::ALL.iter().map(|algorithm| algorithm.name()).collect::<Vec<_>>().join(", ")
}
