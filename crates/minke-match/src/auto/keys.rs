//! Chooses each pattern's two keys: the stretches of it that input is least likely to contain.
//!
//! Two things hint at what input is full of. Some bytes are common everywhere. And what many
//! patterns share is usually what the traffic they were written for has too; avoiding that also
//! keeps buckets short.

use super::runs;
use super::shape::{MIN_KEYED, Shape};
use crate::Pattern;
use crate::pattern::fold_case;
use crate::verify::load;

/// Keys are sought this far into a pattern.
pub(super) const REACH: usize = 96;
/// Of a larger set, a sample of about this many patterns is counted.
const SAMPLE: usize = 200_000;

/// More than the rarity of any window.
const RUN_PENALTY: i32 = 1 << 16;

/// Text that traffic and files are full of. It counts as `BACKGROUND_WEIGHT` patterns.
pub(super) const BACKGROUND: &[u8] = include_bytes!("background.txt");
const BACKGROUND_WEIGHT: u16 = 64;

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

    /// Whether its first four bytes could be found inside a run of one byte.
    pub(super) fn starts_with_run(self, patterns: &[Pattern]) -> bool {
        let pattern = patterns[self.pattern as usize];
        runs::is_run(Pattern { bytes: &pattern.bytes[self.offset.into()..][..4], ..pattern })
    }

    pub(super) fn word(self, patterns: &[Pattern]) -> u64 {
        load(patterns[self.pattern as usize].bytes, self.offset.into())
    }
}

/// Two keys for each pattern that is neither tiny nor a run. Their samples are an odd distance apart.
pub(super) fn choose(patterns: &[Pattern]) -> Vec<Key> {
    let census = Census::new(patterns);
    let mut keys = Vec::with_capacity(2 * patterns.len());
    let mut sums = Vec::new();
    let keyed = |pattern: &Pattern| pattern.bytes.len() >= MIN_KEYED && !runs::covers(*pattern);
    for (index, pattern) in (0..).zip(patterns).filter(|(_, pattern)| keyed(pattern)) {
        let bytes = front(pattern.bytes);
        // For samples at even and at odd offsets.
        let mut best: [Option<(i32, Key)>; 2] = [None; 2];
        // Narrower shapes are tried until one avoids the runs that input is full of.
        for shape in Shape::ALL.into_iter().rev().filter(|shape| shape.suits(bytes.len())) {
            census.rate_windows(bytes, shape.width(), &mut sums, |offset, rarity| {
                let key = Key { pattern: index, offset: offset as u16, shape };
                let best = &mut best[key.sample().rem_euclid(2) as usize];
                let beats_best = |merit| best.is_none_or(|(so_far, _)| merit > so_far);
                if beats_best(rarity) {
                    let merit = rarity - RUN_PENALTY * i32::from(key.starts_with_run(patterns));
                    if beats_best(merit) {
                        *best = Some((merit, key));
                    }
                }
            });
            if best.iter().all(|best| best.is_some_and(|(merit, _)| merit > -RUN_PENALTY / 2)) {
                break;
            }
        }
        keys.extend(best.into_iter().flatten().map(|(_, key)| key));
    }
    keys
}

fn front(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(REACH)]
}

/// How many patterns have each run of four bytes.
struct Census {
    counts: Vec<u16>,
    shift: u32,
}

impl Census {
    fn new(patterns: &[Pattern]) -> Self {
        let sample = || patterns.iter().step_by(patterns.len().div_ceil(SAMPLE).max(1));
        let total: usize = sample().map(|pattern| front(pattern.bytes).len()).sum();
        let bits = (4 * (total + BACKGROUND.len())).ilog2().min(20);
        let mut census = Self { counts: vec![0; 1 << bits], shift: 32 - bits };
        census.add(BACKGROUND, BACKGROUND_WEIGHT);
        for &Pattern { bytes, .. } in sample() {
            census.add(front(bytes), 1);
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
                // The first four bytes count most: keys that share them fill one word of the sieve.
                let fame_before = sums[start + 3].1;
                let first = sums[start + 4].1 - fame_before;
                rate(start, surprise - sums[start].0 - 2 * (fame - fame_before) - 4 * first);
            }
        }
    }
}

/// Roughly, in bits, how unexpected each byte is in mixed text and binary data, case aside.
pub(super) const SURPRISE: [u8; 256] = {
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
