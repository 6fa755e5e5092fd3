//! The wire format (Modbus Application Protocol 1.1b3).

use minke_net::Direction::{self, ToClient, ToServer};

use crate::reader::Reader;

/// Up to and including the function code.
pub(super) const HEADER_SIZE: usize = 8;
/// The bytes that the length does not count.
pub(super) const PREFIX_SIZE: u64 = 6;
pub(super) const LENGTHS: std::ops::RangeInclusive<u16> = 2..=254;

pub(super) const EXCEPTION: u8 = 0x80;
pub(super) const DIAGNOSTICS: u8 = 8;
pub(super) const ENCAPSULATED: u8 = 43;

#[derive(Clone, Copy, Debug)]
pub(super) struct Packet<'a> {
    pub id: u16,
    pub protocol: u16,
    pub length: u16,
    pub unit: u8,
    pub function: u8,
    pub data: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Category {
    Assigned,
    Unassigned,
    User,
    Reserved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Table {
    Discretes,
    Coils,
    Input,
    Holding,
}

impl Table {
    pub fn holds_bits(self) -> bool {
        matches!(self, Self::Discretes | Self::Coils)
    }

    /// The bytes that `quantity` of its entries take.
    pub fn size(self, quantity: u16) -> usize {
        if self.holds_bits() {
            usize::from(quantity).div_ceil(8)
        } else {
            2 * usize::from(quantity)
        }
    }
}

/// Consecutive entries of a table. On the wire, addresses start at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub address: u16,
    pub quantity: u16,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Write<'a> {
    /// One value, or the confirmation of a multiple write.
    Word {
        address: u16,
        value: u16,
    },
    Multiple {
        span: Span,
        values: &'a [u8],
    },
    Mask {
        address: u16,
        and: u16,
        or: u16,
    },
}

/// What the data of a function that accesses a table says.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Access<'a> {
    pub read: Option<Span>,
    pub write: Option<Write<'a>>,
    pub values_read: Option<&'a [u8]>,
    /// Whether bytes are left over, or a count of bytes is wrong.
    pub is_misfit: bool,
}

impl<'a> Packet<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let (id, protocol, length) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let [unit, function] = reader.array()?;
        Some(Self { id, protocol, length, unit, function, data: reader.0 })
    }

    pub fn is_ordinary(&self) -> bool {
        self.protocol == 0 && LENGTHS.contains(&self.length) && self.function != 0
    }

    pub fn subfunction(&self) -> Option<u16> {
        match self.function {
            DIAGNOSTICS => Reader(self.data).u16(),
            ENCAPSULATED => self.data.first().copied().map(u16::from),
            _ => None,
        }
    }

    pub fn category(&self) -> Option<Category> {
        Some(match (self.function, self.subfunction()) {
            (0 | EXCEPTION.., _) => return None,
            (DIAGNOSTICS, Some(5..=9 | 21..)) | (ENCAPSULATED, Some(..13 | 15..)) => {
                Category::Reserved
            }
            (1..=8 | 11 | 12 | 15..=17 | 20..=24 | ENCAPSULATED, _) => Category::Assigned,
            (9 | 10 | 13 | 14 | 41 | 42 | 90 | 91 | 125..=127, _) => Category::Reserved,
            (65..=72 | 100..=110, _) => Category::User,
            _ => Category::Unassigned,
        })
    }

    pub fn table(&self) -> Option<Table> {
        match self.function {
            1 | 5 | 15 => Some(Table::Coils),
            2 => Some(Table::Discretes),
            3 | 6 | 16 | 22 | 23 => Some(Table::Holding),
            4 => Some(Table::Input),
            _ => None,
        }
    }

    pub fn reads(&self) -> bool {
        matches!(self.function, 1..=4 | 23)
    }

    pub fn writes(&self) -> bool {
        matches!(self.function, 5 | 6 | 15 | 16 | 22 | 23)
    }

    /// `None` if the function accesses no table, or the data is too short.
    pub fn access(&self, direction: Direction) -> Option<Access<'a>> {
        self.table()?;
        let mut reader = Reader(self.data);
        let span = |reader: &mut Reader<'_>| {
            Some(Span { address: reader.u16()?, quantity: reader.u16()? })
        };
        let mut is_miscounted = false;
        let mut counted = |reader: &mut Reader<'a>| {
            is_miscounted = usize::from(reader.u8()?) != reader.0.len();
            Some(std::mem::take(&mut reader.0))
        };
        let mut access = Access::default();
        match direction {
            ToServer if self.reads() => access.read = Some(span(&mut reader)?),
            ToClient if self.reads() => access.values_read = Some(counted(&mut reader)?),
            _ => {}
        }
        access.write = match (self.function, direction) {
            (5 | 6, _) | (15 | 16, ToClient) => {
                Some(Write::Word { address: reader.u16()?, value: reader.u16()? })
            }
            (15 | 16 | 23, ToServer) => {
                Some(Write::Multiple { span: span(&mut reader)?, values: counted(&mut reader)? })
            }
            (22, _) => {
                Some(Write::Mask { address: reader.u16()?, and: reader.u16()?, or: reader.u16()? })
            }
            _ => None,
        };
        Some(Access { is_misfit: is_miscounted || !reader.is_empty(), ..access })
    }
}

impl Write<'_> {
    pub fn span(self) -> Span {
        match self {
            Self::Word { address, .. } | Self::Mask { address, .. } => {
                Span { address, quantity: 1 }
            }
            Self::Multiple { span, .. } => span,
        }
    }

    /// The value written at `index` within the span, if the request tells it.
    pub fn value(self, table: Table, index: usize) -> Option<u16> {
        match self {
            Self::Word { value, .. } if table.holds_bits() => Some((value != 0).into()),
            Self::Word { value, .. } => Some(value),
            Self::Multiple { values, .. } if table.holds_bits() => {
                Some((values.get(index / 8)? >> (index % 8) & 1).into())
            }
            Self::Multiple { values, .. } => Reader(values.get(2 * index..)?).u16(),
            Self::Mask { .. } => None,
        }
    }
}
