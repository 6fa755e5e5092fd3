//! Telnet, which has no transactions: its commands and its lines of text are frames.

use minke_net::Direction::{self, ToClient, ToServer};
use minke_net::PerDirection;
use minke_rules::FieldId;

use crate::field::{FRAME, block_of, fields};
use crate::memory::Held;
use crate::parser::{Outcome, Parser, Sample, Verdict, take_up_to};
use crate::{Context, Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::TELNET,
    names: &["telnet"],
    events: &[],
    fields: FIELDS,
    over_tcp: true,
    over_udp: false,
    probe,
    open: |_| Box::<TelnetParser>::default(),
    records: |_, _| {},
    describe_for_alert: |_, _, _| {},
};

fields! {
    block: block_of(ids::TELNET);

    /// Each `telnet.ctl` and each `telnet.data`.
    ANY_FRAME: ["telnet.pdu"], FRAME, Both, Head;
    /// A command, such as the offer of an option, from its first byte 255.
    COMMAND_FRAME: ["telnet.ctl"], FRAME, Both, Head;
    /// A line of text with its line break, or a prompt, without any commands in it.
    DATA_FRAME: ["telnet.data"], FRAME, Both, Head;
}

const PORT: u16 = 23;
/// A longer line becomes several frames, and a longer command is cut.
const FRAME_LIMIT: usize = 4096;

/// "Interpret as command".
const ESCAPE: u8 = 255;
const SUBNEGOTIATION: u8 = 250;
const WILL: u8 = 251;
const DO_NOT: u8 = 254;

/// A session may open with any text, so only the port tells.
fn probe(sample: &Sample<'_>) -> Verdict {
    if sample.ports.server == PORT {
        Verdict::Yes(sample.direction)
    } else if sample.ports.client == PORT && sample.unsure {
        Verdict::Yes(sample.direction.opposite())
    } else {
        Verdict::No
    }
}

#[derive(Debug, Default)]
struct TelnetParser(PerDirection<Side>);

#[derive(Debug, Default)]
struct Side {
    state: State,
    text: Held,
    command: Held,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Text,
    Escaped,
    BeforeOption,
    Subnegotiation,
    EscapedInSubnegotiation,
}

impl Parser for TelnetParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        if !FIELDS.iter().any(|field| context.wants(field.id)) {
            return Outcome::Done;
        }
        while let [byte, rest @ ..] = bytes {
            let side = &self.0[direction];
            if side.state != State::Text || *byte == ESCAPE {
                self.0[direction].read_command(context, direction, *byte);
                bytes = rest;
                continue;
            }
            if direction == ToServer && side.text.is_empty() {
                // The user starts to answer, so the server's unfinished line is a prompt.
                emit(context, ToClient, DATA_FRAME, &mut self.0[ToClient].text);
            }
            self.0[direction].read_text(context, direction, &mut bytes);
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, _length: u64) -> Outcome {
        self.end(context, direction);
        Outcome::Continue
    }

    fn end(&mut self, context: &mut Context, direction: Direction) {
        let side = &mut self.0[direction];
        emit(context, direction, DATA_FRAME, &mut side.text);
        emit(context, direction, COMMAND_FRAME, &mut side.command);
        side.state = State::Text;
    }

    fn close(&mut self, context: &mut Context) {
        Direction::BOTH.into_iter().for_each(|direction| self.end(context, direction));
    }
}

impl Side {
    fn read_text(&mut self, context: &mut Context, direction: Direction, bytes: &mut &[u8]) {
        let front = &bytes[..bytes.len().min(FRAME_LIMIT - self.text.len())];
        let length = match memchr::memchr3(b'\n', 0, ESCAPE, front) {
            Some(at) => at + usize::from(front[at] != ESCAPE),
            None => front.len(),
        };
        self.add_text(context, direction, take_up_to(bytes, length));
    }

    fn add_text(&mut self, context: &mut Context, direction: Direction, piece: &[u8]) {
        let is_kept = self.text.push(context, piece);
        let is_full = self.text.len() == FRAME_LIMIT;
        context.counters.oversized_messages += u64::from(is_full);
        if !is_kept || is_full || matches!(*self.text, [.., b'\n'] | [.., b'\r', 0]) {
            emit(context, direction, DATA_FRAME, &mut self.text);
        }
    }

    fn read_command(&mut self, context: &mut Context, direction: Direction, byte: u8) {
        if self.state == State::EscapedInSubnegotiation && byte != ESCAPE {
            emit(context, direction, COMMAND_FRAME, &mut self.command);
            self.state = State::Escaped;
        }
        let (state, written): (_, &[u8]) = match (self.state, byte) {
            (State::Text, _) => (State::Escaped, &[]),
            (State::Escaped, ESCAPE) => {
                self.add_text(context, direction, &[ESCAPE]);
                (State::Text, &[])
            }
            (State::Escaped, SUBNEGOTIATION) => (State::Subnegotiation, &[ESCAPE, byte]),
            (State::Escaped, WILL..=DO_NOT) => (State::BeforeOption, &[ESCAPE, byte]),
            (State::Escaped, _) => (State::Text, &[ESCAPE, byte]),
            (State::BeforeOption, _) => (State::Text, &[byte]),
            (State::Subnegotiation, ESCAPE) => (State::EscapedInSubnegotiation, &[]),
            (State::Subnegotiation, _) => (State::Subnegotiation, &[byte]),
            (State::EscapedInSubnegotiation, _) => (State::Subnegotiation, &[ESCAPE, ESCAPE]),
        };
        self.state = state;
        if self.command.len() < FRAME_LIMIT && self.command.push(context, written) {
            context.counters.oversized_messages += u64::from(self.command.len() >= FRAME_LIMIT);
        }
        if state == State::Text {
            emit(context, direction, COMMAND_FRAME, &mut self.command);
        }
    }
}

fn emit(context: &mut Context, direction: Direction, frame: FieldId, held: &mut Held) {
    let bytes = held.take(context);
    if !bytes.is_empty() {
        context.frame(ids::TELNET, direction, ANY_FRAME, &bytes);
        context.frame(ids::TELNET, direction, frame, &bytes);
    }
}
