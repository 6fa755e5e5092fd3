use minke_net::{Direction, PerDirection, Reach};
use minke_rules::{ProtocolId, ProtocolSet};

use crate::packet_events::RecognitionEvent;
use crate::parser::{Handover, Opening, Outcome, Parser, Ports, Sample, Transport};
use crate::recognition::{Backlog, Finding, identify};
use crate::{Announcement, Context, Parsed};

/// How often a flow may change its protocol. The last one is kept, but no longer parsed.
const SWITCH_LIMIT: u8 = 8;

/// What is known of a flow's protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recognition {
    /// Too little has been seen.
    #[default]
    Pending,
    /// It is none that minke knows.
    Failed,
    /// It is this one, until it hands the flow to another.
    Known(ProtocolId),
}

impl Recognition {
    /// Whether the protocol is known to be one of `protocols`.
    pub const fn is_in(self, protocols: ProtocolSet) -> bool {
        matches!(self, Self::Known(protocol) if protocols.contains(protocol))
    }
}

/// The application layer of one flow. [`Conversation::close`] must be its last call.
#[derive(Debug, Default)]
pub struct Conversation {
    state: State,
    recognition: Recognition,
    original: Option<ProtocolId>,
    /// The directions whose first bytes have been judged. While probing, they matched no protocol.
    judged: PerDirection<bool>,
    may_reverse: bool,
    switches: u8,
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Silent,
    Probing(Box<Backlog>),
    Parsing(Box<dyn Parser>),
    Over,
}

impl Conversation {
    /// What is known of the protocol.
    pub fn recognition(&self) -> Recognition {
        self.recognition
    }

    /// The protocol that the flow carried before it switched, as with `CONNECT`.
    pub fn original(&self) -> Option<ProtocolId> {
        self.original
    }

    /// Whether further bytes would be ignored.
    pub fn is_over(&self) -> bool {
        matches!(self.state, State::Over)
    }

    /// Whether the last byte fed in `direction` is known to have ended a message.
    pub fn is_between_messages(&self, direction: Direction) -> bool {
        matches!(&self.state, State::Parsing(parser) if parser.is_between_messages(direction))
    }

    /// Starts to bring what the next bytes will need into the cache.
    #[inline]
    pub fn prefetch(&self, reach: Reach) {
        match (&self.state, reach) {
            (State::Probing(backlog), Reach::Boxes) => minke_net::prefetch(&**backlog),
            (State::Probing(backlog), Reach::Buffers) => {
                let spoken = backlog.sides.0.iter().filter(|side| !side.bytes.is_empty());
                spoken.for_each(|side| minke_net::prefetch_end(&side.bytes));
            }
            _ => {}
        }
    }

    /// Whether it has been fed nothing yet.
    pub fn is_silent(&self) -> bool {
        matches!(self.state, State::Silent)
    }

    /// Skips recognition on a silent stream that another flow announced.
    pub fn assume(&mut self, context: &Context, announcement: Announcement, ports: Ports) {
        let Announcement { protocol, details, .. } = announcement;
        if self.is_silent() && context.config.enabled.contains(protocol) {
            self.judged = PerDirection([true; 2]);
            let (transport, details) = (Transport::Stream, Some(details));
            self.open(protocol, Opening { transport, ports, details, first_transaction: 0 });
        }
    }

    /// Says that the flow's client is a guess, which the first bytes may overturn.
    pub fn allow_reversal(&mut self) {
        self.may_reverse = true;
    }

    /// Reads the next bytes of a stream.
    pub fn feed_stream(
        &mut self,
        context: &mut Context,
        direction: Direction,
        bytes: &[u8],
        ports: Ports,
    ) {
        match self.state {
            _ if bytes.is_empty() => {}
            State::Parsing(_) => {
                if !std::mem::replace(&mut self.judged[direction], true) {
                    self.confirm(context, direction, bytes, ports);
                }
                self.parse(context, direction, bytes, ports);
            }
            State::Over => {}
            State::Silent | State::Probing(_) => {
                self.probe_stream(context, direction, bytes, ports);
            }
        }
    }

