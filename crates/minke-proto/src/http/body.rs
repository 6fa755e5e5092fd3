//! Gathering the inspected share of one body, in any version of HTTP.

use minke_net::Direction;
use minke_rules::{FieldId, ProtocolId};

use super::fields::{ANY_BODY, Event, PARAMETER, REQUEST_BODY, RESPONSE_BODY};
use super::{Codings, Files, Gathered};
use crate::decompress::{Stop, input_limit};
use crate::file::{self, Ending};
use crate::memory::Draft;
use crate::parser::take_up_to;
use crate::{Context, Part, Stage, ids};

/// The most that is inspected of a body, whatever its configured limit.
const CEILING: usize = 64 << 20;
/// Room for what compression adds to a body that it cannot shrink.
const OVERHEAD: usize = 1024;

/// A body on its way to becoming a part.
#[derive(Debug)]
pub(crate) struct Body {
    protocol: ProtocolId,
    direction: Direction,
    codings: Codings,
    files: Files,
    intake: Intake,
    /// The most decoded bytes to inspect.
    limit: usize,
    /// How many bytes were lost in gaps.
    missed: u64,
    ending: Ending,
}

/// What becomes of the bytes that arrive.
#[derive(Debug)]
enum Intake {
    /// No more is wanted.
    Dropped,
    /// Only the size is wanted. There is none until the first data.
    Counted(Option<usize>),
    /// They are kept until there are `goal` of them.
    Kept { draft: Option<Draft>, goal: usize },
}

impl Body {
    pub fn new(
        context: &Context,
        protocol: ProtocolId,
        direction: Direction,
        codings: Codings,
        files: Files,
    ) -> Self {
        let limit = match (protocol, direction) {
            (ids::HTTP, Direction::ToServer) => context.config.request_body_limit,
            (ids::HTTP, Direction::ToClient) => context.config.response_body_limit,
            _ => context.config.file_limit,
        };
        let limit = if limit == 0 { CEILING } else { limit.min(CEILING) };
        let files = if file::are_wanted(context) { files } else { Files::None };
        let is_coded = !codings.layers().is_empty();
        let goal = if is_coded { limit + OVERHEAD } else { limit };
        let intake = match files {
            _ if is_wanted(context, direction) => Intake::Kept { draft: None, goal },
            Files::Fragment if context.wants(file::DATA) => Intake::Kept { draft: None, goal },
            Files::None | Files::Fragment => Intake::Dropped,
            Files::Whole { .. } if !is_coded && !file::is_content_wanted(context) => {
                Intake::Counted(None)
            }
            Files::Whole { .. } | Files::Multipart(_) => Intake::Kept { draft: None, goal },
        };
        Self {
            protocol,
            direction,
            codings,
            files,
            intake,
            limit,
            missed: 0,
            ending: Ending::Whole,
        }
    }

    /// Makes sure that it is yielded, if only as a size.
    pub fn at_least_counted(mut self) -> Self {
        if matches!(self.intake, Intake::Dropped) {
            self.intake = Intake::Counted(None);
        }
        self
    }

    /// Adds data, after which at least `coming` more bytes are due. Yields the body early if a
    /// limit is reached.
    pub fn push(
        &mut self,
        context: &mut Context,
        mut data: &[u8],
        coming: u64,
    ) -> Option<Gathered> {
        if let Intake::Counted(size) = &mut self.intake {
            let size = *size.insert((size.unwrap_or(0) + data.len()).min(self.limit));
            return if size == self.limit { self.abandon(context) } else { None };
        }
        while let Intake::Kept { draft, goal } = &mut self.intake {
            let draft = draft.get_or_insert_with(|| {
                let mut part = context.part(self.protocol, 0, self.direction, Stage::Body);
                let announced = coming.min(128 << 10) as usize + data.len();
                part.bytes.reserve_exact(announced.min(*goal));
                Draft::new(part)
            });
            draft.part.append(take_up_to(&mut data, *goal - draft.part.bytes.len()));
            if draft.part.bytes.len() < *goal {
                return if draft.keep(context) { None } else { self.abandon(context) };
            }
            if let Some(gathered) = self.at_goal(context) {
                context.counters.bodies_truncated += 1;
                return Some(gathered);
            }
        }
        None
    }

