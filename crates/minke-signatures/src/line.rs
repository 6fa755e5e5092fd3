//! The fields of a signature: `NAME:TARGET:OFFSET:BODY[:LEAST_LEVEL[:MOST_LEVEL]]`.

use std::ops::RangeInclusive;

use crate::body::number;
use crate::executable::Layout;

/// The functionality level of ClamAV 1.4, for which signatures are chosen.
const LEVEL: u32 = 216;

/// Why a line is not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// What it needs.
    Skipped(&'static str),
    Malformed(&'static str),
}

#[derive(Clone, Copy, Debug)]
enum Anchor {
    Anywhere,
    Start,
    End,
    EntryPoint,
    Section(u32),
    WholeSection(u32),
    LastSection,
}

#[derive(Debug)]
pub(crate) struct Line {
    /// How files of its target type begin.
    magics: &'static [&'static [u8]],
    anchor: Anchor,
    offset: i64,
    shift: u32,
}

impl Line {
    /// Gives the body too, as text.
    pub fn parse(text: &[u8]) -> Result<(Self, &[u8]), Refusal> {
        let mut ends = memchr::memchr_iter(b':', text).chain([text.len()]);
        let mut start = 0;
        let fields: [_; 7] = std::array::from_fn(|_| {
            ends.next().map(|end| &text[std::mem::replace(&mut start, end + 1)..end])
        });
        let [Some([_, ..]), Some(target), Some(offset), Some(body), least, most, None] = fields
        else {
            return Err(Refusal::Malformed("expected NAME:TARGET:OFFSET:BODY"));
        };
        let level = |field: Option<&[u8]>| {
            field
                .filter(|digits| !digits.is_empty())
                .map_or(Some(LEVEL), number)
                .ok_or(Refusal::Malformed("a level must be a number"))
        };
        if !(level(least)?..=level(most)?).contains(&LEVEL) {
            return Err(Refusal::Skipped("another version of ClamAV"));
        }
        let target =
            number(target).ok_or(Refusal::Malformed("the target type must be a number"))?;
        let magics = magics_of(target)?;
        let (place, shift) = memchr::memchr(b',', offset)
            .map_or((offset, Some(0)), |comma| (&offset[..comma], number(&offset[comma + 1..])));
        if place == b"VI" {
            return Err(Refusal::Skipped("a PE's version information to be unpacked"));
        }
        let ((anchor, offset), shift) = place_of(place)
            .zip(shift)
            .ok_or(Refusal::Malformed("an offset is *, n, EOF-n, EP+n, EP-n, Sx+n, SEx or SL+n"))?;
        match (anchor, target) {
            (Anchor::Anywhere | Anchor::Start | Anchor::End, _) | (_, 1 | 6) => {
                Ok((Self { magics, anchor, offset, shift }, body))
            }
            (_, 9) => Err(Refusal::Skipped("the sections of a Mach-O file")),
            _ => Err(Refusal::Malformed("that offset is only for executables")),
        }
    }

    /// Where in a file a match may start, if anywhere.
    pub fn starts_in(&self, file: &[u8]) -> Option<RangeInclusive<u32>> {
        self.magics.iter().find(|magic| file.starts_with(magic))?;
        let section = |index: u32| Layout::of(file)?.sections.get(index as usize).copied();
        let (base, room) = match self.anchor {
            Anchor::Anywhere => (0, u32::MAX),
            Anchor::Start => (0, 0),
            Anchor::End => (file.len() as u32, 0),
            Anchor::EntryPoint => (Layout::of(file)?.entry_point?, 0),
            Anchor::Section(index) => (section(index)?.0, 0),
            Anchor::WholeSection(index) => section(index)?,
            Anchor::LastSection => (Layout::of(file)?.sections.last()?.0, 0),
        };
        let first = u32::try_from(i64::from(base) + self.offset).ok()?;
        Some(first..=first.saturating_add(room).saturating_add(self.shift))
    }
}

fn magics_of(target: u32) -> Result<&'static [&'static [u8]], Refusal> {
    Ok(match target {
        0 => &[b""],
        1 => &[b"MZ"],
        2 => return Err(Refusal::Skipped("an OLE2 file to be unpacked")),
        3 => return Err(Refusal::Skipped("HTML to be normalised")),
        4 => return Err(Refusal::Skipped("mail to be unpacked")),
        5 => &[b"GIF8", b"\x89PNG", b"\xff\xd8\xff", b"BM", b"II*\0", b"MM\0*"],
        6 => &[b"\x7fELF"],
        7 => return Err(Refusal::Skipped("text to be normalised")),
        9 => &[b"\xce\xfa\xed\xfe", b"\xcf\xfa\xed\xfe", b"\xfe\xed\xfa\xce", b"\xfe\xed\xfa\xcf"],
        10 => &[b"%PDF-"],
        11 => &[b"FWS", b"CWS", b"ZWS"],
        12 => &[b"\xca\xfe\xba\xbe"],
        _ => return Err(Refusal::Skipped("a type of file that minke does not know")),
    })
}

fn place_of(text: &[u8]) -> Option<(Anchor, i64)> {
    let (name, digits) =
        text.split_at(text.iter().position(|byte| b"+-".contains(byte)).unwrap_or(text.len()));
    let offset = || str::from_utf8(digits).ok()?.parse::<i32>().ok().map(i64::from);
    Some(match (name, digits) {
        (b"*", []) => (Anchor::Anywhere, 0),
        (b"EOF", [b'-', ..]) => (Anchor::End, offset()?),
        (b"EP", _) => (Anchor::EntryPoint, offset()?),
        (b"SL", [b'+', ..]) => (Anchor::LastSection, offset()?),
        ([b'S', b'E', index @ ..], []) => (Anchor::WholeSection(number(index)?), 0),
        ([b'S', index @ ..], [b'+', ..]) => (Anchor::Section(number(index)?), offset()?),
        _ => (Anchor::Start, number(text)?.into()),
    })
}
