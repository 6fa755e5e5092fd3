//! Mail messages and their attachments (RFC 5322 and RFC 2045 to 2047), read as they arrive.

mod decoder;
mod entity;
mod lines;
mod message;
mod parameters;
mod stored;

pub(crate) use lines::{LINE_LIMIT, Line, Lines};
pub(crate) use message::Message;
pub(crate) use stored::StoredMessage;

use crate::Context;

/// A way in which a message breaks the standards. Reading goes on after each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// A multipart has no boundary, or is nested too deeply.
    Unsplittable,
    /// A multipart lacks its closing delimiter.
    Unclosed,
    InvalidBase64,
    InvalidQuotedPrintable,
    LongLine,
    LongEncodedLine,
    LongHeaderName,
    LongHeaderValue,
    LongBoundary,
    LongFileName,
}

/// Learns what a message holds, apart from the content of its files.
pub(crate) trait Listener {
    /// A header of the outermost message, unfolded.
    fn header(&mut self, _context: &mut Context, _name: &[u8], _value: &[u8]) {}

    /// The outermost headers are over.
    fn body_starts(&mut self, _context: &mut Context) {}

    /// The next decoded bytes of text that is no attachment.
    fn text(&mut self, _context: &mut Context, _bytes: &[u8]) {}

    /// An attachment starts. The answer says whether to make a file of it.
    fn attachment(&mut self, context: &mut Context, name: &[u8]) -> bool;

    /// The message breaks a standard, perhaps not for the first time.
    fn fault(&mut self, _fault: Fault) {}
}
