//! Finds short literals that have few places to be, by looking in those places.

use std::collections::BTreeMap;

use super::trigger::Literal;
use crate::compile::RuleId;

/// For each offset at which some literal can start, those literals by their first byte.
#[derive(Debug, Default)]
pub(super) struct PositionTable {
    columns: Vec<Column>,
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Column {
    offset: usize,
    /// The entries for byte `b` are `starts[b]..starts[b + 1]`.
    starts: [u32; 257],
}

/// Up to eight bytes of a literal. Bits outside `mask` are ignored, which also ignores case.
#[derive(Clone, Copy, Debug)]
struct Entry {
    word: u64,
    mask: u64,
    rule: RuleId,
}

impl PositionTable {
    pub(super) fn new<'a>(literals: impl Iterator<Item = (RuleId, &'a Literal)>) -> Self {
        let mut by_offset: BTreeMap<usize, Vec<(u8, Entry)>> = BTreeMap::new();
        for (rule, literal) in literals {
            let byte_mask = |byte: &u8| {
                if literal.caseless && byte.is_ascii_alphabetic() { !0x20 } else { 0xff }
            };
            let mask = first_word(&literal.bytes.iter().map(byte_mask).collect::<Vec<u8>>());
            let entry = Entry { word: first_word(&literal.bytes) & mask, mask, rule };
            let first = literal.bytes[0];
            let other_case = (byte_mask(&first) != 0xff).then_some(first ^ 0x20);
            for end in literal.bounds.min_end..=literal.bounds.max_end {
                if let Some(offset) = (end as usize).checked_sub(literal.bytes.len()) {
                    let keys = [first].into_iter().chain(other_case);
                    by_offset.entry(offset).or_default().extend(keys.map(|key| (key, entry)));
                }
            }
        }
        let mut table = Self::default();
        for (offset, mut keyed) in by_offset {
            keyed.sort_by_key(|&(key, _)| key);
            let before = |byte: usize| keyed.partition_point(|&(key, _)| usize::from(key) < byte);
            let starts = std::array::from_fn(|byte| (table.entries.len() + before(byte)) as u32);
            table.columns.push(Column { offset, starts });
            table.entries.extend(keyed.iter().map(|&(_, entry)| entry));
        }
        table
    }

    pub(super) fn find(&self, bytes: &[u8], mut found: impl FnMut(RuleId)) {
        for column in &self.columns {
            let Some(&byte) = bytes.get(column.offset) else { return };
            let (start, end) =
                (column.starts[usize::from(byte)], column.starts[usize::from(byte) + 1]);
            if start != end {
                let word = first_word(&bytes[column.offset..]);
                let entries = self.entries[start as usize..end as usize].iter();
                entries
                    .filter(|entry| word & entry.mask == entry.word)
                    .for_each(|entry| found(entry.rule));
            }
        }
    }
}

/// The first eight bytes, padded with zeros.
fn first_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&chunk) => u64::from_le_bytes(chunk),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
