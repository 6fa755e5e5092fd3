//! The fields of a file, whichever protocol carries it.

use crate::field::{STICKY, fields};

fields! {
    block: 0;

    /// The decoded content of a file: an HTTP response body, or each file of an upload.
    DATA: ["file.data", "file_data"], STICKY, Both, Body;
}
