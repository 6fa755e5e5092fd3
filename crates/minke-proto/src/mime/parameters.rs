//! The parameters of a header, as in `attachment; filename="a.txt"`. Character sets are not converted.

use super::decoder::{Base64, QuotedPrintable};
use crate::text::{decimal, hex_digit, starts_with_caseless};

/// The value of a parameter. The encoded and continued forms of RFC 2231 go before the plain one.
pub(super) fn parameter(header: &[u8], wanted: &[u8]) -> Option<Vec<u8>> {
    let (mut plain, mut sections) = (None, Vec::new());
    for (name, value) in parameters(header).filter(|(name, _)| starts_with_caseless(name, wanted)) {
        match &name[wanted.len()..] {
            [] => plain = plain.or(Some(value)),
            [b'*'] => sections.push((0, true, value)),
            [b'*', digits @ .., b'*'] => sections.extend(decimal(digits).map(|n| (n, true, value))),
            [b'*', digits @ ..] => sections.extend(decimal(digits).map(|n| (n, false, value))),
            _ => {}
        }
    }
    if sections.is_empty() {
        return plain;
    }
    sections.sort_by_key(|&(number, ..)| number);
    let mut joined = Vec::new();
    for (number, is_encoded, value) in sections {
        match (is_encoded, number) {
            (false, _) => joined.extend(value),
            (true, 0) => {
                let after_language = value.splitn(3, |&byte| byte == b'\'').nth(2);
                push_percent_decoded(&mut joined, after_language.unwrap_or(&value));
            }
            (true, _) => push_percent_decoded(&mut joined, &value),
        }
    }
    Some(joined)
}

/// Each name, and its value without quotes.
fn parameters(mut rest: &[u8]) -> impl Iterator<Item = (&[u8], Vec<u8>)> {
    std::iter::from_fn(move || {
        let sign = memchr::memchr(b'=', rest)?;
        let name = rest[..sign].trim_ascii_end().rsplit(|byte| b"; \t".contains(byte)).next()?;
        let value;
        (value, rest) = match rest[sign + 1..].trim_ascii_start() {
            [b'"', quoted @ ..] => unquote(quoted),
            bare => {
                let (value, rest) = bare.split_at(memchr::memchr(b';', bare).unwrap_or(bare.len()));
                (value.trim_ascii_end().to_vec(), rest)
            }
        };
        Some((name, value))
    })
}

/// The text before the closing quote, and what follows it.
fn unquote(mut rest: &[u8]) -> (Vec<u8>, &[u8]) {
    let mut value = Vec::new();
    loop {
        match rest {
            [] => return (value, rest),
            [b'"', after @ ..] => return (value, after),
            // Other backslashes are meant as they are, in Windows paths.
            [b'\\', byte @ (b'"' | b'\\'), after @ ..] | [byte, after @ ..] => {
                value.push(*byte);
                rest = after;
            }
        }
    }
}

fn push_percent_decoded(out: &mut Vec<u8>, mut text: &[u8]) {
    while let Some(&byte) = text.split_off_first() {
        if byte == b'%'
            && let [high, low, after @ ..] = text
            && let Some((high, low)) = hex_digit(*high).zip(hex_digit(*low))
        {
            out.push(high << 4 | low);
            text = after;
        } else {
            out.push(byte);
        }
    }
}

/// Undoes the encoded words of RFC 2047, such as `=?utf-8?B?YQ==?=`.
pub(super) fn decode_words(mut text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    while let Some((&byte, after)) = text.split_first() {
        if let Some(after_word) = decode_word(text, &mut out) {
            // Blanks between two encoded words mean nothing.
            let next = after_word.trim_ascii_start();
            text = if next.starts_with(b"=?") { next } else { after_word };
        } else {
            out.push(byte);
            text = after;
        }
    }
    out
}

/// If `text` starts with an encoded word, appends its meaning and gives back what follows.
fn decode_word<'a>(text: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
    let mut pieces = text.strip_prefix(b"=?")?.splitn(4, |&byte| byte == b'?').skip(1);
    let (encoding, payload) = (pieces.next()?, pieces.next()?);
    let rest = pieces.next()?.strip_prefix(b"=")?;
    // A name with a fault is still the best name that there is.
    let _ = match encoding {
        b"B" | b"b" => Base64::default().decode(payload, out),
        b"Q" | b"q" => {
            let spaced: Vec<u8> =
                payload.iter().map(|&byte| if byte == b'_' { b' ' } else { byte }).collect();
            QuotedPrintable::default().decode(&spaced, out)
        }
        _ => return None,
    };
    Some(rest)
}
