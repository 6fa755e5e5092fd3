//! Grouping messages into transactions. Requests are answered in order.

use minke_net::Direction::{self, ToClient, ToServer};
use minke_rules::ProtocolId;

use super::record::{AUTHENTICATION_NOTE, ENCRYPTION_NOTE, ROW_BYTES_NOTE, ROWS_NOTE};
use super::{CANCEL_REQUEST, Event, GSS_REQUEST, QUERY, TLS_REQUEST};
use crate::framer::Length;
use crate::messages::{Grammar, Ledger, MESSAGE_NOTE, Message, Next, offer};
use crate::reader::Reader;
use crate::{Context, Parsed, ids};

/// A type and a length. An opening message has no type, and so starts with a zero.
pub(super) const HEADER_SIZE: usize = 5;
const SHORTEST_OPENING: u32 = 8;

/// How many messages of one response are kept for its record, and how much of each.
const NOTED_MESSAGE_LIMIT: usize = 64;
const NOTED_SIZE_LIMIT: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Session {
    /// A request for encryption, which the server answers with a single byte.
    negotiation: Option<u32>,
    /// The server's latest demand, which says what the client's `p` message is.
    authentication: u32,
    response: Response,
}

#[derive(Debug, Default)]
struct Response {
    messages: usize,
    rows: u64,
    row_bytes: u64,
}

impl Grammar for Session {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::PGSQL;
    const MESSAGE_LIMIT: usize = 1 << 20;
    const HEADER_SIZE: usize = HEADER_SIZE;

    fn measure(&self, direction: Direction, front: &[u8]) -> Length {
        if direction == ToClient
            && self.negotiation.is_some()
            && matches!(front, [b'S' | b'G' | b'N', ..])
        {
            return Length::Is(1);
        }
        let (type_size, length, least) = match front.first_chunk() {
            Some(&[0, a, b, c, _]) if direction == ToServer => (0, [0, a, b, c], SHORTEST_OPENING),
            Some(&[_, a, b, c, d]) => (1, [a, b, c, d], 4),
            None => return Length::Unknown,
        };
        match u32::from_be_bytes(length) {
            length if length < least => Length::Invalid,
            length => Length::Is(type_size + u64::from(length)),
        }
    }

    fn fault(_: &[u8]) -> Option<u16> {
        Some(Event::InvalidLength.into())
    }

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        match message.direction {
            ToServer => self.read_request(context, ledger, message.bytes),
            ToClient => self.read_response(context, ledger, message.bytes),
        }
    }
}

impl Session {
    fn read_request(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: &[u8],
    ) -> Next {
        let mut strings = message.get(HEADER_SIZE..).unwrap_or(&[]).split(|&byte| byte == 0);
        let (query, is_answered) = match message.first() {
            Some(0) => (None, self.read_opening(context, message)),
            Some(b'Q') => (strings.next(), true),
            // The replies to an extended query are logged with the `Sync` that ends it.
            Some(b'P') => (strings.nth(1), false),
            Some(b'S' | b'F' | b'p') => (None, true),
            Some(b'X') => (None, false),
            _ => return Next::Continuation,
        };
        let mut part = ledger.begin(context, ToServer);
        query.into_iter().for_each(|query| offer(context, &mut part, QUERY, query));
        part.note_bytes(MESSAGE_NOTE, message);
        part.note_number(AUTHENTICATION_NOTE, self.authentication.into());
        if is_answered {
            if ledger.is_full(context) {
                part.raise(Event::TooManyTransactions);
            }
            ledger.suspend(context, part, ());
        } else {
            ledger.complete(context, part);
        }
        Next::Message
    }

    /// Says whether the server will answer.
    fn read_opening(&mut self, context: &mut Context, message: &[u8]) -> bool {
        match message.get(4..).and_then(|code| Reader(code).u32()) {
            Some(CANCEL_REQUEST) => return false,
            code @ Some(TLS_REQUEST | GSS_REQUEST) => self.negotiation = code,
            _ => context.signal(Parsed::LongLived),
        }
        true
    }

    fn read_response(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: &[u8],
    ) -> Next {
        let negotiation = self.negotiation.take();
        let next = match *message {
            [b'S'] if negotiation == Some(TLS_REQUEST) => Next::Protocol(ids::TLS),
            [b'G'] => Next::Nothing,
            [_] | [b'Z', ..] => Next::Message,
            [b'R', _, _, _, _, a, b, c, d, ..] => {
                const SUCCESS: u32 = 0;
                const SASL_FINAL: u32 = 12;
                self.authentication = u32::from_be_bytes([a, b, c, d]);
                let is_satisfied = matches!(self.authentication, SUCCESS | SASL_FINAL);
                if is_satisfied { Next::Continuation } else { Next::Message }
            }
            [b'D', _, _, _, _, ref row @ ..] => {
                self.response.count_row(row);
                return Next::Continuation;
            }
            [b'A' | b'C' | b'E' | b'K' | b'N' | b'S' | b'T', ..] => Next::Continuation,
            _ => return Next::Continuation,
        };
        self.response.messages += 1;
        if next == Next::Continuation && self.response.messages > NOTED_MESSAGE_LIMIT {
            let is_first_excess = self.response.messages == NOTED_MESSAGE_LIMIT + 1;
            context.counters.oversized_messages += u64::from(is_first_excess);
            return next;
        }
        let resumed = ledger.resume(context, ToClient, |()| true);
        let is_awaited = resumed.is_some();
        let mut part = resumed.map_or_else(|| ledger.begin(context, ToClient), |(part, ())| part);
        match *message {
            [answer] => part.note_number(ENCRYPTION_NOTE, (answer != b'N').into()),
            _ => part.note_bytes(MESSAGE_NOTE, &message[..message.len().min(NOTED_SIZE_LIMIT)]),
        }
        if next == Next::Continuation && is_awaited {
            ledger.suspend(context, part, ());
            return next;
        }
        let Response { rows, row_bytes, .. } = std::mem::take(&mut self.response);
        if rows > 0 {
            part.note_number(ROWS_NOTE, rows);
            part.note_number(ROW_BYTES_NOTE, row_bytes);
        }
        ledger.complete(context, part);
        next
    }
}

impl Response {
    fn count_row(&mut self, row: &[u8]) {
        let columns = Reader(row).u16().unwrap_or(0);
        self.rows += 1;
        self.row_bytes += row.len().saturating_sub(2 + 4 * usize::from(columns)) as u64;
    }
}
