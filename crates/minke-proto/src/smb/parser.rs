//! Cuts the streams into messages and commands. The data of a read or a write streams past.

use minke_net::{Direction, PerDirection};

use super::fields::Event;
use super::header::{Envelope, Header, NETBIOS_SIZE, VERSION_1_MARK, VERSION_2_MARK};
use super::header::{VERSION_2_SIZE, command_size};
use super::recording::Recording;
use super::session::{Outlet, Session};
use super::{frames, version1, version2};
use crate::gatherer::Gatherer;
use crate::parser::{Opening, Outcome, Parser, take_up_to};
use crate::search::Search;
use crate::{Context, Parsed};

/// Enough of a command to tell whether the rest of it is data.
const PEEK_SIZE: usize = 128;
/// How much is gathered of any other command.
const COMMAND_LIMIT: usize = 256 * 1024;

/// What has been gathered of a command that is `size` bytes long. Offsets count from its header.
#[derive(Clone, Copy)]
pub(super) struct Command<'a> {
    pub bytes: &'a [u8],
    pub size: usize,
}

#[derive(Debug)]
pub(super) struct SmbParser {
    session: Session,
    sides: PerDirection<Side>,
    has_begun: bool,
}

#[derive(Debug, Default)]
struct Side {
    place: Place,
    gatherer: Gatherer,
    recording: Recording,
    /// What follows the current command in its message.
    compounded: usize,
    /// Until a message has been seen, other bytes are the end of one that was missed.
    has_spoken: bool,
}

#[derive(Debug, Default)]
enum Place {
    #[default]
    Message,
    /// A further command of a message.
    Compound,
    /// The part of a command that was not gathered.
    Rest(usize, Option<Outlet>),
    Lost(Search<8>),
}

impl Parser for SmbParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        if !std::mem::replace(&mut self.has_begun, true) {
            context.signal(Parsed::LongLived);
        }
        let is_recorded = frames::are_wanted(context);
        while !bytes.is_empty() {
            let side = &mut self.sides[direction];
            if let Place::Lost(search) = &mut side.place {
                let is_header =
                    |front: &[u8; 8]| matches!(Envelope::of(front), Envelope::Message(_));
                if let Some(header) = search.find(&mut bytes, is_header) {
                    side.place = Place::Message;
                    self.feed(context, direction, &header);
                }
                continue;
            }
            let before = bytes;
            side.step(context, &mut self.session, direction, &mut bytes);
            if is_recorded && !matches!(side.place, Place::Lost(_)) {
                side.recording.push(context, &before[..before.len() - bytes.len()]);
            }
            side.leave_command(context, direction);
        }
        Outcome::Continue
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        let side = &mut self.sides[direction];
        let front = side.gatherer.take(context);
        let (mut left, mut outlet) = match (std::mem::take(&mut side.place), Envelope::of(&front)) {
            (Place::Rest(left, outlet), _) => (left, outlet),
            (Place::Compound, _) => (std::mem::take(&mut side.compounded) - front.len(), None),
            (Place::Message, Envelope::Message(size)) => (NETBIOS_SIZE + size - front.len(), None),
            (Place::Message | Place::Lost(_), _) => (0, None),
        };
        if let Some(outlet) = &mut outlet {
            self.session.pour_gap(context, outlet, length);
        }
        if length > left as u64 {
            (left, outlet) = (left + std::mem::take(&mut side.compounded), None);
        }
        if let Some(left) = (left as u64).checked_sub(length) {
            side.recording.stop();
            side.place = Place::Rest(left as usize, outlet);
            side.leave_command(context, direction);
        } else {
            frames::emit(context, direction, &mut side.recording);
            context.counters.lost_place += 1;
            side.place = Place::Lost(Search::NEW);
            self.session.interrupt_pipes(context, direction);
        }
        Outcome::Continue
    }

    fn close(&mut self, context: &mut Context) {
        for direction in Direction::BOTH {
            let side = &mut self.sides[direction];
            side.gatherer.take(context);
            frames::emit(context, direction, &mut side.recording);
        }
        self.session.close(context);
    }
}

