//! CIP's requests and replies, with those that they carry inside.

use super::fields::{ATTRIBUTE, CALL, CIP_STATUS, CLASS, EXTENDED_STATUS, INSTANCE};
use crate::Part;
use crate::reader::Reader;

const REPLY: u8 = 0x80;
const GET_ATTRIBUTE_LIST: u8 = 0x03;
const SET_ATTRIBUTE_LIST: u8 = 0x04;
const MULTIPLE_SERVICES: u8 = 0x0a;
const UNCONNECTED_SEND: u8 = 0x52;
const CONNECTION_MANAGER: u16 = 6;

/// How deep messages may lie within messages. One that lies deeper is invalid.
const DEPTH_LIMIT: u8 = 4;

/// What `cip_service` tests.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub service: u8,
    pub class: Option<u16>,
    pub attribute: Option<u16>,
}

impl Call {
    const PRESENT: u64 = 1 << 16;

    fn packed(self) -> u64 {
        let pack = |word: Option<u16>| word.map_or(0, |word| Self::PRESENT | u64::from(word));
        pack(self.class) << 32 | pack(self.attribute) << 8 | u64::from(self.service)
    }

    pub fn unpacked(packed: u64) -> Self {
        let unpack = |bits: u64| (bits & Self::PRESENT != 0).then_some(bits as u16);
        Self { service: packed as u8, class: unpack(packed >> 32), attribute: unpack(packed >> 8) }
    }
}

/// Fills `part`, as far as the message is well formed.
pub(super) fn read(part: &mut Part, message: &[u8], depth: u8) -> Option<()> {
    let mut reader = Reader(message);
    let service = reader.u8().filter(|_| depth <= DEPTH_LIMIT)?;
    let mut call = Call { service, class: None, attribute: None };
    let head = if service & REPLY == 0 {
        read_path(part, &mut reader, &mut call)
    } else {
        read_status(part, &mut reader)
    };
    part.set_number(CALL, call.packed());
    head?;
    match service {
        _ if reader.is_empty() => {}
        _ if service & !REPLY == MULTIPLE_SERVICES => read_bundle(part, reader.0, depth)?,
        GET_ATTRIBUTE_LIST | SET_ATTRIBUTE_LIST => {
            // Values of unknown size lie between the attributes that are set.
            let most = if service == SET_ATTRIBUTE_LIST { 1 } else { u16::MAX };
            for _ in 0..reader.u16_le()?.min(most) {
                let attribute = reader.u16_le()?;
                part.set_number(ATTRIBUTE, attribute.into());
                part.set_number(CALL, Call { attribute: Some(attribute), ..call }.packed());
            }
        }
        UNCONNECTED_SEND if call.class == Some(CONNECTION_MANAGER) => {
            let (_timeout, length) = (reader.u16_le()?, reader.u16_le()?);
            read(part, reader.bytes(length.into())?, depth + 1)?;
        }
        _ => {}
    }
    Some(())
}

/// Reads the logical segments of a path, up to the first of a kind whose size is not known.
fn read_path(part: &mut Part, reader: &mut Reader<'_>, call: &mut Call) -> Option<()> {
    const SYMBOL: u8 = 0x91;
    const KEY: u8 = 0x34;
    let words = usize::from(reader.u8()?);
    let mut path = Reader(reader.bytes(2 * words)?);
    while let Some([segment, first]) = path.array() {
        let value = match (segment, segment & 3) {
            (SYMBOL, _) => path.bytes(usize::from(first).next_multiple_of(2)).map(|_| 0)?,
            (KEY, _) => path.u64_le().map(|_| 0)?,
            (0x20..0x34, 0) => first.into(),
            (0x20..0x34, 1) => path.u16_le()?.into(),
            (0x20..0x34, 2) => path.u32_le()?,
            _ => break,
        };
        match segment & !3 {
            0x20 => {
                part.set_number(CLASS, value.into());
                call.class = value.try_into().ok();
            }
            0x24 => part.set_number(INSTANCE, value.into()),
            0x30 => {
                part.set_number(ATTRIBUTE, value.into());
                call.attribute = value.try_into().ok();
            }
            _ => {}
        }
    }
    Some(())
}

fn read_status(part: &mut Part, reader: &mut Reader<'_>) -> Option<()> {
    let [_reserved, status, words] = reader.array()?;
    part.set_number(CIP_STATUS, status.into());
    for _ in 0..words {
        part.set_number(EXTENDED_STATUS, reader.u16_le()?.into());
    }
    Some(())
}

/// Reads the messages after a table of their offsets, which must rise: no byte is read twice.
fn read_bundle(part: &mut Part, bundle: &[u8], depth: u8) -> Option<()> {
    let mut reader = Reader(bundle);
    let count = usize::from(reader.u16_le()?);
    let mut table = Reader(reader.bytes(2 * count)?);
    let mut next = table.u16_le().map(usize::from);
    while let Some(start) = next {
        next = table.u16_le().map(usize::from);
        read(part, bundle.get(start..next.unwrap_or(bundle.len()))?, depth + 1)?;
    }
    Some(())
}
