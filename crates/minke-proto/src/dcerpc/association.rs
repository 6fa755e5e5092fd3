//! The connection-oriented protocol, over TCP or a named pipe: fragments, binds and calls.

use minke_net::{Direction, PerDirection};

use super::calls::{Calls, Fragment, Host, Target};
use super::fields::{INTERFACE, emit_frames};
use super::record::note;
use super::wire::*;
use crate::gatherer::Gatherer;
use crate::search::Search;
use crate::{Context, Parsed, Part, ids};

const HEADER_SIZE: usize = 16;
/// What requests and responses add to the header.
const CALL_HEADER_SIZE: usize = 8;
const OBJECT_SIZE: usize = 16;
const SECURITY_HEADER_SIZE: usize = 8;
const SYNTAX_SIZE: usize = 20;

const FIRST_FRAGMENT: u8 = 0x01;
const LAST_FRAGMENT: u8 = 0x02;
const HAS_OBJECT: u8 = 0x80;

/// How many presentation contexts are remembered. One bind can offer 255.
const BINDING_LIMIT: usize = 256;
/// How many interfaces a call is taken to use, besides that of its own context.
const FELLOW_LIMIT: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Association {
    sides: PerDirection<Side>,
    bindings: Vec<Binding>,
    calls: Calls,
}

#[derive(Debug, Default)]
struct Side {
    gatherer: Gatherer,
    search: Option<Search<8>>,
    /// Until a fragment has been seen, other bytes are no anomaly: a pipe may carry anything.
    has_spoken: bool,
}

/// A presentation context that has not been refused.
#[derive(Clone, Copy, Debug)]
struct Binding {
    presentation: u16,
    interface: Interface,
    /// The same for contexts that were offered together.
    group: u32,
    /// The call that offered it and its place in that offer, until the answer comes.
    offer: Option<(u32, u8)>,
}

impl Association {
    pub fn feed(
        &mut self,
        context: &mut Context,
        host: &mut Host<'_>,
        direction: Direction,
        mut bytes: &[u8],
    ) {
        while !bytes.is_empty() {
            let side = &mut self.sides[direction];
            if let Some(search) = &mut side.search {
                let Some(header) = search.find(&mut bytes, is_plausible_header) else { return };
                side.search = None;
                self.feed(context, host, direction, &header);
                continue;
            }
            let needed = |front: &[u8]| fragment_size(front).unwrap_or(HEADER_SIZE);
            let Some(pdu) = side.gatherer.next(context, &mut bytes, needed) else { return };
            let size = fragment_size(&pdu);
            if size != Some(pdu.len()) {
                side.search = Some(Search::NEW);
                context.counters.lost_place += u64::from(side.has_spoken);
            }
            side.has_spoken |= size.is_some();
            if side.has_spoken && self.read(context, host, direction, &pdu).is_none() {
                host.report_malformed(context, direction);
            }
            if size.is_none() {
                // A true header may start inside the false one.
                self.feed(context, host, direction, &pdu[1..]);
            }
        }
    }

    /// Inspects what has come of a fragment whose rest will not, and searches for the next.
    pub fn interrupt(&mut self, context: &mut Context, host: &mut Host<'_>, direction: Direction) {
        let front = self.sides[direction].gatherer.take(context);
        self.sides[direction].search = Some(Search::NEW);
        self.read(context, host, direction, &front);
    }

    pub fn close(&mut self, context: &mut Context, host: &mut Host<'_>) {
        for direction in Direction::BOTH {
            self.interrupt(context, host, direction);
        }
        self.calls.close(context);
    }

