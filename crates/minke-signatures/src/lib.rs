//! ClamAV's `.ndb` body signatures, on raw bytes. Internal to minke.
//!
//! A [`Database`] keeps one literal of each signature, in the matcher. Only where that literal occurs is the
//! line read again from its file, and its [`body`] verified.

mod body;
mod database;
mod executable;
mod line;
mod verify;

pub use database::{Database, LoadError, Scanner, Skipped};

/// The largest input, and the largest database, so that positions take 32 bits.
pub const MOST_BYTES: usize = i32::MAX as usize;
