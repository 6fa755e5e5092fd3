//! The descriptions of text: its language, its encoding and its lines.

use std::io::Write;

use memchr::{memchr, memchr_iter};

use super::push;
use crate::text::starts_with_caseless;

/// How much is read of a file that has no signature.
const SAMPLE: usize = 1024;
/// Lines longer than this are remarked on.
const LONG_LINE: usize = 300;

/// Languages, by how a text starts, in any case.
const OPENINGS: &[(&str, &str)] = &[
    ("<?php", "PHP script, "),
    ("<?xml version=\"1.0\"", "XML 1.0 document, "),
    ("<?xml", "XML document, "),
    ("@echo off", "DOS batch file, "),
    ("[InternetShortcut]", "MS Windows 95 Internet shortcut text, "),
];

/// Languages, by what the first line has after `#!`.
const INTERPRETERS: &[(&str, &str)] = &[
    ("/bin/sh", "POSIX shell script, "),
    ("bash", "Bourne-Again shell script, "),
    ("python", "Python script, "),
    ("perl", "Perl script text executable, "),
    ("ruby", "Ruby script, "),
    ("node", "Node.js script executable, "),
    ("php", "PHP script, "),
];

const HTML_TAGS: &[&str] =
    &["!doctype html", "html", "head", "title", "script", "style", "table", "a href="];

/// Appends the description of a text, or `data` if the file is none.
pub(super) fn describe(content: &[u8], out: &mut Vec<u8>) {
    let sample = &content[..content.len().min(SAMPLE)];
    let (encoding, text) = match sample {
        [0xff, 0xfe, ..] => return push(out, "Unicode text, UTF-16, little-endian text"),
        [0xfe, 0xff, ..] => return push(out, "Unicode text, UTF-16, big-endian text"),
        // Without an early exit, this compiles to vector code.
        _ if sample.iter().fold(false, |found, &byte| found | is_binary(byte)) => {
            return push(out, "data");
        }
        [0xef, 0xbb, 0xbf, text @ ..] => ("Unicode text, UTF-8 (with BOM) text", text),
        _ => (encoding(sample), sample),
    };
    if let Some(name) = standalone_name(text) {
        return push(out, name);
    }
    let is_script = describe_language(text, out);
    push(out, encoding);
    if is_script {
        push(out, " executable");
    }
    describe_lines(text, out);
}

fn is_binary(byte: u8) -> bool {
    (byte < 7) | (byte > b'\r') & (byte < b' ') & (byte != 0x1a) & (byte != 0x1b) | (byte == 0x7f)
}

fn encoding(text: &[u8]) -> &'static str {
    if text.is_ascii() {
        "ASCII text"
    } else if str::from_utf8(text).err().is_none_or(|error| error.error_len().is_none()) {
        "Unicode text, UTF-8 text"
    } else if text.iter().any(|byte| (0x80..0xa0).contains(byte)) {
        "Non-ISO extended-ASCII text"
    } else {
        "ISO-8859 text"
    }
}

/// The name of a format that is described without its encoding.
fn standalone_name(text: &[u8]) -> Option<&'static str> {
    match text.trim_ascii() {
        [b'{', b'"', .., b'}'] | [b'[', b'{' | b'"', .., b']'] => Some("JSON text data"),
        _ if text.starts_with(b"<svg") || text.starts_with(b"<?xml") && has_tag(text, &["svg"]) => {
            Some("SVG Scalable Vector Graphics image")
        }
        _ => None,
    }
}

/// Says whether the text names its interpreter.
fn describe_language(text: &[u8], out: &mut Vec<u8>) -> bool {
    if let Some(rest) = text.strip_prefix(b"#!") {
        let command = rest[..memchr(b'\n', rest).unwrap_or(rest.len())].trim_ascii();
        let is_named = |name: &str| memchr::memmem::find(command, name.as_bytes()).is_some();
        match INTERPRETERS.iter().find(|(name, _)| is_named(name)) {
            Some((_, language)) => push(out, language),
            None => out.extend([b"a ", command, b" script, "].into_iter().flatten()),
        }
        return true;
    }
    match OPENINGS.iter().find(|(opening, _)| starts_with_caseless(text, opening.as_bytes())) {
        Some((_, language)) => push(out, language),
        None if has_tag(text, HTML_TAGS) => push(out, "HTML document, "),
        None => {}
    }
    false
}

fn has_tag(text: &[u8], tags: &[&str]) -> bool {
    memchr_iter(b'<', text)
        .any(|at| tags.iter().any(|tag| starts_with_caseless(&text[at + 1..], tag.as_bytes())))
}

fn describe_lines(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let (mut start, mut longest, mut has_crlf, mut has_lf) = (0, 0, false, false);
    for end in memchr_iter(b'\n', text) {
        let is_crlf = text[..end].ends_with(b"\r");
        longest = longest.max(end - start - usize::from(is_crlf));
        (start, has_crlf, has_lf) = (end + 1, has_crlf | is_crlf, has_lf | !is_crlf);
    }
    longest = longest.max(text.len() - start);
    if longest > LONG_LINE {
        write!(out, ", with very long lines ({longest})").ok()?;
    }
    let terminators = match (has_crlf, has_lf) {
        (false, true) => return None,
        (false, false) => "no",
        (true, false) => "CRLF",
        (true, true) => "CRLF, LF",
    };
    write!(out, ", with {terminators} line terminators").ok()
}
