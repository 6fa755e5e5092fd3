//! Finds the patterns of one to three bytes, which are too short for keys and match too often for
//! a filter to help much.
//!
//! They form a trie of three levels. A step is `links[first + (byte & mask)]`, and a leaf has the
//! mask 0 and links to itself, so each position takes the same three loads and no branch.

use std::array::from_fn;

use super::cost;
use super::literals::Literals;
use super::output::{Found, Output, Stop};
use super::shape::MIN_KEYED;
use super::sweep::{Candidate, position};
use super::tiny_filter::TinyFilter;
use crate::Pattern;
use crate::stack_list::StackList;

pub(super) const DEPTH: usize = MIN_KEYED - 1;
/// The matches at one position that are written without a loop.
const GROUP: usize = 4;
/// The positions that are looked up before their matches are written.
const CHUNK: usize = 192;

/// On the first two levels, `first << 8 | mask`. On the last, `start << 3 | count`: a range of
/// `lists`. A count past `GROUP` means that the real one is at `start`, before the list.
type Link = u32;

#[derive(Clone)]
pub(super) struct Tiny {
    links: Box<[Link]>,
    /// Pattern numbers, and then padding.
    lists: Box<[u32]>,
    pub(super) filter: TinyFilter,
}

/// One way to spell a pattern.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spelling {
    pub(super) bytes: [Option<u8>; DEPTH],
    pattern: u32,
}

impl Tiny {
    pub(super) fn new(patterns: &[Pattern]) -> Option<Self> {
        let mut spellings = Vec::new();
        for (index, pattern) in
            (0..).zip(patterns).filter(|(_, pattern)| pattern.bytes.len() <= DEPTH)
        {
            let first = spellings.len();
            spellings.push(Spelling {
                bytes: from_fn(|at| pattern.bytes.get(at).copied()),
                pattern: index,
            });
            for (at, &byte) in pattern
                .bytes
                .iter()
                .enumerate()
                .filter(|&(_, &byte)| pattern.ignored_bits(byte) != 0)
            {
                for nth in first..spellings.len() {
                    let mut other = spellings[nth];
                    other.bytes[at] = Some(byte ^ 0x20);
                    spellings.push(other);
                }
            }
        }
        if spellings.is_empty() {
            return None;
        }
        spellings.sort_unstable();
        let mut trie = Trie::default();
        trie.node(&spellings, 0, &[]);
        trie.lists.extend([0; GROUP]);
        Some(Self {
            links: trie.links.into(),
            lists: trie.lists.into(),
            filter: TinyFilter::new(&spellings),
        })
    }

    /// Reports the patterns that start at `candidates`.
    #[inline(always)]
    pub(super) fn examine(
        &self,
        input: &[u8],
        candidates: &[Candidate],
        literals: &Literals,
        output: &mut Output,
    ) -> Result<(), Stop> {
        output.spent += cost::TINY_CANDIDATE * candidates.len();
        for chunk in candidates.chunks(CHUNK) {
            let mut found = output.reserve((chunk.len() + 1) * GROUP)?;
            let mut awkward = StackList::<usize, CHUNK>::new();
            for position in chunk.iter().copied().map(position) {
                let link = input
                    .get(position..)
                    .and_then(<[u8]>::first_chunk)
                    .map_or(7, |&bytes| self.walk(bytes));
                let (start, count) = ((link >> 3) as usize, (link & 7) as usize);
                if count > GROUP {
                    awkward.writer().push_if(true, position);
                    continue;
                }
                let group: &[u32; GROUP] =
                    self.lists[start..start + GROUP].try_into().expect("a group");
                found.push_first(count, &group.map(|pattern| Found::new(pattern, position)));
            }
            drop(found);
            for &position in awkward.iter() {
                self.report_slowly(input, position, literals, output)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn walk(&self, bytes: [u8; DEPTH]) -> Link {
        bytes.iter().fold(0xff, |link: Link, &byte| {
            self.links[(link >> 8) as usize + usize::from(byte & link as u8)]
        })
    }

    /// For long lists, and for the last positions, where zeros stand in for missing bytes.
    #[inline(always)]
    fn report_slowly(
        &self,
        input: &[u8],
        position: usize,
        literals: &Literals,
        output: &mut Output,
    ) -> Result<(), Stop> {
        let link = self.walk(from_fn(|at| input.get(position + at).copied().unwrap_or(0)));
        let (start, count) = ((link >> 3) as usize, (link & 7) as usize);
        let list = if count > GROUP {
            &self.lists[start + 1..][..self.lists[start] as usize]
        } else {
            &self.lists[start..][..count]
        };
        for &pattern in list {
            let fits = position + literals.length(pattern) <= input.len();
            output.reserve(1)?.push_if(fits, Found::new(pattern, position));
        }
        Ok(())
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(&*self.links) + size_of_val(&*self.lists) + self.filter.memory_usage()
    }
}

#[derive(Default)]
struct Trie {
    links: Vec<Link>,
    lists: Vec<u32>,
}

impl Trie {
    /// Builds the node for `spellings`, which agree in their first `depth` bytes. The `inherited`
    /// patterns have ended above it.
    fn node(&mut self, spellings: &[Spelling], depth: usize, inherited: &[u32]) -> Link {
        let (ended, longer) = spellings.split_at(
            spellings
                .partition_point(|spelling| spelling.bytes.get(depth).is_none_or(Option::is_none)),
        );
        let patterns: Vec<u32> = inherited
            .iter()
            .copied()
            .chain(ended.iter().map(|spelling| spelling.pattern))
            .collect();
        if depth == DEPTH {
            let link = (self.lists.len() << 3 | patterns.len().min(GROUP + 1)) as Link;
            self.lists.extend((patterns.len() > GROUP).then_some(patterns.len() as u32));
            self.lists.extend(patterns);
            return link;
        }
        let (first, width) = (self.links.len(), if longer.is_empty() { 1 } else { 256 });
        self.links.resize(first + width, 0);
        let otherwise = self.node(&[], depth + 1, &patterns);
        self.links[first..first + width].fill(otherwise);
        for same in longer.chunk_by(|left, right| left.bytes[depth] == right.bytes[depth]) {
            self.links[first + same[0].bytes[depth].map_or(0, usize::from)] =
                self.node(same, depth + 1, &patterns);
        }
        (first << 8 | (width - 1)) as Link
    }
}
