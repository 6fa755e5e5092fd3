//! The state of each direction of an HTTP connection.

mod message;
mod stray;
mod transitions;

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;
use minke_rules::ProtocolId;

use super::chunks::Framing;
use super::exchanges::Exchanges;
use super::fields::Event;
use super::frames::Frame;
use super::head_reader::HeadReader;
use super::opening::{Expectation, starts_message};
use super::{Assembly, Body, Codings, Files};
use crate::memory::Held;
use crate::parser::{Handover, Opening, Outcome, Parser, Verdict, take_up_to};
use crate::{Context, Stage, ids};

/// How much a client may send after `CONNECT` before the tunnel is assumed to be open.
const EARLY_TUNNEL_LIMIT: usize = 64 * 1024;

#[derive(Debug)]
pub(super) struct HttpParser {
    sides: PerDirection<Side>,
    exchanges: Exchanges,
    sequel: Option<Sequel>,
    assembly: Assembly,
    /// The server's, unless a tunnel hides it.
    port: Option<u16>,
    /// How many anomalies its heads have had.
    warnings: usize,
}

/// What follows HTTP on the connection.
#[derive(Clone, Copy, Debug)]
enum Sequel {
    Tunnel { expected: Option<ProtocolId> },
    Opaque,
}

#[derive(Debug, Default)]
struct Side {
    state: State,
    /// A few bytes that may or may not start a message.
    undecided: Vec<u8>,
    /// The transaction of the present or last message.
    transaction: Option<u64>,
    frame: Frame,
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Idle,
    Head(HeadReader),
    Body(Content),
    Trailers(HeadReader),
    /// Bytes that no head announced. They are inspected as a body until a message starts.
    Stray {
        body: Body,
        at_line_start: bool,
    },
    /// After a gap in requests: bytes are dropped until a message starts.
    Lost,
    /// What the next protocol is to read first: what the client sent after `CONNECT`, whose
    /// meaning depends on the response, or the request that brought about an upgrade.
    Waiting(Held),
}

#[derive(Debug)]
struct Content {
    framing: Framing,
    body: Body,
    /// Its size on the wire so far.
    length: u64,
    event: Option<Event>,
}

impl Parser for HttpParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        self.read(context, direction, &mut bytes);
        match self.sequel {
            None => Outcome::Continue,
            Some(Sequel::Opaque) => Outcome::Done,
            Some(Sequel::Tunnel { expected }) => {
                let mut unread = PerDirection::<Vec<u8>>::default();
                if let State::Waiting(early) = &mut self.sides[ToServer].state {
                    unread[ToServer] = early.take(context);
                }
                unread[direction].extend_from_slice(bytes);
                // What is half read may yet take a number.
                self.close(context);
                let next_transaction = self.exchanges.next_id;
                Outcome::Switch(Box::new(Handover { expected, unread, next_transaction }))
            }
        }
    }

    fn is_between_messages(&self, direction: Direction) -> bool {
        let side = &self.sides[direction];
        matches!(side.state, State::Idle | State::Waiting(_)) && side.undecided.is_empty()
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        let side = &mut self.sides[direction];
        if let State::Body(content) = &mut side.state
            && content.framing.skip(length)
        {
            content.length = content.length.saturating_add(length);
            let body = content.body.gap(context, length);
            let complete = content.framing == Framing::Counted(0);
            self.emit(context, direction, body);
            if complete {
                self.flush(context, direction);
            }
            return Outcome::Continue;
        }
        let between = matches!(side.state, State::Idle | State::Lost | State::Stray { .. });
        match &mut side.state {
            State::Body(content) => {
                let missed = if let Framing::Counted(left) = content.framing { left } else { 0 };
                let body = content.body.gap(context, missed);
                self.emit(context, direction, body);
            }
            State::Stray { body, .. } => body.cut_short(),
            _ => {}
        }
        self.end(context, direction);
        if between
            && direction == ToClient
            && let Some(id) = self.exchanges.unanswered()
        {
            // The head of its response was most likely in the gap.
            self.flush_stray_request(context, id);
            self.exchanges.complete(context, id, ToClient);
        }
        self.lose_place(context, direction);
        Outcome::Continue
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        let undecided = std::mem::take(&mut self.sides[direction].undecided);
        if !undecided.is_empty() {
            if matches!(self.sides[direction].state, State::Idle) {
                self.begin_stray(context, direction);
            }
            self.push_stray(context, direction, &undecided);
        }
        // A head that ends here may announce a body, which then ends too.
        while !matches!(self.sides[direction].state, State::Idle | State::Lost | State::Waiting(_))
        {
            self.flush(context, direction);
        }
    }

    fn close(&mut self, context: &mut Context) {
        self.end(context, ToClient);
        self.resume_requests(context);
        self.end(context, ToServer);
        if let State::Waiting(early) = &mut self.sides[ToServer].state {
            early.clear(context);
        }
        for direction in Direction::BOTH {
            self.sides[direction].frame.emit(context, direction);
        }
        self.assembly.clear(context);
        self.exchanges.finish_all(context);
    }
}

