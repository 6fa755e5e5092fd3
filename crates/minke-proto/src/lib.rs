//! Ordered streams to transactions with named fields. Internal to minke.
//!
//! A parser keeps only what it needs to find the next message. What it has understood leaves it as
//! a [`Part`], which never changes again, so matching can run later or on another thread.

mod field;
mod record;
mod transaction;

pub use field::{Field, Sides, Stage};
pub use record::Record;
pub use transaction::{Part, Transaction};
