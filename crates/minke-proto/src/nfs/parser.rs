//! Recognising NFS, and cutting streams into messages. Only the front of each is gathered.

use minke_net::{Direction, PerDirection};

use super::fields::{Event, RPC_PDU};
use super::rpc::{SIGNATURE_SIZE, direction_of};
use super::session::Session;
use crate::gatherer::Gatherer;
use crate::memory::Held;
use crate::parser::{Opening, Outcome, Parser, Sample, Transport, Verdict, take_up_to};
use crate::reader::Reader;
use crate::search::Search;
use crate::{Context, Parsed, ids};

const PORT: u16 = 2049;

/// On TCP a message comes in fragments, each after a mark with its length.
const MARK_SIZE: usize = 4;
const LAST_FRAGMENT: u32 = 1 << 31;
/// A longer fragment means that the place is lost.
const FRAGMENT_LIMIT: u32 = 16 << 20;
/// How much of a message on TCP is decoded. Past it, only the data of a file is followed.
const FRONT_LIMIT: usize = 8192;

const WINDOW: usize = MARK_SIZE + SIGNATURE_SIZE;

pub(super) fn probe(sample: &Sample<'_>) -> Verdict {
    let message = match (sample.transport, sample.bytes) {
        (Transport::Datagram, message) => message,
        (Transport::Stream, [0 | 0x80, rest @ ..]) => rest.get(MARK_SIZE - 1..).unwrap_or_default(),
        (Transport::Stream, _) => return Verdict::No,
    };
    match direction_of(message) {
        Some(Direction::ToClient) if !sample.ports.contains(PORT) => Verdict::No,
        Some(direction) => Verdict::Yes(direction),
        // The type of a message, after its id, starts with three zero bytes.
        None if message.len() < SIGNATURE_SIZE
            && message.iter().skip(4).take(3).all(|&byte| byte == 0) =>
        {
            Verdict::Undecided
        }
        None => Verdict::No,
    }
}

#[derive(Debug)]
pub(super) struct NfsParser {
    transport: Transport,
    session: Session,
    sides: PerDirection<Side>,
    has_begun: bool,
}

#[derive(Debug, Default)]
struct Side {
    search: Option<Search<WINDOW>>,
    mark: Gatherer,
    /// The mark of the message's first fragment, while a message is being read.
    first_mark: Option<u32>,
    /// What is left of the fragment, and whether it is the last.
    fragment: Option<(usize, bool)>,
    front: Held,
    is_decoded: bool,
}

impl Parser for NfsParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        if self.transport == Transport::Datagram {
            context.frame(ids::NFS, direction, RPC_PDU, bytes);
            self.session.read(context, direction, bytes, true);
            self.session.end_message(context, direction);
            return Outcome::Continue;
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            context.signal(Parsed::LongLived);
        }
        while !bytes.is_empty() {
            let side = &mut self.sides[direction];
            if let Some(search) = &mut side.search {
                let is_header = |window: &[u8; WINDOW]| {
                    fragment_of(window).is_some_and(|(length, _)| length >= SIGNATURE_SIZE)
                        && direction_of(&window[MARK_SIZE..]) == Some(direction)
                };
                if let Some(header) = search.find(&mut bytes, is_header) {
                    side.search = None;
                    self.feed(context, direction, &header);
                }
            } else {
                side.step(context, &mut self.session, direction, &mut bytes);
            }
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        let (side, session) = (&mut self.sides[direction], &mut self.session);
        side.decode_held(context, session, direction, false);
        session.files.gap(context, direction, length);
        match &mut side.fragment {
            Some((left, _)) if length <= *left as u64 => {
                *left -= length as usize;
                side.leave_fragment(context, session, direction);
            }
            _ => side.lose_place(context, session, direction, &[]),
        }
        Outcome::Continue
    }

    fn close(&mut self, context: &mut Context) {
        for direction in Direction::BOTH {
            self.sides[direction].mark.take(context);
            self.sides[direction].decode_held(context, &mut self.session, direction, false);
        }
        self.session.close(context);
    }
}

