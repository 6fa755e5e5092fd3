//! What the headers of a message, or of one of its parts, say about its content.

use super::decoder::Encoding;
use super::parameters::{decode_words, parameter};
use crate::text::starts_with_caseless;

#[derive(Debug, Default)]
pub(super) struct Entity {
    pub kind: Kind,
    pub encoding: Encoding,
    name: Option<Vec<u8>>,
    is_attached: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Text,
    /// With its boundary, which is empty if it was not given.
    Multipart(Vec<u8>),
    Message,
    Other,
}

impl Entity {
    pub fn read_header(&mut self, name: &[u8], value: &[u8]) {
        let says = |word: &[u8]| starts_with_caseless(value, word);
        if name.eq_ignore_ascii_case(b"content-type") {
            self.kind = if says(b"multipart/") {
                Kind::Multipart(parameter(value, b"boundary").unwrap_or_default())
            } else if says(b"message/rfc822") || says(b"message/global") {
                Kind::Message
            } else if says(b"text/") {
                Kind::Text
            } else {
                Kind::Other
            };
            self.name = self.name.take().or_else(|| parameter(value, b"name"));
        } else if name.eq_ignore_ascii_case(b"content-disposition") {
            self.is_attached |= says(b"attachment");
            self.name = parameter(value, b"filename").or(self.name.take());
        } else if name.eq_ignore_ascii_case(b"content-transfer-encoding") {
            self.encoding = if says(b"base64") {
                Encoding::Base64
            } else if says(b"quoted-printable") {
                Encoding::QuotedPrintable
            } else {
                Encoding::None
            };
        }
    }

    /// `None` for content that is no attachment.
    pub fn file_name(&self) -> Option<Vec<u8>> {
        self.name.as_deref().map(decode_words).or(self.is_attached.then(Vec::new))
    }
}
