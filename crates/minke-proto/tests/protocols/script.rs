//! A scripted flow as bytes. The tests save theirs as seeds, and `fuzz/` reads them back.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use minke_net::Direction;

use crate::harness::Step;

/// It stands between pieces. Unlike a length, it lets a piece grow and shrink.
pub const SEPARATOR: &[u8] = b"\xfe\xedPK";

/// The server's port and the steps.
#[allow(dead_code, reason = "only the fuzzer reads")]
pub fn read(bytes: &[u8]) -> Option<(u16, Vec<Step>)> {
    let (&[high, low, transport], rest) = bytes.split_first_chunk()?;
    let step = |piece: &[u8]| {
        let (&kind, bytes) = piece.split_first()?;
        let direction = Direction::BOTH[usize::from(kind & 1)];
        match (kind >> 1, bytes) {
            (1, &[length, ..]) if transport & 1 == 0 => {
                Some(Step::Gap(direction, 1 + u64::from(length).pow(2)))
            }
            (2, _) if transport & 1 == 0 => Some(Step::End(direction)),
            (_, []) => None,
            _ if transport & 1 == 0 => Some(Step::Bytes(direction, bytes.into())),
            _ => Some(Step::Datagram(direction, bytes.into())),
        }
    };
    // TCP delivers nothing after an end.
    let mut has_ended = [false; 2];
    let is_possible = |step: &Step| {
        let (Step::Bytes(to, _) | Step::Datagram(to, _) | Step::Gap(to, _) | Step::End(to)) = *step;
        let ended = &mut has_ended[to as usize];
        !std::mem::replace(ended, *ended || matches!(step, Step::End(_)))
    };
    Some((
        u16::from_be_bytes([high, low]),
        pieces(rest).filter_map(step).filter(is_possible).collect(),
    ))
}

pub fn pieces(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memmem::find(bytes, SEPARATOR).unwrap_or(bytes.len());
        let piece = (!bytes.is_empty()).then_some(&bytes[..end]);
        bytes = bytes.get(end + SEPARATOR.len()..).unwrap_or_default();
        piece
    })
}

/// Saves a flow in the folder that `PROTOCOL_SEEDS` names, if it is set.
pub fn save_as_seed(port: u16, steps: &[Step]) {
    let Some(folder) = std::env::var_os("PROTOCOL_SEEDS") else { return };
    let piece = |step: &Step| match step {
        Step::Bytes(to, bytes) | Step::Datagram(to, bytes) => [&[*to as u8], &bytes[..]].concat(),
        Step::Gap(to, length) => vec![2 | *to as u8, length.isqrt() as u8],
        Step::End(to) => vec![4 | *to as u8],
    };
    let transport = steps.iter().any(|step| matches!(step, Step::Datagram(..))).into();
    let bytes = [
        &port.to_be_bytes()[..],
        &[transport],
        &Vec::from_iter(steps.iter().map(piece)).join(SEPARATOR),
    ]
    .concat();
    if bytes.len() < 8192 {
        let name = format!("{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(&bytes));
        std::fs::write(std::path::Path::new(&folder).join(name), bytes).unwrap();
    }
}
