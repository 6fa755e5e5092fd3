//! The wire format. Both versions share the header and the chaining of payloads.

use crate::reader::Reader;

pub(super) const V1_ASSOCIATION: u8 = 1;
pub(super) const V1_KEY_EXCHANGE: u8 = 4;
pub(super) const V1_NONCE: u8 = 10;
pub(super) const V1_VENDOR: u8 = 13;
pub(super) const V2_ASSOCIATION: u8 = 33;
pub(super) const V2_NOTIFY: u8 = 41;
const V2_ENCRYPTED: u8 = 46;
const V2_ENCRYPTED_FRAGMENT: u8 = 53;
const PROPOSAL: u8 = 2;
const TRANSFORM: u8 = 3;

/// Version 1's numbers for attributes, which stand for version 2's types of transform too.
pub(super) const ENCRYPTION: u16 = 1;
pub(super) const AUTHENTICATION: u16 = 3;
pub(super) const GROUP: u16 = 4;
pub(super) const RANDOM_FUNCTION: u16 = 13;
/// Version 1 has no such attribute, and none of its numbers has the top bit.
pub(super) const SEQUENCE_NUMBERS: u16 = 0x8000;

pub(super) struct Packet<'a> {
    pub initiator: &'a [u8],
    pub responder: &'a [u8],
    pub major_version: u8,
    pub minor_version: u8,
    pub exchange: u8,
    pub message_id: u32,
    flags: u8,
    pub payloads: Chain<'a>,
}

impl<'a> Packet<'a> {
    pub fn read(datagram: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(datagram);
        let (initiator, responder) = (reader.bytes(8)?, reader.bytes(8)?);
        let [next, version, exchange, flags] = reader.array()?;
        let (message_id, _length) = (reader.u32()?, reader.u32()?);
        matches!(version >> 4, 1 | 2).then_some(Self {
            initiator,
            responder,
            major_version: version >> 4,
            minor_version: version & 15,
            exchange,
            message_id,
            flags,
            payloads: Chain { next, rest: reader.0 },
        })
    }

    /// Whether all payloads are encrypted, as only version 1 has it.
    pub fn is_encrypted(&self) -> bool {
        self.major_version == 1 && self.flags & 0x01 != 0
    }

    pub fn is_from_initiator(&self) -> bool {
        self.flags & 0x08 != 0
    }
}

/// The type and content of each of a series of payloads, proposals or transforms.
#[derive(Clone)]
pub(super) struct Chain<'a> {
    /// The type that comes next, or 0 after the last.
    pub next: u8,
    pub rest: &'a [u8],
}

impl<'a> Iterator for Chain<'a> {
    type Item = (u8, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let kind = Some(self.next).filter(|&kind| kind != 0)?;
        let mut reader = Reader(self.rest);
        let [next, _flags] = reader.array()?;
        let length = usize::from(reader.u16()?).checked_sub(4)?;
        let content = reader.bytes(length)?;
        // In an encrypted payload, the field names the first payload inside.
        self.next = if matches!(kind, V2_ENCRYPTED | V2_ENCRYPTED_FRAGMENT) { 0 } else { next };
        self.rest = reader.0;
        Some((kind, content))
    }
}

pub(super) struct Proposal<'a> {
    pub protocol: u8,
    pub transforms: Chain<'a>,
}

/// The proposals in a security association of version 2.
pub(super) fn proposals(association: &[u8]) -> impl Iterator<Item = Proposal<'_>> {
    Chain { next: PROPOSAL, rest: association }.map_while(|(_, content)| {
        let mut reader = Reader(content);
        let [_number, protocol, index_size, _count] = reader.array()?;
        reader.bytes(index_size.into())?;
        Some(Proposal { protocol, transforms: Chain { next: TRANSFORM, rest: reader.0 } })
    })
}

/// The attributes of each transform in a security association of version 1.
pub(super) fn v1_transforms(
    association: &[u8],
) -> impl Iterator<Item = impl Iterator<Item = Attribute>> {
    const DOMAIN_AND_SITUATION: usize = 8;
    proposals(association.get(DOMAIN_AND_SITUATION..).unwrap_or(&[]))
        .flat_map(|proposal| proposal.transforms)
        .map(|(_, transform)| {
            let mut reader = Reader(transform.get(4..).unwrap_or(&[]));
            std::iter::from_fn(move || Attribute::read(&mut reader))
        })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Attribute {
    pub kind: u16,
    pub value: u32,
}

impl Attribute {
    /// A value of more than 32 bits saturates.
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let kind = reader.u16()?;
        let digits = if kind & 0x8000 != 0 { reader.bytes(2)? } else { reader.counted::<2>()? };
        let value =
            digits.iter().fold(0u32, |value, &byte| value.saturating_mul(256) | u32::from(byte));
        Some(Self { kind: kind & 0x7fff, value })
    }

    /// What a transform of version 2 stands for, if its type is known.
    pub fn of_transform(transform: &[u8]) -> Option<Self> {
        let [kind, _, high, low] = *transform.first_chunk()?;
        let kinds = [ENCRYPTION, RANDOM_FUNCTION, AUTHENTICATION, GROUP, SEQUENCE_NUMBERS];
        let kind = *kinds.get(usize::from(kind).checked_sub(1)?)?;
        Some(Self { kind, value: u16::from_be_bytes([high, low]).into() })
    }

    pub fn packed(self) -> u64 {
        u64::from(self.kind) << 32 | u64::from(self.value)
    }
}
