//! The connectionless protocol, whose fragments may come in any order.

use minke_net::{Direction, PerDirection};

use super::calls::{CallId, Calls, Fragment, Target};
use super::fields::{INTERFACE, emit_frames};
use super::record::note;
use super::stream::host;
use super::wire::{Cursor, FAULT, Interface, REJECT, REQUEST, RESPONSE};
use crate::Context;
use crate::memory::Held;
use crate::parser::{Opening, Outcome, Parser, Sample, Verdict};

const HEADER_SIZE: usize = 80;
const LAST_FRAGMENT: u8 = 0x02;
const IS_FRAGMENT: u8 = 0x04;
const DNS_PORT: u16 = 53;

/// How many fragments may wait for an earlier one, in each direction.
const EARLY_LIMIT: usize = 32;
/// How many calls may be midway through their fragments, in each direction.
const SERIES_LIMIT: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Header {
    kind: u8,
    flags: u8,
    interface: Interface,
    call: CallId,
    operation: u16,
    body_size: usize,
    number: u16,
    is_signed: bool,
    is_big_endian: bool,
}

impl Header {
    fn read(datagram: &[u8]) -> Option<Self> {
        let &[4, kind, flags, .., security, _] = datagram.first_chunk::<HEADER_SIZE>()? else {
            return None;
        };
        let mut cursor = Cursor::at(datagram, 24)?;
        let (uuid, activity, _boot_time) = (cursor.uuid()?, cursor.uuid()?, cursor.u32()?);
        let (interface, call) = (Interface::new(uuid, cursor.u32()?), (activity, cursor.u32()?));
        let (operation, _hints) = (cursor.u16()?, cursor.u32()?);
        let (body_size, number) = (cursor.u16()?.into(), cursor.u16()?);
        let (kind, is_signed) = (kind & 0x1f, security != 0);
        Some(Self {
            kind,
            flags,
            interface,
            call,
            operation,
            body_size,
            number,
            is_signed,
            is_big_endian: super::wire::is_big_endian(datagram),
        })
    }

    fn is_last(&self) -> bool {
        self.flags & IS_FRAGMENT == 0 || self.flags & LAST_FRAGMENT != 0
    }
}

pub(super) fn probe(sample: &Sample<'_>) -> Verdict {
    let Some(header) = Header::read(sample.bytes) else { return Verdict::No };
    let size = HEADER_SIZE + header.body_size;
    let fits = size == sample.bytes.len() || header.is_signed && size < sample.bytes.len();
    match sample.bytes[1] {
        _ if !fits || sample.bytes[4] & 0xee != 0 || sample.ports.contains(DNS_PORT) => Verdict::No,
        REQUEST => Verdict::Yes(Direction::ToServer),
        RESPONSE => Verdict::Yes(Direction::ToClient),
        _ => Verdict::No,
    }
}

#[derive(Debug, Default)]
pub(super) struct DatagramParser {
    calls: Calls,
    sides: PerDirection<Side>,
    next_transaction: u64,
}

#[derive(Debug, Default)]
struct Side {
    /// The number of the fragment that each call is to send next.
    series: Vec<(CallId, u32)>,
    early: Vec<(Header, Held)>,
}

impl Side {
    fn expected(&self, call: CallId) -> u32 {
        self.series.iter().find(|series| series.0 == call).map_or(0, |series| series.1)
    }

    fn advance(&mut self, header: &Header) {
        self.series.retain(|series| series.0 != header.call);
        if self.series.len() == SERIES_LIMIT {
            self.series.remove(0);
        }
        self.series.push((header.call, u32::from(header.number) + 1));
    }
}

impl DatagramParser {
    pub fn new(opening: Opening) -> Self {
        Self { next_transaction: opening.first_transaction, ..Self::default() }
    }

    /// Passes on the early fragments whose turn has come, and others until `kept` remain.
    fn release(&mut self, context: &mut Context, direction: Direction, kept: usize) {
        loop {
            let side = &mut self.sides[direction];
            let is_due = |(header, _): &(Header, Held)| {
                u32::from(header.number) <= side.expected(header.call)
            };
            let lowest = || (0..side.early.len()).min_by_key(|&index| side.early[index].0.number);
            let due = side.early.iter().position(is_due);
            let Some(index) = due.or_else(|| lowest().filter(|_| side.early.len() > kept)) else {
                return;
            };
            context.counters.lost_place += u64::from(due.is_none());
            let (header, mut held) = side.early.remove(index);
            let body = held.take(context);
            self.deliver(context, direction, &header, &body);
        }
    }

    fn deliver(
        &mut self,
        context: &mut Context,
        direction: Direction,
        header: &Header,
        body: &[u8],
    ) {
        let is_fragment = header.flags & IS_FRAGMENT != 0;
        if is_fragment {
            let side = &mut self.sides[direction];
            if u32::from(header.number) < side.expected(header.call) {
                return;
            }
            side.advance(header);
        }
        let is_first = !is_fragment || header.number == 0;
        let target =
            Target { operation: header.operation, presentation: 0, has_first_fragment: is_first };
        let fragment = Fragment {
            call: header.call,
            direction,
            kind: header.kind,
            is_first,
            is_last: header.is_last(),
            is_big_endian: header.is_big_endian,
            target: Some(target),
            stub: if matches!(header.kind, REQUEST | RESPONSE) { body } else { &[] },
        };
        self.calls.add(context, &mut host(&mut self.next_transaction), fragment, |part, _| {
            part.set_with(INTERFACE, |out| header.interface.write_field(is_first, out));
            part.note_bytes(note::ACTIVITY, &header.call.0.to_be_bytes());
        });
    }
}

impl Parser for DatagramParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) -> Outcome {
        let Some(header) = Header::read(bytes) else {
            host(&mut self.next_transaction).report_malformed(context, direction);
            return Outcome::Continue;
        };
        emit_frames(context, direction, bytes, HEADER_SIZE);
        if !matches!(header.kind, REQUEST | RESPONSE | FAULT | REJECT) {
            return Outcome::Continue;
        }
        let body = &bytes[HEADER_SIZE..bytes.len().min(HEADER_SIZE + header.body_size)];
        let side = &mut self.sides[direction];
        let is_early = header.flags & IS_FRAGMENT != 0
            && u32::from(header.number) > side.expected(header.call);
        let mut held = Held::default();
        if is_early && held.push(context, body) {
            side.early.push((header, held));
        } else {
            self.deliver(context, direction, &header, body);
        }
        self.release(context, direction, EARLY_LIMIT);
        Outcome::Continue
    }

    fn gap(&mut self, _context: &mut Context, _direction: Direction, _length: u64) -> Outcome {
        Outcome::Continue
    }

    fn close(&mut self, context: &mut Context) {
        for direction in Direction::BOTH {
            self.release(context, direction, 0);
        }
        self.calls.close(context);
    }
}
