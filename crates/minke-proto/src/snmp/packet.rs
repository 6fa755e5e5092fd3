//! The messages of RFC 1157, RFC 3416 and RFC 3412.

use std::net::Ipv4Addr;

use crate::reader::Reader;

const INTEGER: u8 = 0x02;
const OCTET_STRING: u8 = 0x04;
const OBJECT_IDENTIFIER: u8 = 0x06;
const SEQUENCE: u8 = 0x30;
const IP_ADDRESS: u8 = 0x40;
const FIRST_OPERATION: u8 = 0xa0;

const TRAP_V1: u8 = 4;
const GET_BULK: u8 = 5;
const REPORT: u8 = 8;
const USER_BASED_MODEL: i64 = 3;

pub(super) struct Packet<'a> {
    pub version: u8,
    pub security: Security<'a>,
    /// `None` if it is encrypted.
    pub operation: Option<Operation<'a>>,
}

pub(super) enum Security<'a> {
    Community(&'a [u8]),
    User(&'a [u8]),
    Unknown,
}

/// The version, and the rest of the message.
pub(super) fn read_version(datagram: &[u8]) -> Option<(u8, Reader<'_>)> {
    let mut reader = Reader(Reader(datagram).expect(SEQUENCE)?);
    let version = match reader.integer()? {
        0 => 1,
        1 => 2,
        3 => 3,
        _ => return None,
    };
    Some((version, reader))
}

impl<'a> Packet<'a> {
    pub fn read(datagram: &'a [u8]) -> Option<Self> {
        let (version, mut reader) = read_version(datagram)?;
        if version < 3 {
            let security = Security::Community(reader.expect(OCTET_STRING)?);
            return Some(Self { version, security, operation: Some(Operation::read(reader)?) });
        }
        let mut header = after(3, reader.expect(SEQUENCE)?)?;
        let parameters = reader.expect(OCTET_STRING)?;
        let security = if header.integer()? == USER_BASED_MODEL {
            Security::User(after(3, Reader(parameters).expect(SEQUENCE)?)?.expect(OCTET_STRING)?)
        } else {
            Security::Unknown
        };
        let operation = match reader.element()? {
            (SEQUENCE, scoped) => Some(Operation::read(after(2, scoped)?)?),
            (OCTET_STRING, _) => None,
            _ => return None,
        };
        Some(Self { version, security, operation })
    }
}

/// What follows the first `count` elements of `content`.
fn after(count: usize, content: &[u8]) -> Option<Reader<'_>> {
    let mut reader = Reader(content);
    (0..count).all(|_| reader.element().is_some()).then_some(reader)
}

pub(super) struct Operation<'a> {
    pub kind: u8,
    content: &'a [u8],
}

pub(super) enum Details<'a> {
    Status(i64),
    Trap { enterprise: &'a [u8], agent: Ipv4Addr, kind: i64 },
}

impl<'a> Operation<'a> {
    fn read(mut reader: Reader<'a>) -> Option<Self> {
        let (identifier, content) = reader.element()?;
        let kind = identifier.checked_sub(FIRST_OPERATION).filter(|&kind| kind <= REPORT)?;
        Some(Self { kind, content })
    }

    pub fn details(&self) -> Option<Details<'a>> {
        let mut reader = Reader(self.content);
        if self.kind == TRAP_V1 {
            let enterprise = reader.expect(OBJECT_IDENTIFIER)?;
            let agent = Reader(reader.expect(IP_ADDRESS)?).u32()?.into();
            return Some(Details::Trap { enterprise, agent, kind: reader.integer()? });
        }
        let _request_id = reader.expect(INTEGER)?;
        let status = reader.integer()?;
        Some(Details::Status(if self.kind == GET_BULK { 0 } else { status }))
    }

    /// The encoded name of each variable.
    pub fn variables(&self) -> impl Iterator<Item = &'a [u8]> {
        let list = after(if self.kind == TRAP_V1 { 5 } else { 3 }, self.content);
        let mut list = Reader(list.and_then(|mut rest| rest.expect(SEQUENCE)).unwrap_or(&[]));
        std::iter::from_fn(move || Reader(list.expect(SEQUENCE)?).expect(OBJECT_IDENTIFIER))
    }
}
