//! The record layer.

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;

use super::fields::Event;
use super::frames::{self, Gathered};
use super::handshake::{Handshake, Sender};
use super::hello::SSL2;
use super::keywords::State;
use super::outbox::Outbox;
use super::wire::*;
use crate::parser::{Opening, Outcome, Parser, take_up_to};
use crate::{Context, Parsed};

/// One side's handshake in more records than this raises an event.
const USUAL_RECORDS: u8 = u8::MAX;

#[derive(Debug)]
pub(super) struct TlsParser {
    outbox: Outbox,
    sides: PerDirection<Side>,
    phase: Phase,
    /// The sender and the length of an encrypted heartbeat that awaits its answer.
    heartbeat: Option<(Direction, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Handshake,
    /// Records are still followed, for their frames or for heartbeats.
    Encrypted,
    Over,
}

#[derive(Debug, Default)]
struct Side {
    header: Prefix<HEADER_SIZE>,
    payload: Payload,
    left: usize,
    frame: Gathered,
    handshake: Handshake,
    /// What stands for the version if no hello comes.
    record_version: Option<u16>,
    records: u8,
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

impl Parser for TlsParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        while !bytes.is_empty() && self.phase != Phase::Over && !self.sides[direction].lost {
            let side = &mut self.sides[direction];
            if side.left > 0 {
                let payload = take_up_to(&mut bytes, side.left);
                side.left -= payload.len();
                self.read_payload(context, direction, payload);
            } else if let Some(header) = side.header.fill(&mut bytes) {
                let is_data = if header[0] & SSL2_FLAG == 0 {
                    self.begin_record(context, direction, header)
                } else {
                    self.begin_ssl2_record(context, direction, header)
                };
                if is_data && self.phase == Phase::Handshake {
                    self.go_dark(context, bytes.len());
                }
            }
            let side = &mut self.sides[direction];
            if side.left == 0 {
                side.frame.emit(context, direction);
            }
        }
        self.outcome()
    }

    fn is_between_messages(&self, direction: Direction) -> bool {
        let side = &self.sides[direction];
        side.left == 0 && side.header.filled == 0 && side.handshake.is_between_messages()
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        let side = &mut self.sides[direction];
        side.frame.emit(context, direction);
        if matches!(side.payload, Payload::Skip) && length <= side.left as u64 {
            side.left -= length as usize;
        } else {
            self.lose_place(context, direction);
        }
        self.outcome()
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        let (side, mut sender) = self.side(context, direction);
        side.handshake.cut_short(&mut sender);
        side.frame.emit(sender.context, direction);
    }

    fn close(&mut self, context: &mut Context) {
        if self.phase == Phase::Handshake {
            self.finish_handshake(context);
        }
        Direction::BOTH.into_iter().for_each(|direction| self.end(context, direction));
        self.outbox.finish(context);
    }
}

impl TlsParser {
    pub fn new(opening: Opening) -> Self {
        Self {
            outbox: Outbox::new(opening.first_transaction),
            sides: PerDirection::default(),
            phase: Phase::Handshake,
            heartbeat: None,
        }
    }

