//! Finding the data and the end of a body.

use super::opening::is_blank;
use crate::parser::take_up_to;
use crate::text::hex_digit;

/// Where a reader is in the framing of a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Framing {
    /// This many bytes remain, at least one.
    Counted(u64),
    UntilClose,
    BeforeChunk,
    ChunkSize(u64),
    AfterChunkSize(u64),
    RestOfSizeLine(u64),
    ChunkData(u64),
    AfterChunkData,
}

/// What a step through a body found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Data(&'a [u8]),
    LastData(&'a [u8]),
    Markup,
    ChunkExtension,
    /// Trailers follow.
    LastChunk,
    BadChunkSize,
}

impl Framing {
    /// Reads on from `bytes`, which must not be empty.
    pub fn step<'a>(&mut self, bytes: &mut &'a [u8]) -> Piece<'a> {
        match *self {
            Self::UntilClose => return Piece::Data(std::mem::take(bytes)),
            Self::Counted(left) | Self::ChunkData(left) => {
                let data = take_up_to(bytes, usize::try_from(left).unwrap_or(usize::MAX));
                self.skip(data.len() as u64);
                let last = *self == Self::Counted(0);
                return if last { Piece::LastData(data) } else { Piece::Data(data) };
            }
            Self::BeforeChunk if bytes[0].is_ascii_whitespace() => *bytes = &bytes[1..],
            Self::BeforeChunk if bytes[0].is_ascii_hexdigit() => *self = Self::ChunkSize(0),
            Self::BeforeChunk => return Piece::BadChunkSize,
            Self::ChunkSize(size) => match hex_digit(bytes[0]) {
                Some(_) if size >> 27 != 0 => return Piece::BadChunkSize,
                Some(digit) => {
                    *self = Self::ChunkSize(size << 4 | u64::from(digit));
                    *bytes = &bytes[1..];
                }
                None => *self = Self::AfterChunkSize(size),
            },
            Self::AfterChunkSize(_) if is_blank(bytes[0]) => *bytes = &bytes[1..],
            Self::AfterChunkSize(size) => {
                *self = Self::RestOfSizeLine(size);
                if bytes[0] == b';' {
                    return Piece::ChunkExtension;
                }
            }
            Self::RestOfSizeLine(size) => match skip_line(bytes) {
                true if size == 0 => return Piece::LastChunk,
                true => *self = Self::ChunkData(size),
                false => {}
            },
            Self::AfterChunkData => {
                if skip_line(bytes) {
                    *self = Self::BeforeChunk;
                }
            }
        }
        Piece::Markup
    }

    /// Passes over `length` bytes, and says whether they were all data.
    pub fn skip(&mut self, length: u64) -> bool {
        *self = match *self {
            Self::UntilClose => Self::UntilClose,
            Self::Counted(left) if length <= left => Self::Counted(left - length),
            Self::ChunkData(left) if length < left => Self::ChunkData(left - length),
            Self::ChunkData(left) if length == left => Self::AfterChunkData,
            _ => return false,
        };
        true
    }
}

/// Says whether the line ended.
fn skip_line(bytes: &mut &[u8]) -> bool {
    let end = memchr::memchr(b'\n', bytes);
    take_up_to(bytes, end.map_or(usize::MAX, |end| end + 1));
    end.is_some()
}
