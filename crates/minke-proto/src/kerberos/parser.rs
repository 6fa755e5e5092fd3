//! Recognising Kerberos, and cutting it into messages.

use minke_net::{Direction, PerDirection};

use super::fields::*;
use super::message::*;
use super::names::is_weak;
use super::record::note;
use crate::framer::{Framed, Framer, Length};
use crate::parser::{Opening, Outcome, Parser, Sample, Transport, Verdict};
use crate::reader::Reader;
use crate::{BerHeader, Context, Parsed, Part, Stage, ids};

/// On TCP, a message follows its length.
const PREFIX_SIZE: usize = 4;
const MESSAGE_LIMIT: usize = 256 * 1024;

/// Looks for a message's tag, a sequence, and in that a first member which is the version, 5.
pub(super) fn probe(sample: &Sample<'_>) -> Verdict {
    let mut reader = Reader(sample.bytes);
    if sample.transport == Transport::Stream {
        if sample.bytes[0] != 0 {
            return Verdict::No;
        }
        if reader.u32().is_none() {
            return Verdict::Undecided;
        }
    }
    let direction = match reader.0.first().map(|tag| tag.wrapping_sub(APPLICATION)) {
        Some(AS_REQUEST | TGS_REQUEST) => Direction::ToServer,
        Some(AS_REPLY | TGS_REPLY | ERROR) => Direction::ToClient,
        Some(_) => return Verdict::No,
        None => return Verdict::Undecided,
    };
    for identifier in [reader.0[0], SEQUENCE] {
        match (reader.0, BerHeader::read(reader.0)) {
            ([found, ..], _) if *found != identifier => return Verdict::No,
            ([_, 0x85..=0xff, ..], _) => return Verdict::No,
            (_, Some(header)) => reader.bytes(header.size),
            (_, None) => return Verdict::Undecided,
        };
    }
    match reader.array() {
        Some([0xa0 | 0xa1, 3, 2, 1, 5]) => Verdict::Yes(direction),
        Some(_) => Verdict::No,
        None => Verdict::Undecided,
    }
}

#[derive(Debug)]
pub(super) struct KerberosParser {
    transport: Transport,
    /// `None` once the place is lost.
    framers: PerDirection<Option<Framer>>,
    next_transaction: u64,
    /// The type of the request that awaits its reply.
    request: Option<u8>,
}

impl Parser for KerberosParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        if self.transport == Transport::Datagram {
            self.emit(context, direction, bytes);
            return Outcome::Continue;
        }
        while let Some(framer) = &mut self.framers[direction]
            && let Some(framed) = framer.next(context, &mut bytes, MESSAGE_LIMIT, measure)
        {
            match framed {
                Framed::Whole(message) | Framed::Front(message) => {
                    self.emit(context, direction, message.get(PREFIX_SIZE..).unwrap_or_default());
                    context.signal(Parsed::MessageEnd(direction));
                }
                Framed::Invalid => {
                    self.emit(context, direction, &[]);
                    self.lose_place(context, direction);
                }
            }
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        if self.framers[direction].as_mut().is_some_and(|framer| !framer.gap(context, length)) {
            self.lose_place(context, direction);
        }
        Outcome::Continue
    }

    fn close(&mut self, context: &mut Context) {
        for framer in self.framers.0.iter_mut().flatten() {
            framer.reset(context);
        }
    }
}

impl KerberosParser {
    pub fn new(opening: Opening) -> Self {
        let Opening { transport, first_transaction: next_transaction, .. } = opening;
        let framers = PerDirection(Direction::BOTH.map(|_| Some(Framer::default())));
        Self { transport, framers, next_transaction, request: None }
    }

    /// A connection seldom carries more than one exchange, so no search is made for the next.
    fn lose_place(&mut self, context: &mut Context, direction: Direction) {
        context.counters.lost_place += 1;
        self.framers[direction] = None;
    }

    fn emit(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) {
        let message = Message::read(bytes);
        if message.as_ref().is_some_and(|message| !message.is_of_the_centre()) {
            return;
        }
        let transaction = self.next_transaction;
        self.next_transaction += 1;
        let mut part = context.part(ids::KERBEROS, transaction, direction, Stage::Head);
        match message {
            Some(message) => {
                let is_request = matches!(message.kind, AS_REQUEST | TGS_REQUEST);
                let request =
                    std::mem::replace(&mut self.request, is_request.then_some(message.kind));
                if let Some(request) = request.filter(|_| message.kind == ERROR) {
                    part.note_number(note::FAILED_REQUEST, request.into());
                }
                fill(&mut part, &message);
            }
            None => part.raise(Event::MalformedData),
        }
        context.emit(part);
        context.finish(ids::KERBEROS, transaction);
    }
}

fn measure(front: &[u8]) -> Length {
    match Reader(front).u32() {
        Some(length @ ..0x8000_0000) => Length::Is(PREFIX_SIZE as u64 + u64::from(length)),
        Some(_) => Length::Invalid,
        None => Length::Unknown,
    }
}

fn fill(part: &mut Part, message: &Message<'_>) {
    let is_reply = part.direction == Direction::ToClient;
    part.set_number(MESSAGE_TYPE, message.kind.into());
    part.note_number(note::KIND, message.kind.into());
    message.realm.inspect(|realm| part.note_bytes(note::REALM, realm));
    for (name, key, field) in [
        (message.client, note::CLIENT, CLIENT_NAME),
        (message.service, note::SERVICE, SERVICE_NAME),
    ] {
        for component in name.into_iter().flat_map(|name| name.components()) {
            let range = part.append(component);
            part.note_text(key, range.clone());
            if is_reply {
                part.set(field, range);
            }
        }
    }
    if let Some(error) = message.error {
        part.set_number(ERROR_CODE, error.into());
        part.note_number(note::ERROR, error.into());
    }
    if let Some((encryption, of_ticket)) = message.encryption.zip(message.ticket_encryption) {
        part.note_number(note::ENCRYPTION, encryption.into());
        part.note_number(note::TICKET_ENCRYPTION, of_ticket.into());
        if is_reply {
            part.set_number(TICKET_ENCRYPTION, of_ticket.into());
        }
        if is_weak(encryption.into()) {
            part.raise(Event::WeakEncryption);
        }
    }
}
