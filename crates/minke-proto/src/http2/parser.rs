//! Cutting each direction into frames, and passing each to its stream.

use minke_net::Direction::{self, ToServer};
use minke_net::PerDirection;

use super::block::{Block, BlockDecoder};
use super::fields::{self, Event};
use super::frame::{self, Frame, HEADER_LENGTH};
use super::streams::Streams;
use super::{PREFACE, control, head, upgrade};
use crate::framer::{Framed, Framer};
use crate::parser::{Opening, Outcome, Parser, take_up_to};
use crate::{Context, Parsed, Part, Stage, ids};

/// The most that is kept of one frame.
const FRAME_LIMIT: usize = HEADER_LENGTH + (1 << 20);
/// A longer payload than this is an anomaly.
const USUAL_PAYLOAD: usize = 65_536;

#[derive(Debug)]
pub(super) struct Http2Parser {
    sides: PerDirection<Side>,
    streams: Streams,
    /// How much has come of the client's preface, while one is due.
    preface: Option<usize>,
    /// Whether the client has sent a frame.
    has_begun: bool,
}

#[derive(Debug, Default)]
struct Side {
    framer: Framer,
    /// What is left of a frame that a gap fell in.
    skipped: u64,
    is_over: bool,
    block: Option<Block>,
    decoder: BlockDecoder,
}

impl Parser for Http2Parser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        let side = &mut self.sides[direction];
        let skipped = usize::try_from(side.skipped).unwrap_or(usize::MAX);
        side.skipped -= take_up_to(&mut bytes, skipped).len() as u64;
        while !bytes.is_empty() && !self.sides[direction].is_over {
            if let Some(matched) = self.preface.filter(|_| direction == ToServer) {
                self.read_preface(context, matched, &mut bytes);
                continue;
            }
            let framer = &mut self.sides[direction].framer;
            match framer.next(context, &mut bytes, FRAME_LIMIT, frame::measure) {
                Some(Framed::Whole(frame) | Framed::Front(frame)) => {
                    self.read_frame(context, direction, &frame);
                }
                Some(Framed::Invalid) => self.lose_place(context, direction),
                None => {}
            }
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        let side = &mut self.sides[direction];
        let front = side.framer.reset(context);
        // Only a body can spare bytes: without a block of headers, the table goes wrong.
        if let Some(frame) = Frame::parse(&front).filter(|frame| frame.kind == frame::DATA) {
            side.skipped = frame.missing() as u64;
        }
        let rest = side.skipped.checked_sub(length);
        self.read_frame(context, direction, &front);
        match rest {
            Some(rest) => self.sides[direction].skipped = rest,
            None => self.lose_place(context, direction),
        }
        if self.sides.0.iter().all(|side| side.is_over) { Outcome::Done } else { Outcome::Continue }
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        self.sides[direction].is_over = true;
        let front = self.sides[direction].framer.reset(context);
        self.read_frame(context, direction, &front);
        self.end_block(context, direction, None);
        self.streams.end_all(context, direction);
    }

    fn close(&mut self, context: &mut Context) {
        Direction::BOTH.into_iter().for_each(|direction| self.end(context, direction));
        self.streams.finish_all(context);
    }
}

impl Http2Parser {
    pub fn new(opening: &Opening) -> Self {
        Self {
            sides: PerDirection::default(),
            streams: Streams::new(opening.first_transaction),
            preface: Some(0),
            has_begun: false,
        }
    }

    fn read_preface(&mut self, context: &mut Context, matched: usize, bytes: &mut &[u8]) {
        if bytes[0] == PREFACE[matched] {
            *bytes = &bytes[1..];
            self.preface = Some(matched + 1).filter(|&matched| matched < PREFACE.len());
        } else {
            // What follows is read as frames, in case the preface was only left out.
            self.preface = None;
            self.raise(context, ToServer, 0, Event::InvalidClientMagic);
        }
    }

