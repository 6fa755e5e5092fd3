//! POP3. Each message that is fetched is a transaction, which holds its attachments.

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;

use crate::file::{self, Carrier};
use crate::mime::{LINE_LIMIT, Lines, StoredMessage};
use crate::parser::{Outcome, Parser, Sample, Verdict};
use crate::smtp::dialogue::{probe_openings, start_tls};
use crate::{Context, Protocol, ids};

const PORT: u16 = 110;

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::POP3,
    names: &["pop3"],
    events: &[],
    fields: file::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe,
    open: |opening| {
        Box::new(Pop3Parser { next_transaction: opening.first_transaction, ..Default::default() })
    },
    records: |_, _| {},
    describe_for_alert: |_, _, _| {},
};

fn probe(sample: &Sample<'_>) -> Verdict {
    if sample.ports.contains(PORT) {
        probe_openings(sample, &[("+OK", ToClient), ("CAPA", ToServer)])
    } else {
        // Redis says a bare `+OK`.
        probe_openings(sample, &[("+OK ", ToClient)])
    }
}

/// Needs no commands to follow the server: what is no status line is a listing or a message, and
/// a listing reads as a message without attachments.
#[derive(Debug, Default)]
struct Pop3Parser {
    lines: PerDirection<Lines>,
    message: Option<Box<StoredMessage>>,
    /// Whether a gap may have hidden the end of `message`.
    has_gap: bool,
    asked_for_tls: bool,
    next_transaction: u64,
}

impl Parser for Pop3Parser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        while !bytes.is_empty() {
            if direction == ToServer {
                self.read_client(context, &mut bytes);
            } else if self.read_server(context, &mut bytes) {
                return start_tls(bytes, self.next_transaction);
            }
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        self.lines[direction].reset(context);
        if direction == ToClient {
            self.has_gap = true;
            self.message.iter_mut().for_each(|message| message.content.gap(context, length));
        }
        Outcome::Continue
    }

    fn close(&mut self, context: &mut Context) {
        self.end_message(context, false);
        for direction in Direction::BOTH {
            self.lines[direction].reset(context);
        }
    }
}

impl Pop3Parser {
    fn read_client(&mut self, context: &mut Context, bytes: &mut &[u8]) {
        let Some(line) = self.lines[ToServer].next(context, bytes, LINE_LIMIT) else { return };
        self.asked_for_tls = line.starts && line.text().trim_ascii().eq_ignore_ascii_case(b"STLS");
        if self.has_gap {
            self.end_message(context, false);
        }
    }

    /// Says whether TLS follows.
    fn read_server(&mut self, context: &mut Context, bytes: &mut &[u8]) -> bool {
        if let Some(message) = &mut self.message {
            if message.content.feed_until_dot(context, bytes) {
                self.end_message(context, true);
            }
        } else if self.lines[ToClient].is_between_lines() && !matches!(bytes, [b'+' | b'-', ..]) {
            let transaction = self.next_transaction;
            self.next_transaction += 1;
            let carrier = Carrier { protocol: ids::POP3, transaction, direction: ToClient };
            self.message = Some(StoredMessage::new(carrier));
        } else if let Some(line) = self.lines[ToClient].next(context, bytes, LINE_LIMIT) {
            return std::mem::take(&mut self.asked_for_tls) && line.bytes.starts_with(b"+OK");
        }
        false
    }

    fn end_message(&mut self, context: &mut Context, is_whole: bool) {
        self.has_gap = false;
        if let Some(message) = self.message.take() {
            message.close(context, is_whole);
        }
    }
}
