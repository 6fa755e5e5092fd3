//! TFTP. Each request to read or write is a transaction. The transfer itself uses other ports.

use minke_net::Direction::{self, ToServer};

use crate::parser::{Outcome, Parser, Sample, Verdict};
use crate::{Context, Protocol, Record, Stage, Transaction, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::TFTP,
    names: &["tftp"],
    events: &[],
    fields: &[],
    over_tcp: false,
    over_udp: true,
    probe,
    open: |opening| Box::new(TftpParser { next_transaction: opening.first_transaction }),
    records: |transaction, sink| sink("tftp", ToServer, &|record| describe(transaction, record)),
    describe_for_alert: |transaction, _, record| describe(transaction, record),
};

const PORT: u16 = 69;
const READ: u8 = 1;
const WRITE: u8 = 2;
const OPTION_ACKNOWLEDGEMENT: u8 = 6;
const MODES: [&[u8]; 3] = [b"netascii", b"octet", b"mail"];

/// The key under which a part notes its datagram.
const REQUEST_NOTE: u8 = 0;

fn probe(sample: &Sample<'_>) -> Verdict {
    match *sample.bytes {
        _ if !sample.ports.contains(PORT) => Verdict::No,
        [0, READ | WRITE, _, _, ..] => Verdict::Yes(ToServer),
        [0, READ..=OPTION_ACKNOWLEDGEMENT, _, _, ..] => Verdict::Yes(sample.direction),
        _ => Verdict::No,
    }
}

struct Request<'a> {
    action: &'static [u8],
    file: &'a [u8],
    mode: &'static [u8],
}

impl<'a> Request<'a> {
    fn read(datagram: &'a [u8]) -> Option<Self> {
        let (action, strings): (&[u8], _) = match datagram {
            [0, READ, strings @ ..] => (b"read", strings),
            [0, WRITE, strings @ ..] => (b"write", strings),
            _ => return None,
        };
        let mut strings = strings.split(|&byte| byte == 0);
        let (file, mode) = (strings.next()?, strings.next()?);
        let mode = MODES.into_iter().find(|known| known.eq_ignore_ascii_case(mode))?;
        Some(Self { action, file, mode })
    }
}

#[derive(Debug)]
struct TftpParser {
    next_transaction: u64,
}

impl Parser for TftpParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) -> Outcome {
        if direction == ToServer && context.logs(ids::TFTP) && Request::read(bytes).is_some() {
            let mut part = context.part(ids::TFTP, self.next_transaction, ToServer, Stage::Head);
            part.note_bytes(REQUEST_NOTE, bytes);
            context.emit(part);
            context.finish(ids::TFTP, self.next_transaction);
            self.next_transaction += 1;
        }
        Outcome::Continue
    }

    fn gap(&mut self, _context: &mut Context, _direction: Direction, _length: u64) -> Outcome {
        Outcome::Continue
    }

    fn close(&mut self, _context: &mut Context) {}
}

fn describe(transaction: &Transaction, record: &mut dyn Record) {
    if let Some(request) = transaction.noted_text(REQUEST_NOTE, ToServer).and_then(Request::read) {
        record.open_object("tftp");
        record.text("packet", request.action);
        record.text("file", request.file);
        record.text("mode", request.mode);
        record.close();
    }
}
