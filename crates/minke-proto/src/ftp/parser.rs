//! Pairs commands with replies, and announces data connections.
//!
//! It signals no ends of messages: raw rules are written to match across several commands.

use std::collections::VecDeque;
use std::sync::Arc;

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;
use minke_rules::FieldId;

use super::command::{Command, Effect, data_port};
use super::fields::{
    ACTIVE, COMMAND, COMMAND_DATA, COMPLETION_CODE, DYNAMIC_PORT, Event, MODE, PASSIVE, REPLY,
    REPLY_RECEIVED,
};
use super::record::Note;
use crate::memory::Draft;
use crate::mime::{LINE_LIMIT, Line, Lines};
use crate::parser::{Opening, Outcome, Parser};
use crate::smtp::dialogue::{ReplyLine, raise_both_ways, start_tls};
use crate::{Announcement, Context, Parsed, Part, Stage, ids};

/// The most commands whose replies are awaited.
const PIPELINE_LIMIT: usize = 256;
/// The most lines that are kept of the replies to one command.
const REPLY_LINE_LIMIT: usize = 256;

const FIRST_FINAL_CODE: u16 = 200;
const GREETING: u16 = 220;
const PASSIVE_CODES: [u16; 2] = [227, 229];
const TLS_FOLLOWS: u16 = 234;

#[derive(Debug, Default)]
pub(super) struct FtpParser {
    lines: PerDirection<Lines>,
    /// Oldest first. Replies belong to the first.
    exchanges: VecDeque<Exchange>,
    reply: Option<Reply>,
    has_replied: bool,
    /// The port that the next transfer will use.
    port: Option<u16>,
    /// The details of a transfer that was asked for before the server named its port.
    early_transfer: Option<Arc<[u8]>>,
    next_transaction: u64,
}

#[derive(Debug)]
struct Exchange {
    transaction: u64,
    effect: Effect,
    reply_lines: usize,
}

/// A reply whose last line has not come.
#[derive(Debug)]
struct Reply {
    draft: Draft,
    code: Option<u16>,
}

impl Parser for FtpParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        while let Some(line) = self.lines[direction].next(context, &mut bytes, LINE_LIMIT) {
            if line.starts && direction == ToServer {
                self.read_command(context, &line);
            } else if line.starts && self.read_reply(context, &line) {
                return start_tls(bytes, self.next_transaction);
            }
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, _length: u64) -> Outcome {
        context.counters.lost_place += 1;
        self.lines[direction].reset(context);
        if direction == ToClient {
            self.finish_all(context);
        }
        Outcome::Continue
    }

    fn close(&mut self, context: &mut Context) {
        self.finish_all(context);
        for direction in Direction::BOTH {
            self.lines[direction].reset(context);
        }
    }
}

impl FtpParser {
    pub fn new(opening: Opening) -> Self {
        Self { next_transaction: opening.first_transaction, ..Self::default() }
    }

    fn new_exchange(&mut self, effect: Effect) -> Exchange {
        self.next_transaction += 1;
        Exchange { transaction: self.next_transaction - 1, effect, reply_lines: 0 }
    }

    fn read_command(&mut self, context: &mut Context, line: &Line<'_>) {
        // A line that is no command matters only if it is too long.
        let nothing = Command { name: b"", argument: b"", effect: Effect::None };
        let Some(command) = Command::read(line.text()).or((!line.ends()).then_some(nothing)) else {
            return;
        };
        if self.exchanges.len() >= context.transaction_limit(PIPELINE_LIMIT) {
            context.counters.pipeline_overflows += 1;
            self.finish_oldest(context);
        }
        let exchange = self.new_exchange(command.effect);
        let mut part = context.part(ids::FTP, exchange.transaction, ToServer, Stage::Head);
        self.exchanges.push_back(exchange);
        if !command.name.is_empty() {
            add(&mut part, COMMAND, Note::Command, command.name);
            part.bytes.make_ascii_uppercase();
        }
        if !command.argument.is_empty() {
            add(&mut part, COMMAND_DATA, Note::Argument, command.argument);
        }
        check_length(context, &mut part, line, Event::LongCommand);
        match command.effect {
            Effect::NamesPort => self.port = read_port(&mut part, command.argument, ACTIVE),
            Effect::AsksForPort => (self.port, self.early_transfer) = (None, None),
            Effect::Transfers(transfer) => {
                self.early_transfer = Some(transfer.details(command.argument));
                self.announce(context);
            }
            Effect::AsksForTls | Effect::None => {}
        }
        context.emit(part);
    }