    fn side<'a>(
        &'a mut self,
        context: &'a mut Context,
        direction: Direction,
    ) -> (&'a mut Side, Sender<'a>) {
        (&mut self.sides[direction], Sender { context, outbox: &mut self.outbox, direction })
    }

    fn outcome(&self) -> Outcome {
        let blind = self.sides.0.iter().all(|side| side.lost);
        if self.phase == Phase::Over || blind { Outcome::Done } else { Outcome::Continue }
    }

    /// Returns whether the record shows that the handshake is over.
    fn begin_record(
        &mut self,
        context: &mut Context,
        direction: Direction,
        header: [u8; HEADER_SIZE],
    ) -> bool {
        let [kind, major, minor, high, low] = header;
        if !(CHANGE_CIPHER_SPEC..=HEARTBEAT).contains(&kind) {
            return self.reject(context, direction, Event::InvalidRecordType);
        }
        if major != 3 {
            return self.reject(context, direction, Event::InvalidRecordVersion);
        }
        let [client, server] = self.sides.0.each_ref().map(|side| &side.handshake);
        let is_early = client.has_early_data && !server.said_hello;
        let length = u16::from_be_bytes([high, low]).into();
        if kind == HEARTBEAT && self.sides[direction].encrypts {
            self.compare_heartbeat(context, direction, length);
        }
        let phase = self.phase;
        let (side, mut sender) = self.side(context, direction);
        (side.payload, side.left) = (Payload::Skip, length);
        side.frame.begin(sender.context, header);
        if phase != Phase::Handshake {
            return true;
        }
        side.record_version.get_or_insert(u16::from_be_bytes([major, minor]));
        if length > LONGEST_PAYLOAD {
            sender.report(Event::InvalidTlsHeader);
        }
        if side.records == USUAL_RECORDS {
            sender.report(Event::TooManyRecords);
        }
        side.records = side.records.saturating_add(1);
        match kind {
            HANDSHAKE if !side.encrypts => side.payload = Payload::Handshake,
            HEARTBEAT if !side.encrypts => side.payload = Payload::Heartbeat(Prefix::default()),
            CHANGE_CIPHER_SPEC => {
                side.encrypts = true;
                sender.state(State::CipherChanged);
            }
            _ => {}
        }
        kind == APPLICATION_DATA && !is_early
    }

    /// The five bytes are a length, a message type and the first two bytes of that message.
    fn begin_ssl2_record(
        &mut self,
        context: &mut Context,
        direction: Direction,
        header: [u8; HEADER_SIZE],
    ) -> bool {
        let [high, low, kind, major, minor] = header;
        let Some(left) = u16::from_be_bytes([high & !SSL2_FLAG, low]).checked_sub(3) else {
            return self.reject(context, direction, Event::InvalidSslv2Header);
        };
        let (side, mut sender) = self.side(context, direction);
        (side.payload, side.left) = (Payload::Skip, left.into());
        side.frame.begin(sender.context, header);
        match (direction, kind) {
            _ if side.encrypts => {}
            (ToServer, CLIENT_HELLO) | (ToClient, SSL2_SERVER_HELLO)
                if !side.handshake.said_hello =>
            {
                side.handshake.said_hello = true;
                let offered = u16::from_be_bytes([major, minor]);
                let version = if direction == ToServer { offered } else { SSL2 };
                sender.outbox.version(sender.context, direction, version);
                sender.state(sender.hello_state());
            }
            (ToServer, SSL2_CLIENT_MASTER_KEY) => {
                sender.state(State::ClientKeyExchange);
                return true;
            }
            (_, SSL2_ERROR) => sender.report(Event::ErrorMessageEncountered),
            _ => {}
        }
        false
    }

    fn read_payload(&mut self, context: &mut Context, direction: Direction, mut payload: &[u8]) {
        let (side, mut sender) = self.side(context, direction);
        side.frame.add(sender.context, direction, payload);
        match &mut side.payload {
            Payload::Skip => {}
            Payload::Handshake => side.handshake.feed(&mut sender, payload),
            Payload::Heartbeat(header) => {
                const PADDING: usize = 16;
                let Some([kind, high, low]) = header.fill(&mut payload) else { return };
                let claimed = usize::from(u16::from_be_bytes([high, low]));
                let present = payload.len() + side.left;
                side.payload = Payload::Skip;
                sender.report(Event::HeartbeatMessage);
                if claimed > present {
                    sender.report(Event::OverflowHeartbeatMessage);
                } else if claimed + PADDING > present || !matches!(kind, 1 | 2) {
                    sender.report(Event::InvalidHeartbeatMessage);
                }
            }
        }
    }

    /// An answer echoes its request, so a longer one carries something else: Heartbleed.
    fn compare_heartbeat(&mut self, context: &mut Context, direction: Direction, length: usize) {
        match self.heartbeat.take() {
            Some((asker, asked)) if asker != direction => {
                if length > asked {
                    self.outbox.report(context, direction, Event::DataleakHeartbeatMismatch);
                }
            }
            _ => self.heartbeat = Some((direction, length)),
        }
    }

    /// Ends the handshake at the first ciphertext, of which `unread` bytes were just fed.
    fn go_dark(&mut self, context: &mut Context, unread: usize) {
        self.finish_handshake(context);
        context.signal(Parsed::Encrypted { unread });
        let follows = self.sides[ToClient].handshake.has_heartbeats || frames::are_wanted(context);
        self.phase = if follows { Phase::Encrypted } else { Phase::Over };
    }

    fn finish_handshake(&mut self, context: &mut Context) {
        for direction in Direction::BOTH {
            let (side, mut sender) = self.side(context, direction);
            side.handshake.cut_short(&mut sender);
            (side.payload, side.encrypts) = (Payload::Skip, true);
            if let Some(version) = side.record_version.filter(|_| !side.handshake.said_hello) {
                sender.outbox.version(sender.context, direction, version);
            }
        }
        self.outbox.finish(context);
    }

    /// Gives up a side at a header that is none. That shows nothing of the handshake.
    fn reject(&mut self, context: &mut Context, direction: Direction, cause: Event) -> bool {
        if self.phase == Phase::Handshake {
            let (_, mut sender) = self.side(context, direction);
            sender.report(cause);
            if cause != Event::InvalidRecordType {
                sender.report(Event::InvalidSslRecord);
            }
            sender.state(State::Unknown);
        }
        self.lose_place(context, direction);
        false
    }

    fn lose_place(&mut self, context: &mut Context, direction: Direction) {
        self.end(context, direction);
        let was_lost = std::mem::replace(&mut self.sides[direction].lost, true);
        context.counters.lost_place += u64::from(!was_lost);
    }
}
