//! Capture files and interfaces to batches of frames. Internal to minke.
//!
//! A [`Capture`] goes through its files in order. Each is a `source`, which reads from an `input` straight
//! into a [`Batch`] and lets its `format` find the frames where they lie.

mod batch;
mod capture;
mod error;
mod folder;
mod format;
mod input;
mod link;
pub mod live;
mod source;
mod time;
mod zstd;

pub use batch::{Batch, Frame, Label, Verdict};
pub use capture::Capture;
pub use error::CaptureError;
pub use link::LinkType;
pub use time::Timestamp;
