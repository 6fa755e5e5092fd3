//! Putting link frames together into application fragments.

use minke_net::{Direction, PerDirection};
use minke_rules::ProtocolId;

use super::application::Fragment;
use super::fields::{DATA, Event, FUNCTION, INDICATIONS, OBJECT, object_number};
use super::link::{self, Header};
use super::record::LINK_NOTE;
use crate::framer::Length;
use crate::memory::Held;
use crate::messages::{Grammar, Landmark, Ledger, MESSAGE_NOTE, Message, Next};
use crate::{Context, Part, ids};

/// The standard's fragments have at most 2,048 bytes.
const FRAGMENT_LIMIT: usize = 64 * 1024;
/// One more request than this without a response is a flood.
const UNANSWERED_LIMIT: u16 = 500;

/// Flags of the transport header.
const FIRST: u8 = 0x40;
const LAST: u8 = 0x80;

#[derive(Debug, Default)]
pub(super) struct Dnp3 {
    fragments: PerDirection<Held>,
    unanswered: u16,
}

impl Grammar for Dnp3 {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::DNP3;
    const HEADER_SIZE: usize = link::HEADER_SIZE;
    const LANDMARK: Option<Landmark> =
        Some(|bytes| bytes.first_chunk().is_some_and(|header| Header::read(header).is_ok()));

    fn measure(&self, _: Direction, front: &[u8]) -> Length {
        match front.first_chunk().map(Header::read) {
            Some(Ok(header)) => Length::Is(header.frame_size() as u64),
            Some(Err(_)) => Length::Invalid,
            None => Length::Unknown,
        }
    }

    fn fault(header: &[u8]) -> Option<u16> {
        Header::read(header.first_chunk()?).err().map(u16::from)
    }

    fn interrupt(&mut self, context: &mut Context, direction: Direction) {
        self.fragments[direction].clear(context);
    }

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        self.read_frame(context, ledger, message).unwrap_or_else(|event| {
            ledger.report(context, message.direction, event);
            Next::Message
        })
    }
}

impl Dnp3 {
    fn read_frame(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        Message { direction, bytes, is_whole }: Message<'_>,
    ) -> Result<Next, Event> {
        let Some((header, blocks)) = bytes.split_first_chunk() else { return Ok(Next::Message) };
        if !is_whole || !Header::read(header)?.carries_data() {
            return Ok(Next::Message);
        }
        let mut room = [0; _];
        let segment = link::unpack(blocks, &mut room).ok_or(Event::BadTransportChecksum)?;
        let (&transport, data) = segment.split_first().ok_or(Event::LengthTooSmall)?;
        let held = &mut self.fragments[direction];
        if transport & FIRST != 0 {
            held.clear(context);
        } else if held.is_empty() {
            return Ok(Next::Message);
        }
        if transport & LAST == 0 {
            if held.len() + data.len() <= FRAGMENT_LIMIT && held.push(context, data) {
                return Ok(Next::Continuation);
            }
            context.counters.oversized_messages += 1;
        }
        let mut part = ledger.begin(context, direction);
        part.note_bytes(LINK_NOTE, header);
        if let Err(event) = read_fragment(&mut part, &held.take(context), data) {
            part.raise(event);
        }
        self.unanswered = if direction == Direction::ToServer { self.unanswered + 1 } else { 0 };
        if self.unanswered > UNANSWERED_LIMIT {
            self.unanswered = 0;
            part.raise(Event::Flooded);
        }
        ledger.complete(context, part);
        Ok(Next::Message)
    }
}

fn read_fragment(part: &mut Part, earlier: &[u8], last: &[u8]) -> Result<(), Event> {
    let joined;
    let bytes = if earlier.is_empty() {
        last
    } else {
        joined = [earlier, last].concat();
        &joined
    };
    let fragment = Fragment::read(bytes, part.direction).ok_or(Event::LengthTooSmall)?;
    let copy = part.append(bytes);
    part.note_text(MESSAGE_NOTE, copy.clone());
    part.set(DATA, copy);
    part.set_number(FUNCTION, fragment.function.into());
    if let Some(indications) = fragment.indications {
        part.set_number(INDICATIONS, indications.into());
    }
    fragment.walk(|object| part.set_number(OBJECT, object_number(object.group, object.variation)))
}
