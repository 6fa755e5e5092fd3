//! Pairing requests with responses, and finding the faults of each.

use minke_net::Direction::{self, ToClient, ToServer};
use minke_rules::ProtocolId;

use super::packet::{
    self, Access, DIAGNOSTICS, EXCEPTION, LENGTHS, PREFIX_SIZE, Packet, Span, Table, Write,
};
use super::{Event, REQUEST};
use crate::framer::Length;
use crate::messages::{Grammar, Landmark, Ledger, MESSAGE_NOTE, Message, Next};
use crate::{Context, Parsed, ids};

const WRITE_COIL: u8 = 5;
const COIL_ON: u16 = 0xff00;

#[derive(Debug, Default)]
pub(super) struct Modbus;

/// What a response must agree with.
#[derive(Debug)]
pub(super) struct Request {
    id: u16,
    function: u8,
    size_read: Option<usize>,
    echo: Option<[u8; 4]>,
}

impl Grammar for Modbus {
    type Pending = Request;
    const PROTOCOL: ProtocolId = ids::MODBUS;
    const HEADER_SIZE: usize = packet::HEADER_SIZE;
    const LANDMARK: Option<Landmark> =
        Some(|header| Packet::read(header).is_some_and(|packet| packet.is_ordinary()));

    fn measure(&self, _: Direction, front: &[u8]) -> Length {
        match Packet::read(front) {
            Some(packet) if packet.length < *LENGTHS.start() => Length::Invalid,
            Some(packet) => Length::Is(PREFIX_SIZE + u64::from(packet.length)),
            None => Length::Unknown,
        }
    }

    fn fault(_: &[u8]) -> Option<u16> {
        Some(Event::InvalidLength.into())
    }

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<Request>,
        message: Message<'_>,
    ) -> Next {
        let Message { direction, bytes, is_whole } = message;
        let Some(packet) = Packet::read(bytes) else { return Next::Message };
        if ledger.next_number() == 0 {
            context.signal(Parsed::LongLived);
        }
        let is_answered = |request: &Request| {
            (request.id, request.function) == (packet.id, packet.function & !EXCEPTION)
        };
        let resumed = if direction == ToClient {
            ledger.resume(context, ToClient, is_answered)
        } else {
            None
        };
        let (mut part, event) = match resumed {
            Some((part, request)) => {
                (part, (is_whole && !request.agrees_with(&packet)).then_some(Event::ValueMismatch))
            }
            None => (
                ledger.begin(context, direction),
                match direction {
                    ToServer => ledger.is_full(context).then_some(Event::Flooded),
                    ToClient => Some(Event::UnsolicitedResponse),
                },
            ),
        };
        let faults = is_whole.then(|| faults(&packet, direction));
        event.into_iter().chain(faults.into_iter().flatten()).for_each(|event| part.raise(event));
        ledger.mirror_events(context, &part);
        let copy = part.append(bytes);
        part.note_text(MESSAGE_NOTE, copy.clone());
        if direction == ToServer {
            part.set(REQUEST, copy);
            ledger.suspend(context, part, Request::of(&packet));
        } else {
            ledger.complete(context, part);
        }
        Next::Message
    }
}

impl Request {
    fn of(packet: &Packet<'_>) -> Self {
        let read = packet.access(ToServer).and_then(|access| access.read);
        Self {
            id: packet.id,
            function: packet.function,
            size_read: packet.table().zip(read).map(|(table, span)| table.size(span.quantity)),
            echo: packet.data.first_chunk().copied().filter(|_| packet.writes() && !packet.reads()),
        }
    }

    fn agrees_with(&self, response: &Packet<'_>) -> bool {
        let values = response.access(ToClient).and_then(|access| access.values_read);
        response.function & EXCEPTION != 0
            || self.size_read.zip(values).is_none_or(|(size, values)| size == values.len())
                && self.echo.is_none_or(|echo| response.data.starts_with(&echo))
    }
}

/// What is wrong with a message by itself.
fn faults(packet: &Packet<'_>, direction: Direction) -> impl Iterator<Item = Event> + use<> {
    let in_data = match (packet.function, direction, packet.data) {
        (0, ..) | (EXCEPTION.., ToServer, _) => Some(Event::InvalidFunctionCode),
        (EXCEPTION.., _, [1..=8 | 10 | 11]) => None,
        (EXCEPTION.., _, [_]) => Some(Event::InvalidExceptionCode),
        (EXCEPTION.., ..) | (7 | 11 | 12 | 17, ToServer, [_, ..]) | (DIAGNOSTICS, _, [] | [_]) => {
            Some(Event::InvalidLength)
        }
        _ => packet.table().and_then(|table| match packet.access(direction) {
            Some(access) if access.is_misfit => Some(Event::InvalidLength),
            Some(access) => {
                (!is_within_bounds(packet.function, table, &access)).then_some(Event::InvalidValue)
            }
            None => Some(Event::InvalidLength),
        }),
    };
    [
        (packet.protocol != 0).then_some(Event::InvalidProtocolId),
        (!LENGTHS.contains(&packet.length)).then_some(Event::InvalidLength),
        in_data,
    ]
    .into_iter()
    .flatten()
}

fn is_within_bounds(function: u8, table: Table, access: &Access<'_>) -> bool {
    const MOST_BYTES_READ: usize = 250;
    const MOST_BYTES_WRITTEN: usize = 246;
    let fits = |span: Span, most| (1..=most).contains(&table.size(span.quantity));
    access.read.is_none_or(|span| fits(span, MOST_BYTES_READ))
        && match access.write {
            Some(Write::Word { value, .. }) if function == WRITE_COIL => {
                matches!(value, 0 | COIL_ON)
            }
            Some(Write::Multiple { span, values }) => {
                fits(span, MOST_BYTES_WRITTEN) && values.len() == table.size(span.quantity)
            }
            _ => true,
        }
}
