//! The transactions of a connection: one for each stream, and one for each frame that is in none.

use std::collections::{BTreeMap, VecDeque};

use minke_net::{Direction, PerDirection};

use super::fields::{Event, FRAME_TYPE};
use super::frame::{self, Frame};
use super::head::{Head, set_constants};
use super::record::Note;
use crate::http::fields::{STATUS_MESSAGE, VERSION};
use crate::http::{Assembly, Body, Codings, ContentRange, Files, Gathered};
use crate::{Context, Part, Stage, ids};

/// How many streams may be open, and how many bytes their parts may hold. Past either, the oldest
/// is finished.
const STREAM_LIMIT: usize = 512;
const WEIGHT_LIMIT: usize = 64 << 20;
/// After this many parts, a stream's further heads and control frames stand alone.
const PART_LIMIT: usize = 256;
/// How many streams that one side has reset may wait for what the other had already sent.
const RESET_LIMIT: usize = 32;

#[derive(Debug, Default)]
struct Stream {
    transaction: u64,
    halves: PerDirection<Half>,
    parts: usize,
    /// The bytes in its parts, which are held until it is finished.
    weight: usize,
}

#[derive(Debug, Default)]
struct Half {
    has_constants: bool,
    has_ended: bool,
    codings: Option<Codings>,
    range: Option<ContentRange>,
    body: Option<Body>,
}

#[derive(Debug, Default)]
pub(super) struct Streams {
    open: BTreeMap<u32, Stream>,
    reset: VecDeque<u32>,
    /// One more than the highest stream on which the client has sent a head.
    highest: u32,
    shared: Shared,
    next_transaction: u64,
}

/// What all streams add to.
#[derive(Debug, Default)]
struct Shared {
    /// The sum of their weights.
    weight: usize,
    assembly: Assembly,
}

impl Streams {
    pub fn new(next_transaction: u64) -> Self {
        Self { next_transaction, ..Self::default() }
    }

    /// Emits the part of a block of headers.
    pub fn head(&mut self, context: &mut Context, id: u32, mut part: Part, head: &Head) {
        let direction = part.direction;
        let is_reuse = match self.open.get(&id) {
            Some(stream) => stream.halves[direction].has_ended,
            None => direction == Direction::ToServer && id < self.highest,
        };
        if is_reuse {
            part.raise(Event::StreamIdReuse);
        }
        if direction == Direction::ToServer {
            self.highest = self.highest.max(id + 1);
        }
        self.add(context, id, part);
        if let Some(stream) = self.open.get_mut(&id) {
            let half = &mut stream.halves[direction];
            (half.codings, half.range) = (head.codings.or(half.codings), head.range.or(half.range));
        }
    }

    /// Emits the part of a frame that carries neither headers nor data.
    pub fn control(&mut self, context: &mut Context, frame: &Frame<'_>, part: Part) {
        let (id, direction) = (frame.stream, part.direction);
        // Only a priority may come before its stream's head.
        if !self.open.contains_key(&id) && frame.kind != frame::PRIORITY {
            return self.alone(context, id, part);
        }
        self.add(context, id, part);
        if frame.kind == frame::RST_STREAM {
            self.end(context, id, direction, false);
            if self.open.contains_key(&id) {
                self.reset.push_back(id);
            }
            if self.reset.len() > RESET_LIMIT
                && let Some(oldest) = self.reset.pop_front()
            {
                self.finish(context, oldest);
            }
        }
    }

    /// Adds to a body. `missing` bytes after `data` will not be seen.
    pub fn data(
        &mut self,
        context: &mut Context,
        id: u32,
        direction: Direction,
        data: &[u8],
        missing: usize,
    ) {
        if self.open.get(&id).is_none_or(|stream| stream.halves[direction].body.is_none()) {
            let mut part = context.part(ids::HTTP2, 0, direction, Stage::Head);
            part.set_number(FRAME_TYPE, frame::DATA.into());
            if self.open.get(&id).is_some_and(|stream| stream.halves[direction].has_ended) {
                part.raise(Event::StreamIdReuse);
            }
            self.add(context, id, part);
        }
        let Some(stream) = self.open.get_mut(&id) else { return };
        let Half { body, codings, range, .. } = &mut stream.halves[direction];
        let body = body.get_or_insert_with(|| {
            let files = Files::Whole { name: None, range: *range };
            Body::new(context, ids::HTTP2, direction, codings.unwrap_or(Codings::NONE), files)
        });
        let mut gathered = body.push(context, data, 0);
        if gathered.is_none() && missing > 0 {
            gathered = body.gap(context, missing as u64);
        }
        stream.emit_body(context, gathered, &mut self.shared);
    }

