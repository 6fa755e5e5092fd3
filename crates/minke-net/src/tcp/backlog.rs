//! What a stream remembers beyond its numbers: data behind holes, and fingerprints of data in flight.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::context::Budget;
use super::sequence::Sequence;
use crate::overlap::Preference;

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
    /// Whether some of its bytes differ and were not believed.
    pub loses: bool,
}

/// The part of a segment that no other has displaced.
#[derive(Debug)]
struct Piece {
    bytes: Box<[u8]>,
    /// How far that segment reached before its start, and from its start.
    reach: [u32; 2],
}

#[derive(Debug, Default)]
#[repr(align(64))]
pub(super) struct Backlog {
    /// By position in the stream. Pieces are never empty and never overlap.
    pieces: BTreeMap<u64, Piece>,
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
    pub fn store(&mut self, position: u64, bytes: &[u8], budget: &mut Budget) -> Overlap {
        self.contest(position, bytes, (position, Preference::FIRST), budget)
    }

    /// The same, but `bytes` replace what `preference` says of their segment, which began at `start`.
    #[inline]
    pub fn contest(
        &mut self,
        mut position: u64,
        mut bytes: &[u8],
        (start, preference): (u64, Preference),
        budget: &mut Budget,
    ) -> Overlap {
        let (segment, mut overlap) = (start..position + bytes.len() as u64, Overlap::default());
        while !bytes.is_empty() {
            let end = position + bytes.len() as u64;
            let part = if let Some((place, rival, known)) = self.stored_at(position) {
                let part = position..end.min(place.end);
                let differs = !known.starts_with(bytes) && !bytes.starts_with(known);
                let wins = preference.prefers(&segment, &rival);
                overlap.differs |= differs;
                overlap.loses |= differs && !wins;
                overlap.adds_bytes |= differs && wins;
                // A piece is not split for the same bytes, or a retransmission could double its cost.
                if wins && (differs || part == place) {
                    let old = self.remove(place.start, budget).unwrap_or_default();
                    let (head, rest) = old.split_at((part.start - place.start) as usize);
                    let (length, tail) =
                        (rest.len().min(bytes.len()), rest.get(bytes.len()..).unwrap_or_default());
                    self.insert(place.start, head, &rival, budget);
                    self.insert(part.start, &bytes[..length], &segment, budget);
                    self.insert(part.end, tail, &rival, budget);
                }
                part
            } else {
                let part = position
                    ..self.pieces.range(position..end).next().map_or(end, |(&start, _)| start);
                self.insert(position, &bytes[..(part.end - position) as usize], &segment, budget);
                overlap.adds_bytes = true;
                part
            };
            (position, bytes) = (part.end, &bytes[(part.end - position) as usize..]);
        }
        overlap
    }

    /// The piece that covers `position`: where it lies, where its segment lay, and its bytes from there.
    fn stored_at(&self, position: u64) -> Option<(Range<u64>, Range<u64>, &[u8])> {
        let (&start, Piece { bytes, reach: [before, after] }) =
            self.pieces.range(..=position).next_back()?;
        let (place, segment) = (
            start..start + bytes.len() as u64,
            start - u64::from(*before)..start + u64::from(*after),
        );
        place.contains(&position).then(|| (place, segment, &bytes[(position - start) as usize..]))
    }

    fn insert(&mut self, start: u64, bytes: &[u8], segment: &Range<u64>, budget: &mut Budget) {
        if !bytes.is_empty() {
            let reach = [start - segment.start, segment.end - start].map(|length| length as u32);
            self.pieces.insert(start, Piece { bytes: bytes.into(), reach });
            self.stored += bytes.len() + PIECE_OVERHEAD;
            budget.used += bytes.len() + PIECE_OVERHEAD;
        }
    }

    fn remove(&mut self, start: u64, budget: &mut Budget) -> Option<Box<[u8]>> {
        let Piece { bytes, .. } = self.pieces.remove(&start)?;
        self.stored -= bytes.len() + PIECE_OVERHEAD;
        budget.used -= bytes.len() + PIECE_OVERHEAD;
        Some(bytes)
    }

    /// Removes the first piece if it starts at `position`.
    pub fn take(&mut self, position: u64, budget: &mut Budget) -> Option<Box<[u8]>> {
        self.first_position()
            .filter(|&first| first == position)
            .and_then(|first| self.remove(first, budget))
    }

    /// Removes the pieces that end by `position`.
    pub fn forget_before(&mut self, position: u64, budget: &mut Budget) {
        while let Some((&start, piece)) = self.pieces.first_key_value()
            && start + piece.bytes.len() as u64 <= position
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
