//! The upgrade from HTTP/1.1 (RFC 7540, section 3.2).
//!
//! The request that asked for it is answered as stream 1. So the parser of HTTP/1 hands on that
//! request in the form that HTTP/2 would have given it, and the client's own preface comes after.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::PREFACE;
use super::frame::{END_HEADERS, END_STREAM, HEADERS};
use super::hpack::push_string;

/// A preface and a `HEADERS` frame that say what a head of HTTP/1 says.
pub(crate) fn restate(method: &[u8], target: &[u8], header_lines: &[u8]) -> Vec<u8> {
    let headers = header_lines.split(|&byte| byte == b'\n').filter_map(|line| {
        let colon = memchr::memchr(b':', line)?;
        let (name, value) = (line[..colon].trim_ascii(), line[colon + 1..].trim_ascii());
        Some((if name.eq_ignore_ascii_case(b"host") { &b":authority"[..] } else { name }, value))
    });
    let mut block = Vec::new();
    for (name, value) in [(&b":method"[..], method), (b":path", target)].into_iter().chain(headers)
    {
        block.push(0);
        push_string(&mut block, name);
        push_string(&mut block, value);
    }
    let length = (block.len() as u32).to_be_bytes();
    [PREFACE, &length[1..], &[HEADERS, END_HEADERS | END_STREAM, 0, 0, 0, 1], &block].concat()
}

/// The payload of the `SETTINGS` frame that a value of `HTTP2-Settings` stands for.
pub(super) fn settings(value: &[u8]) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(value.split(|&byte| byte == b'=').next()?).ok()
}
