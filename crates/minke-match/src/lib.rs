//! Finds every occurrence of many literals in one pass.
//!
//! ```
//! use minke_match::{Matcher, Pattern};
//!
//! let matcher = Matcher::new([Pattern::new(b"GET "), Pattern::new(b"cmd.exe").caseless(true)])?;
//!
//! let mut found = Vec::new();
//! matcher.for_each(b"GET /CMD.EXE", |hit| found.push((hit.pattern(), hit.start(), hit.end())));
//! found.sort();
//! assert_eq!(found, [(0, 0, 4), (1, 5, 12)]);
//! # Ok::<(), minke_match::BuildError>(())
//! ```
//!
//! | To find | Call |
//! |---|---|
//! | Every occurrence | [`Matcher::for_each`] |
//! | Occurrences until you have seen enough | [`Matcher::try_for_each`] |
//! | Whether there is any | [`Matcher::is_match`] |
//! | Which patterns occur | [`Matcher::find_patterns`] |
//! | Occurrences in input that arrives in pieces | [`Matcher::feed`], [`Matcher::feed_lazily`] |
//! | Occurrences in many short buffers | [`Matcher::for_each_in_batch`] |
//! | Occurrences in one buffer, on many threads | [`Matcher::fold_parallel`], [`Matcher::for_each_starting_in`] |
//! | What it costs in memory | [`Matcher::memory_usage`], [`Stream::memory_usage`] |
//!
//! A [`Matcher`] never changes once it is built, and threads can share it. A search of a buffer
//! allocates nothing and needs no scratch space. Vector code is chosen for the CPU when the matcher
//! is built. Every [`Algorithm`] and every [`InstructionSet`] finds the same matches.

mod algorithm;
mod auto;
mod automata;
mod dfc;
mod divide;
mod error;
mod instruction_set;
mod matcher;
#[doc(hidden)]
pub mod model;
mod occurring;
mod patch;
mod pattern;
mod phrases;
#[allow(unsafe_code)]
mod stack_list;
mod stream;
mod vector;
mod verify;

pub use algorithm::Algorithm;
pub use error::{BuildError, ParseAlgorithmError};
pub use instruction_set::InstructionSet;
pub use matcher::{Builder, Matcher};
pub use occurring::PatternSet;
pub use pattern::{Match, Pattern};
pub use phrases::phrases;
pub use stream::{Stream, StreamMatch};