    /// Reads a datagram.
    pub fn feed_datagram(
        &mut self,
        context: &mut Context,
        mut direction: Direction,
        bytes: &[u8],
        mut ports: Ports,
    ) {
        if bytes.is_empty() {
            return;
        }
        if matches!(self.state, State::Silent) && !self.judged[direction] {
            let transport = Transport::Datagram;
            let sample = Sample { bytes, direction, transport, ports, unsure: self.may_reverse };
            let Finding::Found { protocol, reversed } =
                identify(&sample, context.config.enabled, None)
            else {
                return self.refute(context, direction);
            };
            (direction, ports) = self.orient(context, reversed, direction, ports);
            self.open(protocol, Opening { transport, ports, details: None, first_transaction: 0 });
        }
        self.parse(context, direction, bytes, ports);
    }

    /// Says that the next `length` bytes of a stream will never be seen.
    pub fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) {
        if let State::Parsing(parser) = &mut self.state {
            context.counters.gaps += 1;
            if !matches!(parser.gap(context, direction, length), Outcome::Continue) {
                self.stop(context);
            }
        } else if let Some(backlog) = self.backlog() {
            let side = &mut backlog.sides[direction];
            side.missed = side.missed.saturating_add(length);
            self.refute(context, direction);
        }
    }

    /// Says that one direction of a stream is over.
    pub fn end(&mut self, context: &mut Context, direction: Direction) {
        match &mut self.state {
            State::Parsing(parser) => parser.end(context, direction),
            State::Probing(backlog) => backlog.sides[direction].ended = true,
            State::Silent | State::Over => {}
        }
    }

    /// Ends the flow: emits what is half read, finishes every transaction and releases all memory.
    pub fn close(&mut self, context: &mut Context) {
        if self.recognition == Recognition::Pending && self.judged.0.contains(&true) {
            self.fail(context);
        }
        self.stop(context);
    }

    /// Checks the first bytes of the direction that did not reveal the protocol.
    fn confirm(&self, context: &mut Context, direction: Direction, bytes: &[u8], ports: Ports) {
        let Recognition::Known(known) = self.recognition else { return };
        let sample = Sample { bytes, direction, transport: Transport::Stream, ports, unsure: true };
        match identify(&sample, context.config.enabled, Some(known)) {
            Finding::Found { protocol, .. } if protocol != known => {
                context.events.insert(RecognitionEvent::Mismatch)
            }
            Finding::Nothing => context.events.insert(RecognitionEvent::OnlyOneDirection),
            _ => {}
        }
    }

    fn stop(&mut self, context: &mut Context) {
        match std::mem::replace(&mut self.state, State::Over) {
            State::Parsing(mut parser) => parser.close(context),
            State::Probing(mut backlog) => backlog.clear(context),
            State::Silent | State::Over => {}
        }
    }

    fn fail(&mut self, context: &mut Context) {
        if let State::Probing(backlog) = &self.state
            && let Some(announced) = backlog.expected
        {
            disappoint(context, announced);
        }
        self.recognition = Recognition::Failed;
        context.counters.unrecognized += 1;
        self.stop(context);
    }

    fn refute(&mut self, context: &mut Context, direction: Direction) {
        self.judged[direction] = true;
        if self.judged[direction.opposite()] {
            self.fail(context);
        }
    }

    fn open(&mut self, protocol: ProtocolId, opening: Opening) {
        self.recognition = Recognition::Known(protocol);
        self.may_reverse = false;
        self.state = State::Parsing((crate::protocol(protocol).open)(opening));
    }

    /// Swaps client and server if they were `reversed`, and gives the true direction and ports.
    fn orient(
        &mut self,
        context: &mut Context,
        reversed: bool,
        direction: Direction,
        ports: Ports,
    ) -> (Direction, Ports) {
        if !reversed {
            return (direction, ports);
        }
        context.signal(Parsed::Reversed);
        if let State::Probing(backlog) = &mut self.state {
            backlog.sides.0.reverse();
        }
        (direction.opposite(), ports.reversed())
    }

    /// The backlog, begun if need be, unless recognition is over.
    fn backlog(&mut self) -> Option<&mut Backlog> {
        if matches!(self.state, State::Silent) {
            self.state = State::Probing(Box::default());
        }
        match &mut self.state {
            State::Probing(backlog) => Some(backlog),
            _ => None,
        }
    }

    fn probe_stream(
        &mut self,
        context: &mut Context,
        direction: Direction,
        bytes: &[u8],
        ports: Ports,
    ) {
        self.recognition = Recognition::Pending;
        let (earlier, expected) = match &self.state {
            State::Probing(backlog) => (&*backlog.sides[direction].bytes, backlog.expected),
            _ => (&[][..], None),
        };
        let mut finding = Finding::Nothing;
        if !self.judged[direction] {
            let joined;
            let bytes = if earlier.is_empty() {
                bytes
            } else {
                joined = [earlier, bytes].concat();
                &joined
            };
            let transport = Transport::Stream;
            let sample = Sample { bytes, direction, transport, ports, unsure: self.may_reverse };
            finding = identify(&sample, context.config.enabled, expected);
        }
        match finding {
            Finding::Found { protocol, reversed } => {
                let (direction, ports) = self.orient(context, reversed, direction, ports);
                if let Some(announced) = expected.filter(|&announced| announced != protocol) {
                    disappoint(context, announced);
                }
                self.judged = PerDirection::default();
                self.judged[direction] = true;
                self.replay(context, protocol, direction, ports);
                self.feed_stream(context, direction, bytes, ports);
            }
            Finding::Nothing | Finding::WrongWay | Finding::Undecided => {
                if finding == Finding::WrongWay {
                    context.events.insert(RecognitionEvent::WrongDirection);
                }
                if finding != Finding::Undecided {
                    self.refute(context, direction);
                }
                if let Some(backlog) = self.backlog() {
                    let is_first_overflow = backlog.sides[direction].missed == 0;
                    backlog.sides[direction].keep(context, bytes);
                    if backlog.sides[direction].missed > 0 {
                        if direction == Direction::ToClient {
                            // So long a monologue is a download, whose start explains nothing.
                            backlog.sides[direction].forget(context);
                        }
                        if !self.judged[direction.opposite()] && is_first_overflow {
                            context.events.insert(RecognitionEvent::Skipped);
                        }
                        self.refute(context, direction);
                    }
                }
            }
        }
    }

    /// Starts the parser of `protocol` on the backlog, ending with the side that revealed it.
    fn replay(
        &mut self,
        context: &mut Context,
        protocol: ProtocolId,
        last: Direction,
        ports: Ports,
    ) {
        let mut opening =
            Opening { transport: Transport::Stream, ports, details: None, first_transaction: 0 };
        let State::Probing(mut backlog) = std::mem::take(&mut self.state) else {
            return self.open(protocol, opening);
        };
        if self.original == Some(protocol) {
            opening.first_transaction = backlog.first_transaction;
        }
        self.open(protocol, opening);
        for direction in [last.opposite(), last] {
            let side = &mut backlog.sides[direction];
            let bytes = side.bytes.take(context);
            self.feed_stream(context, direction, &bytes, ports);
            if side.missed > 0 {
                self.gap(context, direction, side.missed);
            }
            if side.ended {
                self.end(context, direction);
            }
        }
    }

    fn parse(&mut self, context: &mut Context, direction: Direction, bytes: &[u8], ports: Ports) {
        let State::Parsing(parser) = &mut self.state else { return };
        match parser.feed(context, direction, bytes) {
            Outcome::Continue => {}
            Outcome::Switch(handover) if self.switches < SWITCH_LIMIT => {
                self.switch(context, *handover, ports);
            }
            Outcome::Switch(_) => {
                context.counters.lost_place += 1;
                self.stop(context);
            }
            Outcome::Done => self.stop(context),
        }
    }

    /// Starts recognition anew. The old protocol stays the known one until the next bytes come.
    fn switch(&mut self, context: &mut Context, handover: Handover, ports: Ports) {
        self.stop(context);
        self.switches += 1;
        self.judged = PerDirection::default();
        if let Recognition::Known(protocol) = self.recognition {
            self.original = Some(protocol);
        }
        let Handover { expected, unread, next_transaction: first_transaction } = handover;
        let backlog = Backlog { expected, first_transaction, ..Backlog::default() };
        self.state = State::Probing(Box::new(backlog));
        for direction in Direction::BOTH {
            self.feed_stream(context, direction, &unread[direction], ports);
        }
    }
}

/// Notes that a flow went on in another protocol than the one that it `announced`.
fn disappoint(context: &mut Context, announced: ProtocolId) {
    context.events.insert(match announced {
        crate::ids::TLS => RecognitionEvent::NoTlsAfterStartTls,
        _ => RecognitionEvent::UnexpectedProtocol,
    });
}
