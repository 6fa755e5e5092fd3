//! Inputs that someone who knows the patterns would send to slow a matcher down.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::patterns::PatternSet;
use crate::random::Random;

/// The lengths of the fragments that are tried: around those that filters read.
const FRAGMENT_LENGTHS: [usize; 6] = [2, 3, 4, 6, 8, 16];

/// How many units of each kind are tried for a repeated input.
const UNITS: usize = 16;

#[derive(Clone, Copy)]
pub enum Place {
    First,
    Middle,
    Last,
}

impl Place {
    const ALL: [Self; 3] = [Self::First, Self::Middle, Self::Last];

    fn name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Middle => "middle",
            Self::Last => "last",
        }
    }

    /// Where a part starts that leaves `slack` bytes of a pattern over.
    fn offset(self, slack: usize) -> usize {
        match self {
            Self::First => 0,
            Self::Middle => slack / 2,
            Self::Last => slack,
        }
    }
}

/// What is taken from a pattern.
#[derive(Clone, Copy)]
pub enum Piece {
    Whole,
    NearMiss(Place),
    Fragment(Place, usize),
}

impl Piece {
    fn of(self, pattern: &[u8]) -> Vec<u8> {
        let mut bytes = pattern.to_vec();
        match self {
            Self::Whole => {}
            // Not the bit that sets the case, or a caseless pattern would still match.
            Self::NearMiss(place) => bytes[place.offset(pattern.len() - 1)] ^= 1,
            Self::Fragment(place, length) => {
                bytes.drain(..place.offset(pattern.len().saturating_sub(length)));
                bytes.truncate(length);
            }
        }
        bytes
    }
}

pub enum Input {
    /// Pieces of randomly chosen patterns, end to end: hard on caches and branch predictors.
    Varied(Piece),
    /// One unit over and over: it can hit the most crowded bucket at every step.
    Repeated(Vec<u8>),
}

impl Input {
    pub fn bytes(&self, set: &PatternSet, length: usize) -> Vec<u8> {
        match self {
            Self::Varied(piece) => {
                let mut random = Random::new(3);
                let pieces = std::iter::repeat_with(|| piece.of(&random.pick(&set.literals).bytes));
                pieces.flatten().take(length).collect()
            }
            Self::Repeated(unit) => unit.iter().copied().cycle().take(length).collect(),
        }
    }

    /// Safe in a Markdown table, whatever the patterns hold.
    pub fn describe(&self) -> String {
        const SHOWN: usize = 12;
        match self {
            Self::Varied(Piece::Whole) => "whole".into(),
            Self::Varied(Piece::NearMiss(place)) => format!("{} byte changed", place.name()),
            Self::Varied(Piece::Fragment(place, length)) => {
                format!("{} {length} bytes", place.name())
            }
            Self::Repeated(unit) => {
                let start = unit[..unit.len().min(SHOWN)].escape_ascii().to_string();
                let start = start.replace('|', r"\x7c").replace('`', r"\x60").replace(' ', r"\x20");
                let rest = if unit.len() > SHOWN {
                    format!("… ({} bytes)", unit.len())
                } else {
                    String::new()
                };
                format!("`{start}`{rest}")
            }
        }
    }
}

/// The kinds of input, each with the inputs to try.
pub fn families(set: &PatternSet) -> Vec<(&'static str, Vec<Input>)> {
    let near_misses = Place::ALL.map(Piece::NearMiss);
    let fragments =
        FRAGMENT_LENGTHS.map(|length| Place::ALL.map(|place| Piece::Fragment(place, length)));
    let fragments = fragments.as_flattened();
    let varied = |pieces: &[Piece]| pieces.iter().copied().map(Input::Varied).collect();
    let repeated = |pieces: &[Piece]| -> Vec<_> {
        pieces.iter().flat_map(|&piece| units(set, piece)).map(Input::Repeated).collect()
    };
    vec![
        ("patterns", varied(&[Piece::Whole])),
        ("near misses", varied(&near_misses)),
        ("fragments", varied(fragments)),
        ("one pattern", repeated(&[Piece::Whole])),
        ("one near miss", repeated(&near_misses)),
        ("one fragment", repeated(fragments)),
        ("one byte", (0..=u8::MAX).map(|byte| Input::Repeated(vec![byte])).collect()),
    ]
}

/// The pieces of some random patterns, and of patterns from the largest groups that look alike.
fn units(set: &PatternSet, piece: Piece) -> Vec<Vec<u8>> {
    let likeness = match piece {
        Piece::Fragment(..) => piece,
        Piece::NearMiss(Place::First) => Piece::Fragment(Place::Last, 8),
        Piece::NearMiss(_) | Piece::Whole => Piece::Fragment(Place::First, 8),
    };
    let mut groups = HashMap::new();
    for literal in &set.literals {
        groups.entry(likeness.of(&literal.bytes)).or_insert((0, &literal.bytes)).0 += 1;
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_unstable_by_key(|&(size, pattern)| (Reverse(size), pattern));
    let crowded = groups.into_iter().take(UNITS).map(|(_, pattern)| pattern);
    let mut random = Random::new(4);
    let drawn = (0..UNITS).map(|_| &random.pick(&set.literals).bytes);
    crowded.chain(drawn).map(|pattern| piece.of(pattern)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_come_from_the_place_they_name() {
        assert_eq!(
            Place::ALL.map(|place| Piece::NearMiss(place).of(b"bbb")),
            [b"cbb", b"bcb", b"bbc"]
        );
        assert_eq!(
            Place::ALL.map(|place| Piece::Fragment(place, 2).of(b"abcd")),
            [b"ab", b"bc", b"cd"]
        );
        assert_eq!(Piece::Fragment(Place::Last, 8).of(b"abcd"), b"abcd");
    }

    #[test]
    fn the_most_shared_fragment_is_tried() {
        let set = PatternSet::exact(String::new(), ["abc", "xy1", "xy2"].map(Vec::from));
        assert_eq!(units(&set, Piece::Fragment(Place::First, 2))[0], b"xy");
    }
}
