//! Cutting a flow into messages, and each message into fields.

use minke_net::{Direction, PerDirection};

use super::fields::MESSAGE_FRAME;
use super::message::{HEADER_SIZE, Header};
use super::probe::is_ordinary;
use super::record::MESSAGE_NOTE;
use super::sections;
use crate::memory::Held;
use crate::parser::{Opening, Outcome, Parser, Transport, take_up_to};
use crate::reader::Reader;
use crate::{Context, Parsed, Stage, ids};

/// On TCP, a message follows its length.
const PREFIX_SIZE: usize = 2;

#[derive(Debug)]
pub(super) struct DnsParser {
    transport: Transport,
    next_transaction: u64,
    sides: PerDirection<Side>,
}

#[derive(Debug, Default)]
struct Side {
    /// The start of a message, with its prefix.
    partial: Held,
    /// What remains of a message that was abandoned.
    skip: usize,
    /// Whether a gap has hidden where messages start.
    lost: bool,
}

impl Parser for DnsParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        match self.transport {
            Transport::Datagram => self.emit(context, direction, bytes),
            Transport::Stream => {
                while !bytes.is_empty() {
                    self.step(context, direction, &mut bytes);
                }
            }
        }
        Outcome::Continue
    }

    fn is_between_messages(&self, direction: Direction) -> bool {
        self.sides[direction].partial.is_empty()
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        let side = &self.sides[direction];
        let remaining = match framed_size(&side.partial) {
            Some(size) if !side.lost => size - side.partial.len(),
            _ => side.skip,
        };
        self.end(context, direction);
        let after = (remaining as u64).checked_sub(length);
        let side = &mut self.sides[direction];
        (side.skip, side.lost) = (after.unwrap_or(0) as usize, after.is_none());
        context.counters.lost_place += u64::from(side.lost);
        Outcome::Continue
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        let partial = self.sides[direction].partial.take(context);
        if partial.len() > PREFIX_SIZE + HEADER_SIZE && !self.sides[direction].lost {
            self.emit(context, direction, &partial[PREFIX_SIZE..]);
        }
    }

    fn close(&mut self, context: &mut Context) {
        Direction::BOTH.into_iter().for_each(|direction| self.end(context, direction));
    }
}

impl DnsParser {
    pub fn new(opening: Opening) -> Self {
        let Opening { transport, first_transaction, .. } = opening;
        Self { transport, next_transaction: first_transaction, sides: PerDirection::default() }
    }

    fn step(&mut self, context: &mut Context, direction: Direction, bytes: &mut &[u8]) {
        let side = &mut self.sides[direction];
        if side.skip > 0 {
            side.skip -= take_up_to(bytes, side.skip).len();
        } else if side.lost {
            self.search(context, direction, std::mem::take(bytes));
        } else if side.partial.is_empty()
            && let Some(size) = framed_size(bytes).filter(|&size| size <= bytes.len())
        {
            self.emit(context, direction, &take_up_to(bytes, size)[PREFIX_SIZE..]);
        } else {
            let missing = framed_size(&side.partial).unwrap_or(PREFIX_SIZE) - side.partial.len();
            let piece = take_up_to(bytes, missing);
            if !side.partial.push(context, piece) {
                self.gap(context, direction, piece.len() as u64);
            } else if framed_size(&side.partial) == Some(side.partial.len()) {
                let whole = side.partial.take(context);
                self.emit(context, direction, &whole[PREFIX_SIZE..]);
            }
        }
    }

    /// Looks for an ordinary header, and reads on from there.
    fn search(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) {
        const WINDOW: usize = PREFIX_SIZE + HEADER_SIZE;
        let side = &mut self.sides[direction];
        let mut joined = side.partial.take(context);
        joined.extend_from_slice(bytes);
        let start = joined.windows(WINDOW).position(|window| {
            let mut reader = Reader(window);
            reader.u16().zip(Header::read(&mut reader)).is_some_and(|(length, header)| {
                header.direction() == direction && is_ordinary(&header, length.into())
            })
        });
        let Some(start) = start else {
            // If even these few bytes are refused, the search just starts afresh.
            let _ = side.partial.push(context, &joined[joined.len().saturating_sub(WINDOW - 1)..]);
            return;
        };
        side.lost = false;
        let mut rest = &joined[start..];
        while !rest.is_empty() && !self.sides[direction].lost {
            self.step(context, direction, &mut rest);
        }
    }

    fn emit(&mut self, context: &mut Context, direction: Direction, message: &[u8]) {
        if message.is_empty() {
            return;
        }
        context.frame(ids::DNS, direction, MESSAGE_FRAME, message);
        let transaction = self.next_transaction;
        self.next_transaction += 1;
        let mut part = context.part(ids::DNS, transaction, direction, Stage::Head);
        match sections::read(context, &mut part, message) {
            Ok(()) => {
                let copy = part.append(message);
                part.note_text(MESSAGE_NOTE, copy);
            }
            Err(event) => part.raise(event),
        }
        context.emit(part);
        if self.transport == Transport::Stream {
            context.signal(Parsed::MessageEnd(direction));
        }
        context.finish(ids::DNS, transaction);
    }
}

fn framed_size(bytes: &[u8]) -> Option<usize> {
    Reader(bytes).u16().map(|length| PREFIX_SIZE + usize::from(length))
}
