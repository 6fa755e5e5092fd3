//! PCRE's named sets of bytes, as in the C locale.

use regex_syntax::hir::{ClassBytes, ClassBytesRange};

const DIGIT: &[(u8, u8)] = &[(b'0', b'9')];
const SPACE: &[(u8, u8)] = &[(b'\t', b'\r'), (b' ', b' ')];
const WORD: &[(u8, u8)] = &[(b'0', b'9'), (b'A', b'Z'), (b'_', b'_'), (b'a', b'z')];

pub(super) fn from_ranges(ranges: &[(u8, u8)]) -> ClassBytes {
    ClassBytes::new(ranges.iter().map(|&(first, last)| ClassBytesRange::new(first, last)))
}

/// The set that a backslash and `letter` stand for.
pub(super) fn escaped(letter: u8) -> Option<ClassBytes> {
    let mut class = from_ranges(match letter.to_ascii_lowercase() {
        b'd' => DIGIT,
        b's' => SPACE,
        b'w' => WORD,
        b'h' => &[(b'\t', b'\t'), (b' ', b' '), (0xa0, 0xa0)],
        b'v' => &[(b'\n', b'\r'), (0x85, 0x85)],
        _ => return None,
    });
    if letter.is_ascii_uppercase() {
        class.negate();
    }
    Some(class)
}

/// The set that `[:name:]` stands for.
pub(super) fn posix(name: &[u8]) -> Option<ClassBytes> {
    Some(from_ranges(match name {
        b"alnum" => &[(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')],
        b"alpha" => &[(b'A', b'Z'), (b'a', b'z')],
        b"ascii" => &[(0, 0x7f)],
        b"blank" => &[(b'\t', b'\t'), (b' ', b' ')],
        b"cntrl" => &[(0, 0x1f), (0x7f, 0x7f)],
        b"digit" => DIGIT,
        b"graph" => &[(b'!', b'~')],
        b"lower" => &[(b'a', b'z')],
        b"print" => &[(b' ', b'~')],
        b"punct" => &[(b'!', b'/'), (b':', b'@'), (b'[', b'`'), (b'{', b'~')],
        b"space" => SPACE,
        b"upper" => &[(b'A', b'Z')],
        b"word" => WORD,
        b"xdigit" => &[(b'0', b'9'), (b'A', b'F'), (b'a', b'f')],
        _ => return None,
    }))
}
