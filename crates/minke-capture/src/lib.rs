//! Capture files to batches of frames. Internal to minke.

mod batch;
mod link;
mod time;

pub use batch::{Batch, Frame, Verdict};
pub use link::LinkType;
pub use time::Timestamp;
