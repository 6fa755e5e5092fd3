//! Tells lines from literals, and reads the literals that are messages.

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;

use super::literal::Literal;
use crate::file::Carrier;
use crate::memory::Held;
use crate::mime::{Line, Lines, StoredMessage};
use crate::parser::{Opening, Outcome, Parser, take_up_to};
use crate::smtp::dialogue::{look_up, split_word, start_tls};
use crate::{Context, ids};

/// Longer lines are read in pieces. The structure of a message takes one line, and can be long.
const LINE_LIMIT: usize = 64 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Command {
    Append,
    StartTls,
    Compress,
}

const COMMANDS: &[(&str, Command)] = &[
    ("APPEND", Command::Append),
    ("STARTTLS", Command::StartTls),
    ("COMPRESS", Command::Compress),
];

#[derive(Debug, Default)]
pub(super) struct ImapParser {
    sides: PerDirection<Side>,
    /// The client's latest command, if it is one that matters, and its tag.
    command: Option<Command>,
    tag: Held,
    next_transaction: u64,
}

#[derive(Debug, Default)]
struct Side {
    lines: Lines,
    literal_left: u64,
    /// Whether the next line goes on with what a literal interrupted.
    follows_literal: bool,
    /// The message that the literal belongs to.
    message: Option<Box<StoredMessage>>,
    /// A message that comes in ranges, between them, and where the next would start.
    suspended: Option<(Box<StoredMessage>, u64)>,
    /// Where the literal ends in its message, if it is such a range.
    range_end: Option<u64>,
}

impl Parser for ImapParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        while !bytes.is_empty() {
            let side = &mut self.sides[direction];
            if side.literal_left > 0 {
                let left = side.literal_left.try_into().unwrap_or(usize::MAX);
                let piece = take_up_to(&mut bytes, left);
                side.message.iter_mut().for_each(|message| message.content.feed(context, piece));
                side.pass(context, piece.len() as u64);
            } else if let Some(line) = side.lines.next(context, &mut bytes, LINE_LIMIT) {
                match self.read_line(context, direction, &line) {
                    Some(Command::StartTls) => return start_tls(bytes, self.next_transaction),
                    Some(Command::Compress) => {
                        context.counters.lost_place += 1;
                        return Outcome::Done;
                    }
                    Some(Command::Append) | None => {}
                }
            }
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        let side = &mut self.sides[direction];
        if length <= side.literal_left {
            side.message.iter_mut().for_each(|message| message.content.gap(context, length));
            side.pass(context, length);
        } else {
            context.counters.lost_place += 1;
            side.reset(context);
        }
        Outcome::Continue
    }

    fn close(&mut self, context: &mut Context) {
        self.tag.clear(context);
        Direction::BOTH.into_iter().for_each(|direction| self.sides[direction].reset(context));
    }
}

impl ImapParser {
    pub fn new(opening: Opening) -> Self {
        Self { next_transaction: opening.first_transaction, ..Self::default() }
    }

    /// Gives the command that the line says has succeeded.
    fn read_line(
        &mut self,
        context: &mut Context,
        direction: Direction,
        line: &Line<'_>,
    ) -> Option<Command> {
        let follows_literal = std::mem::take(&mut self.sides[direction].follows_literal);
        let (tag, rest) = split_word(line.text());
        let (word, _) = split_word(rest);
        if line.starts && !follows_literal {
            if direction == ToServer {
                self.tag.clear(context);
                let is_kept = self.tag.push(context, tag);
                self.command = look_up(word, COMMANDS).filter(|_| is_kept);
            } else if !tag.is_empty() && tag == &*self.tag {
                // A client that is refused does not send the literal that it announced.
                self.sides[ToServer].reset(context);
                return self.command.take().filter(|_| word.eq_ignore_ascii_case(b"OK"));
            }
        }
        if line.ends() {
            self.start_literal(context, direction, Literal::announced_by(line.text())?);
        }
        None
    }

    fn start_literal(&mut self, context: &mut Context, direction: Direction, literal: Literal<'_>) {
        let side = &mut self.sides[direction];
        (side.literal_left, side.follows_literal) = (literal.length, true);
        let is_message = match direction {
            ToServer => self.command == Some(Command::Append),
            ToClient => literal.is_content(),
        };
        if !is_message {
            return;
        }
        let origin = literal.origin();
        side.range_end = origin.map(|origin| origin.saturating_add(literal.length));
        let resumed = side.suspended.take_if(|(_, next)| origin == Some(*next));
        side.close_suspended(context);
        side.message = Some(resumed.map(|(message, _)| message).unwrap_or_else(|| {
            let transaction = self.next_transaction;
            self.next_transaction += 1;
            StoredMessage::new(Carrier { protocol: ids::IMAP, transaction, direction })
        }));
        side.pass(context, 0);
    }
}

impl Side {
    /// Moves on by `length` bytes of the literal.
    fn pass(&mut self, context: &mut Context, length: u64) {
        self.literal_left -= length;
        match (self.message.take_if(|_| self.literal_left == 0), self.range_end) {
            (Some(message), Some(end)) => self.suspended = Some((message, end)),
            (Some(message), None) => message.close(context, true),
            (None, _) => {}
        }
    }

    fn close_suspended(&mut self, context: &mut Context) {
        if let Some((message, _)) = self.suspended.take() {
            message.close(context, false);
        }
    }

    fn reset(&mut self, context: &mut Context) {
        self.lines.reset(context);
        self.close_suspended(context);
        if let Some(message) = std::mem::take(self).message {
            message.close(context, false);
        }
    }
}
