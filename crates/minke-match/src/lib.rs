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
//! A [`Matcher`] never changes once it is built, and threads can share it. A search allocates
//! nothing and needs no scratch space. Vector code is chosen for the CPU when the matcher is
//! built. Every [`Algorithm`] and every [`InstructionSet`] finds the same matches.

mod algorithm;
mod automata;
mod dfc;
mod error;
mod instruction_set;
mod matcher;
mod patch;
mod pattern;
mod vector;
mod verify;

pub use algorithm::Algorithm;
pub use error::{BuildError, ParseAlgorithmError};
pub use instruction_set::InstructionSet;
pub use matcher::{Builder, Matcher};
pub use pattern::{Match, Pattern};
