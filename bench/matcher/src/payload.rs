//! The bytes that are searched.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use minke_capture::{Batch, Capture};
use minke_net::{Packet, Transport, decode};

use crate::random::Random;

pub const RANDOM: &str = "random";
pub const NAMES: [&str; 3] = ["web", "mixed", RANDOM];

/// A sample is made of unbroken stretches of this length.
const STRETCH_BYTES: usize = 50_000;

pub struct Payload {
    pub name: &'static str,
    pub bytes: Vec<u8>,
}

impl Payload {
    /// Takes `length` bytes from NAME.bin in `folder`, or else from the captures in its folder NAME.
    pub fn load(folder: &Path, name: &'static str, length: usize) -> Result<Self> {
        if name == RANDOM {
            return Ok(Self { name, bytes: Random::new(2).bytes(length) });
        }
        let file = folder.join(format!("{name}.bin"));
        let all = if file.exists() {
            fs::read(&file).with_context(|| file.display().to_string())?
        } else {
            tcp_payloads(&folder.join(name))
                .with_context(|| format!("there is no {}, and no captures", file.display()))?
        };
        ensure!(!all.is_empty(), "the {name} payload in {} is empty", folder.display());
        Ok(Self { name, bytes: sample(&all, length) })
    }

    pub fn is_traffic(&self) -> bool {
        self.name != RANDOM
    }
}

fn tcp_payloads(captures: &Path) -> Result<Vec<u8>> {
    let mut payloads = Vec::new();
    for_each_segment(captures, |_, payload| payloads.extend_from_slice(payload))?;
    Ok(payloads)
}

pub fn for_each_segment(captures: &Path, mut take: impl FnMut(&Packet, &[u8])) -> Result<()> {
    let mut capture = Capture::open(captures)?;
    let mut batch = Batch::default();
    while capture.fill(&mut batch)? {
        for frame in batch.frames() {
            let bytes = batch.bytes_of(frame);
            if let Ok(packet) = decode(frame.link, bytes)
                && matches!(packet.transport, Transport::Tcp(_))
            {
                take(&packet, packet.payload.of(bytes));
            }
        }
    }
    capture.take_warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(())
}

/// Spreads the sample evenly, so that every capture has its share. Too few bytes are repeated.
fn sample(all: &[u8], length: usize) -> Vec<u8> {
    let step = (all.len() / length.div_ceil(STRETCH_BYTES)).max(STRETCH_BYTES);
    let stretches = all.chunks(step).flat_map(|chunk| &chunk[..chunk.len().min(STRETCH_BYTES)]);
    stretches.copied().cycle().take(length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_spans_a_long_payload_and_repeats_a_short_one() {
        let long: Vec<u8> = (0..10).flat_map(|part| [part; STRETCH_BYTES]).collect();
        assert_eq!(
            sample(&long, 2 * STRETCH_BYTES),
            [[0; STRETCH_BYTES], [5; STRETCH_BYTES]].concat()
        );
        assert_eq!(sample(b"abc", 7), b"abcabca");
    }
}
