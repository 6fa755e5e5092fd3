//! The last bytes of each stream, with which a literal that crosses into the next piece is found.

use minke_net::{Extent, PerDirection};

use crate::prefilter::MAX_STREAM_LITERAL;

/// A literal that crosses a segment boundary has at most this much on either side.
pub(super) const OVERLAP: usize = MAX_STREAM_LITERAL - 1;

/// What collecting remembers of a flow's streams.
#[derive(Debug, Default)]
pub struct StreamTails(pub(super) PerDirection<Tail>);

#[derive(Debug, Default)]
pub(super) struct Tail {
    /// The last `length` of these count.
    bytes: [u8; OVERLAP],
    length: u8,
    pub(super) phase: Phase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// Nothing is kept.
    #[default]
    Blank,
    Speaking,
    /// The other side spoke, perhaps in the middle of a message.
    Interrupted,
    /// A whole message has been said.
    Done,
}

impl Tail {
    /// Takes in the next piece. Gives the bytes around the boundary before it, the extent of those
    /// that count, and how many of these came before the piece.
    #[inline]
    pub(super) fn advance(&mut self, piece: &[u8]) -> ([u8; 2 * OVERLAP], Extent, u8) {
        let (mut seam, overlap, taken) = ([0; 2 * OVERLAP], self.length, piece.len().min(OVERLAP));
        seam[..OVERLAP].copy_from_slice(&self.bytes);
        if let (Some(head), Some(end)) = (piece.first_chunk::<OVERLAP>(), piece.last_chunk()) {
            seam[OVERLAP..].copy_from_slice(head);
            self.bytes = *end;
        } else {
            seam[OVERLAP..][..taken].copy_from_slice(piece);
            self.bytes.copy_from_slice(&seam[taken..][..OVERLAP]);
        }
        (self.length, self.phase) =
            ((usize::from(overlap) + taken).min(OVERLAP) as u8, Phase::Speaking);
        let used =
            Extent { start: OVERLAP as u32 - u32::from(overlap), end: (OVERLAP + taken) as u32 };
        (seam, used, overlap)
    }
}
