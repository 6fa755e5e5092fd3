//! A request's target, and the normal form in which `http.uri` shows it.
//!
//! Every step only shortens its text, so each works in place on the tail of a part's bytes.

use std::ops::Range;

use memchr::{memchr, memchr2};

use super::best_fit::best_fit;
use crate::ProtoConfig;
use crate::text::hex_digit;

/// Splits a target into its authority, less any credentials, and all that follows.
pub(super) fn split(bytes: &[u8], target: Range<usize>) -> (Option<Range<usize>>, Range<usize>) {
    let text = &bytes[target.clone()];
    let colon = if text.starts_with(b"/") { None } else { memchr(b':', text) };
    let Some(colon) = colon else { return (None, target) };
    let after_scheme = target.start + colon + 1;
    match &text[colon + 1..] {
        [b'/', b'/', rest @ ..] if rest.first().is_some_and(|&byte| byte != b'/') => {
            let length = memchr::memchr3(b'/', b'?', b'#', rest).unwrap_or(rest.len());
            let credentials = memchr(b'@', &rest[..length]).map_or(0, |at| at + 1);
            let start = after_scheme + 2;
            (Some(start + credentials..start + length), start + length..target.end)
        }
        _ => (None, after_scheme..target.end),
    }
}

/// A target in normal form.
pub(crate) struct Normalized {
    pub range: Range<usize>,
    /// The front of `range`, without the query and the fragment.
    pub path: Range<usize>,
    /// Whether a second decoding, where one is configured, changed anything.
    pub double_encoded: bool,
}

/// Normalises the path, query and fragment in `raw`, appending to `bytes` only if they change.
pub(crate) fn normalize(
    bytes: &mut Vec<u8>,
    raw: Range<usize>,
    config: &ProtoConfig,
) -> Normalized {
    let text = &bytes[raw.clone()];
    let path_length = memchr2(b'?', b'#', text).unwrap_or(text.len());
    let (path, query) = text.split_at(path_length);
    let (plain_path, plain_query) = (is_normal(path), memchr(b'%', query).is_none());
    if plain_path && plain_query {
        let path = raw.start..raw.start + path_length;
        return Normalized { range: raw, path, double_encoded: false };
    }
    let start = bytes.len();
    let mut double_encoded = false;
    bytes.extend_from_within(raw.start..raw.start + path_length);
    if !plain_path {
        shorten(bytes, start, |path| decode(path, true));
        shorten(bytes, start, merge_separators);
        shorten(bytes, start, narrow_utf8);
        shorten(bytes, start, remove_dot_segments);
        double_encoded |=
            config.double_decode_path && shorten(bytes, start, |path| decode(path, false));
    }
    let query_start = bytes.len();
    bytes.extend_from_within(raw.start + path_length..raw.end);
    shorten(bytes, query_start, |query| decode(query, false));
    double_encoded |=
        config.double_decode_query && shorten(bytes, query_start, |query| decode(query, false));
    Normalized { range: start..bytes.len(), path: start..query_start, double_encoded }
}

/// Whether no step could change the path.
fn is_normal(path: &[u8]) -> bool {
    // Without early exits, both passes compile to vector code.
    let odd_byte = path
        .iter()
        .fold(false, |odd, &byte| odd | (byte == b'%') | (byte == b'\\') | (byte >= 0x80));
    let odd_pair = path.iter().zip(path.iter().skip(1)).fold(false, |odd, (&first, &second)| {
        odd | ((first == b'/') & ((second == b'/') | (second == b'.')))
    });
    !odd_byte && !odd_pair && !path.starts_with(b".")
}

/// Runs a step, which returns its text's new length, and says whether the text got shorter.
fn shorten(bytes: &mut Vec<u8>, start: usize, step: impl FnOnce(&mut [u8]) -> usize) -> bool {
    let end = start + step(&mut bytes[start..]);
    let shorter = end < bytes.len();
    bytes.truncate(end);
    shorter
}

/// Replaces each run of bytes with one byte. `next` gives that byte and the run's length.
fn rewrite(text: &mut [u8], mut next: impl FnMut(&[u8]) -> (u8, usize)) -> usize {
    let (mut read, mut written) = (0, 0);
    while read < text.len() {
        let (byte, length) = next(&text[read..]);
        text[written] = byte;
        read += length;
        written += 1;
    }
    written
}

/// Decodes `%41`, and `%u0041` if `wide`. A malformed escape stays as it is.
pub(super) fn decode(text: &mut [u8], wide: bool) -> usize {
    let hex = |digits: &[u8]| {
        digits.iter().try_fold(0, |value, &digit| Some(value << 4 | u32::from(hex_digit(digit)?)))
    };
    rewrite(text, |rest| {
        let escape = match rest {
            [b'%', b'u' | b'U', _, _, _, _, ..] if wide => {
                hex(&rest[2..6]).map(|code| (best_fit(code), 6))
            }
            [b'%', _, _, ..] => hex(&rest[1..3]).map(|code| (code as u8, 3)),
            _ => None,
        };
        escape.unwrap_or((rest[0], 1))
    })
}

fn merge_separators(path: &mut [u8]) -> usize {
    rewrite(path, |rest| match rest.iter().take_while(|byte| b"/\\".contains(byte)).count() {
        0 => (rest[0], 1),
        run => (b'/', run),
    })
}

/// Turns each UTF-8 sequence, overlong ones too, into one byte, and each broken one into `?`.
/// One that the path's end cuts short is dropped.
fn narrow_utf8(path: &mut [u8]) -> usize {
    let mut cut_short = false;
    let length = rewrite(path, |rest| {
        let length = match rest[0] {
            0..0x80 => return (rest[0], 1),
            // Surrogates, and code points past the last.
            0xed if rest.get(1) >= Some(&0xa0) => return (b'?', 1),
            0xf4 if rest.get(1) >= Some(&0x90) => return (b'?', 1),
            0xc0..0xe0 => 2,
            0xe0..0xf0 => 3,
            0xf0..0xf5 => 4,
            _ => return (b'?', 1),
        };
        let tail = rest[1..].iter().take(length - 1).take_while(|&&byte| byte & 0xc0 == 0x80);
        let first = (u32::from(rest[0] & (0x7f >> length)), 1);
        let (code, read) =
            tail.fold(first, |(code, read), &byte| (code << 6 | u32::from(byte & 0x3f), read + 1));
        cut_short = read < length && read == rest.len();
        (if read == length { best_fit(code) } else { b'?' }, read)
    });
    length - usize::from(cut_short)
}

/// RFC 3986, section 5.2.4, except that a dot segment at the very end leaves no slash behind.
fn remove_dot_segments(path: &mut [u8]) -> usize {
    let (mut read, mut written) = (0, 0);
    while read < path.len() {
        let skipped = match &path[read..] {
            [b'.', b'.', b'/', ..] => 3,
            [b'.', b'/', ..] => 2,
            rest @ (b"." | b".." | b"/." | b"/./") => rest.len(),
            [b'/', b'.', b'/', ..] => 2,
            rest @ (b"/.." | [b'/', b'.', b'.', b'/', ..]) => {
                written = memchr::memrchr(b'/', &path[..written]).unwrap_or(0);
                if rest.len() <= 4 { rest.len() } else { 3 }
            }
            rest => {
                let length = memchr(b'/', &rest[1..]).map_or(rest.len(), |at| at + 1);
                path.copy_within(read..read + length, written);
                written += length;
                length
            }
        };
        read += skipped;
    }
    written
}
