//! Link frames: a header, and then blocks of data, each with its checksum.

use super::fields::Event;

pub(super) const START: &[u8] = &[0x05, 0x64];
pub(super) const HEADER_SIZE: usize = 10;
const BLOCK_SIZE: usize = 16;
const CHECKSUM_SIZE: usize = 2;
/// The length counts the control byte and the addresses too.
const EMPTY_LENGTH: u8 = 5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    data_size: usize,
    pub control: u8,
    pub destination: u16,
    pub source: u16,
}

impl Header {
    pub fn read(bytes: &[u8; HEADER_SIZE]) -> Result<Self, Event> {
        if !bytes.starts_with(START) {
            return Err(Event::Malformed);
        }
        checked(bytes).ok_or(Event::BadLinkChecksum)?;
        Ok(Self {
            data_size: bytes[2].checked_sub(EMPTY_LENGTH).ok_or(Event::LengthTooSmall)?.into(),
            control: bytes[3],
            destination: u16::from_le_bytes([bytes[4], bytes[5]]),
            source: u16::from_le_bytes([bytes[6], bytes[7]]),
        })
    }

    pub fn frame_size(&self) -> usize {
        HEADER_SIZE + self.data_size + CHECKSUM_SIZE * self.data_size.div_ceil(BLOCK_SIZE)
    }

    /// Whether the function is confirmed or unconfirmed user data.
    pub fn carries_data(&self) -> bool {
        matches!(self.control & 15, 3 | 4)
    }
}

/// Room for the data of any frame.
pub(super) type Segment = [u8; 256];

/// The data of the blocks that follow a header, if every checksum is right.
pub(super) fn unpack<'a>(blocks: &[u8], room: &'a mut Segment) -> Option<&'a [u8]> {
    let mut length = 0;
    for block in blocks.chunks(BLOCK_SIZE + CHECKSUM_SIZE) {
        let data = checked(block)?;
        room.get_mut(length..length + data.len())?.copy_from_slice(data);
        length += data.len();
    }
    Some(&room[..length])
}

/// A block without its checksum, if that is right.
fn checked(block: &[u8]) -> Option<&[u8]> {
    const POLYNOMIAL: u16 = 0xa6bc;
    let (data, &checksum) = block.split_last_chunk()?;
    let remainder = data.iter().fold(0, |remainder, &byte| {
        (0..8).fold(remainder ^ u16::from(byte), |bits, _| (bits >> 1) ^ (POLYNOMIAL * (bits & 1)))
    });
    (!remainder == u16::from_le_bytes(checksum)).then_some(data)
}