    /// Reads a fragment, or the front of one. `None` says that it is malformed.
    fn read(
        &mut self,
        context: &mut Context,
        host: &mut Host<'_>,
        direction: Direction,
        pdu: &[u8],
    ) -> Option<()> {
        let size = fragment_size(pdu)?;
        let is_bare = host.protocol == ids::DCERPC;
        if is_bare {
            emit_frames(context, direction, pdu, HEADER_SIZE);
        }
        let (kind, flags) = (pdu[2], pdu[3]);
        let mut cursor = Cursor::at(pdu, 10)?;
        let (token_size, call) = (cursor.u16()?, cursor.u32()?);
        let is_call = matches!(kind, REQUEST | RESPONSE);
        let mut fragment = Fragment {
            call: (0, call),
            direction,
            kind,
            is_first: flags & FIRST_FRAGMENT != 0 || !is_call,
            is_last: flags & LAST_FRAGMENT != 0 || !is_call,
            is_big_endian: super::wire::is_big_endian(pdu),
            target: None,
            stub: &[],
        };
        if is_call {
            let (_, presentation, operation) = (cursor.u32()?, cursor.u16()?, cursor.u16()?);
            let target = Target { operation, presentation, has_first_fragment: fragment.is_first };
            fragment.target = (kind == REQUEST).then_some(target);
            // Rules expect what Suricata leaves around the data. Between fragments it must go.
            let start = match (kind, fragment.is_first) {
                (RESPONSE, true) if is_bare => HEADER_SIZE,
                (REQUEST, false) if flags & HAS_OBJECT != 0 => {
                    HEADER_SIZE + CALL_HEADER_SIZE + OBJECT_SIZE
                }
                _ => HEADER_SIZE + CALL_HEADER_SIZE,
            };
            let end = if fragment.is_last { size } else { data_end(pdu, size, token_size) };
            fragment.stub = pdu.get(start..end.min(pdu.len())).unwrap_or_default();
        }
        let bindings = &mut self.bindings;
        let mut is_malformed = false;
        self.calls.add(context, host, fragment, |part, target| {
            part.note_number(note::MINOR_VERSION, pdu[1].into());
            let well_formed = match kind {
                BIND | ALTER_CONTEXT => read_offer(bindings, part, kind, call, cursor),
                BIND_ACK | ALTER_CONTEXT_RESPONSE => read_answer(bindings, part, call, cursor),
                _ => Some(()),
            };
            is_malformed = well_formed.is_none();
            target.inspect(|&target| set_interfaces(bindings, part, target));
        });
        if self.bindings.len() > BINDING_LIMIT {
            context.counters.oversized_messages += 1;
            self.bindings.drain(..self.bindings.len() - BINDING_LIMIT);
        }
        if is_bare && fragment.is_last {
            context.signal(Parsed::MessageEnd(direction));
        }
        (!is_malformed).then_some(())
    }
}

/// The size that a whole and valid header announces.
fn fragment_size(front: &[u8]) -> Option<usize> {
    let header = front.get(..HEADER_SIZE).filter(|header| header[0] == 5)?;
    Cursor::at(header, 8)?.u16().map(usize::from).filter(|&size| size >= HEADER_SIZE)
}

/// Where the padding and the security trailer start.
fn data_end(pdu: &[u8], size: usize, token_size: u16) -> usize {
    if token_size == 0 {
        return size;
    }
    let trailer = size.saturating_sub(SECURITY_HEADER_SIZE + usize::from(token_size));
    trailer.saturating_sub(pdu.get(trailer + 2).map_or(0, |&padding| padding.into()))
}

fn read_offer(
    bindings: &mut Vec<Binding>,
    part: &mut Part,
    kind: u8,
    call: u32,
    mut cursor: Cursor<'_>,
) -> Option<()> {
    let group = bindings.last().map_or(0, |binding| binding.group.wrapping_add(1));
    let [.., count, _, _, _] = cursor.rest.array::<12>()?;
    for place in 0..count {
        let (presentation, [syntaxes, _]) = (cursor.u16()?, cursor.rest.array()?);
        let interface = Interface::new(cursor.uuid()?, cursor.u32()?);
        bindings.push(Binding { presentation, interface, group, offer: Some((call, place)) });
        if kind == BIND {
            let range = part.write(|out| interface.write_field(true, out));
            part.note_text(note::OFFERED, range);
        }
        cursor.rest.bytes(usize::from(syntaxes) * SYNTAX_SIZE)?;
    }
    Some(())
}

fn read_answer(
    bindings: &mut Vec<Binding>,
    part: &mut Part,
    call: u32,
    mut cursor: Cursor<'_>,
) -> Option<()> {
    cursor.rest.bytes(8)?;
    let address_size = usize::from(cursor.u16()?);
    cursor.rest.bytes((address_size + 2).next_multiple_of(4) - 2)?;
    let [count, ..] = cursor.rest.array::<4>()?;
    let mut is_refused = [false; 256];
    for place in 0..count {
        let (result, reason) = (cursor.u16()?, cursor.u16()?);
        is_refused[usize::from(place)] = result != 0;
        part.note_bytes(note::ANSWERED, [result, reason].map(u16::to_be_bytes).as_flattened());
        cursor.rest.bytes(SYNTAX_SIZE)?;
    }
    bindings.retain_mut(|binding| {
        let answered = binding.offer.take_if(|(offered_by, _)| *offered_by == call);
        answered.is_none_or(|(_, place)| !is_refused[usize::from(place)])
    });
    Some(())
}

/// The interface of the call's own context, and as in Suricata those that were offered with it.
fn set_interfaces(bindings: &[Binding], part: &mut Part, target: Target) {
    let own = bindings.iter().rfind(|binding| binding.presentation == target.presentation);
    let group = own.or(bindings.last()).map(|binding| binding.group);
    let own = own.map(|binding| binding.interface);
    let fellows = bindings
        .iter()
        .filter(|binding| Some(binding.group) == group && Some(binding.interface) != own);
    for interface in
        own.into_iter().chain(fellows.map(|binding| binding.interface).take(FELLOW_LIMIT))
    {
        let range = part.write(|out| interface.write_field(target.has_first_fragment, out));
        part.set(INTERFACE, range.clone());
        if Some(interface) == own {
            part.note_text(note::CALLED, range);
        }
    }
}
