//! The wire format of RFC 1035, section 4.

use minke_net::Direction;

use super::fields::Event;
use crate::reader::Reader;

pub(super) const HEADER_SIZE: usize = 12;
/// The reserved bit of the flags.
pub(super) const Z_FLAG: u16 = 0x0040;

/// Names are cut here, at four times the length that the standard allows.
const NAME_LIMIT: usize = 1025;
const POINTER_LIMIT: usize = 255;

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub id: u16,
    pub flags: u16,
    pub questions: u16,
    pub answers: u16,
    pub authorities: u16,
    pub additionals: u16,
}

impl Header {
    pub fn read(reader: &mut Reader<'_>) -> Option<Self> {
        Some(Self {
            id: reader.u16()?,
            flags: reader.u16()?,
            questions: reader.u16()?,
            answers: reader.u16()?,
            authorities: reader.u16()?,
            additionals: reader.u16()?,
        })
    }

    pub fn direction(&self) -> Direction {
        if self.flags & 0x8000 == 0 { Direction::ToServer } else { Direction::ToClient }
    }

    pub fn opcode(&self) -> u16 {
        self.flags >> 11 & 15
    }

    pub fn response_code(&self) -> u16 {
        self.flags & 15
    }

    /// How many records follow the questions.
    pub fn records(&self) -> usize {
        [self.answers, self.authorities, self.additionals].into_iter().map(usize::from).sum()
    }
}

/// A name as it is on the wire: labels, and then a root or a pointer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Name<'a>(&'a [u8]);

impl<'a> Name<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let mut length = 0;
        loop {
            match *reader.0.get(length)? {
                0 => return reader.bytes(length + 1).map(Self),
                label @ 1..0x40 => length += 1 + usize::from(label),
                0xc0.. => return reader.bytes(length + 2).map(Self),
                _ => return None,
            }
        }
    }

    /// Appends the labels with dots between them, as far as they can be followed.
    pub fn write(self, message: &[u8], out: &mut Vec<u8>) -> Result<(), Event> {
        let start = out.len();
        let outcome = self.follow(message, |label| {
            if out.len() > start {
                out.push(b'.');
            }
            out.extend_from_slice(label);
        });
        out.truncate(start + NAME_LIMIT);
        outcome
    }

    /// Gives each label to `visit`, up to the end or the first fault.
    pub fn follow(self, message: &[u8], mut visit: impl FnMut(&[u8])) -> Result<(), Event> {
        // Each label counts with a dot, which the last one lacks.
        let mut size = 0;
        let mut reader = Reader(self.0);
        let (mut pointers, mut last_target) = (0, None);
        loop {
            match reader.u8().ok_or(Event::MalformedData)? {
                0 => return Ok(()),
                length @ 1..0x40 => {
                    let label = reader.bytes(length.into()).ok_or(Event::MalformedData)?;
                    visit(label);
                    size += label.len() + 1;
                    if size > NAME_LIMIT + 1 {
                        return Err(Event::NameTooLong);
                    }
                }
                high @ 0xc0.. => {
                    let low = reader.u8().ok_or(Event::MalformedData)?;
                    let target = usize::from(u16::from_be_bytes([high & 0x3f, low]));
                    if last_target.replace(target) == Some(target) {
                        return Err(Event::InfiniteLoop);
                    }
                    pointers += 1;
                    if pointers > POINTER_LIMIT {
                        return Err(Event::TooManyLabels);
                    }
                    reader = Reader(message.get(target..).ok_or(Event::MalformedData)?);
                }
                _ => return Err(Event::MalformedData),
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Question<'a> {
    pub name: Name<'a>,
    pub kind: u16,
    pub class: u16,
}

impl<'a> Question<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        Some(Self { name: Name::read(reader)?, kind: reader.u16()?, class: reader.u16()? })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Resource<'a> {
    pub name: Name<'a>,
    pub kind: u16,
    pub ttl: u32,
    pub data: &'a [u8],
}

impl<'a> Resource<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let Question { name, kind, .. } = Question::read(reader)?;
        Some(Self { name, kind, ttl: reader.u32()?, data: reader.counted::<2>()? })
    }

    /// Passes over `count` records, and says whether they were all there.
    pub fn skip(reader: &mut Reader<'a>, count: usize) -> bool {
        (0..count).all(|_| Self::read(reader).is_some())
    }
}
