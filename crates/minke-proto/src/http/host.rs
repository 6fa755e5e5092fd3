//! Host names and ports, in a `Host` header or a request's target.

use std::ops::Range;

use super::fields::{self, Event};
use super::record::Note;
use crate::Part;
use crate::text::decimal;

/// `host[:port]`, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Authority {
    pub host: Range<usize>,
    pub port: Option<u16>,
    pub valid: bool,
    has_bad_port: bool,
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
        let has_bad_port = rest.len() > 1 && port.is_none();
        Self { host: range.start..range.start + host.len(), port, valid, has_bad_port }
    }
}

/// Sets the host buffers, and gives the port in `Host` if the target names no host itself.
pub(super) fn set_host(
    part: &mut Part,
    in_target: Option<Range<usize>>,
    header: Option<Range<usize>>,
    required: bool,
) -> Option<u16> {
    let from_target = in_target.map(|range| Authority::parse(&part.bytes, range));
    let from_header = header.clone().map(|range| Authority::parse(&part.bytes, range));
    if from_target.as_ref().is_some_and(|authority| !authority.valid) {
        part.raise(Event::RequestUriHostInvalid);
    }
    for (authority, event) in [
        (&from_target, Event::InvalidAuthorityPort),
        (&from_header, Event::InvalidServerPortInRequest),
    ] {
        if authority.as_ref().is_some_and(|authority| authority.has_bad_port) {
            part.raise(event);
        }
    }
    match &from_header {
        None if required => part.raise(Event::MissingHostHeader),
        Some(authority) if !authority.valid => part.raise(Event::RequestHeaderHostInvalid),
        _ => {}
    }
    if let (Some(target), Some(header)) = (&from_target, &from_header) {
        let same_host =
            part.bytes[target.host.clone()].eq_ignore_ascii_case(&part.bytes[header.host.clone()]);
        if !same_host || target.port.zip(header.port).is_some_and(|(one, other)| one != other) {
            part.raise(Event::HostHeaderAmbiguous);
        }
    }
    let has_target = from_target.is_some();
    let Authority { mut host, port, .. } = from_target.or(from_header)?;
    if part.bytes[host.clone()].iter().any(u8::is_ascii_uppercase) {
        host = part.write(|bytes| bytes.extend_from_within(host));
        part.bytes[host.clone()].make_ascii_lowercase();
    }
    part.set(fields::RAW_HOST, header.filter(|_| !has_target).unwrap_or(host.clone()));
    if !host.is_empty() {
        part.set(fields::HOST, host.clone());
        part.note_text(Note::Host as u8, host);
    }
    if let Some(port) = port {
        part.note_number(Note::Port as u8, port.into());
    }
    port.filter(|_| !has_target)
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
