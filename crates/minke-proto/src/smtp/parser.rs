//! Follows commands and their replies, and tells commands from messages.
//!
//! It signals no ends of messages: raw rules are written to match across several commands.

use std::collections::VecDeque;

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;

use super::dialogue::{ReplyLine, look_up, split_word, start_tls};
use super::email::Email;
use super::envelope::Envelope;
use super::fields::{COMMAND_FRAME, DATA_FRAME, Event, RESPONSE_FRAME};
use crate::memory::Held;
use crate::mime::{LINE_LIMIT, Line, Lines, Message};
use crate::parser::{Opening, Outcome, Parser, take_up_to};
use crate::text::decimal;
use crate::{Context, ids};

/// The most commands whose replies are awaited.
const PIPELINE_LIMIT: usize = 2048;

const READY: u16 = 220;
const CHALLENGE: u16 = 334;
const SEND_MESSAGE: u16 = 354;
const FIRST_REFUSAL: u16 = 400;

/// Something that the server answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Request {
    Hello,
    Mail,
    Recipient,
    Data,
    Chunk,
    Reset,
    Quit,
    StartTls,
    Noop,
    EndOfMessage,
    Other,
}

const COMMANDS: &[(&str, Request)] = &[
    ("EHLO", Request::Hello),
    ("HELO", Request::Hello),
    ("MAIL", Request::Mail),
    ("RCPT", Request::Recipient),
    ("DATA", Request::Data),
    ("BDAT", Request::Chunk),
    ("RSET", Request::Reset),
    ("QUIT", Request::Quit),
    ("STARTTLS", Request::StartTls),
    ("NOOP", Request::Noop),
];

/// What the client sends next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Command,
    /// The answer to a challenge of `AUTH`.
    Credentials,
    /// A message that ends with a lone dot, unless a gap has hidden that.
    Data { has_gap: bool },
    /// The rest of a chunk of `BDAT`.
    Chunk { left: u64, is_last: bool },
    /// A command, unless the chunk was longer than it said.
    AfterChunk,
}

#[derive(Debug, Default)]
pub(super) struct SmtpParser {
    lines: PerDirection<Lines>,
    mode: Mode,
    awaited: VecDeque<Request>,
    envelope: Envelope,
    message: Option<Box<Message<Email>>>,
    data_frame: Held,
    is_greeted: bool,
    /// Whether a gap has come since the last sound reply.
    is_lost: bool,
    /// Whether `RSET` and `QUIT` count as the tail of the last transaction, and open no new one.
    is_winding_up: bool,
}

impl Parser for SmtpParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        while !bytes.is_empty() {
            if direction == ToServer {
                self.read_client(context, &mut bytes);
            } else if let Some(line) = self.lines[ToClient].next(context, &mut bytes, LINE_LIMIT)
                && line.starts
                && self.read_reply(context, &line)
            {
                return start_tls(bytes, self.envelope.transaction + 1);
            }
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        self.lines[direction].reset(context);
        if direction == ToServer
            && let Some(message) = &mut self.message
        {
            message.gap(context, length);
        }
        match (direction, self.mode) {
            (ToServer, Mode::Data { .. }) => self.mode = Mode::Data { has_gap: true },
            (ToServer, Mode::Chunk { left, is_last }) if length <= left => {
                self.continue_chunk(context, left - length, is_last);
            }
            _ => {
                context.counters.lost_place += 1;
                (self.is_lost, self.is_greeted) = (true, true);
                self.awaited.clear();
                if direction == ToServer {
                    self.end_message(context, false);
                }
            }
        }
        Outcome::Continue
    }

    fn close(&mut self, context: &mut Context) {
        self.end_message(context, false);
        self.envelope.close(context);
        for direction in Direction::BOTH {
            self.lines[direction].reset(context);
        }
    }
}

impl SmtpParser {
    pub fn new(opening: Opening) -> Self {
        Self { envelope: Envelope::new(opening.first_transaction), ..Self::default() }
    }

    fn read_client(&mut self, context: &mut Context, bytes: &mut &[u8]) {
        if self.is_greeted && matches!(self.awaited.back(), Some(Request::Data | Request::StartTls))
        {
            self.envelope.raise(context, Event::InvalidPipelining);
        }
        match (self.mode, &mut self.message) {
            (Mode::Data { .. }, Some(message)) => {
                let before = *bytes;
                let has_ended = message.feed_until_dot(context, bytes);
                self.extend_data_frame(context, &before[..before.len() - bytes.len()]);
                if has_ended {
                    self.end_message(context, true);
                    self.await_reply(context, Request::EndOfMessage);
                    self.finish_transaction(context);
                }
            }
            (Mode::Chunk { left, is_last }, Some(message)) => {
                let piece = take_up_to(bytes, left.try_into().unwrap_or(usize::MAX));
                message.feed(context, piece);
                self.continue_chunk(context, left - piece.len() as u64, is_last);
            }
            _ => {
                let line = self.lines[ToServer].next(context, bytes, LINE_LIMIT);
                if let Some(line) = line.filter(|line| line.starts) {
                    self.read_command(context, &line);
                }
            }
        }
    }

    fn read_command(&mut self, context: &mut Context, line: &Line<'_>) {
        context.frame(ids::SMTP, ToServer, COMMAND_FRAME, &line.bytes);
        self.check_length(context, line, Event::LongCommand);
        let (verb, argument) = split_word(line.text().trim_ascii());
        let request = match (std::mem::take(&mut self.mode), look_up(verb, COMMANDS)) {
            (Mode::AfterChunk, None) => {
                self.envelope.raise(context, Event::ChunkOverrun);
                Request::Other
            }
            (Mode::Credentials, _) | (_, None) => Request::Other,
            (_, Some(request)) => request,
        };
        if !(self.is_winding_up && matches!(request, Request::Reset | Request::Quit)) {
            self.envelope.begin(context);
        }
        self.await_reply(context, request);
        match request {
            Request::Hello => self.envelope.introduce(context, argument.trim_ascii()),
            Request::Mail => self.envelope.set_sender(context, address(argument)),
            Request::Recipient => self.envelope.add_recipient(context, address(argument)),
            Request::Data => self.start_data(context),
            Request::Chunk => self.start_chunk(context, argument),
            Request::Reset => {
                self.end_message(context, false);
                self.finish_transaction(context);
            }
            _ => {}
        }
    }