    /// Ends one side of a stream, and finishes the stream if the other has ended too.
    pub fn end(&mut self, context: &mut Context, id: u32, direction: Direction, is_whole: bool) {
        let Some(stream) = self.open.get_mut(&id) else { return };
        stream.end(context, direction, is_whole, &mut self.shared);
        if stream.halves[direction.opposite()].has_ended || stream.parts > PART_LIMIT {
            self.finish(context, id);
        }
    }

    /// Says that one side will send nothing more on any stream.
    pub fn end_all(&mut self, context: &mut Context, direction: Direction) {
        for id in Vec::from_iter(self.open.keys().copied()) {
            self.end(context, id, direction, false);
        }
    }

    pub fn finish_all(&mut self, context: &mut Context) {
        while let Some(&id) = self.open.keys().next() {
            self.finish(context, id);
        }
        self.shared.assembly.clear(context);
    }

    /// Emits a part in its stream's transaction, which it may begin.
    pub fn add(&mut self, context: &mut Context, id: u32, mut part: Part) {
        if id == 0 || self.open.get(&id).is_some_and(|stream| stream.parts >= PART_LIMIT) {
            return self.alone(context, id, part);
        }
        let limit =
            context.transaction_limit(STREAM_LIMIT) + usize::from(self.open.contains_key(&id));
        while (self.open.len() >= limit || self.shared.weight > WEIGHT_LIMIT)
            && let Some(&oldest) = self.open.keys().next()
        {
            context.counters.pipeline_overflows += 1;
            part.raise(Event::TooManyStreams);
            self.finish(context, oldest);
        }
        let stream = self.open.entry(id).or_insert_with(|| Stream::new(&mut self.next_transaction));
        stream.weight += part.bytes.len();
        self.shared.weight += part.bytes.len();
        stream.emit(context, id, part);
    }

    /// Emits a part as a transaction of its own.
    pub fn alone(&mut self, context: &mut Context, id: u32, part: Part) {
        let mut stream = Stream::new(&mut self.next_transaction);
        stream.emit(context, id, part);
        stream.finish(context, &mut self.shared);
    }

    fn finish(&mut self, context: &mut Context, id: u32) {
        if let Some(stream) = self.open.remove(&id) {
            stream.finish(context, &mut self.shared);
        }
    }
}

impl Stream {
    fn new(next_transaction: &mut u64) -> Self {
        *next_transaction += 1;
        Self { transaction: *next_transaction - 1, ..Self::default() }
    }

    fn emit(&mut self, context: &mut Context, id: u32, mut part: Part) {
        if !std::mem::replace(&mut self.halves[part.direction].has_constants, true) {
            set_constants(&mut part);
        }
        part.note_number(Note::Stream as u8, id.into());
        self.parts += 1;
        context.emit(Part { transaction: self.transaction, ..part });
    }

    fn emit_body(&mut self, context: &mut Context, body: Option<Gathered>, shared: &mut Shared) {
        let Some(mut body) = body else { return };
        if body.fault.is_some() {
            body.part.raise(Event::FailedDecompression);
        }
        self.parts += 1;
        self.weight += body.part.bytes.len();
        shared.weight += body.part.bytes.len();
        body.emit(context, self.transaction, &mut shared.assembly);
    }

    fn end(
        &mut self,
        context: &mut Context,
        direction: Direction,
        is_whole: bool,
        shared: &mut Shared,
    ) {
        self.halves[direction].has_ended = true;
        let Some(mut body) = self.halves[direction].body.take() else { return };
        if !is_whole {
            body.cut_short();
        }
        let gathered = body.finish(context);
        self.emit_body(context, gathered, shared);
    }

    fn finish(mut self, context: &mut Context, shared: &mut Shared) {
        let are_constants_wanted = context.wants(VERSION) || context.wants(STATUS_MESSAGE);
        for direction in Direction::BOTH {
            self.end(context, direction, false, shared);
            if are_constants_wanted && !self.halves[direction].has_constants {
                let mut part = context.part(ids::HTTP2, self.transaction, direction, Stage::Head);
                set_constants(&mut part);
                context.emit(part);
            }
        }
        shared.weight -= self.weight;
        context.finish(ids::HTTP2, self.transaction);
    }
}
