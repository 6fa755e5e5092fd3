//! Gathering the inspected share of one body.

use minke_net::Direction;

use super::fields::{Event, REQUEST_BODY, RESPONSE_BODY};
use super::multipart;
use crate::decompress::{Coding, Stop, input_limit};
use crate::memory::Draft;
use crate::parser::take_up_to;
use crate::{Context, Part, Stage, file, ids};

/// The most that is inspected of a body, whatever its configured limit.
const CEILING: usize = 64 << 20;
/// The most content codings that are undone, whatever the configured limit.
const LAYER_CEILING: usize = 8;
/// Room for what compression adds to a body that it cannot shrink.
const OVERHEAD: usize = 1024;

/// What in a body counts as a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Files {
    None,
    Whole,
    /// The named parts between these delimiters.
    Multipart(Vec<u8>),
}

/// The codings of a body, outermost first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Codings {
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

    fn layers(&self) -> &[Coding] {
        &self.layers[..usize::from(self.count)]
    }
}

/// A body on its way to becoming a part, whose transaction the caller fills in.
#[derive(Debug)]
pub(super) struct Body {
    direction: Direction,
    codings: Codings,
    files: Files,
    draft: Option<Draft>,
    /// The most decoded bytes to inspect.
    limit: usize,
    /// How many bytes to gather before making the part; 0 once no more are wanted.
    goal: usize,
}

impl Body {
    pub fn new(context: &Context, direction: Direction, codings: Codings, files: Files) -> Self {
        let (field, limit) = match direction {
            Direction::ToServer => (REQUEST_BODY, context.config.request_body_limit),
            Direction::ToClient => (RESPONSE_BODY, context.config.response_body_limit),
        };
        let limit = if limit == 0 { CEILING } else { limit.min(CEILING) };
        let wanted = context.wants(field) || files != Files::None && context.wants(file::DATA);
        let goal = match wanted {
            true if codings.count > 0 => limit + OVERHEAD,
            true => limit,
            false => 0,
        };
        Self { direction, codings, files, draft: None, limit, goal }
    }

    /// Adds data, after which at least `coming` more bytes are due. Yields the part early if a
    /// limit is reached.
    pub fn push(&mut self, context: &mut Context, mut data: &[u8], coming: u64) -> Option<Part> {
        while self.goal > 0 && !data.is_empty() {
            let draft = self.draft.get_or_insert_with(|| {
                let mut part = context.part(ids::HTTP, 0, self.direction, Stage::Body);
                let announced = coming.min(128 << 10) as usize + data.len();
                part.bytes.reserve_exact(announced.min(self.goal));
                Draft::new(part)
            });
            draft.part.append(take_up_to(&mut data, self.goal - draft.part.bytes.len()));
            if draft.part.bytes.len() == self.goal {
                if let Some(part) = self.at_goal(context) {
                    context.counters.bodies_truncated += 1;
                    return Some(part);
                }
            } else if !draft.keep(context) {
                return self.finish(context);
            }
        }
        None
    }

    /// Some data is missing. What follows it is still inspected, unless it cannot be decoded.
    pub fn gap(&mut self, context: &mut Context) -> Option<Part> {
        if self.codings.count > 0 { self.finish(context) } else { None }
    }

    /// Makes the part of what has come, unless it was made before or would be empty.
    pub fn finish(&mut self, context: &mut Context) -> Option<Part> {
        let decoded = self.decode(context).map(|(part, _)| part);
        self.complete(context, decoded)
    }

    /// Makes the part, unless padding in the compressed bytes has kept it short of its limit.
    fn at_goal(&mut self, context: &mut Context) -> Option<Part> {
        let decoded = match self.decode(context) {
            Some((part, Stop::InputExhausted)) if self.goal < input_limit(self.limit) => {
                context.recycle(part);
                self.goal = (self.goal * 2).min(input_limit(self.limit));
                return None;
            }
            Some((mut part, Stop::InputExhausted)) => {
                part.raise(Event::CompressionBomb);
                context.counters.compression_bombs += 1;
                Some(part)
            }
            other => other.map(|(part, _)| part),
        };
        self.complete(context, decoded)
    }

    fn decode(&self, context: &mut Context) -> Option<(Part, Stop)> {
        let input = &self.draft.as_ref().filter(|_| self.codings.count > 0)?.part.bytes;
        let mut part = context.part(ids::HTTP, 0, self.direction, Stage::Body);
        let stop =
            context.decompressor.decode(self.codings.layers(), input, self.limit, &mut part.bytes);
        if stop == Stop::Corrupt {
            part.raise(Event::GzipDecompressionFailed);
        }
        Some((part, stop))
    }

    fn complete(&mut self, context: &mut Context, decoded: Option<Part>) -> Option<Part> {
        self.goal = 0;
        let mut part = self.draft.take()?.into_part(context);
        if let Some(decoded) = decoded {
            context.recycle(std::mem::replace(&mut part, decoded));
        }
        let whole = 0..part.bytes.len();
        if whole.is_empty() {
            return Some(part);
        }
        match self.direction {
            Direction::ToServer => part.set(REQUEST_BODY, whole.clone()),
            Direction::ToClient => part.set(RESPONSE_BODY, whole.clone()),
        }
        match &self.files {
            Files::Whole => part.set(file::DATA, whole),
            Files::Multipart(delimiter) if context.wants(file::DATA) => {
                let files = multipart::files(&part.bytes, delimiter);
                part.buffers.extend(files.map(|at| (file::DATA, at.start as u32, at.end as u32)));
            }
            _ => {}
        }
        Some(part)
    }
}
