//! The algorithms that walk a state machine: Aho-Corasick, PFAC and HYBRID.
//!
//! A state machine either ignores case or does not, while patterns choose one by one. So all three
//! search for the keys of a [`dictionary`], which then tells which patterns a key stands for.

mod aho_corasick;
mod dictionary;
mod hybrid;
mod pfac;

pub(crate) use aho_corasick::AhoCorasick;
pub(crate) use hybrid::Hybrid;
pub(crate) use pfac::Pfac;
