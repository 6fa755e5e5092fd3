//! A segment as tracking reads it.

use super::sequence::Sequence;
use crate::{Packet, TcpFields, TcpFlags};

const FIXED_HEADER_LENGTH: usize = 20;
const END_OF_OPTIONS: u8 = 0;
const NO_OPERATION: u8 = 1;
const WINDOW_SCALE: u8 = 3;
const TIMESTAMPS: u8 = 8;

/// The largest window scale (RFC 7323, section 2.3).
pub(super) const MAX_SCALE: u8 = 14;

pub(super) struct Header<'a> {
    /// The number of the first payload byte, which on a SYN is one past the header's number.
    pub start: Sequence,
    /// `None` without the ACK flag.
    pub acknowledgement: Option<Sequence>,
    /// Whether the field holds a number although the ACK flag is not set.
    pub has_stray_acknowledgement: bool,
    pub window: u16,
    pub flags: TcpFlags,
    pub payload: &'a [u8],
    /// Payload bytes that the capture cut off.
    missing: u16,
    options: &'a [u8],
}

impl<'a> Header<'a> {
    pub fn new(fields: TcpFields, packet: &Packet, bytes: &'a [u8]) -> Self {
        let flags = fields.flags;
        Self {
            start: Sequence(fields.sequence) + usize::from(flags.contains(TcpFlags::SYN)),
            acknowledgement: flags
                .contains(TcpFlags::ACK)
                .then_some(Sequence(fields.acknowledgement)),
            has_stray_acknowledgement: !flags.contains(TcpFlags::ACK)
                && fields.acknowledgement != 0,
            window: fields.window,
            flags,
            payload: packet.payload.of(bytes),
            missing: packet.missing,
            options: packet
                .transport_header
                .of(bytes)
                .get(FIXED_HEADER_LENGTH..)
                .unwrap_or_default(),
        }
    }

    /// One past the last payload byte, captured or not.
    pub fn end(&self) -> Sequence {
        self.start + self.payload.len() + usize::from(self.missing)
    }

    pub fn has(&self, flags: TcpFlags) -> bool {
        self.flags.contains(flags)
    }

    pub fn window_scale(&self) -> Option<u8> {
        self.option(WINDOW_SCALE)?.first().map(|&scale| scale.min(MAX_SCALE))
    }

    /// The sender's clock, which wraps as sequence numbers do.
    pub fn timestamp(&self) -> Option<Sequence> {
        self.option(TIMESTAMPS)?.first_chunk().map(|&value| Sequence(u32::from_be_bytes(value)))
    }

    fn option(&self, wanted: u8) -> Option<&'a [u8]> {
        let mut rest = self.options;
        loop {
            match *rest {
                [NO_OPERATION, ..] => rest = &rest[1..],
                [kind, length, ..] if kind != END_OF_OPTIONS => {
                    let value = rest.get(2..usize::from(length))?;
                    if kind == wanted {
                        return Some(value);
                    }
                    rest = &rest[usize::from(length)..];
                }
                _ => return None,
            }
        }
    }
}
