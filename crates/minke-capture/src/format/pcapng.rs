//! The block format: sections, each with its own byte order and its own interfaces.

use super::{ByteOrder, Corruption, Step};
use crate::{Frame, LinkType, Timestamp};

/// It reads the same in both byte orders.
const SECTION: u32 = 0x0a0d_0d0a;
const INTERFACE: u32 = 1;
const OBSOLETE_PACKET: u32 = 2;
const SIMPLE_PACKET: u32 = 3;
const ENHANCED_PACKET: u32 = 6;

/// A block has its type and length before its body, and the length again after.
const BODY_AT: usize = 8;
const SMALLEST_BLOCK: usize = 12;
const MOST_INTERFACES: usize = 65_536;
const NANOS_PER_SECOND: u128 = 1_000_000_000;

pub struct Pcapng {
    order: ByteOrder,
    interfaces: Vec<Interface>,
    /// Stands in where a packet has no time, or an impossible one that would expire every flow.
    last_time: Timestamp,
}

struct Interface {
    link: LinkType,
    snap_length: u32,
    resolution: Resolution,
    offset_nanos: i64,
}

enum Resolution {
    NanosPerTick(u64),
    TicksPerSecond(u128),
}

impl Pcapng {
    pub fn recognise(magic: &[u8]) -> Option<Self> {
        let order = byte_order(magic.get(..SMALLEST_BLOCK)?)?;
        (order.u32(magic, 0) == SECTION).then(|| Self {
            order,
            interfaces: Vec::new(),
            last_time: Timestamp::default(),
        })
    }

    #[inline]
    pub fn step(&mut self, bytes: &[u8], largest: usize) -> Result<Step, Corruption> {
        let Some(header) = bytes.first_chunk::<SMALLEST_BLOCK>() else {
            return Ok(Step::Need(SMALLEST_BLOCK));
        };
        let kind = self.order.u32(header, 0);
        if kind == SECTION {
            self.order = byte_order(header).ok_or(Corruption::NoByteOrder)?;
        }
        let claimed = self.order.u32(header, 4);
        let length = claimed as usize;
        let is_needed =
            matches!(kind, SECTION | INTERFACE | OBSOLETE_PACKET | SIMPLE_PACKET | ENHANCED_PACKET);
        if length < SMALLEST_BLOCK || !length.is_multiple_of(4) || is_needed && length > largest {
            return Err(Corruption::AbsurdLength(claimed));
        }
        if length > largest {
            return Ok(Step::Pass(length));
        }
        let Some(block) = bytes.get(..length) else { return Ok(Step::Need(length)) };
        if self.order.u32(block, length - 4) != claimed {
            return Err(Corruption::LengthsDiffer);
        }
        let body = &block[BODY_AT..length - 4];
        match kind {
            ENHANCED_PACKET | OBSOLETE_PACKET => {
                return Ok(Step::Frame { record_length: length, frame: self.packet(kind, body)? });
            }
            SIMPLE_PACKET => {
                return Ok(Step::Frame { record_length: length, frame: self.simple_packet(body)? });
            }
            SECTION => self.start_section(body)?,
            INTERFACE if self.interfaces.len() == MOST_INTERFACES => {
                return Err(Corruption::TooManyInterfaces);
            }
            INTERFACE => self.interfaces.push(Interface::parse(self.order, body)?),
            _ => {}
        }
        Ok(Step::Pass(length))
    }

    fn start_section(&mut self, body: &[u8]) -> Result<(), Corruption> {
        self.interfaces.clear();
        match self.order.u16(split::<16>(body)?.0, 4) {
            1 => Ok(()),
            major => Err(Corruption::UnknownVersion(major)),
        }
    }

    #[inline]
    fn interface(&self, id: u32) -> Result<&Interface, Corruption> {
        self.interfaces.get(id as usize).ok_or(Corruption::UnknownInterface(id))
    }