    /// `length` bytes are missing. What follows is still inspected, unless it cannot be decoded.
    pub fn gap(&mut self, context: &mut Context, length: u64) -> Option<Gathered> {
        (self.missed, self.ending) = (self.missed.saturating_add(length), Ending::Gapped);
        // A file that is all gap is still a file.
        if self.codings.layers().is_empty() {
            self.push(context, &[], 0)
        } else {
            self.finish(context)
        }
    }

    /// Says that the body's end will not be seen.
    pub fn cut_short(&mut self) {
        self.ending = self.ending.max(Ending::CutShort);
    }

    /// Yields what has come, unless that was done before or nothing has.
    pub fn finish(&mut self, context: &mut Context) -> Option<Gathered> {
        let decoded = self.decode(context);
        context.counters.bodies_truncated +=
            u64::from(matches!(decoded, Some((_, Stop::OutputFull))));
        self.complete(context, decoded)
    }

    fn abandon(&mut self, context: &mut Context) -> Option<Gathered> {
        self.cut_short();
        self.finish(context)
    }

    /// Yields the body, unless padding in the compressed bytes has kept it short of its limit.
    fn at_goal(&mut self, context: &mut Context) -> Option<Gathered> {
        let decoded = self.decode(context);
        let stop = decoded.as_ref().map(|&(_, stop)| stop);
        let most = input_limit(self.limit);
        if stop == Some(Stop::InputExhausted)
            && let Intake::Kept { goal, .. } = &mut self.intake
            && *goal < most
        {
            *goal = (*goal * 2).min(most);
            context.recycle(decoded?.0);
            return None;
        }
        if stop != Some(Stop::Complete) {
            self.cut_short();
        }
        let mut gathered = self.complete(context, decoded)?;
        if stop == Some(Stop::InputExhausted) {
            gathered.fault = Some(Event::CompressionBomb);
            context.counters.compression_bombs += 1;
        }
        Some(gathered)
    }

    fn decode(&self, context: &mut Context) -> Option<(Part, Stop)> {
        let Intake::Kept { draft: Some(draft), .. } = &self.intake else { return None };
        let (layers, input) = (self.codings.layers(), &draft.part.bytes);
        if layers.is_empty() || input.is_empty() {
            return None;
        }
        let mut part = context.part(self.protocol, 0, self.direction, Stage::Body);
        let stop = context.decompressor.decode(layers, input, self.limit, &mut part.bytes);
        Some((part, stop))
    }

    fn complete(
        &mut self,
        context: &mut Context,
        decoded: Option<(Part, Stop)>,
    ) -> Option<Gathered> {
        let (mut part, counted) = match std::mem::replace(&mut self.intake, Intake::Dropped) {
            Intake::Dropped => return None,
            Intake::Counted(size) => {
                let size = size?;
                let small = context.part(self.protocol, 0, self.direction, Stage::Head);
                (Part { stage: Stage::Body, ..small }, Some(size))
            }
            Intake::Kept { draft, .. } => (draft?.into_part(context), None),
        };
        let mut fault = None;
        if let Some((decoded, stop)) = decoded {
            context.recycle(std::mem::replace(&mut part, decoded));
            if part.bytes.is_empty() {
                self.files = Files::None;
            }
            match stop {
                Stop::Corrupt => fault = Some(Event::GzipDecompressionFailed),
                Stop::OutputFull => self.cut_short(),
                Stop::Complete | Stop::InputExhausted => {}
            }
        }
        if !part.bytes.is_empty() {
            part.set(field(self.direction), 0..part.bytes.len());
            part.set(ANY_BODY, 0..part.bytes.len());
        }
        let size = self.missed.saturating_add(counted.unwrap_or(part.bytes.len()) as u64);
        let files = std::mem::take(&mut self.files);
        Some(Gathered { part, fault, files, size, ending: self.ending })
    }
}

fn is_wanted(context: &Context, direction: Direction) -> bool {
    let may_be_form = direction == Direction::ToServer && context.wants(PARAMETER);
    context.wants(field(direction)) || context.wants(ANY_BODY) || may_be_form
}

fn field(direction: Direction) -> FieldId {
    match direction {
        Direction::ToServer => REQUEST_BODY,
        Direction::ToClient => RESPONSE_BODY,
    }
}
