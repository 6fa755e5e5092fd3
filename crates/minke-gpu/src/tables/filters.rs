//! DFC's filters, arranged as in S-PATCH, and its hash tables by length.

use super::{Header, Literal, MULTIPLIER, Words, packed, shift_for};

const PAIR_BITS: usize = 1 << 16;

/// The first two words of a literal, in lower case.
fn start_of(literal: &Literal) -> [u32; 2] {
    let lower = literal.bytes[..literal.bytes.len().min(8)].to_ascii_lowercase();
    let mut words = packed(&lower);
    [(); 2].map(|()| words.next().unwrap_or(0))
}

/// A direct filter on two bytes for literals under four, and then a hashed one on four bytes for the rest.
pub(super) fn build(literals: &[Literal], hash_bits: u32) -> Vec<u32> {
    let mut words = vec![0; (PAIR_BITS + (1 << hash_bits)) / 32];
    let mut set = |bit: u32| words[bit as usize / 32] |= 1 << (bit % 32);
    for literal in literals {
        match (literal.bytes.len(), start_of(literal)) {
            (1, [first, _]) => (0..256).for_each(|second| set(first | second << 8)),
            (2 | 3, [first, _]) => set(first & 0xffff),
            (_, [first, _]) => {
                set(PAIR_BITS as u32 + (first.wrapping_mul(MULTIPLIER) >> (u32::BITS - hash_bits)))
            }
        }
    }
    words
}

/// Literals of 1 to 3, of 4 to 7 and of more bytes, by their first 1, 4 and 8.
pub(super) fn write_buckets(words: &mut Words, literals: &[Literal]) {
    for (class, lengths) in [1..4, 4..8, 8..usize::MAX].into_iter().enumerate() {
        let members = || {
            literals
                .iter()
                .enumerate()
                .filter(|(_, literal)| lengths.contains(&literal.bytes.len()))
        };
        let shift = shift_for(2 * members().count());
        let mut buckets = vec![0; 1 << (u32::BITS - shift)];
        for member in members() {
            let [first, second] = start_of(member.1);
            let key =
                [first & 0xff, first, first.wrapping_mul(MULTIPLIER).wrapping_add(second)][class];
            let bucket = &mut buckets[(key.wrapping_mul(MULTIPLIER) >> shift) as usize];
            *bucket = words.record(member, *bucket, false);
        }
        let (at, place) = (Header::Buckets as usize + 2 * class, words.0.len() as u32);
        words.0[at..at + 2].copy_from_slice(&[place, shift]);
        words.0.extend(buckets);
    }
}
