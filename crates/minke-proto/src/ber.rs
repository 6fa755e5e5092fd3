//! ASN.1's basic encoding rules (X.690), as far as Kerberos, SNMP and rule keywords need them.

use crate::reader::Reader;

/// The start of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BerHeader {
    /// The first byte: class, form and, below 31, the tag number.
    pub identifier: u8,
    /// The length of the content that is claimed, or `None` for the indefinite form.
    pub length: Option<u64>,
    /// The bytes that the header itself takes.
    pub size: usize,
}

impl BerHeader {
    /// The header at the start of `bytes`, if it is all there. A length past 64 bits saturates.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let identifier = reader.u8()?;
        if identifier & 0x1f == 0x1f {
            while reader.u8()? & 0x80 != 0 {}
        }
        let length = match reader.u8()? {
            short @ ..0x80 => Some(short.into()),
            0x80 => None,
            long => Some(unsigned(reader.bytes(usize::from(long & 0x7f))?)),
        };
        Some(Self { identifier, length, size: bytes.len() - reader.0.len() })
    }

    /// Whether the content is made of further elements.
    pub const fn is_constructed(&self) -> bool {
        self.identifier & 0x20 != 0
    }
}

impl<'a> Reader<'a> {
    /// The identifier and content of the next element, which must have a definite length.
    pub fn element(&mut self) -> Option<(u8, &'a [u8])> {
        let header = BerHeader::read(self.0)?;
        self.bytes(header.size)?;
        Some((header.identifier, self.bytes(header.length?.try_into().ok()?)?))
    }

    /// The content of the next element, which must have this identifier.
    pub fn expect(&mut self, identifier: u8) -> Option<&'a [u8]> {
        self.element().filter(|&(found, _)| found == identifier).map(|(_, content)| content)
    }

    /// The next element, which must be an `INTEGER` of at most 64 bits.
    pub fn integer(&mut self) -> Option<i64> {
        let digits = self.expect(0x02).filter(|digits| digits.len() <= 8)?;
        let sign = i64::from(*digits.first()? as i8) >> 7;
        Some(digits.iter().fold(sign, |value, &byte| value << 8 | i64::from(byte)))
    }
}

fn unsigned(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |value: u64, &byte| value.saturating_mul(256).saturating_add(byte.into()))
}
