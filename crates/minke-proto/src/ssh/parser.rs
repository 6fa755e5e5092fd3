//! Reads each side's banner, and then its records until it changes keys.

use minke_net::{Direction, PerDirection};

use super::fields::{
    DATA_FRAME, Event, HEADER_FRAME, PROTO, RECORD_FRAME, SOFTWARE, speaks_version_2,
};
use super::hassh::{self, Offer};
use super::record::Note;
use crate::framer::{Framed, Framer, Length};
use crate::mime::{LINE_LIMIT, Line, Lines};
use crate::parser::{Opening, Outcome, Parser};
use crate::reader::Reader;
use crate::smtp::dialogue::raise_both_ways;
use crate::{Context, Parsed, Stage, ids};

/// RFC 4253 allows a banner this many bytes.
const USUAL_BANNER: usize = 255;
/// The most that is read of a record. RFC 4253 asks for 35,000 bytes.
const RECORD_LIMIT: usize = 64 * 1024;
const HEADER_SIZE: usize = 6;

const KEY_EXCHANGE_INIT: u8 = 20;
const NEW_KEYS: u8 = 21;

#[derive(Debug, Default)]
pub(super) struct SshParser {
    transaction: u64,
    sides: PerDirection<Side>,
    has_parts: bool,
    raised: Vec<Event>,
}

#[derive(Debug, Default)]
struct Side {
    phase: Phase,
    lines: Lines,
    records: Framer,
    has_offered: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Banner,
    Records,
    Encrypted,
    /// The place is lost, or the side speaks version 1.
    Unreadable,
}

impl Parser for SshParser {
    fn feed(&mut self, context: &mut Context, direction: Direction, mut bytes: &[u8]) -> Outcome {
        while !bytes.is_empty() {
            let side = &mut self.sides[direction];
            match side.phase {
                Phase::Encrypted | Phase::Unreadable => break,
                // The second test passes over the tail of a long banner.
                phase if phase == Phase::Banner || !side.lines.is_between_lines() => {
                    let line = side.lines.next(context, &mut bytes, LINE_LIMIT);
                    if let Some(line) = line.filter(|line| line.starts) {
                        self.read_banner(context, direction, &line);
                    }
                }
                _ => match side.records.next(context, &mut bytes, RECORD_LIMIT, measure) {
                    Some(Framed::Whole(record)) => self.read_record(context, direction, &record),
                    Some(Framed::Front(front)) => {
                        if front.get(HEADER_SIZE - 1) == Some(&KEY_EXCHANGE_INIT) {
                            self.raise(context, Event::LongKeyExchange);
                        }
                        self.read_record(context, direction, &front);
                    }
                    Some(Framed::Invalid) => {
                        self.raise(context, Event::InvalidRecord);
                        self.lose_place(context, direction);
                    }
                    None => {}
                },
            }
        }
        if self.sides.0.iter().all(|side| side.phase == Phase::Encrypted) {
            context.signal(Parsed::Encrypted { unread: bytes.len() });
        }
        self.outcome()
    }

    fn gap(&mut self, context: &mut Context, direction: Direction, length: u64) -> Outcome {
        let side = &mut self.sides[direction];
        match side.phase {
            Phase::Records if side.records.gap(context, length) => {}
            Phase::Banner | Phase::Records => self.lose_place(context, direction),
            Phase::Encrypted | Phase::Unreadable => {}
        }
        self.outcome()
    }

    fn close(&mut self, context: &mut Context) {
        for side in &mut self.sides.0 {
            side.lines.reset(context);
            side.records.reset(context);
        }
        if self.has_parts {
            context.finish(ids::SSH, self.transaction);
        }
    }
}

impl SshParser {
    pub fn new(opening: Opening) -> Self {
        Self { transaction: opening.first_transaction, ..Self::default() }
    }

    fn outcome(&self) -> Outcome {
        let is_read = |side: &Side| matches!(side.phase, Phase::Banner | Phase::Records);
        if self.sides.0.iter().any(is_read) { Outcome::Continue } else { Outcome::Done }
    }

    /// A server may send other lines first, so the search goes on after one that is no banner.
    fn read_banner(&mut self, context: &mut Context, direction: Direction, line: &Line<'_>) {
        let Some((proto, software)) = split_banner(line.text()) else {
            return self.raise(context, Event::InvalidBanner);
        };
        let mut part = context.part(ids::SSH, self.transaction, direction, Stage::Head);
        for (field, note, value) in
            [(PROTO, Note::Proto, proto), (SOFTWARE, Note::Software, software)]
        {
            let range = part.append(value);
            part.set(field, range.clone());
            part.note_text(note as u8, range);
        }
        context.emit(part);
        self.has_parts = true;
        if line.text().len() > USUAL_BANNER {
            self.raise(context, Event::LongBanner);
        }
        let is_version_1 = proto.starts_with(b"1.") && !speaks_version_2(proto);
        self.sides[direction].phase = if is_version_1 { Phase::Unreadable } else { Phase::Records };
        if is_version_1 && self.sides[direction.opposite()].phase == Phase::Records {
            self.sides[direction.opposite()].phase = Phase::Unreadable;
        }
    }

    fn read_record(&mut self, context: &mut Context, direction: Direction, record: &[u8]) {
        let Some((header @ [.., code], payload)) = record.split_first_chunk::<HEADER_SIZE>() else {
            return;
        };
        context.frame(ids::SSH, direction, HEADER_FRAME, header);
        context.frame(ids::SSH, direction, DATA_FRAME, payload);
        context.frame(ids::SSH, direction, RECORD_FRAME, record);
        let side = &mut self.sides[direction];
        if *code == NEW_KEYS {
            side.phase = Phase::Encrypted;
        } else if *code == KEY_EXCHANGE_INIT
            && !std::mem::replace(&mut side.has_offered, true)
            && hassh::is_wanted(context)
            && let Some(offer) = Offer::read(payload)
        {
            // It is small, so the memory of a head will do.
            let mut part = context.part(ids::SSH, self.transaction, direction, Stage::Head);
            part.stage = Stage::Body;
            offer.fingerprint(&mut part);
            context.emit(part);
        }
    }

    fn lose_place(&mut self, context: &mut Context, direction: Direction) {
        context.counters.lost_place += 1;
        self.sides[direction].phase = Phase::Unreadable;
    }

    fn raise(&mut self, context: &mut Context, event: Event) {
        if !self.raised.contains(&event) {
            self.raised.push(event);
            self.has_parts = true;
            raise_both_ways(context, ids::SSH, self.transaction, event);
        }
    }
}

/// The version and the software in `SSH-2.0-OpenSSH_9.6 comment`.
fn split_banner(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut halves = line.strip_prefix(b"SSH-")?.splitn(2, |&byte| byte == b'-');
    let proto = halves.next().filter(|proto| !proto.is_empty())?;
    Some((proto, halves.next()?.split(|byte| b" \r".contains(byte)).next()?))
}

fn measure(bytes: &[u8]) -> Length {
    match Reader(bytes).u32() {
        None => Length::Unknown,
        // There is no room for the padding length and the message code.
        Some(0 | 1) => Length::Invalid,
        Some(length) => Length::Is(4 + u64::from(length)),
    }
}
