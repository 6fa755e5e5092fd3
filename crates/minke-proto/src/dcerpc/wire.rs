//! The values that both forms of the protocol share.

use crate::reader::Reader;

pub(super) const REQUEST: u8 = 0;
pub(super) const RESPONSE: u8 = 2;
pub(super) const FAULT: u8 = 3;
pub(super) const REJECT: u8 = 6;
pub(super) const BIND: u8 = 11;
pub(super) const BIND_ACK: u8 = 12;
pub(super) const BIND_NAK: u8 = 13;
pub(super) const ALTER_CONTEXT: u8 = 14;
pub(super) const ALTER_CONTEXT_RESPONSE: u8 = 15;
const LAST_KIND: u8 = 20;

pub(super) const fn is_reply(kind: u8) -> bool {
    matches!(kind, RESPONSE | FAULT | REJECT | BIND_ACK | BIND_NAK | ALTER_CONTEXT_RESPONSE)
}

pub(super) const fn awaits_reply(kind: u8) -> bool {
    matches!(kind, REQUEST | BIND | ALTER_CONTEXT)
}

/// Whether a fragment on a connection may start like this.
pub(crate) fn is_plausible_header(header: &[u8; 8]) -> bool {
    matches!(
        header,
        [
            5,
            0 | 1,
            REQUEST | RESPONSE | FAULT | BIND..=LAST_KIND,
            _,
            0 | 1 | 0x10 | 0x11,
            0..=3,
            0,
            0
        ]
    )
}

pub(super) fn is_big_endian(fragment: &[u8]) -> bool {
    fragment.get(4).is_some_and(|format| format & 0x10 == 0)
}

/// A cursor that reads in the byte order that the sender chose.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: Reader<'a>,
    is_little_endian: bool,
}

impl<'a> Cursor<'a> {
    /// A cursor at `offset` in a fragment.
    pub fn at(fragment: &'a [u8], offset: usize) -> Option<Self> {
        let is_little_endian = !is_big_endian(fragment);
        Some(Self { rest: Reader(fragment.get(offset..)?), is_little_endian })
    }

    pub fn u16(&mut self) -> Option<u16> {
        if self.is_little_endian { self.rest.u16_le() } else { self.rest.u16() }
    }

    pub fn u32(&mut self) -> Option<u32> {
        if self.is_little_endian { self.rest.u32_le() } else { self.rest.u32() }
    }

    pub fn uuid(&mut self) -> Option<u128> {
        let time =
            u64::from(self.u32()?) << 32 | u64::from(self.u16()?) << 16 | u64::from(self.u16()?);
        Some(u128::from(time) << 64 | u128::from(self.rest.u64()?))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interface {
    pub uuid: u128,
    pub major: u16,
    pub minor: u16,
}

impl Interface {
    pub fn new(uuid: u128, version: u32) -> Self {
        Self { uuid, major: version as u16, minor: (version >> 16) as u16 }
    }

    /// The value of `dcerpc.iface`, which also says whether the call's first fragment was seen.
    pub fn write_field(self, has_first_fragment: bool, out: &mut Vec<u8>) {
        out.extend(self.uuid.to_be_bytes());
        out.extend(self.major.to_be_bytes());
        out.extend(self.minor.to_be_bytes());
        out.push(has_first_fragment.into());
    }

    pub fn from_field(value: &[u8]) -> Option<(Self, bool)> {
        let mut reader = Reader(value);
        let uuid = u128::from_be_bytes(reader.array()?);
        Some((Self { uuid, major: reader.u16()?, minor: reader.u16()? }, reader.u8()? != 0))
    }
}
