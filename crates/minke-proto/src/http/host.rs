//! Host names and ports, in a `Host` header or a request's target.

use std::ops::Range;

use crate::text::decimal;

/// `host[:port]`, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Authority {
    pub host: Range<usize>,
    pub port: Option<u16>,
    pub valid: bool,
}

impl Authority {
    pub fn parse(bytes: &[u8], range: Range<usize>) -> Self {
        let text = &bytes[range.clone()];
        let length = match text {
            [b'[', ..] => memchr::memchr(b']', text).map(|at| at + 1),
            _ => memchr::memchr(b':', text),
        };
        let (host, rest) = text.split_at(length.unwrap_or(text.len()));
        let host = host.trim_ascii_end();
        let port = rest
            .strip_prefix(b":")
            .and_then(|digits| u16::try_from(decimal(digits.trim_ascii())?).ok())
            .filter(|&port| port != 0);
        let valid = is_valid(host) && (rest.is_empty() || port.is_some());
        Self { host: range.start..range.start + host.len(), port, valid }
    }
}

fn is_valid(host: &[u8]) -> bool {
    if let [b'[', address @ .., b']'] = host {
        return str::from_utf8(address)
            .is_ok_and(|text| text.parse::<std::net::Ipv6Addr>().is_ok());
    }
    let is_label = |label: &[u8]| {
        (1..64).contains(&label.len())
            && label.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
    };
    host.len() < 256
        && host.strip_suffix(b".").unwrap_or(host).split(|&byte| byte == b'.').all(is_label)
}
