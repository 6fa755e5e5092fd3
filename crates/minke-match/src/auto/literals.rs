//! The patterns' own bytes, for the last word on a match.

use crate::Pattern;
use crate::verify::load;

const ONES: u64 = u64::from_ne_bytes([1; 8]);

#[derive(Clone)]
pub(super) struct Literals {
    places: Box<[Place]>,
    /// Caseless patterns are in lower case.
    bytes: Box<[u8]>,
}

#[derive(Clone, Copy)]
struct Place {
    start: u32,
    /// Twice the length, plus one if case makes no difference.
    length_and_case: u32,
}

impl Literals {
    pub(super) fn new(patterns: &[Pattern]) -> Self {
        let mut bytes =
            Vec::with_capacity(patterns.iter().map(|pattern| pattern.bytes.len()).sum());
        let places = patterns.iter().map(|pattern| {
            let start = bytes.len();
            bytes.extend_from_slice(pattern.bytes);
            if pattern.caseless {
                bytes[start..].make_ascii_lowercase();
            }
            let has_case = !pattern.caseless && pattern.bytes.iter().any(u8::is_ascii_alphabetic);
            Place {
                start: start as u32,
                length_and_case: 2 * pattern.bytes.len() as u32 + u32::from(!has_case),
            }
        });
        Self { places: places.collect(), bytes: bytes.into() }
    }

    pub(super) fn each(&self) -> impl Iterator<Item = &[u8]> {
        self.places
            .iter()
            .map(|place| &self.bytes[place.start as usize..][..place.length_and_case as usize / 2])
    }

    #[inline(always)]
    pub(super) fn length(&self, pattern: u32) -> usize {
        self.places.get(pattern as usize).map_or(0, |place| place.length_and_case as usize / 2)
    }

    /// Whether a pattern longer than a word occurs at `start`, which may be anywhere.
    #[inline(always)]
    pub(super) fn occurs_at(&self, pattern: u32, haystack: &[u8], start: usize) -> bool {
        let place = self.places[pattern as usize];
        let length = place.length_and_case as usize / 2;
        let Some(input) = haystack.get(start..).and_then(|rest| rest.get(..length)) else {
            return false;
        };
        let bytes = &self.bytes[place.start as usize..][..length];
        let case_bits = u64::from(place.length_and_case & 1) * 0x20 * ONES;
        let difference = |at: usize| {
            let [wanted, found] = [bytes, input]
                .map(|bytes| u64::from_le_bytes(*bytes[at..].first_chunk().expect("a word")));
            (found | lower_case_letters(wanted) & case_bits) ^ wanted
        };
        // The two ends settle most patterns, with no loop.
        difference(0) | difference(length - 8) == 0
            && (8..length - 8).step_by(8).all(|at| difference(at) == 0)
    }

    /// Whether a pattern that occurs at `start` if case is ignored really does.
    #[inline(always)]
    pub(super) fn has_its_case_at(&self, pattern: u32, haystack: &[u8], start: usize) -> bool {
        let place = self.places[pattern as usize];
        let length = place.length_and_case as usize / 2;
        place.length_and_case & 1 == 1
            || if length > 8 {
                self.occurs_at(pattern, haystack, start)
            } else {
                (load(&self.bytes, place.start as usize) ^ load(haystack, start))
                    << (64 - 8 * length)
                    == 0
            }
    }

    pub(super) fn memory_usage(&self) -> usize {
        size_of_val(&*self.places) + self.bytes.len()
    }
}

/// Has bit 5 set in just those bytes that are `a` to `z`.
#[inline(always)]
fn lower_case_letters(word: u64) -> u64 {
    let low = word & (0x7f * ONES);
    let from_a = low + u64::from(0x80 - b'a') * ONES;
    let past_z = low + u64::from(0x7f - b'z') * ONES;
    (from_a & !past_z & !word) >> 2
}
