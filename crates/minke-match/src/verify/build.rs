//! Builds the tree of hash tables.

use std::ops::Range;

use super::literal::{Literal, WORD, Word};
use super::{Bucket, HashTable, Verifier};
use crate::Pattern;
use crate::pattern::fold_case;

/// A bucket with more patterns than this gets a table. On web traffic and rule sets, 2 was slower
/// for long patterns and 8 for short ones.
const CROWDED: usize = 4;

/// The least number of buckets that a table has for each distinct key.
const BUCKETS_PER_KEY: usize = 4;

/// A pattern on its way down the tree.
#[derive(Clone, Copy)]
struct Member {
    /// Its hash in the latest table.
    hash: u64,
    index: u32,
}

/// A bucket that is still to be filled.
struct Pending {
    bucket: usize,
    members: Range<usize>,
    /// The members are known to share this many bytes.
    shared: usize,
}

struct Tree<'a> {
    patterns: &'a [Pattern<'a>],
    buckets: Vec<Bucket>,
    tables: Vec<HashTable>,
    literals: Vec<Literal>,
    words: Vec<Word>,
    indices: Vec<u32>,
    /// A stack in place of recursion: the tree can be as deep as a pattern is long.
    pending: Vec<Pending>,
}

pub(super) fn build(patterns: &[Pattern], indices: impl Iterator<Item = u32>) -> Verifier {
    let mut members: Vec<_> = indices.map(|index| Member { hash: 0, index }).collect();
    let mut tree = Tree {
        patterns,
        buckets: vec![Bucket::EMPTY],
        tables: Vec::new(),
        literals: Vec::with_capacity(members.len()),
        words: Vec::new(),
        indices: Vec::with_capacity(members.len()),
        pending: vec![Pending { bucket: 0, members: 0..members.len(), shared: 0 }],
    };
    while let Some(pending) = tree.pending.pop() {
        tree.buckets[pending.bucket] = tree.fill(&mut members, &pending);
    }
    Verifier {
        buckets: tree.buckets.into(),
        tables: tree.tables.into(),
        literals: tree.literals.into(),
        words: tree.words.into(),
        indices: tree.indices.into(),
    }
}

impl<'a> Tree<'a> {
    fn bytes(&self, member: &Member) -> &'a [u8] {
        self.patterns[member.index as usize].bytes
    }

    fn fill(&mut self, all_members: &mut [Member], pending: &Pending) -> Bucket {
        let members = &mut all_members[pending.members.clone()];
        if members.len() <= CROWDED {
            return self.add_literals(members);
        }
        let shared = self.shared_length(members, pending.shared);
        let ended = partition(members, |member| self.bytes(member).len() == shared);
        if members.len() - ended <= CROWDED {
            return self.add_literals(members);
        }
        let table = self.add_table(&mut members[ended..], pending.members.start + ended, shared);
        Bucket { table, ..self.add_literals(&mut members[..ended]) }
    }

    /// How many first bytes `members` share, case aside, given that they share `known`.
    fn shared_length(&self, members: &[Member], known: usize) -> usize {
        let first = self.bytes(&members[0]);
        let folded =
            |bytes: &[u8], offset: usize| bytes.get(offset).map(|&byte| fold_case(byte.into()));
        let agree =
            |offset, member: &Member| folded(self.bytes(member), offset) == folded(first, offset);
        (known..first.len())
            .find(|&offset| !members.iter().all(|member| agree(offset, member)))
            .unwrap_or(first.len())
    }

    /// Makes a bucket of `members`. Copies of a pattern become one literal, which is compared once.
    fn add_literals(&mut self, members: &mut [Member]) -> Bucket {
        let pattern = |member: &Member| self.patterns[member.index as usize];
        members.sort_unstable_by_key(|member| (pattern(member).bytes, pattern(member).caseless));
        let start = self.literals.len() as u32;
        for copies in members.chunk_by(|left, right| pattern(left) == pattern(right)) {
            let first = self.indices.len() as u32;
            self.indices.extend(copies.iter().map(|member| member.index));
            let indices = first..self.indices.len() as u32;
            self.literals.push(Literal::new(pattern(&copies[0]), indices, &mut self.words));
        }
        Bucket { start, end: self.literals.len() as u32, ..Bucket::EMPTY }
    }

    /// Spreads `members`, which start at `position` among all members and are longer than the
    /// `shared` bytes, over a new table. Returns the table's index.
    fn add_table(&mut self, members: &mut [Member], mut position: usize, shared: usize) -> u32 {
        let index = self.tables.len() as u32;
        let key_length =
            members.iter().map(|member| self.bytes(member).len() - shared).fold(WORD, usize::min);
        let mut table = HashTable {
            multiplier: multiplier(index) << (8 * (WORD - key_length)),
            offset: shared as u32,
            shift: 0,
            first_bucket: self.buckets.len() as u32,
        };

        // Distinct keys have distinct hashes, and a bucket is a hash's top bits.
        // So one sort both counts the keys and brings each bucket's members together.
        members.iter_mut().for_each(|member| member.hash = table.hash(self.bytes(member)));
        members.sort_unstable_by_key(|member| member.hash);
        let keys = members.chunk_by(|left, right| left.hash == right.hash).count();
        let size = (keys * BUCKETS_PER_KEY).next_power_of_two();
        table.shift = u64::BITS - size.ilog2();

        self.buckets.resize(self.buckets.len() + size, Bucket::EMPTY);
        for run in
            members.chunk_by(|left, right| table.bucket(left.hash) == table.bucket(right.hash))
        {
            let members = position..position + run.len();
            position = members.end;
            self.pending.push(Pending { bucket: table.bucket(run[0].hash), members, shared });
        }
        self.tables.push(table);
        index
    }
}

/// An odd number that looks random (SplitMix64). Each table has its own, so that keys which
/// collide in one table are parted by the next.
fn multiplier(table: u32) -> u64 {
    let mut bits = (u64::from(table) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits ^ bits >> 31) | 1
}

/// Moves the `chosen` members to the front, and counts them.
fn partition(members: &mut [Member], chosen: impl Fn(&Member) -> bool) -> usize {
    let mut count = 0;
    for index in 0..members.len() {
        if chosen(&members[index]) {
            members.swap(count, index);
            count += 1;
        }
    }
    count
}
