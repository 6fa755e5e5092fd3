//! One seeded hash of a key gives its owner, its tag and its cell in every row. Keys that share all 64 bits count as one.

use std::hash::{Hash, Hasher};

/// Digits of pi.
const SALTS: [u64; 4] =
    [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7345, 0xa409_3822_299f_31d1, 0x082e_fa98_ec4e_6c89];

#[inline]
fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

struct Folder {
    state: u64,
    seed: u64,
}

impl Hasher for Folder {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|word| self.write_u64(u64::from_le_bytes(*word)));
        self.write_u64(rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)));
    }

    #[inline]
    fn write_u16(&mut self, word: u16) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.state = fold(self.state ^ word, SALTS[1] ^ self.seed << 1);
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    #[inline]
    fn finish(&self) -> u64 {
        fold(self.state, SALTS[2])
    }
}

#[inline]
pub(crate) fn hash_of(key: &(impl Hash + ?Sized), seed: u64) -> u64 {
    let mut folder = Folder { state: seed ^ SALTS[0], seed };
    key.hash(&mut folder);
    folder.finish()
}

/// One of `count`, by the hash's high bits.
#[inline]
pub(crate) fn owner_of(hash: u64, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> 64) as usize
}

/// The index of a key's cell in each row, by double hashing (Kirsch and Mitzenmacher).
#[inline]
pub(crate) fn cells_of(hash: u64, depth: usize, width: usize) -> impl Iterator<Item = usize> {
    let mixed = fold(hash, SALTS[3]);
    let (first, step) = (mixed as u32, (mixed >> 32) as u32);
    (0..depth).map(move |row| {
        row * width
            + ((u64::from(first.wrapping_add(step.wrapping_mul(row as u32))) * width as u64) >> 32)
                as usize
    })
}
