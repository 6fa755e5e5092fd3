//! The parser of every protocol that is a series of self-contained messages. It cuts the flow up
//! and finds its place again after damage, and leaves the meaning to a [`Grammar`].

mod ledger;
mod notation;

use minke_net::{Direction, PerDirection};
use minke_rules::{FieldId, ProtocolId};

pub(crate) use ledger::Ledger;
pub(crate) use notation::{MESSAGE_NOTE, Notation, name_of, record_each_message};

use crate::framer::{Framed, Framer, Length};
use crate::parser::{Handover, Opening, Outcome, Parser, Sample, Transport, take_up_to};
use crate::{Context, Parsed, Part};

/// A datagram, or a message of a stream.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Message<'a> {
    pub direction: Direction,
    pub bytes: &'a [u8],
    /// If not, it was too long to keep, or the stream ended within it.
    pub is_whole: bool,
}

/// What follows a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// Another request or response.
    Message,
    /// More of the same request or response.
    Continuation,
    /// Nothing that can be parsed.
    Nothing,
    /// Another protocol.
    Protocol(ProtocolId),
}

/// Whether a header is plain enough to start reading from, in the middle of a stream.
pub(crate) type Landmark = fn(&[u8]) -> bool;

/// What the messages of one protocol mean. One that never runs on TCP only implements `read`.
pub(crate) trait Grammar: Default + Send + std::fmt::Debug + 'static {
    /// What is remembered of a transaction that is still open.
    type Pending: Send + std::fmt::Debug;

    const PROTOCOL: ProtocolId;
    /// How much of a message is kept.
    const MESSAGE_LIMIT: usize = 64 * 1024;
    /// The size of a [`Landmark`]. `measure` must say `Invalid` on exactly this many bytes, or never.
    const HEADER_SIZE: usize = 1;
    /// Without one, a direction that loses its place is parsed no further.
    const LANDMARK: Option<Landmark> = None;

    fn measure(&self, _direction: Direction, _front: &[u8]) -> Length {
        Length::Invalid
    }

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<Self::Pending>,
        message: Message<'_>,
    ) -> Next;

    /// The event for a header that `measure` refused.
    fn fault(_header: &[u8]) -> Option<u16> {
        None
    }

    /// Drops what spans several messages of a direction, which has lost one or is being closed.
    fn interrupt(&mut self, _context: &mut Context, _direction: Direction) {}
}

pub(crate) fn open<G: Grammar>(opening: Opening) -> Box<dyn Parser> {
    Box::new(MessageParser {
        grammar: G::default(),
        ledger: Ledger::new(G::PROTOCOL, &opening),
        transport: opening.transport,
        sides: PerDirection::default(),
    })
}

/// Sets a buffer, if a rule wants it.
pub(crate) fn offer(context: &Context, part: &mut Part, field: FieldId, bytes: &[u8]) {
    if context.wants(field) {
        part.set_bytes(field, bytes);
    }
}

/// The way that a sample travels, if its server listens on `port`.
pub(crate) fn direction_by_port(sample: &Sample<'_>, port: u16) -> Option<Direction> {
    if sample.ports.server == port {
        Some(sample.direction)
    } else {
        (sample.unsure && sample.ports.client == port).then(|| sample.direction.opposite())
    }
}

#[derive(Debug)]
struct MessageParser<G: Grammar> {
    grammar: G,
    ledger: Ledger<G::Pending>,
    transport: Transport,
    sides: PerDirection<Side>,
}

#[derive(Debug, Default)]
struct Side {
    framer: Framer,
    /// While the place is lost, the latest bytes: fewer than a header.
    lost: Option<Vec<u8>>,
}

