//! The record layer, and the handshake messages that are cut across it.

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;

use super::fields::Event;
use super::{certificate, hello};
use crate::memory::Held;
use crate::parser::{Opening, Outcome, Parser, take_up_to};
use crate::{Context, Parsed, Part, Stage, ids};

const CHANGE_CIPHER_SPEC: u8 = 20;
pub(super) const ALERT: u8 = 21;
pub(super) const HANDSHAKE: u8 = 22;
pub(super) const APPLICATION_DATA: u8 = 23;
const HEARTBEAT: u8 = 24;

pub(super) const CLIENT_HELLO: u8 = 1;
pub(super) const SERVER_HELLO: u8 = 2;
const CERTIFICATE: u8 = 11;
const SERVER_HELLO_DONE: u8 = 14;

const SSL2_CLIENT_MASTER_KEY: u8 = 2;
const SSL2_SERVER_HELLO: u8 = 4;

/// The most that is kept of one handshake message.
const MESSAGE_LIMIT: usize = 256 * 1024;

#[derive(Debug)]
pub(super) struct TlsParser {
    transaction: u64,
    sides: PerDirection<Side>,
    /// Whether the client announced data that comes before the handshake is over.
    early_data: bool,
    has_parts: bool,
    /// One bit for each event reported, so that repeating one cannot pile up parts.
    reported: u32,
    over: bool,
}

#[derive(Debug, Default)]
struct Side {
    record_header: Prefix<5>,
    record: Payload,
    record_left: usize,
    message_header: Prefix<4>,
    message_left: usize,
    /// The present handshake message so far, if it is one that is read.
    message: Option<Held>,
    /// What stands for the version if no hello comes.
    record_version: Option<u16>,
    said_hello: bool,
    sent_certificates: bool,
    encrypts: bool,
    lost: bool,
}

/// What is done with the rest of a record.
#[derive(Debug, Default)]
enum Payload {
    #[default]
    Skip,
    Handshake,
    Heartbeat(Prefix<3>),
}

/// A header of fixed size that may come in pieces.
#[derive(Debug)]
struct Prefix<const N: usize> {
    bytes: [u8; N],
    filled: usize,
}

impl<const N: usize> Default for Prefix<N> {
    fn default() -> Self {
        Self { bytes: [0; N], filled: 0 }
    }
}

impl<const N: usize> Prefix<N> {
    /// Gives the header once it is whole, and is then ready for the next.
    fn fill(&mut self, bytes: &mut &[u8]) -> Option<[u8; N]> {
        let piece = take_up_to(bytes, N - self.filled);
        self.bytes[self.filled..][..piece.len()].copy_from_slice(piece);
        self.filled = (self.filled + piece.len()) % N;
        (self.filled == 0).then_some(self.bytes)
    }
}

impl Parser for TlsParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        while !bytes.is_empty() && !self.over && !self.sides[direction].lost {
            let side = &mut self.sides[direction];
            if side.record_left > 0 {
                let payload = take_up_to(&mut bytes, side.record_left);
                side.record_left -= payload.len();
                self.read_payload(context, direction, payload);
            } else if let Some(header) = side.record_header.fill(&mut bytes) {
                self.begin_record(context, direction, header);
            }
        }
        if self.over {
            context.signal(Parsed::Encrypted { unread: bytes.len() });
        }
        self.outcome()
    }

    fn is_between_messages(&self, direction: Direction) -> bool {
        let side = &self.sides[direction];
        side.record_left == 0 && side.record_header.filled == 0 && side.message_left == 0
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        let side = &mut self.sides[direction];
        if matches!(side.record, Payload::Skip) && length <= side.record_left as u64 {
            side.record_left -= length as usize;
        } else {
            self.lose_place(context, direction);
        }
        self.outcome()
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        if let Some(mut held) = self.sides[direction].message.take() {
            let message = held.take(context);
            self.read_message(context, direction, &message, false);
        }
    }

    fn close(&mut self, context: &mut Context) {
        for direction in Direction::BOTH {
            self.end(context, direction);
            if let Side { said_hello: false, record_version: Some(version), .. } =
                self.sides[direction]
            {
                self.emit_version(context, direction, version);
            }
        }
        if self.has_parts {
            context.finish(ids::TLS, self.transaction);
        }
    }
}

impl TlsParser {
    pub fn new(opening: Opening) -> Self {
        Self {
            transaction: opening.first_transaction,
            sides: PerDirection::default(),
            early_data: false,
            has_parts: false,
            reported: 0,
            over: false,
        }
    }

    fn outcome(&self) -> Outcome {
        let blind = self.sides.0.iter().all(|side| side.lost);
        if self.over || blind { Outcome::Done } else { Outcome::Continue }
    }

    fn begin_record(&mut self, context: &mut Context, direction: Direction, header: [u8; 5]) {
        let [kind, major, minor, high, low] = header;
        if kind >= 0x80 {
            return self.begin_ssl2_record(context, direction, header);
        }
        let known = (CHANGE_CIPHER_SPEC..=HEARTBEAT).contains(&kind);
        if major != 3 || !known {
            let cause =
                if major == 3 { Event::InvalidRecordType } else { Event::InvalidRecordVersion };
            self.report(context, direction, cause);
            self.report(context, direction, Event::InvalidSslRecord);
            return self.lose_place(context, direction);
        }
        let early = self.early_data && !self.sides[ToClient].said_hello;
        let side = &mut self.sides[direction];
        side.record_left = u16::from_be_bytes([high, low]).into();
        side.record = Payload::Skip;
        side.record_version.get_or_insert(u16::from_be_bytes([major, minor]));
        match kind {
            HANDSHAKE if !side.encrypts => side.record = Payload::Handshake,
            HEARTBEAT if !side.encrypts => side.record = Payload::Heartbeat(Prefix::default()),
            CHANGE_CIPHER_SPEC => side.encrypts = true,
            APPLICATION_DATA if !early => self.over = true,
            _ => {}
        }
    }

