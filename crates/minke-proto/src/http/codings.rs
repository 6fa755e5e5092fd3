//! The `Content-Encoding` header.

use super::fields::Event;
use crate::decompress::Coding;

/// The most content codings that are undone, whatever the configured limit.
const LAYER_CEILING: usize = 8;

/// The codings of a body, outermost first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Codings {
    layers: [Coding; LAYER_CEILING],
    count: u8,
}

impl Codings {
    pub const NONE: Self = Self { layers: [Coding::Deflate; _], count: 0 };

    /// Reads a `Content-Encoding`. Unknown codings are passed over.
    pub fn parse(value: &[u8], limit: usize) -> (Self, Option<Event>) {
        let limit = if limit == 0 { LAYER_CEILING } else { limit.min(LAYER_CEILING) };
        let (mut codings, mut event) = (Self::NONE, None);
        for name in value.rsplit(|byte| b", \t".contains(byte)).filter(|name| !name.is_empty()) {
            let is = |known: &&str| name.eq_ignore_ascii_case(known.as_bytes());
            let coding = if ["gzip", "deflate", "x-gzip", "x-deflate"].iter().any(is) {
                Coding::Deflate
            } else if is(&"br") {
                Coding::Brotli
            } else if is(&"lzma") {
                event = Some(Event::LzmaMemlimitReached);
                continue;
            } else {
                event = Some(Event::AbnormalCeHeader);
                continue;
            };
            if usize::from(codings.count) == limit {
                return (codings, Some(Event::TooManyEncodingLayers));
            }
            codings.layers[usize::from(codings.count)] = coding;
            codings.count += 1;
        }
        (codings, event)
    }

    pub fn layers(&self) -> &[Coding] {
        &self.layers[..usize::from(self.count)]
    }
}
