//! Finds short literals that have few places to be, by looking in those places.

use std::collections::BTreeMap;

use super::rarity;
use super::trigger::{Literal, POSITION_REACH};
use crate::compile::RuleId;

/// From this offset on, literals use every fourth column if they can, so that there are fewer to read.
const DENSE_COLUMNS: usize = 12;

/// Each literal is entered under its rarest byte, at each offset where that byte can be.
#[derive(Debug, Default)]
pub(super) struct PositionTable {
    /// Up to 64 columns each, in order of offset.
    panels: Vec<Panel>,
    entries: Vec<Entry>,
}

/// Tells which of its columns have entries for a buffer's bytes, in one small table and no branch.
#[derive(Debug)]
struct Panel {
    offsets: Vec<u8>,
    /// How many of them lie before each offset.
    columns_before: [u8; POSITION_REACH + 1],
    /// For each byte, a bit for each column.
    columns_with: [u64; 256],
    /// The entries of a column for byte `b` are `starts[b]..starts[b + 1]`.
    starts: Vec<[u32; 257]>,
}

/// The rarest eight bytes of a literal. Bits outside `mask` are ignored, which also ignores case.
#[derive(Clone, Copy, Debug)]
struct Entry {
    word: u64,
    mask: u64,
    start: u32,
    rule: RuleId,
}

impl PositionTable {
    pub(super) fn new<'a>(literals: impl Iterator<Item = (RuleId, &'a Literal)>) -> Self {
        let mut by_offset: BTreeMap<usize, Vec<(u8, Entry)>> = BTreeMap::new();
        for (rule, literal) in literals {
            let byte_mask = |byte: &u8| {
                if literal.caseless && byte.is_ascii_alphabetic() { !0x20 } else { 0xff }
            };
            let skipped = rarity::rarest_stretch(&literal.bytes, size_of::<u64>());
            let bytes = &literal.bytes[skipped..][..literal.bytes.len().min(size_of::<u64>())];
            let mask = first_word(&bytes.iter().map(byte_mask).collect::<Vec<u8>>());
            let word = first_word(bytes) & mask;
            for end in literal.bounds.min_end..=literal.bounds.max_end {
                let Some(start) = (end as usize + skipped)
                    .checked_sub(literal.bytes.len())
                    .filter(|&start| start >= skipped)
                else {
                    continue;
                };
                let is_shared =
                    |at: usize| start + at < DENSE_COLUMNS || (start + at).is_multiple_of(4);
                let merit = |&at: &usize| (is_shared(at), rarity::of_byte(bytes[at]));
                let at = (0..bytes.len()).rev().max_by_key(merit).unwrap_or(0);
                let other_case = (byte_mask(&bytes[at]) != 0xff).then_some(bytes[at] ^ 0x20);
                let entry = Entry { word, mask, start: start as u32, rule };
                let keys = [bytes[at]].into_iter().chain(other_case);
                by_offset.entry(start + at).or_default().extend(keys.map(|key| (key, entry)));
            }
        }
        let mut table = Self::default();
        for (column, (offset, mut keyed)) in by_offset.into_iter().enumerate() {
            if column % 64 == 0 {
                table.panels.push(Panel {
                    offsets: Vec::new(),
                    columns_before: [0; POSITION_REACH + 1],
                    columns_with: [0; 256],
                    starts: Vec::new(),
                });
            }
            let panel = &mut table.panels[column / 64];
            keyed.sort_by_key(|&(key, _)| key);
            let before = |byte: usize| keyed.partition_point(|&(key, _)| usize::from(key) < byte);
            panel.offsets.push(offset as u8);
            panel.columns_before[offset + 1..].fill(panel.offsets.len() as u8);
            panel
                .starts
                .push(std::array::from_fn(|byte| (table.entries.len() + before(byte)) as u32));
            for (key, entry) in keyed {
                panel.columns_with[usize::from(key)] |= 1 << (column % 64);
                table.entries.push(entry);
            }
        }
        table
    }

    /// What a search of the first `known` bytes would have found may be left out.
    #[inline]
    pub(super) fn find(&self, bytes: &[u8], known: usize, mut found: impl FnMut(RuleId)) {
        for panel in &self.panels {
            let before =
                |offset: usize| usize::from(panel.columns_before[offset.min(POSITION_REACH)]);
            let (first, end) =
                (before((known + 1).saturating_sub(size_of::<u64>())), before(bytes.len()));
            if end == 0 {
                return;
            }
            let (mut columns, mut column) = (0, 1_u64.unbounded_shl(first as u32));
            let mut note = |byte: u8| {
                columns |= panel.columns_with[usize::from(byte)] & column;
                column <<= 1;
            };
            let offsets = panel.offsets[first..end].iter().map(|&offset| usize::from(offset));
            match bytes.first_chunk::<POSITION_REACH>() {
                // No bounds need checking here.
                Some(front) => offsets.for_each(|offset| note(front[offset % POSITION_REACH])),
                None => offsets.for_each(|offset| note(bytes[offset])),
            }
            while columns != 0 {
                let column = columns.trailing_zeros() as usize;
                columns &= columns - 1;
                let (starts, byte) =
                    (&panel.starts[column], usize::from(bytes[usize::from(panel.offsets[column])]));
                for entry in &self.entries[starts[byte] as usize..starts[byte + 1] as usize] {
                    if first_word(&bytes[entry.start as usize..]) & entry.mask == entry.word {
                        found(entry.rule);
                    }
                }
            }
        }
    }
}

/// The first eight bytes, padded with zeros.
#[inline]
fn first_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&chunk) => u64::from_le_bytes(chunk),
        None => match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(&low), Some(&high)) => {
                u64::from(u32::from_le_bytes(low))
                    | u64::from(u32::from_le_bytes(high)) << (8 * (bytes.len() - 4))
            }
            _ => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        },
    }
}
