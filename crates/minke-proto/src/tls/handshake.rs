//! One side's handshake messages, which are cut across records in any way.

use minke_net::Direction::{self, ToClient, ToServer};

use super::certificate;
use super::fields::{Event, STATE};
use super::hello::{Hello, extension};
use super::keywords::State;
use super::outbox::Outbox;
use super::wire::*;
use crate::memory::Held;
use crate::parser::take_up_to;
use crate::{Context, Parsed, Stage};

/// The most that is kept of one message.
const MESSAGE_LIMIT: usize = 256 * 1024;

#[derive(Debug, Default)]
pub(super) struct Handshake {
    header: Prefix<4>,
    left: usize,
    /// The present message so far, if it is one that is read.
    message: Option<Held>,
    sent_certificates: bool,
    pub said_hello: bool,
    /// Whether its hello announced data that comes before the handshake is over.
    pub has_early_data: bool,
    /// Whether its hello allows heartbeats.
    pub has_heartbeats: bool,
}

/// Where one side's messages go.
pub(super) struct Sender<'a> {
    pub context: &'a mut Context,
    pub outbox: &'a mut Outbox,
    pub direction: Direction,
}

impl Sender<'_> {
    pub fn report(&mut self, event: Event) {
        self.outbox.report(self.context, self.direction, event);
    }

    pub fn state(&mut self, state: State) {
        self.outbox.state(self.context, self.direction, state);
    }

    pub fn hello_state(&self) -> State {
        if self.direction == ToServer { State::ClientHello } else { State::ServerHello }
    }
}

impl Handshake {
    pub fn is_between_messages(&self) -> bool {
        self.left == 0
    }

    pub fn feed(&mut self, sender: &mut Sender<'_>, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.left == 0 {
                let Some(header) = self.header.fill(&mut bytes) else { return };
                self.begin(sender, header);
            }
            let piece = take_up_to(&mut bytes, self.left);
            self.left -= piece.len();
            self.gather(sender, piece);
        }
    }

    /// Reads what has come of the present message, and no more of it.
    pub fn cut_short(&mut self, sender: &mut Sender<'_>) {
        if let Some(mut held) = self.message.take() {
            let message = held.take(sender.context);
            self.read(sender, &message, false);
        }
    }

    fn begin(&mut self, sender: &mut Sender<'_>, [kind, high, middle, low]: [u8; 4]) {
        self.left = u32::from_be_bytes([0, high, middle, low]) as usize;
        self.message = None;
        match (sender.direction, kind) {
            (ToServer, CLIENT_HELLO) | (ToClient, SERVER_HELLO) if !self.said_hello => {
                self.message = Some(Held::default());
            }
            (_, CERTIFICATE) if !self.sent_certificates => self.message = Some(Held::default()),
            (_, SERVER_HELLO_DONE) => sender.context.signal(Parsed::MessageEnd(sender.direction)),
            (ToServer, CLIENT_KEY_EXCHANGE) => sender.state(State::ClientKeyExchange),
            (ToClient, SERVER_KEY_EXCHANGE) => sender.state(State::ServerKeyExchange),
            _ if is_message_type(kind) => {}
            _ => {
                sender.report(Event::InvalidHandshakeMessage);
                sender.state(State::Unknown);
            }
        }
    }

    fn gather(&mut self, sender: &mut Sender<'_>, piece: &[u8]) {
        let Some(held) = &mut self.message else { return };
        let kept = &piece[..piece.len().min(MESSAGE_LIMIT - held.len())];
        let whole = self.left == 0 && kept.len() == piece.len();
        if whole && held.is_empty() {
            self.message = None;
            self.read(sender, piece, true);
        } else if !held.push(sender.context, kept) {
            self.cut_short(sender);
        } else if whole {
            let message = held.take(sender.context);
            self.message = None;
            self.read(sender, &message, true);
        } else if held.len() == MESSAGE_LIMIT {
            sender.context.counters.oversized_messages += 1;
            sender.report(Event::HandshakeInvalidLength);
            self.cut_short(sender);
        }
    }

    /// Reads a hello or a certificate chain. One that is not `whole` is not blamed for ending early.
    fn read(&mut self, sender: &mut Sender<'_>, message: &[u8], whole: bool) {
        let (direction, state) = (sender.direction, sender.hello_state());
        let Sender { context, outbox, .. } = sender;
        if self.header.bytes[0] == CERTIFICATE {
            self.sent_certificates = true;
            let mut part = outbox.part(context, direction, Stage::Body);
            if let Err(event) = certificate::read_chain(context, &mut part, message)
                && whole
            {
                part.raise(event);
            }
            return outbox.emit(context, part);
        }
        self.said_hello = true;
        let mut part = outbox.part(context, direction, Stage::Head);
        part.set_number(STATE, state as u64);
        let hello = Hello::read(direction, message);
        if let Some(hello) = hello {
            hello.fill(context, &mut part);
            self.has_early_data = hello.extension(extension::EARLY_DATA).is_some();
            self.has_heartbeats = hello.extension(extension::HEARTBEAT).is_some();
        }
        if whole && !hello.is_some_and(|hello| hello.is_whole) {
            part.raise(Event::HandshakeInvalidLength);
        }
        outbox.emit(context, part);
        if direction == ToServer {
            context.signal(Parsed::MessageEnd(direction));
        }
    }
}