    /// Says whether TLS follows.
    fn read_reply(&mut self, context: &mut Context, line: &Line<'_>) -> bool {
        context.frame(ids::SMTP, ToClient, RESPONSE_FRAME, &line.bytes);
        self.check_length(context, line, Event::LongReply);
        let Some(ReplyLine { code, is_last, .. }) = ReplyLine::read(line.text()) else {
            if !self.is_lost {
                self.envelope.raise(context, Event::InvalidReply);
            }
            return false;
        };
        if !is_last {
            return false;
        }
        let was_lost = std::mem::take(&mut self.is_lost);
        if !std::mem::replace(&mut self.is_greeted, true) {
            if code == READY || code >= FIRST_REFUSAL {
                return false;
            }
            self.envelope.raise(context, Event::NoGreeting);
        }
        match (self.awaited.pop_front(), code) {
            (Some(Request::StartTls), READY) => {
                if !self.awaited.is_empty() {
                    self.envelope.raise(context, Event::FailedProtocolChange);
                }
                return true;
            }
            (Some(Request::StartTls), _) => self.envelope.raise(context, Event::TlsRejected),
            (Some(Request::Data), ..FIRST_REFUSAL) => {}
            (Some(Request::Data), _) => {
                self.envelope.raise(context, Event::DataRejected);
                if self.awaited.is_empty() {
                    self.end_message(context, false);
                }
            }
            // The server knows best when a message starts.
            (_, SEND_MESSAGE) if self.message.is_none() => {
                if !was_lost {
                    self.envelope.raise(context, Event::UnmatchedReply);
                }
                self.awaited.clear();
                self.start_data(context);
            }
            (Some(Request::EndOfMessage), _) => self.is_winding_up = false,
            (Some(_), CHALLENGE) if self.mode == Mode::Command => self.mode = Mode::Credentials,
            (None, _) if self.mode == (Mode::Data { has_gap: true }) => {
                self.end_message(context, false);
                self.envelope.finish(context);
            }
            _ => {}
        }
        false
    }

    fn check_length(&mut self, context: &mut Context, line: &Line<'_>, event: Event) {
        if !line.ends() {
            self.envelope.raise(context, event);
            self.envelope.raise(context, Event::TruncatedLine);
        }
    }

    fn await_reply(&mut self, context: &mut Context, request: Request) {
        if self.awaited.len() == context.transaction_limit(PIPELINE_LIMIT) {
            context.counters.pipeline_overflows += 1;
            self.awaited.pop_front();
        }
        self.awaited.push_back(request);
    }

    /// The message is read without waiting for the server's consent, which may not be seen.
    fn start_data(&mut self, context: &mut Context) {
        self.end_message(context, false);
        self.lines[ToServer].reset(context);
        self.start_message(context);
        self.mode = Mode::Data { has_gap: false };
    }

    fn start_chunk(&mut self, context: &mut Context, argument: &[u8]) {
        let (size, marker) = split_word(argument.trim_ascii());
        let Some(size) = decimal(size) else {
            return self.envelope.raise(context, Event::UnparsableContent);
        };
        if self.message.is_none() {
            self.start_message(context);
        }
        self.continue_chunk(context, size, marker.trim_ascii().eq_ignore_ascii_case(b"LAST"));
    }

    fn continue_chunk(&mut self, context: &mut Context, left: u64, is_last: bool) {
        if left == 0 && is_last {
            self.end_message(context, true);
            self.finish_transaction(context);
        }
        self.mode = if left == 0 { Mode::AfterChunk } else { Mode::Chunk { left, is_last } };
    }

    fn start_message(&mut self, context: &mut Context) {
        self.envelope.begin(context);
        let email = Email::new(context, self.envelope.transaction);
        self.message = Some(Box::new(Message::new(self.envelope.carrier(), email)));
    }

    fn extend_data_frame(&mut self, context: &mut Context, bytes: &[u8]) {
        if context.wants(DATA_FRAME) {
            let room = context.config.file_limit.saturating_sub(self.data_frame.len());
            let is_kept = self.data_frame.push(context, &bytes[..bytes.len().min(room)]);
            let fills_it = is_kept && (1..=bytes.len()).contains(&room);
            context.counters.bodies_truncated += u64::from(fills_it);
        }
    }

    fn end_message(&mut self, context: &mut Context, is_whole: bool) {
        self.mode = Mode::Command;
        let Some(message) = self.message.take() else { return };
        for fault in message.close(context, is_whole).finish(context, is_whole) {
            self.envelope.raise(context, fault.into());
        }
        let frame = self.data_frame.take(context);
        if !frame.is_empty() {
            context.frame(ids::SMTP, ToServer, DATA_FRAME, &frame);
        }
    }

    fn finish_transaction(&mut self, context: &mut Context) {
        self.envelope.finish(context);
        self.is_winding_up = true;
    }
}

/// The address in `FROM:<a@b> SIZE=1` or `TO: <a@b>`.
fn address(argument: &[u8]) -> &[u8] {
    let after_colon = argument.splitn(2, |&byte| byte == b':').nth(1).unwrap_or_default();
    split_word(after_colon.trim_ascii_start()).0
}
