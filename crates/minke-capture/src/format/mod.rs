//! The capture formats, as parsers that look at one record at a time and do no reading of their own.

mod pcap;
mod pcapng;

use pcap::Pcap;
use pcapng::Pcapng;

use crate::Frame;

/// What lies at the start of some bytes.
pub enum Step {
    /// A frame, whose `start` is relative to the record, and which has no sequence number yet.
    Frame { record_length: usize, frame: Frame },
    /// A record of this length without a frame. Where it is not all there, stepping again gives the same.
    Pass(usize),
    /// Nothing can be told without this many bytes, which is more than there are.
    Need(usize),
}

/// Why no later record can be trusted.
#[derive(Debug, thiserror::Error)]
pub enum Corruption {
    #[error("a record claims {0} bytes")]
    AbsurdLength(u32),
    #[error("a record is all zeros")]
    Zeros,
    #[error("its version, {0}, is unknown")]
    UnknownVersion(u16),
    #[error("a section has no byte-order mark")]
    NoByteOrder,
    #[error("a block's two lengths differ")]
    LengthsDiffer,
    #[error("a block is too short for its contents")]
    BlockTooShort,
    #[error("a packet is from interface {0}, which was never described")]
    UnknownInterface(u32),
    #[error("a section describes too many interfaces")]
    TooManyInterfaces,
}

pub enum Format {
    Pcap(Pcap),
    Pcapng(Pcapng),
}

impl Format {
    /// The format that starts with `magic`, or what the file is instead.
    pub fn recognise(magic: &[u8]) -> Result<Self, &'static str> {
        let known = Pcap::recognise(magic)
            .map(Self::Pcap)
            .or_else(|| Pcapng::recognise(magic).map(Self::Pcapng));
        known.ok_or(match magic {
            [] => "it is empty",
            [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                "it is compressed with xz; pipe it in with `xzcat` and `-r -`"
            }
            [b'B', b'Z', b'h', ..] => {
                "it is compressed with bzip2; pipe it in with `bzcat` and `-r -`"
            }
            [0x04, 0x22, 0x4d, 0x18, ..] => {
                "it is compressed with LZ4; pipe it in with `lz4cat` and `-r -`"
            }
            [b'P', b'K', 3, 4, ..] => "it is a zip archive; unpack it first",
            _ => "it does not start as one",
        })
    }

    /// The frames that come first in `bytes`, each with the length of its record. It may stop early.
    #[inline(always)]
    pub fn plain_frames(
        &self,
        bytes: &[u8],
        largest: usize,
    ) -> impl Iterator<Item = (usize, Frame)> {
        let mut rest = bytes;
        std::iter::from_fn(move || {
            let Self::Pcap(pcap) = self else { return None };
            let Ok(Step::Frame { record_length, frame }) = pcap.record(rest, largest) else {
                return None;
            };
            rest = &rest[record_length..];
            Some((record_length, frame))
        })
    }

    /// A record that is needed and has more than `largest` bytes counts as corruption.
    pub fn step(&mut self, bytes: &[u8], largest: usize) -> Result<Step, Corruption> {
        match self {
            Self::Pcap(pcap) => pcap.step(bytes, largest),
            Self::Pcapng(pcapng) => pcapng.step(bytes, largest),
        }
    }
}

/// Reads numbers at offsets that the caller has checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    const BOTH: [Self; 2] = [Self::Little, Self::Big];

    #[inline]
    fn u16(self, bytes: &[u8], at: usize) -> u16 {
        let number = u16::from_le_bytes(array(bytes, at));
        if self == Self::Big { number.swap_bytes() } else { number }
    }

    #[inline]
    fn u32(self, bytes: &[u8], at: usize) -> u32 {
        let number = u32::from_le_bytes(array(bytes, at));
        if self == Self::Big { number.swap_bytes() } else { number }
    }

    fn i64(self, bytes: &[u8], at: usize) -> i64 {
        let number = i64::from_le_bytes(array(bytes, at));
        if self == Self::Big { number.swap_bytes() } else { number }
    }
}

#[inline]
fn array<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let mut number = [0; N];
    number.copy_from_slice(&bytes[at..at + N]);
    number
}