    #[inline]
    fn packet(&mut self, kind: u32, body: &[u8]) -> Result<Frame, Corruption> {
        let (header, data) = split::<20>(body)?;
        let id = if kind == OBSOLETE_PACKET {
            self.order.u16(header, 0).into()
        } else {
            self.order.u32(header, 0)
        };
        let [high, low, length, wire_length] = [4, 8, 12, 16].map(|at| self.order.u32(header, at));
        if length as usize > data.len() {
            return Err(Corruption::BlockTooShort);
        }
        let interface = self.interface(id)?;
        let (link, time) = (interface.link, interface.time(u64::from(high) << 32 | u64::from(low)));
        let time = time.unwrap_or(self.last_time);
        self.last_time = time;
        let start = (BODY_AT + header.len()) as u32;
        Ok(Frame { sequence: 0, time, link, start, length, wire_length: wire_length.max(length) })
    }

    fn simple_packet(&self, body: &[u8]) -> Result<Frame, Corruption> {
        let (header, data) = split::<4>(body)?;
        let Interface { link, snap_length, .. } = *self.interface(0)?;
        let wire_length = self.order.u32(header, 0);
        let length = wire_length.min(snap_length).min(data.len() as u32);
        Ok(Frame {
            sequence: 0,
            time: self.last_time,
            link,
            start: (BODY_AT + header.len()) as u32,
            length,
            wire_length,
        })
    }
}

impl Interface {
    fn parse(order: ByteOrder, body: &[u8]) -> Result<Self, Corruption> {
        const END_OF_OPTIONS: u16 = 0;
        const TIME_RESOLUTION: u16 = 9;
        const TIME_OFFSET: u16 = 14;
        let (header, mut options) = split::<8>(body)?;
        let mut interface = Self {
            link: LinkType(order.u16(header, 0)),
            snap_length: Some(order.u32(header, 4))
                .filter(|&length| length != 0)
                .unwrap_or(u32::MAX),
            resolution: Resolution::NanosPerTick(1000),
            offset_nanos: 0,
        };
        while let Ok((option, rest)) = split::<4>(options) {
            let length = usize::from(order.u16(option, 2));
            let (value, rest) = rest
                .split_at_checked(length.next_multiple_of(4))
                .ok_or(Corruption::BlockTooShort)?;
            match (order.u16(option, 0), length) {
                (END_OF_OPTIONS, _) => break,
                (TIME_RESOLUTION, 1) => interface.resolution = Resolution::parse(value[0]),
                (TIME_OFFSET, 8) => {
                    let seconds = order.i64(value, 0);
                    interface.offset_nanos = seconds.saturating_mul(NANOS_PER_SECOND as i64);
                }
                _ => {}
            }
            options = rest;
        }
        Ok(interface)
    }

    #[inline]
    fn time(&self, ticks: u64) -> Option<Timestamp> {
        let nanos = match self.resolution {
            Resolution::NanosPerTick(nanos) => ticks.checked_mul(nanos)?,
            Resolution::TicksPerSecond(rate) => {
                (u128::from(ticks) * NANOS_PER_SECOND / rate).try_into().ok()?
            }
        };
        nanos.checked_add_signed(self.offset_nanos).map(Timestamp::from_nanos)
    }
}

impl Resolution {
    /// A negative power of ten or, with the top bit set, of two.
    fn parse(code: u8) -> Self {
        let base: u128 = if code & 0x80 == 0 { 10 } else { 2 };
        let rate = base.saturating_pow(u32::from(code & 0x7f));
        if NANOS_PER_SECOND.is_multiple_of(rate) {
            Self::NanosPerTick((NANOS_PER_SECOND / rate) as u64)
        } else {
            Self::TicksPerSecond(rate)
        }
    }
}

/// The byte order that a section's first twelve bytes declare.
fn byte_order(header: &[u8]) -> Option<ByteOrder> {
    ByteOrder::BOTH.into_iter().find(|order| order.u32(header, BODY_AT) == 0x1a2b_3c4d)
}

#[inline]
fn split<const N: usize>(body: &[u8]) -> Result<(&[u8; N], &[u8]), Corruption> {
    body.split_first_chunk().ok_or(Corruption::BlockTooShort)
}
