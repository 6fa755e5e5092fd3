//! Verification: the compact hash table of a class, and the second stage of its crowded buckets.

use std::ops::{ControlFlow, Range};

use super::direct::ByteFilter;
use crate::pattern::fold_case;
use crate::verify::{Literal, WORD, Word, load};
use crate::{Match, Pattern};

/// The paper keeps a table under 0.1 entries for each bucket.
const BUCKETS_PER_KEY: usize = 10;

/// A bucket with more patterns than this gets a second stage. The paper gives no figure.
const CROWDED: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) pattern: Pattern<'a>,
    pub(super) index: u32,
}

/// All copies of one pattern.
type Copies<'a> = &'a [Member<'a>];

/// Maps a segment of up to eight bytes, in either case, to a bucket.
#[derive(Clone, Default)]
struct Index {
    offset: usize,
    /// Odd, then shifted left so far that bytes past the segment drop out of the product.
    multiplier: u64,
    shift: u32,
    /// Positions in `CompactTable::buckets`.
    slots: Box<[u32]>,
}

impl Index {
    #[inline(always)]
    fn hash(&self, bytes: &[u8]) -> u64 {
        fold_case(load(bytes, self.offset)).wrapping_mul(self.multiplier)
    }

    #[inline(always)]
    fn slot(&self, bytes: &[u8]) -> usize {
        (self.hash(bytes) >> self.shift) as usize
    }
}

#[derive(Clone, Default)]
struct Bucket {
    /// The range of `CompactTable::literals` to compare.
    literals: Range<u32>,
    /// The range of `CompactTable::subclasses` that holds the bucket's other patterns.
    subclasses: Range<u32>,
}

/// The patterns of a crowded bucket that have 1, 2 to 3, 4 to 7, or 8 and more bytes past its key.
#[derive(Clone)]
struct Subclass {
    /// The offset of the last byte that all of them have, and a filter on it.
    last: usize,
    filter: ByteFilter,
    index: Index,
}

#[derive(Clone)]
pub(super) struct CompactTable {
    index: Index,
    /// The first is empty, and stands for every empty bucket.
    buckets: Vec<Bucket>,
    subclasses: Vec<Subclass>,
    literals: Vec<Literal>,
    words: Vec<Word>,
    /// For each literal, the positions of its copies among the patterns as they were given.
    indices: Vec<u32>,
}

impl CompactTable {
    /// A table that is indexed by the first `key_length` bytes, which every pattern has.
    pub(super) fn new(mut patterns: Vec<Copies>, key_length: usize) -> Self {
        let mut table = Self {
            index: Index::default(),
            buckets: vec![Bucket::default()],
            subclasses: Vec::new(),
            literals: Vec::with_capacity(patterns.len()),
            words: Vec::new(),
            indices: Vec::with_capacity(patterns.len()),
        };
        table.index = table.add_index(&mut patterns, 0..key_length, |table, patterns| {
            if patterns.len() > CROWDED {
                table.add_second_stage(patterns, key_length)
            } else {
                table.add_literals(patterns)
            }
        });
        table
    }

    /// Spreads `patterns` by their bytes in `key`, and makes a bucket of each share with `fill`.
    fn add_index<'a>(
        &mut self,
        patterns: &mut [Copies<'a>],
        key: Range<usize>,
        fill: impl Fn(&mut Self, &mut [Copies<'a>]) -> Bucket,
    ) -> Index {
        let bytes = |copies: &Copies<'a>| copies[0].pattern.bytes;
        let multiplier = 0x9e37_79b9_7f4a_7c15 << (8 * (WORD - key.len()));
        let mut index = Index { offset: key.start, multiplier, ..Index::default() };
        patterns.sort_by_cached_key(|copies| index.hash(bytes(copies)));
        let keys =
            patterns.chunk_by(|left, right| index.hash(bytes(left)) == index.hash(bytes(right)));
        let mut slots = vec![0; (keys.count() * BUCKETS_PER_KEY).next_power_of_two()];
        index.shift = u64::BITS - slots.len().ilog2();
        for share in
            patterns.chunk_by_mut(|left, right| index.slot(bytes(left)) == index.slot(bytes(right)))
        {
            let bucket = fill(self, share);
            slots[index.slot(bytes(&share[0]))] = self.buckets.len() as u32;
            self.buckets.push(bucket);
        }
        Index { slots: slots.into(), ..index }
    }

    /// Classifies a bucket's patterns again, by how many bytes they have past the first `known`.
    fn add_second_stage(&mut self, patterns: &mut [Copies], known: usize) -> Bucket {
        let key_length = |copies: &Copies| {
            let rest = (copies[0].pattern.bytes.len() - known).min(WORD);
            rest.checked_ilog2().map_or(0, |power| 1 << power)
        };
        patterns.sort_by_key(key_length);
        let (ended, longer) =
            patterns.split_at_mut(patterns.partition_point(|copies| key_length(copies) == 0));
        let first = self.subclasses.len() as u32;
        for share in longer.chunk_by_mut(|left, right| key_length(left) == key_length(right)) {
            let key = known..known + key_length(&share[0]);
            let last = key.end - 1;
            let filter = ByteFilter::new().with(share.iter().map(|copies| copies[0].pattern), last);
            let index = self.add_index(share, key, |table, patterns| table.add_literals(patterns));
            self.subclasses.push(Subclass { last, filter, index });
        }
        Bucket { subclasses: first..self.subclasses.len() as u32, ..self.add_literals(ended) }
    }

    fn add_literals(&mut self, patterns: &[Copies]) -> Bucket {
        let start = self.literals.len() as u32;
        for copies in patterns {
            let first = self.indices.len() as u32;
            self.indices.extend(copies.iter().map(|member| member.index));
            let indices = first..self.indices.len() as u32;
            self.literals.push(Literal::new(copies[0].pattern, indices, &mut self.words));
        }
        Bucket { literals: start..self.literals.len() as u32, subclasses: 0..0 }
    }

    /// Reports each pattern that occurs at `start`.
    #[inline(always)]
    pub(super) fn verify<B>(
        &self,
        haystack: &[u8],
        start: usize,
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let input = &haystack[start..];
        let bucket = self.bucket(&self.index, input);
        self.compare(bucket, input, start, report)?;
        for subclass in &self.subclasses[widen(&bucket.subclasses)] {
            if input.get(subclass.last).is_some_and(|&byte| subclass.filter.test(byte.into())) {
                self.compare(self.bucket(&subclass.index, input), input, start, report)?;
            }
        }
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn bucket(&self, index: &Index, input: &[u8]) -> &Bucket {
        &self.buckets[index.slots[index.slot(input)] as usize]
    }

    #[inline(always)]
    fn compare<B>(
        &self,
        bucket: &Bucket,
        input: &[u8],
        start: usize,
        report: &mut impl FnMut(Match) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let head = load(input, 0);
        for literal in &self.literals[widen(&bucket.literals)] {
            if literal.is_prefix_of(input, head, &self.words) {
                let end = start + literal.length as usize;
                for &index in &self.indices[widen(&literal.indices)] {
                    report(Match { pattern: index as usize, start, end })?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    pub(super) fn memory_usage(&self) -> usize {
        fn held<T>(vector: &Vec<T>) -> usize {
            vector.capacity() * size_of::<T>()
        }
        let second_stage = |subclass: &Subclass| {
            subclass.filter.memory_usage() + size_of_val(&*subclass.index.slots)
        };
        size_of_val(&*self.index.slots)
            + self.subclasses.iter().map(second_stage).sum::<usize>()
            + held(&self.buckets)
            + held(&self.subclasses)
            + held(&self.literals)
            + held(&self.words)
            + held(&self.indices)
    }
}

#[inline(always)]
fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowded_bucket_is_classified_again() {
        let mut texts: Vec<_> = (0..1000).map(|number| format!("HOST{number}")).collect();
        texts.push("HOST".into());
        let member =
            |(index, text)| Member { pattern: Pattern::new(String::as_bytes(text)), index };
        let members: Vec<_> = (0..).zip(&texts).map(member).collect();
        let table = CompactTable::new(members.chunks(1).collect(), 4);

        let bucket = table.bucket(&table.index, b"HOST");
        assert_eq!((bucket.literals.len(), bucket.subclasses.len()), (1, 2));
        // Only "HOST12" and "HOST120" to "HOST129" cannot be told apart by a key.
        assert_eq!(table.buckets.iter().map(|bucket| bucket.literals.len()).max(), Some(11));
    }
}
