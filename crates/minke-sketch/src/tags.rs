//! Finds a hash among a few, by comparing 32 tags of 16 bits at once.

use crate::prefetch::prefetch;

const GROUP: usize = 32;

/// Up to 32 hashes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tags {
    tags: [u16; GROUP],
    hashes: [u64; GROUP],
    /// A bit for each that is in use. They are the first ones.
    used: u32,
}

impl Tags {
    pub fn len(&self) -> usize {
        self.used.trailing_ones() as usize
    }

    /// Fetches the hash at the place where this one most likely is, and gives that place. It has no branch to mispredict.
    #[inline]
    pub fn prefetch(&self, hash: u64) -> usize {
        let alike = compare(&self.tags, hash as u16) & self.used;
        let index = alike.trailing_zeros() as usize % GROUP;
        prefetch(&self.hashes[index]);
        index
    }

    #[inline]
    pub fn find(&self, hash: u64) -> Option<usize> {
        let mut alike = compare(&self.tags, hash as u16) & self.used;
        while alike != 0 {
            let index = alike.trailing_zeros() as usize;
            if self.hashes[index] == hash {
                return Some(index);
            }
            alike &= alike - 1;
        }
        None
    }

    /// Replaces a hash, or with the index of none adds one.
    #[inline]
    pub fn set(&mut self, index: usize, hash: u64) {
        (self.tags[index], self.hashes[index]) = (hash as u16, hash);
        self.used |= 1 << index;
    }

    pub fn truncate(&mut self, length: usize) {
        self.used &= ((1_u64 << length) - 1) as u32;
    }
}

/// Any fixed number of hashes.
#[derive(Clone, Debug)]
pub(crate) struct TagList(Box<[Tags]>);

impl TagList {
    pub fn bytes(capacity: usize) -> usize {
        capacity.div_ceil(GROUP) * size_of::<Tags>()
    }

    pub fn new(capacity: usize) -> Self {
        Self(vec![Tags::default(); capacity.div_ceil(GROUP)].into())
    }

    #[inline]
    pub fn find(&self, hash: u64) -> Option<usize> {
        self.0.iter().enumerate().find_map(|(group, tags)| Some(GROUP * group + tags.find(hash)?))
    }

    pub fn get(&self, index: usize) -> u64 {
        self.0[index / GROUP].hashes[index % GROUP]
    }

    pub fn set(&mut self, index: usize, hash: u64) {
        self.0[index / GROUP].set(index % GROUP, hash);
    }
}

/// Sets a bit for each equal tag.
#[cfg(target_arch = "x86_64")]
#[inline]
fn compare(tags: &[u16; GROUP], tag: u16) -> u32 {
    use std::arch::x86_64::*;
    // SAFETY: every x86-64 has SSE2, and the four loads cover the array.
    unsafe {
        let equal = |at: usize| {
            _mm_cmpeq_epi16(
                _mm_loadu_si128(tags.as_ptr().add(at).cast()),
                _mm_set1_epi16(tag as i16),
            )
        };
        let half = |at: usize| _mm_movemask_epi8(_mm_packs_epi16(equal(at), equal(at + 8))) as u32;
        half(0) | half(16) << 16
    }
}

#[cfg(target_arch = "aarch64")]
#[inline]
fn compare(tags: &[u16; GROUP], tag: u16) -> u32 {
    use std::arch::aarch64::*;
    // SAFETY: every AArch64 has NEON, and the four loads cover the array.
    unsafe {
        let places = vcreate_u8(0x8040_2010_0804_0201);
        let equal =
            |at: usize| vmovn_u16(vceqq_u16(vld1q_u16(tags.as_ptr().add(at)), vdupq_n_u16(tag)));
        u32::from_le_bytes([0, 8, 16, 24].map(|at| vaddv_u8(vand_u8(equal(at), places))))
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn compare(tags: &[u16; GROUP], tag: u16) -> u32 {
    tags.iter().rfold(0, |bits, &other| bits << 1 | u32::from(other == tag))
}

#[cfg(test)]
mod tests {
    use super::Tags;

    #[test]
    fn it_finds_what_a_plain_search_does_among_equal_tags() {
        let hashes = Vec::from_iter((0..32_u64).map(|nth| (nth << 32) | (nth % 3 * 0x7fff)));
        let mut tags = Tags::default();
        hashes.iter().enumerate().for_each(|(index, &hash)| tags.set(index, hash));
        for length in (0..=32).rev() {
            tags.truncate(length);
            for &hash in hashes.iter().chain(&[99 << 32]) {
                assert_eq!(
                    tags.find(hash),
                    hashes[..length].iter().position(|&other| other == hash)
                );
            }
        }
    }
}