impl NfsParser {
    pub fn new(opening: Opening) -> Self {
        let session = Session::new(opening.first_transaction);
        Self {
            transport: opening.transport,
            session,
            sides: PerDirection::default(),
            has_begun: false,
        }
    }
}

impl Side {
    fn step(
        &mut self,
        context: &mut Context,
        session: &mut Session,
        direction: Direction,
        bytes: &mut &[u8],
    ) {
        let Some((left, is_last)) = self.fragment else {
            let Some(mark) = self.mark.next(context, bytes, |_| MARK_SIZE) else { return };
            self.fragment = fragment_of(&mark);
            if self.fragment.is_none() {
                session.report(context, direction, Event::MalformedData);
                return self.lose_place(context, session, direction, &mark);
            }
            self.first_mark = self.first_mark.or(Reader(&mark).u32());
            return self.leave_fragment(context, session, direction);
        };
        let room = if self.is_decoded { left } else { left.min(FRONT_LIMIT - self.front.len()) };
        let piece = take_up_to(bytes, room);
        self.fragment = Some((left - piece.len(), is_last));
        let is_whole = is_last && piece.len() == left;
        let is_due = is_whole || self.front.len() + piece.len() == FRONT_LIMIT;
        if self.is_decoded {
            session.files.pour(context, direction, piece);
        } else if is_due && self.front.is_empty() {
            self.decode(context, session, direction, piece, is_whole);
        } else if !self.front.push(context, piece) {
            let front = [&self.front.take(context), piece].concat();
            self.decode(context, session, direction, &front, is_whole);
        } else if is_due {
            self.decode_held(context, session, direction, is_whole);
        }
        self.leave_fragment(context, session, direction);
    }

    fn decode(
        &mut self,
        context: &mut Context,
        session: &mut Session,
        direction: Direction,
        front: &[u8],
        is_whole: bool,
    ) {
        if let Some(mark) = self.first_mark.filter(|_| context.wants(RPC_PDU)) {
            context.frame(ids::NFS, direction, RPC_PDU, &[&mark.to_be_bytes(), front].concat());
        }
        session.read(context, direction, front, is_whole);
        self.is_decoded = true;
    }

    fn decode_held(
        &mut self,
        context: &mut Context,
        session: &mut Session,
        direction: Direction,
        is_whole: bool,
    ) {
        let front = self.front.take(context);
        if !front.is_empty() {
            self.decode(context, session, direction, &front, is_whole);
        }
        self.is_decoded = self.first_mark.is_some();
    }

    /// Moves on, if nothing is left of the fragment.
    fn leave_fragment(
        &mut self,
        context: &mut Context,
        session: &mut Session,
        direction: Direction,
    ) {
        if let Some((_, true)) = self.fragment.take_if(|(left, _)| *left == 0) {
            self.decode_held(context, session, direction, true);
            session.end_message(context, direction);
            context.signal(Parsed::MessageEnd(direction));
            (self.first_mark, self.is_decoded) = (None, false);
        }
    }

    fn lose_place(
        &mut self,
        context: &mut Context,
        session: &mut Session,
        direction: Direction,
        seen: &[u8],
    ) {
        context.counters.lost_place += 1;
        self.mark.take(context);
        self.decode_held(context, session, direction, false);
        session.end_message(context, direction);
        *self = Self { search: Some(Search::after(seen)), ..Self::default() };
    }
}

fn fragment_of(mark: &[u8]) -> Option<(usize, bool)> {
    let mark = Reader(mark).u32().filter(|mark| mark & !LAST_FRAGMENT <= FRAGMENT_LIMIT)?;
    Some(((mark & !LAST_FRAGMENT) as usize, mark & LAST_FRAGMENT != 0))
}
