//! Cutting a flow into messages, and each message into fields.

use minke_net::{Direction, PerDirection};
use minke_rules::FieldId;

use super::fields::*;
use super::message::{self, CONTENT_LENGTH_NAMES, StartLine, split_line};
use crate::memory::Held;
use crate::messages::{Ledger, MESSAGE_NOTE, offer};
use crate::parser::{Opening, Outcome, Parser, Transport, take_up_to};
use crate::{Context, Parsed, Part, ids};

/// How much of a message on TCP is kept.
const MESSAGE_LIMIT: usize = 128 * 1024;

const HEADER_FIELDS: [(FieldId, &[&str]); 6] = [
    (FROM, &["from", "f"]),
    (TO, &["to", "t"]),
    (VIA, &["via", "v"]),
    (USER_AGENT, &["user-agent"]),
    (CONTENT_TYPE, &["content-type", "c"]),
    (CONTENT_LENGTH, CONTENT_LENGTH_NAMES),
];

#[derive(Debug)]
pub(super) struct SipParser {
    transport: Transport,
    ledger: Ledger<()>,
    sides: PerDirection<Side>,
}

#[derive(Debug, Default)]
struct Side {
    message: Held,
    state: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    StartLine,
    /// The place is lost, and lines are dropped until one starts a message.
    Searching,
    /// The current line starts at this offset in the message.
    Headers(usize),
    /// So many bytes are still to come.
    Body(u64),
    /// So many bytes are left of a message that is over for us.
    Skipping(u64),
}

impl Parser for SipParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        if self.transport == Transport::Datagram {
            self.emit(context, direction, bytes.trim_ascii_start());
            return Outcome::Continue;
        }
        while !bytes.is_empty() {
            self.sides[direction].state = match self.sides[direction].state {
                State::Body(left) => self.read_body(context, direction, &mut bytes, left),
                State::Skipping(left) => {
                    let count = usize::try_from(left).unwrap_or(usize::MAX);
                    skipping(left - take_up_to(&mut bytes, count).len() as u64)
                }
                state => self.read_line(context, direction, &mut bytes, state),
            };
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        self.sides[direction].state = match self.sides[direction].state {
            State::Body(left) | State::Skipping(left) if length <= left => {
                self.end(context, direction);
                skipping(left - length)
            }
            _ => self.lose_place(context, direction),
        };
        Outcome::Continue
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        let side = &mut self.sides[direction];
        let message = side.message.take(context);
        if matches!(std::mem::take(&mut side.state), State::Headers(_) | State::Body(_)) {
            self.emit(context, direction, &message);
        }
    }

    fn close(&mut self, context: &mut Context) {
        Direction::BOTH.into_iter().for_each(|direction| self.end(context, direction));
    }
}

fn skipping(left: u64) -> State {
    if left == 0 { State::StartLine } else { State::Skipping(left) }
}

impl SipParser {
    pub fn new(opening: &Opening) -> Self {
        let ledger = Ledger::new(ids::SIP, opening);
        Self { transport: opening.transport, ledger, sides: PerDirection::default() }
    }

    fn read_line(
        &mut self,
        context: &mut Context,
        direction: Direction,
        bytes: &mut &[u8],
        state: State,
    ) -> State {
        let held = &mut self.sides[direction].message;
        let room = MESSAGE_LIMIT - held.len();
        let length = split_line(&bytes[..bytes.len().min(room)]).0.len();
        if room == 0 || !held.push(context, take_up_to(bytes, length)) {
            context.counters.oversized_messages += 1;
            return self.lose_place(context, direction);
        }
        match state {
            _ if !held.ends_with(b"\n") => state,
            State::Headers(start) if message::is_empty_line(&held[start..]) => {
                match message::content_length(held) {
                    0 => {
                        self.end(context, direction);
                        State::StartLine
                    }
                    length => State::Body(length),
                }
            }
            State::Headers(_) => State::Headers(held.len()),
            _ if StartLine::read(held).is_some() => State::Headers(held.len()),
            _ if state == State::Searching || held.trim_ascii().is_empty() => {
                held.clear(context);
                state
            }
            _ => {
                self.ledger.report(context, direction, Event::InvalidData);
                self.ledger.flush(context);
                self.lose_place(context, direction)
            }
        }
    }

    fn read_body(
        &mut self,
        context: &mut Context,
        direction: Direction,
        bytes: &mut &[u8],
        left: u64,
    ) -> State {
        let held = &mut self.sides[direction].message;
        let piece = take_up_to(bytes, left.min((MESSAGE_LIMIT - held.len()) as u64) as usize);
        let left = left - piece.len() as u64;
        if held.push(context, piece) && left > 0 && held.len() < MESSAGE_LIMIT {
            return State::Body(left);
        }
        context.counters.oversized_messages += u64::from(left > 0);
        self.end(context, direction);
        skipping(left)
    }

    fn lose_place(&mut self, context: &mut Context, direction: Direction) -> State {
        context.counters.lost_place += 1;
        self.end(context, direction);
        State::Searching
    }

    fn emit(&mut self, context: &mut Context, direction: Direction, message: &[u8]) {
        if message.is_empty() {
            return;
        }
        context.frame(ids::SIP, direction, MESSAGE_FRAME, message);
        let mut part = self.ledger.begin(context, direction);
        if let Err(event) = read_message(context, &mut part, message) {
            part.raise(event);
        }
        self.ledger.complete(context, part);
        if self.transport == Transport::Stream {
            context.signal(Parsed::MessageEnd(direction));
            self.ledger.flush(context);
        }
    }
}

fn read_message(context: &mut Context, part: &mut Part, message: &[u8]) -> Result<(), Event> {
    let (raw_line, rest) = split_line(message);
    let line = raw_line.trim_ascii_end();
    let (values, frames) = match StartLine::read(line).ok_or(Event::InvalidData)? {
        StartLine::Request { method, uri, version } => (
            [(REQUEST_LINE, line), (METHOD, method), (URI, uri), (VERSION, version)],
            [REQUEST_LINE_FRAME, REQUEST_HEADERS_FRAME, REQUEST_BODY_FRAME],
        ),
        StartLine::Response { version, code, reason } => (
            [(RESPONSE_LINE, line), (VERSION, version), (STATUS_CODE, code), (REASON, reason)],
            [RESPONSE_LINE_FRAME, RESPONSE_HEADERS_FRAME, RESPONSE_BODY_FRAME],
        ),
    };
    part.note_bytes(MESSAGE_NOTE, line);
    values.into_iter().for_each(|(field, value)| offer(context, part, field, value));

    let (headers, body) = message::split_headers(rest);
    for (frame, bytes) in frames.into_iter().zip([raw_line, headers, body.unwrap_or(&[])]) {
        if !bytes.is_empty() {
            context.frame(ids::SIP, part.direction, frame, bytes);
        }
    }
    offer(context, part, HEADERS, headers);
    for (field, spellings) in HEADER_FIELDS.into_iter().filter(|&(field, _)| context.wants(field)) {
        message::headers(headers)
            .filter(|(name, _)| message::is_named(name, spellings))
            .for_each(|(_, value)| part.set_bytes(field, value));
    }
    match body.ok_or(Event::IncompleteData)? {
        [] => {}
        body => offer(context, part, BODY, body),
    }
    Ok(())
}
