//! What a stream remembers beyond its numbers: data behind holes, and fingerprints of data in flight.

use std::collections::{BTreeMap, VecDeque};

use super::context::Budget;
use super::sequence::Sequence;

/// What a stored piece costs beside its bytes: its share of a tree node, and the allocator's header.
const PIECE_OVERHEAD: usize = 80;

/// Enough for 370 KB in flight in full-sized segments.
const MAX_FINGERPRINTS: usize = 256;

/// Stands for a delivered segment until it is acknowledged, so that a retransmission can be
/// compared with it although its bytes were never copied.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fingerprint {
    pub start: Sequence,
    pub end: Sequence,
    pub hash: u32,
}

/// How a segment related to the pieces that were already stored.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Overlap {
    pub adds_bytes: bool,
    pub differs: bool,
}

#[derive(Debug, Default)]
#[repr(align(64))]
pub(super) struct Backlog {
    /// By position in the stream. Pieces are never empty and never overlap.
    pieces: BTreeMap<u64, Box<[u8]>>,
    /// What `pieces` is charged.
    stored: usize,
    /// In stream order.
    fingerprints: VecDeque<Fingerprint>,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.stored == 0 && self.fingerprints.is_empty()
    }

    #[inline]
    pub fn prefetch(&self) {
        self.fingerprints.front().into_iter().for_each(|oldest| crate::prefetch(&oldest.end));
    }

    pub fn stored(&self) -> usize {
        self.stored
    }

    /// The position of the first stored byte.
    pub fn first_position(&self) -> Option<u64> {
        if self.stored == 0 { None } else { self.pieces.keys().next().copied() }
    }

    /// Stores those of `bytes` that no piece covers yet, and compares the others.
    #[inline]
    pub fn store(&mut self, mut position: u64, mut bytes: &[u8], budget: &mut Budget) -> Overlap {
        let mut overlap = Overlap::default();
        while !bytes.is_empty() {
            let length = if let Some(known) = self.stored_from(position) {
                let length = known.len().min(bytes.len());
                overlap.differs |= known[..length] != bytes[..length];
                length
            } else {
                let end = position + bytes.len() as u64;
                let hole_end =
                    self.pieces.range(position..end).next().map_or(end, |(&start, _)| start);
                let length = (hole_end - position) as usize;
                self.pieces.insert(position, bytes[..length].into());
                self.stored += length + PIECE_OVERHEAD;
                budget.used += length + PIECE_OVERHEAD;
                overlap.adds_bytes = true;
                length
            };
            position += length as u64;
            bytes = &bytes[length..];
        }
        overlap
    }

    /// The rest of the piece that covers `position`.
    fn stored_from(&self, position: u64) -> Option<&[u8]> {
        let (start, piece) = self.pieces.range(..=position).next_back()?;
        piece.get(usize::try_from(position - start).ok()?..).filter(|rest| !rest.is_empty())
    }

    /// Removes the first piece if it starts at `position`.
    pub fn take(&mut self, position: u64, budget: &mut Budget) -> Option<Box<[u8]>> {
        if self.first_position()? != position {
            return None;
        }
        let (_, piece) = self.pieces.pop_first()?;
        self.stored -= piece.len() + PIECE_OVERHEAD;
        budget.used -= piece.len() + PIECE_OVERHEAD;
        Some(piece)
    }

    /// Removes the pieces that end by `position`.
    pub fn forget_before(&mut self, position: u64, budget: &mut Budget) {
        while let Some((&start, piece)) = self.pieces.first_key_value()
            && start + piece.len() as u64 <= position
        {
            self.take(start, budget);
        }
    }

    pub fn fingerprints(&self) -> impl Iterator<Item = &Fingerprint> {
        self.fingerprints.iter()
    }

    /// Without room, a retransmission cannot be compared, and so is inspected alone.
    pub fn remember(&mut self, fingerprint: Fingerprint, budget: &mut Budget) {
        if self.fingerprints.len() == MAX_FINGERPRINTS {
            self.fingerprints.pop_front();
        } else if budget.is_ample() {
            budget.used += size_of::<Fingerprint>();
        } else {
            return;
        }
        self.fingerprints.push_back(fingerprint);
    }

    pub fn forget_acknowledged(&mut self, acknowledged: Sequence, budget: &mut Budget) {
        while self.fingerprints.pop_front_if(|oldest| !oldest.end.is_after(acknowledged)).is_some()
        {
            budget.used -= size_of::<Fingerprint>();
        }
    }

    pub fn clear(&mut self, budget: &mut Budget) {
        budget.used -= self.stored + self.fingerprints.len() * size_of::<Fingerprint>();
        self.stored = 0;
        self.pieces.clear();
        self.fingerprints.clear();
    }
}
