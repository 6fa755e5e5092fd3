//! Finds the patterns that start at one position.
//!
//! The simple way is a hash table on the first bytes, and a comparison with each pattern in the
//! bucket. But real patterns crowd: hundreds start with `GET /`, and so does the input. DFC (Choi
//! and others, 2016) gives a crowded bucket a second table. Here that repeats until no bucket is
//! crowded, which makes a tree of hash tables.
//!
//! A table skips the bytes that all its patterns share, and hashes as many of the next eight as
//! its shortest pattern has. Patterns that end within the shared bytes stay in the bucket above.
//! A search follows one path down, and compares the few patterns that it meets on the way.
//!
//! Tables keep no keys and ignore case. They only narrow the choice: the comparison, which covers
//! the whole pattern, decides. So patterns that differ in nothing but case share a bucket, however
//! many they are.

mod build;
mod literal;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use crate::pattern::fold_case;
use crate::{Match, Pattern};
pub(crate) use literal::{Literal, WORD, Word, load};

#[derive(Clone, Copy)]
struct Bucket {
    /// The range of `Verifier::literals` to compare.
    start: u32,
    end: u32,
    /// The table that holds the bucket's other patterns, or an index that no table has.
    table: u32,
}

impl Bucket {
    const EMPTY: Self = Self { start: 0, end: 0, table: u32::MAX };
}

#[derive(Clone, Copy)]
struct HashTable {
    /// Odd, then shifted left so far that bytes past the key drop out of the product.
    multiplier: u64,
    /// Where the key starts in a pattern.
    offset: u32,
    /// Turns a hash into the number of a bucket.
    shift: u32,
    first_bucket: u32,
}

impl HashTable {
    #[inline(always)]
    fn hash(&self, bytes: &[u8]) -> u64 {
        fold_case(load(bytes, self.offset as usize)).wrapping_mul(self.multiplier)
    }

    #[inline(always)]
    fn bucket(&self, hash: u64) -> usize {
        self.first_bucket as usize + (hash >> self.shift) as usize
    }
}

#[derive(Clone)]
pub(crate) struct Verifier {
    /// The first is the root.
    buckets: Box<[Bucket]>,
    tables: Box<[HashTable]>,
    literals: Box<[Literal]>,
    words: Box<[Word]>,
    /// For each literal, the positions of its copies among the patterns as they were given.
    indices: Box<[u32]>,
}

impl Verifier {
    /// A verifier for the `wanted` ones among `patterns`.
    pub(crate) fn new(patterns: &[Pattern], wanted: impl Fn(&Pattern) -> bool) -> Self {
        let indices = (0..).zip(patterns).filter(|(_, pattern)| wanted(pattern));
        build::build(patterns, indices.map(|(index, _)| index))
    }

    /// Reports each pattern that occurs at `start`.
    #[inline(always)]
    pub(crate) fn verify<B>(
        &self,
        haystack: &[u8],
        start: usize,
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let input = &haystack[start..];
        let head = load(haystack, start);
        let mut bucket = self.buckets[0];
        loop {
            for literal in &self.literals[bucket.start as usize..bucket.end as usize] {
                if literal.is_prefix_of(input, head, &self.words) {
                    let end = start + literal.length as usize;
                    let copies = literal.indices.start as usize..literal.indices.end as usize;
                    for &index in &self.indices[copies] {
                        report(Match { pattern: index as usize, start, end })?;
                    }
                }
            }
            let Some(table) = self.tables.get(bucket.table as usize) else {
                return ControlFlow::Continue(());
            };
            bucket = self.buckets[table.bucket(table.hash(input))];
        }
    }

    pub(crate) fn memory_usage(&self) -> usize {
        size_of_val(&*self.buckets)
            + size_of_val(&*self.tables)
            + size_of_val(&*self.literals)
            + size_of_val(&*self.words)
            + size_of_val(&*self.indices)
    }
}
