//! Follows each side's packets until its hello has been read.

use std::mem::take;

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;

use super::crypto_stream::CryptoStream;
use super::fields::{Event, SNI, VERSION};
use super::google;
use super::header::{Initial, Kind, Packet, google_number};
use super::protection::Scheme;
use super::record::Note;
use crate::parser::{Opening, Outcome, Parser};
use crate::tls::{self, CLIENT_HELLO, Hello, SERVER_HELLO};
use crate::{Context, Part, Stage, ids};

#[derive(Debug)]
pub(super) struct QuicParser {
    next_transaction: u64,
    /// The connection id from which both sides' keys follow.
    origin: Option<Box<[u8]>>,
    streams: PerDirection<CryptoStream>,
    said_hello: PerDirection<bool>,
    /// A client obeys each of these once.
    may_retry: bool,
    may_negotiate: bool,
}

impl Parser for QuicParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        while !self.said_hello[direction]
            && let Some(packet) = Packet::read(bytes)
        {
            self.read_packet(context, direction, packet);
            bytes = packet.rest;
        }
        if self.said_hello == PerDirection([true; 2]) { Outcome::Done } else { Outcome::Continue }
    }

    fn gap(&mut self, _: &mut Context, _: Direction, _: u64) -> Outcome {
        Outcome::Continue
    }

    fn close(&mut self, context: &mut Context) {
        self.streams.0.iter_mut().for_each(|stream| stream.clear(context));
    }
}

impl QuicParser {
    pub fn new(opening: Opening) -> Self {
        Self {
            next_transaction: opening.first_transaction,
            origin: None,
            streams: PerDirection::default(),
            said_hello: PerDirection::default(),
            may_retry: true,
            may_negotiate: true,
        }
    }

    fn read_packet(&mut self, context: &mut Context, direction: Direction, packet: Packet<'_>) {
        let transaction = self.next_transaction;
        self.next_transaction += 1;
        let mut part = context.part(ids::QUIC, transaction, direction, Stage::Head);
        match (packet.kind, direction) {
            (Kind::Initial(initial), _) => {
                if let Err(event) = self.read_initial(context, &mut part, packet.version, initial) {
                    part.raise(event);
                }
                self.read_hello(context, &mut part);
            }
            (Kind::Retry, ToClient) if take(&mut self.may_retry) => self.restart(context),
            (Kind::Negotiation, ToClient) if take(&mut self.may_negotiate) => self.restart(context),
            (Kind::Google(bytes), ToServer) => {
                google_number(packet.version)
                    .and_then(|number| google::read_hello(&mut part, number, bytes));
            }
            _ => {}
        }
        part.set_bytes(VERSION, &packet.version.to_be_bytes());
        part.note_number(Note::Version as u8, packet.version.into());
        context.emit(part);
        context.finish(ids::QUIC, transaction);
    }

    fn restart(&mut self, context: &mut Context) {
        self.said_hello[ToServer] = false;
        self.streams[ToServer].clear(context);
    }

    /// Decrypts a packet in the memory of `part`, which is still empty, and keeps its share of the hello.
    fn read_initial(
        &mut self,
        context: &mut Context,
        part: &mut Part,
        version: u32,
        packet: Initial<'_>,
    ) -> Result<(), Event> {
        let direction = part.direction;
        let is_google = matches!(version.to_be_bytes(), [b'Q' | b'T', b'0', ..]);
        let unknown = if is_google { Event::FailedDecrypt } else { Event::ErrorOnData };
        let scheme = Scheme::of(version).ok_or(unknown)?;
        // The client's own id counts only at first, and again after a restart.
        let own = Some(packet.destination).filter(|_| direction == ToServer);
        let stream = &mut self.streams[direction];
        let opened = self.origin.as_deref().into_iter().chain(own).find_map(|origin| {
            let frames = scheme.open(origin, direction, packet, &mut part.bytes)?;
            Some((Some(origin) == own, stream.add_frames(context, frames)))
        });
        part.bytes.clear();
        let (is_own, outcome) = opened.ok_or(Event::FailedDecrypt)?;
        if is_own {
            self.origin = Some(packet.destination.into());
        }
        outcome
    }

    fn read_hello(&mut self, context: &mut Context, part: &mut Part) {
        let direction = part.direction;
        let Some((kind, message)) = self.streams[direction].message() else { return };
        let is_hello =
            matches!((direction, kind), (ToServer, CLIENT_HELLO) | (ToClient, SERVER_HELLO));
        let hello = Hello::read(direction, message).filter(|_| is_hello);
        if let Some(hello) = hello {
            part.note_bytes(Note::Hello as u8, message);
            fill(context, part, hello);
        }
        if !hello.is_some_and(|hello| hello.is_whole) {
            part.raise(Event::ErrorOnData);
        }
        self.said_hello[direction] = true;
        self.streams[direction].clear(context);
    }
}

fn fill(context: &Context, part: &mut Part, hello: Hello<'_>) {
    if let Some(name) = hello.server_name() {
        let name = part.append(name);
        part.set(SNI, name.clone());
        part.note_text(Note::ServerName as u8, name);
    }
    if !hello.is_whole {
        return;
    }
    if context.logs(ids::QUIC) || tls::JA3.into_iter().any(|field| context.wants(field)) {
        hello.set_ja3(part);
    }
    if hello.direction == ToServer && context.wants(tls::JA4_HASH) {
        hello.set_ja4(part, b'q');
    }
}
