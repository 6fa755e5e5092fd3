//! The steps that judge the structure of some bytes.

use std::net::Ipv4Addr;

use minke_proto::BerHeader;
use minke_rules::model::{Asn1, Entropy};

use crate::transform::stretch;

/// The most elements that `asn1` looks at.
const ELEMENT_LIMIT: usize = 256;
/// The longest decimal real number that old decoders had room for.
const REAL_LIMIT: u64 = 256;
const BIT_STRING: u8 = 0x03;
const REAL: u8 = 0x09;

pub(super) fn has_entropy(test: &Entropy, bytes: &[u8]) -> bool {
    let bytes = stretch(bytes, test.offset as usize, test.length);
    let mut counts = [0_u32; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares = counts
        .iter()
        .filter(|&&count| count > 0)
        .map(|&count| f64::from(count) / bytes.len() as f64);
    let bits: f64 = shares.map(|share| -share * share.log2()).sum();
    !bytes.is_empty() && test.value.holds((bits * Entropy::UNITS).round() as u64)
}

/// Walks the elements in order, into each that is constructed.
pub(super) fn has_asn1_fault(test: &Asn1, bytes: &[u8], cursor: usize) -> bool {
    let origin = if test.relative { cursor } else { 0 };
    let mut at = origin.saturating_add_signed(test.offset as isize);
    for _ in 0..ELEMENT_LIMIT {
        let Some(header) = bytes.get(at..).and_then(BerHeader::read) else { break };
        at += header.size;
        let (length, first) = (header.length.unwrap_or(0), bytes.get(at).copied());
        let is_faulty = match (header.identifier, first) {
            (BIT_STRING, Some(unused)) => {
                test.bitstring_overflow
                    && length > 0
                    && u64::from(unused) > length.saturating_mul(8)
            }
            (REAL, Some(form)) => test.double_overflow && form & 0xc0 == 0 && length > REAL_LIMIT,
            _ => false,
        };
        if is_faulty || test.oversize_length.is_some_and(|most| length > most.into()) {
            return true;
        }
        if !header.is_constructed() {
            at = at.saturating_add(usize::try_from(length).unwrap_or(usize::MAX));
        }
    }
    false
}

/// Where the content of the element at `cursor` starts and ends, if it has this identifier.
pub(super) fn element(
    bytes: &[u8],
    cursor: usize,
    identifier: u8,
) -> Option<(usize, Option<usize>)> {
    let header =
        BerHeader::read(&bytes[cursor..]).filter(|header| header.identifier == identifier)?;
    let start = cursor + header.size;
    let end = header.length.and_then(|length| start.checked_add(length.try_into().ok()?));
    Some((start, end.filter(|&end| end <= bytes.len())))
}

/// Whether `argument` starts like `10,0,0,1,` with another address than `sender`.
pub(super) fn is_bounce(argument: &[u8], sender: Option<Ipv4Addr>) -> bool {
    let mut numbers = argument.splitn(5, |&byte| byte == b',');
    let octets = [(); 4].map(|()| str::from_utf8(numbers.next()?.trim_ascii()).ok()?.parse().ok());
    let [Some(a), Some(b), Some(c), Some(d)] = octets else { return false };
    numbers.next().is_some() && sender.is_some_and(|sender| sender != Ipv4Addr::new(a, b, c, d))
}