impl<G: Grammar> Parser for MessageParser<G> {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        if self.transport == Transport::Datagram {
            self.deliver(context, Message { direction, bytes, is_whole: true });
            return Outcome::Continue;
        }
        while !bytes.is_empty() {
            let next = if self.sides[direction].lost.is_some() {
                self.search(context, direction, &mut bytes)
            } else {
                self.step(context, direction, &mut bytes)
            };
            match next {
                Next::Message | Next::Continuation => {}
                Next::Nothing => return Outcome::Done,
                Next::Protocol(next) => return self.hand_over(context, next, direction, bytes),
            }
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        self.grammar.interrupt(context, direction);
        let side = &mut self.sides[direction];
        if let Some(latest) = &mut side.lost {
            latest.clear();
        } else if !side.framer.gap(context, length) {
            self.lose_place(context, direction, &[]);
        }
        Outcome::Continue
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        let front = self.sides[direction].framer.reset(context);
        if !front.is_empty() && matches!(self.grammar.measure(direction, &front), Length::Is(_)) {
            self.deliver(context, Message { direction, bytes: &front, is_whole: false });
        }
    }

    fn close(&mut self, context: &mut Context) {
        Direction::BOTH.into_iter().for_each(|direction| self.end(context, direction));
        Direction::BOTH.into_iter().for_each(|side| self.grammar.interrupt(context, side));
        self.ledger.close(context);
    }
}

impl<G: Grammar> MessageParser<G> {
    fn step(&mut self, context: &mut Context, direction: Direction, bytes: &mut &[u8]) -> Next {
        // A bad header is framed like a message, so that the search knows where to start.
        let measure = |front: &[u8]| match self.grammar.measure(direction, front) {
            Length::Invalid => Length::Is(G::HEADER_SIZE as u64),
            length => length,
        };
        let framed = self.sides[direction].framer.next(context, bytes, G::MESSAGE_LIMIT, measure);
        let (bytes, is_whole) = match &framed {
            Some(Framed::Whole(bytes)) => (&**bytes, true),
            Some(Framed::Front(bytes)) => (&**bytes, false),
            Some(Framed::Invalid) => return self.lose_place(context, direction, &[]),
            None => return Next::Continuation,
        };
        if bytes.len() != G::HEADER_SIZE
            || self.grammar.measure(direction, bytes) != Length::Invalid
        {
            return self.deliver(context, Message { direction, bytes, is_whole });
        }
        if let Some(event) = G::fault(bytes) {
            self.ledger.report(context, direction, event);
            self.ledger.flush(context);
        }
        self.lose_place(context, direction, &bytes[1..])
    }

    fn deliver(&mut self, context: &mut Context, message: Message<'_>) -> Next {
        let next = self.grammar.read(context, &mut self.ledger, message);
        if self.transport == Transport::Stream && next != Next::Continuation {
            context.signal(Parsed::MessageEnd(message.direction));
        }
        self.ledger.flush(context);
        next
    }

    fn lose_place(&mut self, context: &mut Context, direction: Direction, latest: &[u8]) -> Next {
        context.counters.lost_place += 1;
        self.grammar.interrupt(context, direction);
        self.sides[direction].lost = Some(latest.to_vec());
        let is_lost = |side: &Side| side.lost.is_some();
        let is_hopeless = G::LANDMARK.is_none() && self.sides.0.iter().all(is_lost);
        if is_hopeless { Next::Nothing } else { Next::Continuation }
    }

    /// Slides a window over `bytes` until it shows a landmark, and reads on from there.
    fn search(&mut self, context: &mut Context, direction: Direction, bytes: &mut &[u8]) -> Next {
        let lost = &mut self.sides[direction].lost;
        if let Some((is_landmark, window)) = G::LANDMARK.zip(lost.as_mut()) {
            while !bytes.is_empty() {
                window.extend_from_slice(take_up_to(bytes, G::HEADER_SIZE - window.len()));
                if window.len() < G::HEADER_SIZE {
                    break;
                }
                if is_landmark(window) {
                    let header = lost.take().unwrap_or_default();
                    return self.step(context, direction, &mut &header[..]);
                }
                window.remove(0);
            }
        }
        *bytes = &[];
        Next::Continuation
    }

    fn hand_over(
        &mut self,
        context: &mut Context,
        expected: ProtocolId,
        direction: Direction,
        rest: &[u8],
    ) -> Outcome {
        let mut unread = PerDirection::<Vec<u8>>::default();
        unread[direction] = rest.to_vec();
        unread[direction.opposite()] = self.sides[direction.opposite()].framer.reset(context);
        let next_transaction = self.ledger.next_number();
        Outcome::Switch(Box::new(Handover { expected: Some(expected), unread, next_transaction }))
    }
}