impl HttpParser {
    pub fn new(opening: Opening) -> Self {
        Self {
            sides: PerDirection::default(),
            exchanges: Exchanges::new(opening.first_transaction),
            sequel: None,
            assembly: Assembly::default(),
            port: (opening.first_transaction == 0).then_some(opening.ports.server),
            warnings: 0,
        }
    }

    /// Reads until the bytes run out or HTTP ends.
    fn read(&mut self, context: &mut Context, direction: Direction, bytes: &mut &[u8]) {
        while !bytes.is_empty() && self.sequel.is_none() {
            if self.sides[direction].undecided.is_empty() {
                self.step(context, direction, bytes);
            } else {
                let mut longer = std::mem::take(&mut self.sides[direction].undecided);
                longer.extend_from_slice(take_up_to(bytes, 1));
                self.read(context, direction, &mut &longer[..]);
            }
        }
    }

    fn step(&mut self, context: &mut Context, direction: Direction, bytes: &mut &[u8]) {
        match &mut self.sides[direction].state {
            State::Idle if matches!(bytes[0], b'\r' | b'\n') => *bytes = &bytes[1..],
            State::Idle => self.step_idle(context, direction, bytes),
            State::Head(_) | State::Trailers(_) => self.step_head(context, direction, bytes),
            State::Body(_) => self.step_body(context, direction, bytes),
            State::Stray { .. } | State::Lost => self.step_astray(context, direction, bytes),
            State::Waiting(early) => {
                if early.len() + bytes.len() <= EARLY_TUNNEL_LIMIT && early.push(context, bytes) {
                    *bytes = &[];
                } else {
                    self.sequel = Some(Sequel::Tunnel { expected: None });
                }
            }
        }
    }

    fn step_idle(&mut self, context: &mut Context, direction: Direction, bytes: &mut &[u8]) {
        if direction == ToClient
            && let State::Head(reader) = &self.sides[ToServer].state
            && self.exchanges.unanswered() == self.sides[ToServer].transaction
            && reader.holds_simple_request()
        {
            self.flush(context, ToServer);
        }
        let last = self.sides[direction].transaction.and_then(|id| self.exchanges.get(id));
        let expectation = if last.is_some() { Expectation::Possible } else { Expectation::Due };
        if !self.try_message(context, direction, bytes, expectation) {
            self.begin_stray(context, direction);
        }
    }

    /// Starts a message, or keeps bytes that might start one. Otherwise it returns false.
    fn try_message(
        &mut self,
        context: &mut Context,
        direction: Direction,
        bytes: &mut &[u8],
        expectation: Expectation,
    ) -> bool {
        match starts_message(bytes, direction, expectation) {
            Verdict::No => return false,
            Verdict::Undecided => self.sides[direction].undecided = std::mem::take(bytes).to_vec(),
            Verdict::Yes(_) => {
                self.flush(context, direction);
                let requested = self.exchanges.unanswered().filter(|_| direction == ToClient);
                let id = requested.unwrap_or_else(|| self.exchanges.begin(context, direction));
                let mut part = context.part(ids::HTTP, id, direction, Stage::Head);
                if direction == ToClient && requested.is_none() {
                    part.raise(Event::UnableToMatchResponseToRequest);
                }
                self.sides[direction].transaction = Some(id);
                self.sides[direction].state = State::Head(HeadReader::new(part));
            }
        }
        true
    }

    fn lose_place(&mut self, context: &mut Context, direction: Direction) {
        context.counters.lost_place += 1;
        if let State::Waiting(early) = &mut self.sides[direction].state {
            early.clear(context);
        }
        self.sides[direction].state = match direction {
            ToServer => State::Lost,
            // Most of what servers send is bodies.
            ToClient => {
                let body = Body::new(context, ids::HTTP, ToClient, Codings::NONE, Files::Fragment);
                State::Stray { body, at_line_start: false }
            }
        };
    }
}
