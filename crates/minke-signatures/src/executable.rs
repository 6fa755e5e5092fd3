//! Where the entry point and the sections of a PE or an ELF file are, by the PE format's and the System V ABI's tables.

/// In bytes of the file.
pub(crate) struct Layout {
    pub entry_point: Option<u32>,
    /// The start and the length of each.
    pub sections: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct Fields<'a> {
    file: &'a [u8],
    is_big_endian: bool,
}

impl Fields<'_> {
    fn get(self, at: u64, length: usize) -> Option<u64> {
        let (bytes, add) =
            (self.file.get(usize::try_from(at).ok()?..)?.get(..length)?, |sum, &byte| {
                sum << 8 | u64::from(byte)
            });
        Some(if self.is_big_endian {
            bytes.iter().fold(0, add)
        } else {
            bytes.iter().rfold(0, add)
        })
    }
}

/// A part of the file that is loaded: its place there, its address and its length.
type Mapping = (u64, u64, u64);

impl Layout {
    pub fn of(file: &[u8]) -> Option<Self> {
        if file.starts_with(b"MZ") {
            Self::of_pe(Fields { file, is_big_endian: false })
        } else {
            Self::of_elf(Fields { file, is_big_endian: *file.get(5)? == 2 })
        }
    }

    fn of_pe(fields: Fields) -> Option<Self> {
        let header = fields.get(0x3c, 4).filter(|&at| fields.get(at, 4) == Some(0x4550))?;
        let (optional, count) = (header + 24, fields.get(header + 6, 2)?);
        let (table, alignment) =
            (optional + fields.get(header + 20, 2)?, fields.get(optional + 36, 4)?.max(1));
        let section = |index: u64| {
            let field = |offset: u64| fields.get(table + 40 * index + offset, 4);
            Some((
                field(20)? / alignment * alignment,
                field(12)?,
                field(16)?.next_multiple_of(alignment),
            ))
        };
        let sections = Option::<Vec<Mapping>>::from_iter((0..count).map(section))?;
        let headers = (0, 0, fields.get(optional + 60, 4)?);
        Some(Self::new(
            fields.get(optional + 16, 4)?,
            [headers].into_iter().chain(sections.iter().rev().copied()),
            &sections,
        ))
    }

    fn of_elf(fields: Fields) -> Option<Self> {
        let word: u64 = if fields.get(4, 1)? == 2 { 8 } else { 4 };
        let (address, sizes) = (|at: u64| fields.get(at, word as usize), 28 + 3 * word);
        let table = |nth: u64, [place, at, length]: [u64; 3]| {
            let (start, size, count) = (
                address(24 + word + nth * word)?,
                fields.get(sizes + 2 + 4 * nth, 2)?,
                fields.get(sizes + 4 + 4 * nth, 2)?,
            );
            let field =
                |index: u64, offset: u64| address(start.checked_add(index * size + offset)?);
            Option::<Vec<Mapping>>::from_iter((0..count).map(|index| {
                Some((field(index, place)?, field(index, at)?, field(index, length)?))
            }))
        };
        let segments = table(0, [word, 2 * word, 5 * word]).unwrap_or_default();
        Some(Self::new(
            address(24)?,
            segments.into_iter(),
            &table(1, [8 + 2 * word, 8 + word, 8 + 3 * word]).unwrap_or_default(),
        ))
    }

    fn new(entry: u64, mut loaded: impl Iterator<Item = Mapping>, sections: &[Mapping]) -> Self {
        let narrow = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
        let place = |(place, address, length): Mapping| {
            entry
                .checked_sub(address)
                .filter(|&into| into < length)
                .map(|into| narrow(place.saturating_add(into)))
        };
        Self {
            entry_point: loaded.find_map(place),
            sections: sections
                .iter()
                .map(|&(place, _, length)| (narrow(place), narrow(length)))
                .collect(),
        }
    }
}
