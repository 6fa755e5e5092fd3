//! Finds a small set of patterns with no table lookups: the filter of [`nibbles`](super::nibbles)
//! looks for the rarest three bytes of each, and the patterns of a class that passes are compared.

use std::array::from_fn;

use super::keys::{BACKGROUND, REACH, SURPRISE};
use super::literals::Literals;
use super::nibbles::{CLASSES, Gram, Nibbles, WIDTH};
use super::output::{Found, Output, Stop};
use super::sweep::{Candidate, position};
use super::{Block, cost};
use crate::Pattern;
use crate::verify::load;

/// With more patterns, a class takes too long to compare.
const MOST_PATTERNS: usize = 64;
/// Above this share of positions, the candidates cost more than the sieve would.
const HIGHEST_PASS_RATE: f32 = 0.006;

#[derive(Clone)]
pub(super) struct Few {
    pub(super) filter: Nibbles,
    classes: [Box<[Member]>; CLASSES],
}

#[derive(Clone, Copy)]
struct Member {
    /// Its first bytes, and the bits of them that count.
    word: u64,
    mask: u64,
    pattern: u32,
    /// Where its three bytes start.
    offset: u8,
}

impl Few {
    /// `None` if the general plan would be faster.
    pub(super) fn if_suitable(patterns: &[Pattern]) -> Option<Self> {
        let few = (1..=MOST_PATTERNS).contains(&patterns.len()).then(|| Self::new(patterns));
        few.filter(|few| few.filter.pass_rate() < HIGHEST_PASS_RATE)
    }

    pub(super) fn new(patterns: &[Pattern]) -> Self {
        let slot = |gram: &[u8]| {
            gram.iter().fold(0, |hash, byte| hash * 37 + usize::from(byte | 0x20)) % 8191
        };
        let mut is_common = [false; 8191];
        BACKGROUND.windows(WIDTH).for_each(|gram| is_common[slot(gram)] = true);
        let rarity = |gram: &[u8]| {
            let surprise = |(at, &byte): (usize, &u8)| {
                SURPRISE[usize::from(byte)] >> u8::from(gram[..at].contains(&byte))
            };
            gram.iter().enumerate().map(surprise).sum::<u8>() + 8 * u8::from(!is_common[slot(gram)])
        };
        let (mut members, mut grams) = (Vec::new(), Vec::new());
        for (index, &pattern) in (0..).zip(patterns) {
            let windows = pattern.bytes.windows(WIDTH).take(REACH - WIDTH).enumerate();
            let offset =
                windows.max_by_key(|(_, gram)| rarity(gram)).map_or(0, |(offset, _)| offset);
            let counted = |at| pattern.bytes.get(at).map_or(0, |&byte| !pattern.ignored_bits(byte));
            let (word, mask) = (load(pattern.bytes, 0), u64::from_le_bytes(from_fn(counted)));
            members.push(Member { word, mask, pattern: index, offset: offset as u8 });
            grams.push(Gram::new(&pattern.bytes[offset..], |byte| pattern.ignored_bits(byte)));
        }
        let (filter, class_of) = Nibbles::new(&grams, 1);
        let in_class = |class| members.iter().zip(&class_of).filter(move |(_, of)| **of == class);
        Self {
            filter,
            classes: from_fn(|class| in_class(class).map(|(&member, _)| member).collect()),
        }
    }

    /// Each pattern, and the offset in it whose block reports it.
    pub(super) fn samples(&self) -> impl Iterator<Item = (u32, u8)> {
        self.classes.iter().flatten().map(|member| (member.pattern, member.offset))
    }

    #[inline(always)]
    pub(super) fn examine(
        &self,
        block: Block,
        candidates: &[Candidate],
        literals: &Literals,
        output: &mut Output,
    ) -> Result<(), Stop> {
        for sample in candidates.iter().map(|&candidate| block.start + position(candidate)) {
            let mut classes = self.filter.classes(load(block.haystack, sample));
            while classes != 0 {
                let members = &self.classes[classes.trailing_zeros() as usize];
                classes &= classes - 1;
                output.spent += members.len();
                for member in members {
                    let Some(start) = sample.checked_sub(member.offset.into()) else { continue };
                    if (load(block.haystack, start) ^ member.word) & member.mask != 0 {
                        continue;
                    }
                    let length = literals.length(member.pattern);
                    let occurs = if length > size_of::<u64>() {
                        output.spent += cost::PROBE + length / 8;
                        literals.occurs_at(member.pattern, block.haystack, start)
                    } else {
                        start + length <= block.haystack.len()
                    };
                    output.reserve(1)?.push_if(
                        occurs,
                        Found::new(member.pattern, start.wrapping_sub(block.start)),
                    );
                }
            }
        }
        Ok(())
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.filter.memory_usage()
            + self.classes.iter().map(|members| size_of_val(&**members)).sum::<usize>()
    }
}
