//! The numbers of one direction of a connection, and what they say about a segment's validity.

use super::header::Header;
use super::sequence::Sequence;
use crate::TcpFlags;

/// No window is larger, so nothing further back than this can be retransmitted.
const MAX_WINDOW: usize = 1 << 30;

/// The depth that stands for no limit: half of what a position can count to.
pub(super) const MAX_DEPTH: u64 = 1 << 47;

/// Whether a stream still delivers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Progress {
    /// Its first sequence number is not known.
    #[default]
    Unopened,
    Open,
    PastDepth,
    /// By FIN or RST.
    Closed,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stream {
    /// The first data byte.
    pub origin: Sequence,
    /// Every byte from here to `next` was delivered.
    pub unbroken_from: Sequence,
    /// The first byte that is neither delivered nor given up.
    pub next: Sequence,
    /// One past the last data byte seen. Never before `next`.
    pub highest: Sequence,
    /// The receiver's highest acknowledgement.
    pub acknowledged: Sequence,
    /// One past the last byte that the receiver has offered to take.
    pub window_end: Sequence,
    /// The sender's clock on its latest in-order data; 0 if unknown.
    timestamp: Sequence,
    /// How often `next` has come round to `origin`.
    laps: u16,
    /// The shift for the windows that this stream's sender advertises, if it offered one.
    pub scale: Option<u8>,
    /// Every flag that the sender has set.
    pub flags: TcpFlags,
    /// Whether a FIN was seen at `highest`.
    pub has_fin: bool,
    /// Whether the sender has sent any payload, valid or not.
    pub has_data: bool,
    pub progress: Progress,
}

impl Stream {
    pub fn open(&mut self, origin: Sequence) {
        *self = Self {
            origin,
            unbroken_from: origin,
            next: origin,
            highest: origin,
            acknowledged: origin,
            window_end: origin + usize::from(u16::MAX),
            scale: self.scale,
            flags: self.flags,
            has_data: self.has_data,
            progress: Progress::Open,
            ..Self::default()
        };
    }

    pub fn is_opened(&self) -> bool {
        self.progress != Progress::Unopened
    }

    /// Whether no packet of the sender has been seen.
    pub fn is_silent(&self) -> bool {
        self.flags.0 == 0
    }

    /// How many bytes lie before `next`.
    pub fn position(&self) -> u64 {
        u64::from(self.laps) << 32 | u64::from(self.next.0.wrapping_sub(self.origin.0))
    }

    pub fn advance(&mut self, bytes: usize) {
        self.laps = u16::try_from((self.position() + bytes as u64) >> 32).unwrap_or(u16::MAX);
        self.next = self.next + bytes;
        self.highest = self.highest.later(self.next);
        // Left far behind, these would seem to lie ahead.
        let horizon = self.next - MAX_WINDOW;
        self.unbroken_from = self.unbroken_from.later(horizon);
        self.acknowledged = self.acknowledged.later(horizon);
    }

    /// The bytes that a window field of this stream's sender stands for.
    pub fn scaled(&self, window: u16) -> usize {
        usize::from(window) << self.scale.unwrap_or(0)
    }

    /// Whether the receiver might take a segment that starts at `start`.
    pub fn admits(&self, start: Sequence) -> bool {
        // Within a quarter of the circle from `next`, every comparison means what it says.
        start.is_within(self.next - MAX_WINDOW, self.next + (MAX_WINDOW - 1))
            && (!start.is_after(self.highest + 1) || !start.is_after(self.window_end))
    }

    /// Whether the receiver could have got this far, if the sensor missed at most `window` bytes.
    pub fn could_have_reached(&self, acknowledgement: Sequence, window: usize) -> bool {
        acknowledgement.since(self.highest.later(self.acknowledged)) <= window as i64
    }

    /// Receivers obey only a RST at exactly the number that they expect (RFC 5961, section 3.2).
    pub fn is_reset_by(&self, start: Sequence) -> bool {
        let expected = self.next.later(self.acknowledged);
        start == expected || (self.has_fin && start.is_within(self.highest, self.highest + 1))
    }

    /// Whether the receiver will take data with this timestamp (RFC 7323, section 5), which it notes.
    pub fn accept_timestamp(&mut self, header: &Header) -> bool {
        let Some(timestamp) = header.timestamp() else { return true };
        let receiver_is_ahead = self.acknowledged.is_after(self.next);
        let has_new_bytes = header.end().is_after(self.next);
        if self.timestamp.0 != 0 && self.timestamp.is_after(timestamp) && !receiver_is_ahead {
            return !has_new_bytes;
        }
        if has_new_bytes && (receiver_is_ahead || !header.start.is_after(self.next)) {
            self.timestamp = timestamp;
        }
        true
    }
}
