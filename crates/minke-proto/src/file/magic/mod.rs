//! A file's type, from its first bytes, in the words of libmagic 5.44.
//!
//! A description is the start of libmagic's, as far as rules are known to read it.

mod details;
mod executable;
mod signatures;
mod text;

use crate::reader::Reader;

/// No test reads past this many bytes. The farthest is that of ISO 9660.
pub(super) const REACH: usize = 0x8006;

/// Appends the description of a file that starts with `content`, which must not be empty.
pub(super) fn describe(content: &[u8], out: &mut Vec<u8>) {
    let file = Front(&content[..content.len().min(REACH)]);
    if content.len() == 1 {
        push(out, "very short file (no magic)");
    } else if let Some(signature) = signatures::find(file) {
        push(out, signature.name);
        (signature.details)(file, out);
    } else {
        text::describe(file.0, out);
    }
}

/// The first bytes of a file, read at offsets. Reading past the end gives `None`.
#[derive(Clone, Copy, Debug)]
struct Front<'a>(&'a [u8]);

impl<'a> Front<'a> {
    fn at(self, offset: usize) -> Reader<'a> {
        Reader(self.0.get(offset..).unwrap_or_default())
    }

    fn has(self, offset: usize, bytes: &[u8]) -> bool {
        let rest = self.at(offset).0;
        // The first byte settles nearly every test, without a call.
        rest.first() == bytes.first() && rest.starts_with(bytes)
    }
}

fn push(out: &mut Vec<u8>, words: &str) {
    out.extend_from_slice(words.as_bytes());
}
