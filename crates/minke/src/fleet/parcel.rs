//! A message of frames, in the format that `docs/fleet.md` gives.

use minke_capture::{Batch, Frame, LinkType, Timestamp};
use minke_engine::Sweep;

const MAGIC: &[u8; 5] = b"MNKP\x01";
const HEADER_BYTES: usize = MAGIC.len() + 8;
const NO_SWEEP: u64 = u64::MAX;
const END_OF_CAPTURE: u64 = u64::MAX - 1;

/// A message that is being filled.
#[derive(Clone)]
pub struct Parcel {
    bytes: Vec<u8>,
}

impl Parcel {
    pub fn new() -> Self {
        Self { bytes: [&MAGIC[..], &[0; 8]].concat() }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.len() == HEADER_BYTES
    }

    pub fn push(&mut self, frame: &Frame, bytes: &[u8]) {
        self.bytes
            .extend([frame.sequence, frame.time.nanos()].map(u64::to_le_bytes).as_flattened());
        self.bytes.extend(frame.link.0.to_le_bytes());
        self.bytes
            .extend([frame.wire_length, bytes.len() as u32].map(u32::to_le_bytes).as_flattened());
        self.bytes.extend(bytes);
    }

    /// Lends the finished message to `send`, and starts the next.
    pub fn seal(&mut self, sweep: Option<Sweep>, send: impl FnOnce(&[u8])) {
        let code = sweep.map_or(NO_SWEEP, |sweep| {
            if let Sweep::Expired(second) = sweep { second } else { END_OF_CAPTURE }
        });
        self.bytes[MAGIC.len()..HEADER_BYTES].copy_from_slice(&code.to_le_bytes());
        send(&self.bytes);
        self.bytes.truncate(HEADER_BYTES);
    }
}

/// Fills an empty batch, and gives the sweep that follows it. `None`, with the batch empty, for any other message.
pub fn unpack(message: &[u8], batch: &mut Batch) -> Option<Option<Sweep>> {
    fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
        rest.split_off(..N)?.try_into().ok()
    }
    let mut read = || {
        let rest = &mut message.strip_prefix(MAGIC)?;
        let sweep = match u64::from_le_bytes(take(rest)?) {
            NO_SWEEP => None,
            END_OF_CAPTURE => Some(Sweep::All),
            second => Some(Sweep::Expired(second.min(Timestamp::from_nanos(u64::MAX).seconds()))),
        };
        while !rest.is_empty() {
            let (sequence, time) = (
                u64::from_le_bytes(take(rest)?),
                Timestamp::from_nanos(u64::from_le_bytes(take(rest)?)),
            );
            let (link, wire_length) =
                (LinkType(u16::from_le_bytes(take(rest)?)), u32::from_le_bytes(take(rest)?));
            let length = u32::from_le_bytes(take(rest)?);
            batch.push_frame(
                Frame { sequence, time, link, start: 0, length, wire_length },
                rest.split_off(..length as usize)?,
            );
        }
        Some(sweep)
    };
    read().or_else(|| {
        batch.clear();
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &[u8] = b"MNKP\x01\x09\0\0\0\0\0\0\0\x07\0\0\0\0\0\0\0\x08\0\0\0\0\0\0\0\x01\0\x3c\0\0\0\x02\0\0\0hi";

    #[test]
    fn version_1_is_written_and_read() {
        let frame = Frame {
            sequence: 7,
            time: Timestamp::from_nanos(8),
            link: LinkType(1),
            start: 0,
            length: 2,
            wire_length: 60,
        };
        let (mut parcel, mut batch) = (Parcel::new(), Batch::default());
        parcel.push(&frame, b"hi");
        parcel.seal(Some(Sweep::Expired(9)), |message| assert_eq!(message, VERSION_1));
        assert_eq!(unpack(VERSION_1, &mut batch), Some(Some(Sweep::Expired(9))));
        assert_eq!(
            (batch.frames(), batch.bytes(), parcel.is_empty()),
            (&[frame][..], &b"hi"[..], true)
        );
    }

    #[test]
    fn a_cut_or_foreign_message_leaves_nothing() {
        let (two_frames, mut batch) =
            ([VERSION_1, &VERSION_1[HEADER_BYTES..]].concat(), Batch::default());
        let cuts = (0..two_frames.len())
            .filter(|length| ![HEADER_BYTES, VERSION_1.len()].contains(length));
        for message in
            cuts.map(|length| &two_frames[..length]).chain([&b"MNKP\x02\0\0\0\0\0\0\0\0"[..]])
        {
            assert!(unpack(message, &mut batch).is_none() && batch.frames().is_empty());
        }
    }
}
