//! Chooses each pattern's two keys: the stretches of it that input is least likely to contain.
//!
//! Two things hint at what input is full of. Some bytes are common everywhere. And what many
//! patterns share is usually what the traffic they were written for has too; avoiding that also
//! keeps buckets short.

use super::shape::{MIN_KEYED, Shape};
use crate::Pattern;
use crate::pattern::fold_case;
use crate::verify::load;

/// Keys are sought this near to either end of a pattern.
const REACH: usize = 96;
/// And no further from its start than an entry can record.
const MAX_OFFSET: usize = i16::MAX as usize - 16;
/// Of a larger set, a sample of about this many patterns is counted.
const SAMPLE: usize = 200_000;

/// Text that traffic and files are full of. It counts as `BACKGROUND_WEIGHT` patterns.
const BACKGROUND: &[u8] = include_bytes!("background.txt");

#[derive(Clone, Copy, Debug)]
pub(super) struct Key {
    pub(super) pattern: u32,
    /// Where it starts in the pattern.
    pub(super) offset: u16,
    pub(super) shape: Shape,
}

impl Key {
    /// Where the sample is in the pattern. It may be one byte before its start.
    pub(super) fn sample(self) -> isize {
        self.offset as isize - self.shape.lead() as isize
    }

    pub(super) fn hash(self, patterns: &[Pattern]) -> u64 {
        self.shape.hash(load(patterns[self.pattern as usize].bytes, self.offset.into()))
    }
}

pub(super) fn tunable(name: &str, default: i32) -> i32 {
    std::env::var(name).ok().map_or(default, |value| value.parse().unwrap())
}

/// Two keys for each pattern of four bytes or more, whose samples are an odd distance apart.
pub(super) fn choose(patterns: &[Pattern]) -> Vec<Key> {
    let census = Census::new(patterns);
    let mut keys = Vec::with_capacity(2 * patterns.len());
    let mut sums = Vec::new();
    for (index, &Pattern { bytes, .. }) in (0..).zip(patterns) {
        let shape = Shape::for_length(bytes.len());
        if bytes.len() == MIN_KEYED {
            keys.extend([Shape::Early, shape].map(|shape| Key {
                pattern: index,
                offset: 0,
                shape,
            }));
        } else if bytes.len() > MIN_KEYED {
            let end = bytes.len().min(MAX_OFFSET);
            let stretches =
                if end > 2 * REACH { [0..REACH, end - REACH..end] } else { [0..end, 0..0] };
            let mut best = [(i32::MIN, 0); 2];
            for stretch in stretches {
                census.rate_windows(
                    &bytes[stretch.clone()],
                    shape.width(),
                    &mut sums,
                    |offset, rarity| {
                        let offset = stretch.start + offset;
                        if rarity > best[offset % 2].0 {
                            best[offset % 2] = (rarity, offset as u16);
                        }
                    },
                );
            }
            keys.extend(best.map(|(_, offset)| Key { pattern: index, offset, shape }));
        }
    }
    keys
}

/// How many patterns have each run of four bytes.
struct Census {
    counts: Vec<u16>,
    shift: u32,
    lambda: i32,
    mu: i32,
}

impl Census {
    fn new(patterns: &[Pattern]) -> Self {
        let sample = || patterns.iter().step_by(patterns.len().div_ceil(SAMPLE).max(1));
        let total: usize = sample().map(|pattern| pattern.bytes.len().min(2 * REACH)).sum();
        let bits = (4 * (total + BACKGROUND.len())).ilog2().min(20);
        let mut census = Self {
            counts: vec![0; 1 << bits],
            shift: 32 - bits,
            lambda: tunable("LAMBDA", 4),
            mu: tunable("MU", 2),
        };
        census.add(BACKGROUND, tunable("BG", 64) as u16);
        for &Pattern { bytes, .. } in sample() {
            let (front, rest) = bytes.split_at(bytes.len().min(2 * REACH));
            census.add(front, 1);
            census.add(&rest[rest.len().saturating_sub(REACH)..], 1);
        }
        census
    }

    fn add(&mut self, bytes: &[u8], weight: u16) {
        for &gram in bytes.array_windows() {
            let slot = self.slot(gram);
            self.counts[slot] = self.counts[slot].saturating_add(weight);
        }
    }

    fn slot(&self, gram: [u8; 4]) -> usize {
        let folded = fold_case(u32::from_le_bytes(gram).into()) as u32;
        (folded.wrapping_mul(0x9e37_79b1) >> self.shift) as usize
    }

    /// Gives the offset and the rarity of each window of `width` bytes.
    fn rate_windows(
        &self,
        bytes: &[u8],
        width: usize,
        sums: &mut Vec<(i32, i32)>,
        mut rate: impl FnMut(usize, i32),
    ) {
        sums.clear();
        sums.push((0, 0));
        let (mut surprise, mut fame) = (0, 0);
        for (at, &byte) in bytes.iter().enumerate() {
            let repeats = (at >= 1 && bytes[at - 1] == byte) || (at >= 2 && bytes[at - 2] == byte);
            surprise += i32::from(SURPRISE[usize::from(byte)] >> u8::from(repeats));
            if let Some(&gram) = bytes[..=at].last_chunk() {
                fame += (self.counts[self.slot(gram)] | 1).ilog2() as i32;
            }
            sums.push((surprise, fame));
            if let Some(start) = (at + 1).checked_sub(width) {
                rate(
                    start,
                    self.mu * (surprise - sums[start].0) - self.lambda * (fame - sums[start + 3].1),
                );
            }
        }
    }
}

/// Roughly, in bits, how unexpected each byte is in mixed text and binary data, case aside.
const SURPRISE: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = match (byte as u8).to_ascii_lowercase() {
            0 => 2,
            b' ' | 0xff => 3,
            b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' | b'0' => 4,
            b'j' | b'k' | b'q' | b'x' | b'z' => 7,
            b'a'..=b'z' | b'\r' | b'\n' | b'\t' | b'.' | b'/' | b'"' | 1 => 5,
            b'1'..=b'9' | b'-' | b':' | b'=' | b'<' | b'>' | b',' | b';' | b'(' | b')' | 2..=4 => 6,
            b'!'..=b'~' => 7,
            _ => 9,
        };
        byte += 1;
    }
    table
};
