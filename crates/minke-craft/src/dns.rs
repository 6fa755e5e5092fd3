//! DNS messages.

use std::net::IpAddr;

use crate::length_prefixed;

/// The record type of an IPv4 address.
pub const A: u16 = 1;
/// The record type of text.
pub const TXT: u16 = 16;
/// The record type of an IPv6 address.
pub const AAAA: u16 = 28;

const INTERNET_CLASS: u16 = 1;

/// A recursive query for one name.
pub fn query(id: u16, name: &str, record_type: u16) -> Vec<u8> {
    message([id, 0x0100, 1, 0, 0, 0], name, record_type)
}

/// The answer that `name` has `address`.
pub fn answer(id: u16, name: &str, address: IpAddr) -> Vec<u8> {
    match address {
        IpAddr::V4(address) => response(id, name, A, &[&address.octets()]),
        IpAddr::V6(address) => response(id, name, AAAA, &[&address.octets()]),
    }
}

/// A response with a record for each of `records`' data, or "no such name" where there is none.
pub fn response(id: u16, name: &str, record_type: u16, records: &[&[u8]]) -> Vec<u8> {
    let flags = if records.is_empty() { 0x8183 } else { 0x8180 };
    let mut bytes = message([id, flags, 1, records.len() as u16, 0, 0], name, record_type);
    for data in records {
        let pointer_to_question = 0xc00c;
        bytes.extend(
            [pointer_to_question, record_type, INTERNET_CLASS].map(u16::to_be_bytes).as_flattened(),
        );
        bytes.extend(300u32.to_be_bytes());
        bytes.extend(length_prefixed(2, data));
    }
    bytes
}

/// A message as TCP carries it.
pub fn over_tcp(message: &[u8]) -> Vec<u8> {
    length_prefixed(2, message)
}

fn message(header: [u16; 6], name: &str, record_type: u16) -> Vec<u8> {
    let mut bytes = header.map(u16::to_be_bytes).concat();
    for label in name.split_terminator('.').chain([""]) {
        bytes.extend(length_prefixed(1, label.as_bytes()));
    }
    bytes.extend([record_type, INTERNET_CLASS].map(u16::to_be_bytes).as_flattened());
    bytes
}
