//! The second round: a Bloom filter on whole keys, for each shape.

use super::keys::{Key, tunable};
use super::shape::Shape;
use crate::Pattern;
use crate::vector::Table;

#[derive(Clone)]
pub(super) struct KeyFilter {
    tables: [Table; Shape::ALL.len()],
}

impl KeyFilter {
    pub(super) fn new(patterns: &[Pattern], keys: &[Key]) -> Self {
        let mut tables = Shape::ALL.map(|shape| {
            let count = keys.iter().filter(|key| key.shape == shape).count();
            Table::new(
                (count * tunable("BLOOM", 2) as usize / 4).next_power_of_two().ilog2().min(22),
            )
        });
        for key in keys {
            let hash = key.hash(patterns);
            tables[key.shape as usize].insert(word(hash), bits(hash));
        }
        Self { tables }
    }

    #[inline(always)]
    pub(super) fn may_contain(&self, shape: Shape, hash: u64) -> bool {
        bits(hash) & !self.tables[shape as usize].get(word(hash)) == 0
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.tables.iter().map(|table| size_of_val(table.words())).sum()
    }
}

#[inline(always)]
fn word(hash: u64) -> u32 {
    (hash >> 32) as u32
}

#[inline(always)]
fn bits(hash: u64) -> u32 {
    1 << (hash >> 59) | 1 << (hash >> 54 & 31)
}
