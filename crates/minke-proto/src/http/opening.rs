//! Telling from its first few bytes whether a message starts here.

use minke_net::Direction::{self, ToClient, ToServer};

use crate::parser::{Sample, Verdict};

/// Every question here is settled within this many bytes.
const LOOKAHEAD: usize = 32;

const METHODS: &[&str] = &[
    "GET",
    "POST",
    "HEAD",
    "PUT",
    "CONNECT",
    "OPTIONS",
    "DELETE",
    "TRACE",
    "PATCH",
    "PROPFIND",
    "PROPPATCH",
    "MKCOL",
    "COPY",
    "MOVE",
    "LOCK",
    "UNLOCK",
    "CHECKOUT",
    "UNCHECKOUT",
    "CHECKIN",
    "UPDATE",
    "LABEL",
    "REPORT",
    "MKWORKSPACE",
    "MKACTIVITY",
    "MERGE",
    "INVALID",
    "VERSION-CONTROL",
    "BASELINE-CONTROL",
];

/// How much evidence a message's start needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Expectation {
    /// A message is due, and no earlier one could own these bytes.
    Due,
    /// A message may come, or more of the last one than it announced.
    Possible,
    /// The bytes are amid others that are no message.
    Unlikely,
}

pub(super) fn probe(sample: &Sample<'_>) -> Verdict {
    match known_method(sample.bytes, <[u8]>::eq_ignore_ascii_case) {
        Verdict::No => [b"HTTP/1.1", b"HTTP/1.0", b"HTTP/0.9"]
            .map(|version| fits(sample.bytes, version))
            .into_iter()
            .find(|&verdict| verdict != Verdict::No)
            .unwrap_or(Verdict::No),
        // "H" may begin either `HEAD` or `HTTP`, and both are then undecided.
        verdict => verdict,
    }
}

/// Whether a message that travels in `direction` starts with `bytes`.
pub(super) fn starts_message(
    bytes: &[u8],
    direction: Direction,
    expectation: Expectation,
) -> Verdict {
    let bytes = &bytes[..bytes.len().min(LOOKAHEAD)];
    let indent = bytes.iter().take_while(|&&byte| is_blank(byte)).count();
    let verdict = match (direction, expectation) {
        (ToServer, Expectation::Due) => word_then(&bytes[indent..], u8::is_ascii_graphic, |_| true),
        (ToServer, Expectation::Possible) => {
            match known_method(&bytes[indent..], <[u8]>::eq_ignore_ascii_case) {
                Verdict::No => word_then(&bytes[indent..], is_method_letter, starts_target),
                verdict => verdict,
            }
        }
        (ToServer, Expectation::Unlikely) => match known_method(bytes, <[u8]>::eq) {
            Verdict::Yes(_) if !bytes.starts_with(b"CONNECT") => {
                word_then(bytes, is_method_letter, starts_target)
            }
            verdict => verdict,
        },
        (ToClient, Expectation::Unlikely) => fits(bytes, b"HTTP/1.# ###"),
        (ToClient, _) => {
            let word = &bytes[indent..bytes.len().min(indent + 4)];
            match word.eq_ignore_ascii_case(&b"HTTP"[..word.len()]) {
                true if word.len() == 4 => Verdict::Yes(ToClient),
                true => Verdict::Undecided,
                false => Verdict::No,
            }
        }
    };
    match (verdict, direction, expectation) {
        _ if bytes.len() < LOOKAHEAD => verdict,
        // A method may be as long as an exploit needs.
        (Verdict::Undecided, ToServer, Expectation::Due) if indent < LOOKAHEAD => {
            Verdict::Yes(ToServer)
        }
        (Verdict::Undecided, ..) => Verdict::No,
        _ => verdict,
    }
}

pub(super) fn is_known_method(word: &[u8]) -> bool {
    METHODS.iter().any(|method| word.eq_ignore_ascii_case(method.as_bytes()))
}

pub(super) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn is_method_letter(byte: &u8) -> bool {
    matches!(byte, b'A'..=b'Z' | b'-' | b'_')
}

fn starts_target(byte: u8) -> bool {
    matches!(byte, b'/' | b'*' | b'h')
}

fn known_method(bytes: &[u8], equal: impl Fn(&[u8], &[u8]) -> bool) -> Verdict {
    let mut methods = METHODS.iter().map(|method| method.as_bytes());
    let begins = |method: &[u8]| method.get(..bytes.len()).is_some_and(|start| equal(bytes, start));
    match bytes.iter().take(LOOKAHEAD).position(|&byte| is_blank(byte)) {
        Some(end) if methods.any(|method| equal(&bytes[..end], method)) => Verdict::Yes(ToServer),
        None if methods.any(begins) => Verdict::Undecided,
        _ => Verdict::No,
    }
}

/// Looks for a word, a blank and one more byte.
fn word_then(bytes: &[u8], in_word: fn(&u8) -> bool, follows: fn(u8) -> bool) -> Verdict {
    let length = bytes.iter().take_while(|byte| in_word(byte)).count();
    match bytes[length..] {
        [] => Verdict::Undecided,
        [blank] if length > 0 && is_blank(blank) => Verdict::Undecided,
        [blank, next, ..] if length > 0 && is_blank(blank) && follows(next) => {
            Verdict::Yes(ToServer)
        }
        _ => Verdict::No,
    }
}

/// Compares the start of a response with a template, in which `#` is any digit.
fn fits(bytes: &[u8], template: &[u8]) -> Verdict {
    let agrees = |(&byte, &wanted): (&u8, &u8)| match wanted {
        b'#' => byte.is_ascii_digit(),
        _ => byte == wanted,
    };
    match bytes.iter().zip(template).all(agrees) {
        true if bytes.len() >= template.len() => Verdict::Yes(ToClient),
        true => Verdict::Undecided,
        false => Verdict::No,
    }
}