    /// The five bytes are a length, a message type and the first two bytes of that message.
    fn begin_ssl2_record(&mut self, context: &mut Context, direction: Direction, header: [u8; 5]) {
        let [high, low, kind, major, minor] = header;
        let Some(left) = u16::from_be_bytes([high & 0x7f, low]).checked_sub(3) else {
            self.report(context, direction, Event::InvalidSslv2Header);
            return self.lose_place(context, direction);
        };
        let side = &mut self.sides[direction];
        (side.record, side.record_left) = (Payload::Skip, left.into());
        let version = match (direction, kind) {
            (ToServer, CLIENT_HELLO) if !side.said_hello => u16::from_be_bytes([major, minor]),
            (ToClient, SSL2_SERVER_HELLO) if !side.said_hello => hello::SSL2,
            (ToServer, SSL2_CLIENT_MASTER_KEY) => return self.over = true,
            _ => return,
        };
        side.said_hello = true;
        self.emit_version(context, direction, version);
    }

    fn emit_version(&mut self, context: &mut Context, direction: Direction, version: u16) {
        let mut part = self.part(context, direction, Stage::Head);
        hello::set_version(&mut part, version);
        context.emit(part);
    }

    fn read_payload(&mut self, context: &mut Context, direction: Direction, mut payload: &[u8]) {
        let side = &mut self.sides[direction];
        match &mut side.record {
            Payload::Skip => {}
            Payload::Handshake => {
                while !payload.is_empty() {
                    self.step_handshake(context, direction, &mut payload);
                }
            }
            Payload::Heartbeat(header) => {
                const PADDING: usize = 16;
                let Some([kind, high, low]) = header.fill(&mut payload) else { return };
                let claimed = usize::from(u16::from_be_bytes([high, low]));
                let present = payload.len() + side.record_left;
                side.record = Payload::Skip;
                self.report(context, direction, Event::HeartbeatMessage);
                if claimed > present {
                    self.report(context, direction, Event::OverflowHeartbeatMessage);
                } else if claimed + PADDING > present || !matches!(kind, 1 | 2) {
                    self.report(context, direction, Event::InvalidHeartbeatMessage);
                }
            }
        }
    }

    fn step_handshake(&mut self, context: &mut Context, direction: Direction, bytes: &mut &[u8]) {
        let side = &mut self.sides[direction];
        if side.message_left == 0 {
            let Some([kind, high, middle, low]) = side.message_header.fill(bytes) else { return };
            side.message_left = u32::from_be_bytes([0, high, middle, low]) as usize;
            let is_read = match (direction, kind) {
                (ToServer, CLIENT_HELLO) | (ToClient, SERVER_HELLO) => !side.said_hello,
                (_, CERTIFICATE) => !side.sent_certificates,
                _ => false,
            };
            side.message = is_read.then(Held::default);
            if kind == SERVER_HELLO_DONE {
                context.signal(Parsed::MessageEnd(direction));
            }
        }
        let piece = take_up_to(bytes, side.message_left);
        side.message_left -= piece.len();
        let Some(held) = &mut side.message else { return };
        let kept = &piece[..piece.len().min(MESSAGE_LIMIT - held.len())];
        let whole = side.message_left == 0 && kept.len() == piece.len();
        if whole && held.is_empty() {
            side.message = None;
            self.read_message(context, direction, piece, true);
        } else if !held.push(context, kept) {
            self.end(context, direction);
        } else if whole {
            let message = held.take(context);
            side.message = None;
            self.read_message(context, direction, &message, true);
        } else if held.len() == MESSAGE_LIMIT {
            context.counters.oversized_messages += 1;
            self.report(context, direction, Event::HandshakeInvalidLength);
            self.end(context, direction);
        }
    }

    /// Reads a hello or a certificate chain. One that is not `whole` is not blamed for ending early.
    fn read_message(
        &mut self,
        context: &mut Context,
        direction: Direction,
        message: &[u8],
        whole: bool,
    ) {
        let side = &mut self.sides[direction];
        if side.message_header.bytes[0] == CERTIFICATE {
            side.sent_certificates = true;
            let mut part = self.part(context, direction, Stage::Body);
            if certificate::read_chain(context, &mut part, message).is_none() && whole {
                part.raise(Event::CertificateInvalidLength);
            }
            context.emit(part);
        } else {
            side.said_hello = true;
            let mut part = self.part(context, direction, Stage::Head);
            let hello = hello::read(context, &mut part, message);
            if hello.is_none() && whole {
                part.raise(Event::HandshakeInvalidLength);
            }
            self.early_data |= direction == ToServer && hello.is_some_and(|hello| hello.early_data);
            context.emit(part);
            if direction == ToServer {
                context.signal(Parsed::MessageEnd(direction));
            }
        }
    }

    fn lose_place(&mut self, context: &mut Context, direction: Direction) {
        self.end(context, direction);
        let was_lost = std::mem::replace(&mut self.sides[direction].lost, true);
        context.counters.lost_place += u64::from(!was_lost);
    }

    fn report(&mut self, context: &mut Context, direction: Direction, event: Event) {
        if self.reported & 1 << event as u32 == 0 {
            self.reported |= 1 << event as u32;
            let mut part = self.part(context, direction, Stage::Head);
            part.raise(event);
            context.emit(part);
        }
    }

    fn part(&mut self, context: &mut Context, direction: Direction, stage: Stage) -> Part {
        self.has_parts = true;
        context.part(ids::TLS, self.transaction, direction, stage)
    }
}