impl SmbParser {
    pub fn new(opening: Opening) -> Self {
        let session = Session::new(opening.first_transaction);
        Self { session, sides: PerDirection::default(), has_begun: false }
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
        match &mut self.place {
            Place::Rest(left, outlet) => {
                let piece = take_up_to(bytes, *left);
                *left -= piece.len();
                if let Some(outlet) = outlet {
                    session.pour(context, outlet, piece);
                }
            }
            Place::Compound => {
                let available = self.compounded;
                if let Some(front) =
                    self.gatherer.next(context, bytes, |front| needed(front, available))
                {
                    self.read(context, session, direction, &front, available);
                }
            }
            Place::Message => {
                let front = self.gatherer.next(context, bytes, |front| match Envelope::of(front) {
                    Envelope::Needs(size) => size,
                    Envelope::Message(size) => NETBIOS_SIZE + needed(&front[NETBIOS_SIZE..], size),
                    Envelope::Control(_) | Envelope::Invalid => 0,
                });
                let Some(front) = front else { return };
                match Envelope::of(&front) {
                    Envelope::Message(size) => {
                        self.read(context, session, direction, &front[NETBIOS_SIZE..], size)
                    }
                    Envelope::Control(size) => self.place = Place::Rest(size, None),
                    Envelope::Needs(_) => {
                        session.report(context, direction, Event::InternalError);
                        self.recording.take(context);
                        self.place = Place::Lost(Search::NEW);
                    }
                    Envelope::Invalid => {
                        if self.has_spoken {
                            context.counters.lost_place += 1;
                            session.report(context, direction, Event::MalformedData);
                        }
                        self.recording.take(context);
                        self.place = Place::Lost(Search::after(&front));
                    }
                }
            }
            Place::Lost(_) => {}
        }
    }

    /// Reads the first command of the `available` bytes of a message.
    fn read(
        &mut self,
        context: &mut Context,
        session: &mut Session,
        direction: Direction,
        front: &[u8],
        available: usize,
    ) {
        let size = command_size(front, available);
        let command = Command { bytes: front, size };
        context.counters.oversized_messages +=
            u64::from(front.len() == COMMAND_LIMIT && size > COMMAND_LIMIT);
        let outlet = match Header::read(front) {
            _ if front.len() < needed(front, available) => Err(Event::InternalError),
            Some(header) if header.direction() != direction => Err(if header.is_response {
                Event::ResponseToServer
            } else {
                Event::RequestToClient
            }),
            Some(header) if header.version == 1 => {
                Ok(version1::read(context, session, header, command))
            }
            Some(header) => Ok(version2::read(context, session, header, command)),
            None if matches!(front, [0..VERSION_2_MARK, b'S', b'M', b'B', ..]) => Ok(None),
            None => Err(Event::MalformedData),
        };
        let outlet = outlet.inspect_err(|&event| session.report(context, direction, event));
        (self.has_spoken, self.compounded) = (true, available - size);
        self.place = Place::Rest(size - front.len(), outlet.unwrap_or(None));
    }

    /// Moves on, if nothing is left of the command.
    fn leave_command(&mut self, context: &mut Context, direction: Direction) {
        match self.place {
            Place::Rest(0, _) if self.compounded > 0 => self.place = Place::Compound,
            Place::Rest(0, _) => {
                self.place = Place::Message;
                frames::emit(context, direction, &mut self.recording);
                context.signal(Parsed::MessageEnd(direction));
            }
            _ => {}
        }
    }
}

/// How much to gather of the first command of `available` bytes.
fn needed(front: &[u8], available: usize) -> usize {
    if front.len() < VERSION_2_SIZE {
        return VERSION_2_SIZE.min(available);
    }
    let size = command_size(front, available);
    let Some(peek) = front.get(..PEEK_SIZE) else { return PEEK_SIZE.min(size) };
    let is_enough = match peek[0] {
        VERSION_1_MARK => version1::data_offset(peek).is_some_and(|offset| offset <= PEEK_SIZE),
        VERSION_2_MARK => version2::data_offset(peek).is_some_and(|offset| offset <= PEEK_SIZE),
        _ => true,
    };
    if is_enough { PEEK_SIZE } else { size.min(COMMAND_LIMIT) }
}
