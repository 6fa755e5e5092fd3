//! The bytes of one stream that raw rules can still match in, and the rules that wait on them.
//!
//! A rule is not tried when its literal is found, because the rest of its match may not have
//! arrived, nor a content that it forbids. It waits until the side has had its say, or until
//! [`MARGIN`] more bytes have come. These points depend on the bytes and not on the segments, so
//! neither does the verdict.

use std::ops::Range;

use minke_net::Reach;
use minke_proto::Recognition;

use crate::compile::RuleId;

/// A rule sees at least this much on each side of its literal: Suricata's chunk size.
pub(super) const MARGIN: usize = 2560;
/// While a side goes on speaking, rules are tried each time that this many bytes have come.
const STRIDE: usize = MARGIN;
/// Bytes that are no longer needed stay until there are this many, to move the rest less often.
const SLACK: usize = 8192;
/// The most that a window holds, unless its segments are giants.
const FULL_CAPACITY: usize = SLACK + STRIDE + 2 * MARGIN + 1536;
/// A spare window gives back memory past this size, or a quiet stream would hold it all.
const KEPT_CAPACITY: usize = 1024;

/// A rule whose literal was found, ending at offsets from `first` to `last`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Waiting {
    pub(super) rule: RuleId,
    pub(super) first: usize,
    pub(super) last: usize,
}

/// Offsets count from the first byte since the last final cut.
#[derive(Debug, Default)]
pub(super) struct Window {
    bytes: Vec<u8>,
    /// The offset of `bytes[0]`.
    base: usize,
    /// Where the side last started to speak.
    pub(super) turn_start: usize,
    /// How many pieces have come since.
    pub(super) pieces: u32,
    /// What was known of the protocol when the last of them came.
    pub(super) recognition: Recognition,
    /// How many strides have been judged since.
    strides: usize,
    turn_is_over: bool,
    has_news: bool,
    /// The start of this turn, once the window has left it behind.
    opening: Vec<u8>,
    /// Sorted by rule.
    pub(super) waiting: Vec<Waiting>,
    /// Where each rule's last match ended. The bytes before do not match again.
    spent: Vec<(RuleId, usize)>,
    /// The rules on transactions whose raw literals have been seen, sorted.
    witnessed: Vec<RuleId>,
}

impl Window {
    pub(super) fn end(&self) -> usize {
        self.base + self.bytes.len()
    }

    #[inline]
    pub(super) fn prefetch(&self, reach: Reach) {
        match reach {
            Reach::Boxes => minke_net::prefetch(self),
            Reach::Buffers => minke_net::prefetch_end(&self.bytes),
        }
    }

    /// Appends a piece, and gives its offset.
    pub(super) fn append(&mut self, piece: &[u8]) -> usize {
        let offset = self.end();
        if std::mem::take(&mut self.turn_is_over) {
            (self.turn_start, self.pieces, self.strides) = (offset, 0, 0);
            self.opening.clear();
        }
        let unneeded = self.reach_back().saturating_sub(self.base);
        if unneeded >= SLACK {
            if self.opening.is_empty() && self.strides > 0 && self.base <= self.turn_start {
                self.opening
                    .extend_from_slice(&self.bytes[self.turn_start - self.base..][..STRIDE]);
            }
            self.bytes.drain(..unneeded);
            self.base += unneeded;
        }
        let (needed, capacity) = (self.bytes.len() + piece.len(), self.bytes.capacity());
        if needed > capacity && capacity > KEPT_CAPACITY && needed <= FULL_CAPACITY {
            // A stream that has come this far mostly goes on, so doubling would copy it often.
            self.bytes
                .reserve_exact((4 * capacity).clamp(needed, FULL_CAPACITY) - self.bytes.len());
        }
        minke_net::reserve_modestly(&mut self.bytes, piece.len());
        self.bytes.extend_from_slice(piece);
        (self.pieces, self.has_news) = (self.pieces.saturating_add(1), true);
        offset
    }

    pub(super) fn slice(&self, range: Range<usize>) -> &[u8] {
        &self.bytes[range.start - self.base..range.end - self.base]
    }

    /// The first offset that a rule tried now can see.
    pub(super) fn reach_back(&self) -> usize {
        (self.turn_start + self.strides * STRIDE).saturating_sub(MARGIN)
    }

    /// The end of the next stride with its margin, if that much has come.
    pub(super) fn due(&self) -> Option<usize> {
        Some(self.turn_start + (self.strides + 1) * STRIDE + MARGIN)
            .filter(|&end| end <= self.end())
    }

    /// Whether bytes have come since it was last asked.
    pub(super) fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    pub(super) fn finish_stride(&mut self) {
        self.strides += 1;
    }

    pub(super) fn finish_turn(&mut self) {
        self.turn_is_over = true;
    }

    /// Once a whole message has been judged, keeps only what the next can reach back to.
    pub(super) fn rest(&mut self) {
        if self.turn_is_over && self.bytes.capacity() > 2 * MARGIN {
            let unneeded = self.bytes.len().saturating_sub(MARGIN);
            (self.bytes, self.opening) = (self.bytes[unneeded..].to_vec(), Vec::new());
            self.base += unneeded;
        }
    }

    pub(super) fn witness(&mut self, rule: RuleId) {
        if let Err(index) = self.witnessed.binary_search(&rule) {
            self.witnessed.insert(index, rule);
        }
    }

    pub(super) fn has_witnessed(&self, rule: RuleId) -> bool {
        self.witnessed.binary_search(&rule).is_ok()
    }

    /// What a rule on a transaction sees of the raw stream: this turn's start, and its latest bytes.
    pub(super) fn message(&self) -> [&[u8]; 2] {
        let from = if self.opening.is_empty() { self.turn_start } else { self.reach_back() };
        [&self.opening, self.slice(from.max(self.base)..self.end())]
    }

    pub(super) fn wait(&mut self, rule: RuleId, first: usize, last: usize) {
        match self.waiting.binary_search_by_key(&rule, |waiting| waiting.rule) {
            Ok(index) => self.waiting[index].last = self.waiting[index].last.max(last),
            Err(index) => self.waiting.insert(index, Waiting { rule, first, last }),
        }
    }

    pub(super) fn spent_until(&self, rule: RuleId) -> usize {
        self.spent.iter().find(|(spent, _)| *spent == rule).map_or(0, |&(_, end)| end)
    }

    pub(super) fn spend(&mut self, rule: RuleId, end: usize) {
        let horizon = self.reach_back();
        self.spent.retain(|&(spent, end)| spent != rule && end > horizon);
        self.spent.push((rule, end));
    }

    pub(super) fn carry(&mut self, succession: &super::Succession) {
        succession.carry_sorted(&mut self.waiting, |waiting| &mut waiting.rule);
        succession.carry_sorted(&mut self.witnessed, |rule| rule);
        self.spent.retain_mut(|(rule, _)| succession.carry(rule));
    }

    /// Empties it for another stream.
    pub(super) fn reset(&mut self) {
        if self.bytes.capacity() > KEPT_CAPACITY {
            self.bytes = Vec::new();
        }
        self.bytes.clear();
        self.opening = Vec::new();
        self.witnessed.clear();
        self.waiting.clear();
        self.spent.clear();
        (self.base, self.turn_start, self.pieces, self.strides, self.turn_is_over) =
            (0, 0, 0, 0, false);
    }
}