    /// Reads a frame, or the front of one.
    fn read_frame(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) {
        let Some(frame) = Frame::parse(bytes) else { return };
        context.frame(ids::HTTP2, direction, fields::HEADER_FRAME, &bytes[..HEADER_LENGTH]);
        if !frame.payload.is_empty() {
            context.frame(ids::HTTP2, direction, fields::DATA_FRAME, frame.payload);
        }
        context.frame(ids::HTTP2, direction, fields::WHOLE_FRAME, bytes);

        let continues =
            |block: &Block| frame.kind == frame::CONTINUATION && frame.stream == block.carrier;
        if !self.sides[direction].block.as_ref().is_some_and(continues) {
            self.end_block(context, direction, Some(Event::ExtraHeaderData));
        }
        if !frame.fits_stream() {
            self.raise(context, direction, frame.stream, Event::InvalidFrameHeader);
        }
        if frame.length > USUAL_PAYLOAD {
            self.raise(context, direction, frame.stream, Event::LongFrameData);
        }
        match frame.kind {
            frame::DATA => self.read_data(context, direction, &frame),
            frame::HEADERS | frame::PUSH_PROMISE | frame::CONTINUATION => {
                let block = self.sides[direction].block.get_or_insert_with(|| Block::new(&frame));
                block.push(context, &frame);
                if frame.has(frame::END_HEADERS) {
                    self.end_block(context, direction, None);
                }
            }
            frame::SETTINGS if frame.length == 0 => {}
            kind => {
                let mut part = new_part(context, direction);
                part.set_number(fields::FRAME_TYPE, kind.into());
                control::read(&frame, &mut part);
                self.streams.control(context, &frame, part);
            }
        }
        self.has_begun |= direction == ToServer;
    }

    fn read_data(&mut self, context: &mut Context, direction: Direction, frame: &Frame<'_>) {
        let data = frame.unpadded().unwrap_or_else(|| {
            self.raise(context, direction, frame.stream, Event::InvalidFrameData);
            frame.payload
        });
        // Bytes that never came, because the connection ended, are no gap.
        let is_cut_short = self.sides[direction].is_over;
        let missing = if is_cut_short { 0 } else { frame.missing() };
        self.streams.data(context, frame.stream, direction, data, missing);
        if frame.has(frame::END_STREAM) && !is_cut_short {
            self.end_message(context, direction, frame.stream);
        }
    }

    /// Decodes the block that is being gathered, if there is one.
    fn end_block(&mut self, context: &mut Context, direction: Direction, fault: Option<Event>) {
        let side = &mut self.sides[direction];
        let Some(mut block) = side.block.take() else { return };
        block.fault = block.fault.or(fault);
        let mut part = new_part(context, direction);
        let headers = side.decoder.decode(context, &mut block, &mut part);
        let head =
            head::read(context, &mut part, &headers, direction == ToServer && !self.has_begun);
        let settings = head.settings.clone().map(|value| upgrade::settings(&part.bytes[value]));
        self.streams.head(context, block.stream, part, &head);
        if block.is_promise {
            self.streams.end(context, block.stream, direction.opposite(), true);
        }
        if block.ends_stream {
            self.end_message(context, direction, block.stream);
        }
        if head.is_upgrade {
            self.preface = Some(0);
        }
        if let Some(payload) = settings {
            self.read_upgrade_settings(context, payload);
        }
    }

    /// `None` stands for settings that could not be decoded.
    fn read_upgrade_settings(&mut self, context: &mut Context, payload: Option<Vec<u8>>) {
        let mut part = new_part(context, ToServer);
        part.set_number(fields::FRAME_TYPE, frame::SETTINGS.into());
        control::set_settings(&mut part, payload.as_deref().unwrap_or_default());
        if payload.is_none_or(|payload| !payload.len().is_multiple_of(6)) {
            part.raise(Event::InvalidHttp1Settings);
        }
        self.streams.alone(context, 0, part);
    }

    fn end_message(&mut self, context: &mut Context, direction: Direction, stream: u32) {
        context.signal(Parsed::MessageEnd(direction));
        self.streams.end(context, stream, direction, true);
    }

    fn raise(&mut self, context: &mut Context, direction: Direction, stream: u32, event: Event) {
        let mut part = new_part(context, direction);
        part.raise(event);
        self.streams.add(context, stream, part);
    }

    /// Frames have no mark to be found by, so this direction is read no further.
    fn lose_place(&mut self, context: &mut Context, direction: Direction) {
        if !self.sides[direction].is_over {
            context.counters.lost_place += 1;
            self.end(context, direction);
        }
    }
}

fn new_part(context: &mut Context, direction: Direction) -> Part {
    context.part(ids::HTTP2, 0, direction, Stage::Head)
}
