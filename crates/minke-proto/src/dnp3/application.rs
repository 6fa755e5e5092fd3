//! Application fragments: a header, and then objects, whose sizes only a table tells.

use minke_net::Direction;

use super::fields::Event;
use crate::reader::Reader;

pub(super) struct Fragment<'a> {
    pub control: u8,
    pub function: u8,
    /// Only a response has them.
    pub indications: Option<u16>,
    rest: Reader<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Object {
    pub group: u8,
    pub variation: u8,
    pub qualifier: u8,
    pub start: u32,
    pub stop: u32,
    pub count: u64,
}

impl<'a> Fragment<'a> {
    pub fn read(bytes: &'a [u8], direction: Direction) -> Option<Self> {
        let mut rest = Reader(bytes);
        let [control, function] = rest.array()?;
        let indications = if direction == Direction::ToClient { Some(rest.u16()?) } else { None };
        Some(Self { control, function, indications, rest })
    }

    pub fn has_objects(&self) -> bool {
        !self.rest.is_empty()
    }

    /// Visits each object, up to and including the first whose points cannot be passed over.
    pub fn walk(&self, mut visit: impl FnMut(Object)) -> Result<(), Event> {
        // Reading, freezing and subscribing name points, and give no values.
        let has_values = !matches!(self.function, 1 | 7..=10 | 20..=22);
        let mut reader = self.rest;
        while !reader.is_empty() {
            let object = Object::read(&mut reader).ok_or(Event::Malformed)?;
            visit(object);
            object.skip_points(&mut reader, has_values)?;
        }
        Ok(())
    }
}

impl Object {
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let [group, variation, qualifier] = reader.array()?;
        let mut object = Self { group, variation, qualifier, start: 0, stop: 0, count: 0 };
        match object.range_code() {
            code @ 0..=5 => {
                (object.start, object.stop) =
                    (integer(reader, code % 3)?, integer(reader, code % 3)?);
                object.count = u64::from(object.stop.checked_sub(object.start)?) + 1;
            }
            6 => {}
            code @ 7..=9 => object.count = integer(reader, code - 7)?.into(),
            11 => object.count = reader.u8()?.into(),
            _ => return None,
        }
        Some(object)
    }

    pub fn prefix_code(&self) -> u8 {
        self.qualifier >> 4 & 7
    }

    pub fn range_code(&self) -> u8 {
        self.qualifier & 15
    }

    fn skip_points(&self, reader: &mut Reader<'_>, has_values: bool) -> Result<(), Event> {
        let index_bits = match self.prefix_code() {
            _ if self.count == 0 => return Ok(()),
            0 => 0,
            code @ 1..=3 => 4 << code,
            code @ 4..=6 => {
                let mut skip_sized =
                    || integer(reader, code - 4).and_then(|size| reader.bytes(size as usize));
                return (0..self.count)
                    .try_for_each(|_| skip_sized().map(drop))
                    .ok_or(Event::Malformed);
            }
            _ => return Err(Event::Malformed),
        };
        let value_bits =
            if has_values { self.point_bits().ok_or(Event::UnknownObject)? } else { 0 };
        let size = match index_bits {
            0 => (self.count * value_bits).div_ceil(8),
            _ => self.count * (index_bits + value_bits).div_ceil(8),
        };
        size.try_into().ok().and_then(|size| reader.bytes(size)).map(drop).ok_or(Event::Malformed)
    }

    fn point_bits(&self) -> Option<u64> {
        // The bytes of each variation, from the first on.
        let sizes: &[u8] = match (self.group, self.variation) {
            (_, 0) | (60, 1..=4) => return Some(0),
            (1 | 10 | 80, 1) | (12, 3) => return Some(1),
            (3, 1) => return Some(2),
            (110..=113, length) => return Some(8 * u64::from(length)),
            (1 | 3 | 10, _) => &[0, 1],
            (2 | 4, _) => &[1, 7, 3],
            (11 | 13, _) => &[1, 7],
            (12, _) => &[11, 11],
            (20, _) => &[5, 3, 5, 3, 4, 2, 4, 2],
            (21, _) => &[5, 3, 5, 3, 11, 9, 11, 9, 4, 2, 4, 2],
            (22 | 23, _) => &[5, 3, 5, 3, 11, 9, 11, 9],
            (30, _) => &[5, 3, 4, 2, 5, 9],
            (31, _) => &[5, 3, 11, 9, 4, 2, 5, 9],
            (32 | 33 | 42 | 43, _) => &[5, 3, 11, 9, 5, 9, 11, 15],
            (34, _) => &[2, 4, 4],
            (40 | 41, _) => &[5, 3, 5, 9],
            (50, _) => &[6, 10, 6, 11],
            (51, _) => &[6, 6],
            (52, _) => &[2, 2],
            (81, _) => &[3],
            (86, 2) => return Some(8),
            (101, _) => &[2, 4, 8],
            (102, _) => &[1],
            (120, 3) => return Some(48),
            (120, 4) => return Some(16),
            (121, _) => &[7],
            (122, _) => &[7, 13],
            _ => return None,
        };
        sizes.get(usize::from(self.variation) - 1).map(|&size| 8 * u64::from(size))
    }
}

/// A little-endian number of 1, 2 or 4 bytes, for a `width_code` of 0, 1 or 2.
fn integer(reader: &mut Reader<'_>, width_code: u8) -> Option<u32> {
    Some(
        reader.bytes(1 << width_code)?.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte)),
    )
}
