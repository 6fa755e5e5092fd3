//! Sets of literals and regexes, as the words that `kernels.cl` reads. Literals are entered in lower case,
//! and those that mind their case are compared afterwards.

mod aho_corasick;
mod filters;
mod regex;
mod trie;

pub use self::regex::MOST_REGEX_STATES;
pub(crate) use self::regex::for_regex;
use self::trie::Trie;
use crate::{DeviceError, Kernel, Tuning};

const MULTIPLIER: u32 = 0x9e37_79b1;
const TOP_BIT: u32 = 1 << 31;
const TOO_LARGE: DeviceError = DeviceError::TooLarge("a set of literals is");

/// Bytes to search for.
#[derive(Clone, Copy, Debug)]
pub struct Literal<'a> {
    /// At least one.
    pub bytes: &'a [u8],
    /// Whether ASCII letters match in either case.
    pub caseless: bool,
}

/// The first words of a table, in the kernels' order.
#[derive(Clone, Copy)]
enum Header {
    Filters,
    Records,
    Root,
    Edges,
    EdgeShift,
    Classes,
    Width,
    Rows,
    IsWide,
    FirstMatching,
    Depths,
    /// A place and a shift for each of three length classes.
    Buckets,
}

struct Words(Vec<u32>);

impl Words {
    fn new() -> Self {
        Self(vec![0; Header::Buckets as usize + 6])
    }

    fn set(&mut self, field: Header, value: usize) {
        self.0[field as usize] = value as u32;
    }

    /// Adds the part that `field` points to.
    fn part(&mut self, field: Header, words: impl IntoIterator<Item = u32>) {
        self.set(field, self.0.len());
        self.0.extend(words);
    }

    /// Adds a literal's record before the one at `next`, and gives its place. Unless the way to it
    /// `has_compared` all its bytes but for their case, it has the text to compare.
    fn record(&mut self, (id, literal): (usize, &Literal), next: u32, has_compared: bool) -> u32 {
        let is_proven = has_compared
            && (literal.caseless || !literal.bytes.iter().any(u8::is_ascii_alphabetic));
        let at = self.0.len() as u32;
        self.0.extend([
            id as u32 | if literal.caseless { TOP_BIT } else { 0 },
            literal.bytes.len() as u32,
            if is_proven { 0 } else { at + 4 },
            next,
        ]);
        if !is_proven {
            self.0.extend(packed(&if literal.caseless {
                literal.bytes.to_ascii_lowercase()
            } else {
                literal.bytes.to_vec()
            }));
        }
        at
    }
}

fn packed(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.chunks(4).map(|four| four.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)))
}

fn packed_pairs(halves: &[u32]) -> impl Iterator<Item = u32> {
    halves.chunks(2).map(|two| two.iter().rfold(0, |word, &half| word << 16 | half))
}

/// The shift that takes a hash to one of at least `slots` slots.
fn shift_for(slots: usize) -> u32 {
    u32::BITS - slots.max(2).next_power_of_two().ilog2()
}

pub(crate) fn for_literals(
    literals: &[Literal],
    tuning: &Tuning,
    most_words: usize,
) -> Result<Vec<u32>, DeviceError> {
    assert!(literals.iter().all(|literal| !literal.bytes.is_empty()));
    let mut words = Words::new();
    match tuning.kernel {
        Kernel::AhoCorasick => {
            aho_corasick::write(&mut words, &Trie::new(literals)?, literals, most_words)?
        }
        Kernel::Pfac | Kernel::Hybrid => Trie::new(literals)?.write(&mut words, literals),
        Kernel::Dfc => filters::write_buckets(&mut words, literals),
    }
    if tuning.kernel.has_filters() {
        words.part(Header::Filters, filters::build(literals, tuning.filter_bits));
    }
    Some(words.0).filter(|words| words.len() <= most_words).ok_or(TOO_LARGE)
}

/// Moves a table's filters, which are its last part, to the end of an image's words.
pub(crate) fn move_filters(table: &mut Vec<u32>, image: &mut Vec<u32>) {
    let start = std::mem::replace(&mut table[Header::Filters as usize], image.len() as u32);
    image.extend(table.drain(start as usize..));
}