    /// Says whether TLS follows.
    fn read_reply(&mut self, context: &mut Context, line: &Line<'_>) -> bool {
        let coded = ReplyLine::read(line.text());
        let code = coded.map(|coded| coded.code);
        let mut reply = self.reply.take().unwrap_or_else(|| self.start_reply(context, code));
        let exchange = &mut self.exchanges[0];
        let part = &mut reply.draft.part;
        exchange.reply_lines += 1;
        let (effect, is_full) = (exchange.effect, exchange.reply_lines > REPLY_LINE_LIMIT);
        context.counters.oversized_messages +=
            u64::from(exchange.reply_lines == REPLY_LINE_LIMIT + 1);
        if !is_full {
            if coded.is_some() {
                add(part, COMPLETION_CODE, Note::Code, &line.bytes[..3]);
            }
            add(part, REPLY, Note::Reply, coded.map_or(line.text(), |coded| coded.text));
            check_length(context, part, line, Event::LongReply);
        }
        let is_last = code == reply.code && coded.is_none_or(|coded| coded.is_last);
        if !is_last && reply.draft.keep(context) {
            self.reply = Some(reply);
            return false;
        }

        let mut part = reply.draft.into_part(context);
        if let Some(coded) = coded.filter(|coded| PASSIVE_CODES.contains(&coded.code)) {
            self.port = read_port(&mut part, coded.text, PASSIVE);
            if effect == Effect::AsksForPort {
                self.announce(context);
            }
        }
        context.emit(part);
        if is_full || code.is_none_or(|code| code >= FIRST_FINAL_CODE) {
            self.finish_oldest(context);
        }
        effect == Effect::AsksForTls && code == Some(TLS_FOLLOWS)
    }

    /// A reply that answers no command is a transaction of its own.
    fn start_reply(&mut self, context: &mut Context, code: Option<u16>) -> Reply {
        let is_first = !std::mem::replace(&mut self.has_replied, true);
        if self.exchanges.is_empty() || (is_first && code == Some(GREETING)) {
            let exchange = self.new_exchange(Effect::None);
            self.exchanges.push_front(exchange);
        }
        let mut part = context.part(ids::FTP, self.exchanges[0].transaction, ToClient, Stage::Head);
        part.set_number(REPLY_RECEIVED, 1);
        Reply { draft: Draft::new(part), code }
    }

    /// Announces the data connection, once both its port and its purpose are known.
    fn announce(&mut self, context: &mut Context) {
        if let Some(port) = self.port
            && let Some(details) = self.early_transfer.take()
        {
            context.signal(Parsed::Announced(Announcement {
                port,
                protocol: ids::FTP_DATA,
                details,
            }));
        }
    }

    fn finish_oldest(&mut self, context: &mut Context) {
        let Some(exchange) = self.exchanges.pop_front() else { return };
        if let Some(reply) = self.reply.take() {
            let part = reply.draft.into_part(context);
            context.emit(part);
        } else if exchange.reply_lines == 0 && context.wants(REPLY_RECEIVED) {
            let mut part = context.part(ids::FTP, exchange.transaction, ToClient, Stage::Head);
            part.set_number(REPLY_RECEIVED, 0);
            context.emit(part);
        }
        context.finish(ids::FTP, exchange.transaction);
    }

    fn finish_all(&mut self, context: &mut Context) {
        while !self.exchanges.is_empty() {
            self.finish_oldest(context);
        }
    }
}

fn add(part: &mut Part, field: FieldId, note: Note, value: &[u8]) {
    let range = part.append(value);
    part.set(field, range.clone());
    part.note_text(note as u8, range);
}

fn check_length(context: &mut Context, part: &mut Part, line: &Line<'_>, event: Event) {
    if !line.ends() && part.noted_number(Note::Truncated as u8).is_none() {
        part.note_number(Note::Truncated as u8, 1);
        raise_both_ways(context, ids::FTP, part.transaction, event);
    }
}

fn read_port(part: &mut Part, text: &[u8], mode: u64) -> Option<u16> {
    let port = data_port(text)?;
    part.set_number(DYNAMIC_PORT, port.into());
    part.set_number(MODE, mode);
    part.note_number(Note::Port as u8, port.into());
    Some(port)
}
