//! Files, whichever protocol carries them.

mod fields;
mod open;
mod record;

pub(crate) use fields::*;
pub(crate) use open::{Carrier, OpenFile};
pub use record::file_records;
