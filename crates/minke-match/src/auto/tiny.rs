//! Finds the patterns of one to three bytes, which are too short for keys and match too often for
//! a filter to help much.
//!
//! They form a trie of three levels. A step is `links[first + (byte & mask)]`, and a leaf has the
//! mask 0 and links to itself, so each position takes the same three loads and no branch. A
//! shuffle of each byte's halves skips the positions at which nothing can start.

use std::array::from_fn;

use super::output::{Found, Output, Stop};
use super::shape::MIN_KEYED;
use super::{Block, Positions, push_positions};
use crate::Pattern;
use crate::stack_list::StackList;
use crate::vector::Simd;

const DEPTH: usize = MIN_KEYED - 1;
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
    /// For each of the three bytes and each of its halves, a bit for each class that may have it.
    nibbles: [[[u8; 16]; 2]; DEPTH],
}

/// One way to spell a pattern.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Spelling {
    bytes: [Option<u8>; DEPTH],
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
                for mut other in spellings[first..].to_vec() {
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
            nibbles: classify(&spellings),
        })
    }

    /// Notes the positions before `end` at which a pattern may start, as far as whole vectors reach,
    /// and says how far that is.
    #[inline(always)]
    pub(super) fn sift<S: Simd>(
        &self,
        simd: S,
        input: &[u8],
        end: usize,
        positions: &mut Positions,
    ) -> usize {
        let step = 4 * S::LANES;
        let mut positions = positions.writer();
        let mut done = 0;
        while done + step <= end
            && let Some(bytes) = input.get(done..done + step + DEPTH - 1)
        {
            let mut classes = simd.splat(u32::MAX);
            for (at, &[low, high]) in self.nibbles.iter().enumerate() {
                let bytes = simd.load(&bytes[at..]);
                let high = simd.look_up_nibbles(high, simd.shift_right(bytes, simd.splat(4)));
                classes = simd.and(classes, simd.and(simd.look_up_nibbles(low, bytes), high));
            }
            let passed = simd.nonzero_bytes(classes);
            if passed != 0 {
                push_positions::<1, _>(&mut positions, done, passed, step);
            }
            done += step;
        }
        done
    }

    /// Reports the patterns at `positions`, and at those from `sifted` to `end`.
    #[inline(always)]
    pub(super) fn examine(
        &self,
        block: Block,
        positions: &mut Positions,
        sifted: usize,
        end: usize,
        literals: &super::Literals,
        output: &mut Output,
    ) -> Result<(), Stop> {
        let input = block.input();
        let whole = end.min(input.len().saturating_sub(DEPTH - 1)).max(sifted);
        let mut writer = positions.writer();
        for first in (sifted..whole).step_by(8) {
            writer.push_first::<8>(whole - first, from_fn(|nth| (first + nth) as u16));
        }
        drop(writer);
        super::stat(5, positions.len());
        for chunk in positions.chunks(CHUNK) {
            let mut found = output.reserve((chunk.len() + 1) * GROUP)?;
            let mut long_lists = StackList::<u16, CHUNK>::new();
            for &position in chunk {
                let bytes = input[usize::from(position)..].first_chunk().expect("a whole window");
                let link = self.walk(*bytes);
                let (start, count) = ((link >> 3) as usize, (link & 7) as usize);
                if count > GROUP {
                    long_lists.writer().push_if(true, position);
                    continue;
                }
                let group: &[u32; GROUP] = self.lists[start..].first_chunk().expect("padding");
                found.push_first(count, group.map(|pattern| Found::new(pattern, position.into())));
            }
            drop(found);
            for &position in long_lists.iter() {
                self.report_slowly(input, position.into(), literals, output)?;
            }
        }
        (whole..end).try_for_each(|position| self.report_slowly(input, position, literals, output))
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
        literals: &super::Literals,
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
        size_of_val(&*self.links) + size_of_val(&*self.lists)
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

/// Puts each spelling in the one of eight classes whose share of all inputs grows least by it.
fn classify(spellings: &[Spelling]) -> [[[u8; 16]; 2]; DEPTH] {
    type Class = [[u16; 2]; DEPTH];
    let size = |class: &Class| {
        class.as_flattened().iter().map(|halves| halves.count_ones()).product::<u32>()
    };
    let mut classes = [Class::default(); 8];
    let mut shortest_first = spellings.to_vec();
    shortest_first.sort_by_key(|spelling| spelling.bytes.iter().flatten().count());
    for spelling in shortest_first {
        let halves = spelling
            .bytes
            .map(|byte| byte.map_or([u16::MAX; 2], |byte| [1 << (byte & 15), 1 << (byte >> 4)]));
        let joined = |class: &Class| -> Class {
            from_fn(|at| from_fn(|half| class[at][half] | halves[at][half]))
        };
        if let Some(class) =
            classes.iter_mut().min_by_key(|class| size(&joined(class)) - size(class))
        {
            *class = joined(class);
        }
    }
    let having = |at: usize, half: usize, value: usize| {
        classes.iter().rfold(0, |bits, class| bits << 1 | (class[at][half] >> value & 1) as u8)
    };
    from_fn(|at| from_fn(|half| from_fn(|value| having(at, half, value))))
}
