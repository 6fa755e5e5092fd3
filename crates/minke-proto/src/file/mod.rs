//! Files, whichever protocol carries them.
//!
//! A parser that sees a file go by feeds it to an [`OpenFile`]. One that gathers the content in a
//! part anyway, as HTTP does, describes it as a [`HeldFile`]. Either way a file ends with a part of
//! its own, from which its records are written.

mod digests;
mod end;
mod fields;
mod held;
mod magic;
mod open;
mod record;
mod transfer;

pub(crate) use end::{Carrier, Ending};
pub(crate) use fields::*;
pub(crate) use held::HeldFile;
pub(crate) use open::OpenFile;
pub use record::{describe_files, file_records, stored_files};
pub(crate) use transfer::{Disorder, Transfer};

use crate::Context;

/// The most that is kept of a file's name.
pub(crate) const NAME_LIMIT: usize = 4096;

/// Whether any rule or log is about files.
pub(crate) fn are_wanted(context: &Context) -> bool {
    context.logs_files || context.wants(NAME) || context.wants(SIZE) || is_content_wanted(context)
}

/// Whether any rule depends on what is in a file.
pub(crate) fn is_content_wanted(context: &Context) -> bool {
    [DATA, MAGIC, MD5, SHA1, SHA256].into_iter().any(|field| context.wants(field))
}
