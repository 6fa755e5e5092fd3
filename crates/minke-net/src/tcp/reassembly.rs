//! Puts one stream's bytes in order, and decides when to stop waiting for a hole.

use super::backlog::{Backlog, Overlap};
use super::sequence::Sequence;
use super::stream::{Progress, Stream};
use super::{Delivery, Fate, StreamContext, StreamEvent};
use crate::Direction;

/// One stream, with all that it needs while one packet is handled.
pub(super) struct Reassembler<'a, F> {
    pub direction: Direction,
    /// How many bytes are delivered at most.
    pub depth: u64,
    pub stream: &'a mut Stream,
    pub backlog: &'a mut Backlog,
    pub context: &'a mut StreamContext,
    pub deliver: &'a mut F,
}

impl<F: FnMut(Delivery)> Reassembler<'_, F> {
    /// Takes a valid segment's payload, which is not empty.
    pub fn add(&mut self, start: Sequence, payload: &[u8]) -> Fate {
        let end = start + payload.len();
        if self.stream.progress != Progress::Closed && end.is_after(self.stream.highest) {
            self.stream.highest = end;
            self.stream.has_fin = false;
        }
        self.give_up_before(start.earlier(self.stream.acknowledged));
        if self.stream.progress == Progress::PastDepth {
            self.stream.advance(self.stream.highest.since(self.stream.next) as usize);
            return Fate::PastDepth;
        }

        let ahead = start.since(self.stream.next);
        let (old, new) = payload.split_at(payload.len().min(ahead.min(0).unsigned_abs() as usize));
        // A keep-alive may repeat the last sequence number with any byte.
        let is_keep_alive = ahead == -1 && new.is_empty();
        let old_differs = !old.is_empty() && !is_keep_alive && !self.repeats(start, old);
        let position = self.stream.position() + ahead.max(0) as u64;
        let overlap = if new.is_empty() {
            Overlap::default()
        } else if self.stream.progress == Progress::Closed {
            return Fate::Rejected;
        } else if self.is_past_depth(position) {
            return Fate::PastDepth;
        } else if ahead > 0 {
            self.store(position, new)
        } else {
            self.continue_with(new, old.is_empty())
        };
        self.context.events.insert_if(overlap.differs, StreamEvent::OverlapWithDifferentData);
        if old_differs || overlap.loses {
            Fate::Conflicting
        } else if overlap.adds_bytes {
            Fate::Reassembled
        } else {
            Fate::Retransmitted
        }
    }

    /// Takes the receiver's valid acknowledgement. `answers` says that it came with data.
    pub fn acknowledge(&mut self, acknowledgement: Sequence, answers: bool) {
        let stream = &mut *self.stream;
        stream.acknowledged = stream.acknowledged.later(acknowledgement);
        self.backlog.forget_acknowledged(stream.acknowledged, &mut self.context.budget);
        // Taps can put an acknowledgement before its data, so a hole is given up only if something
        // waits for it: later data, a FIN, or an answer.
        let limit = if answers && !stream.has_fin && !stream.is_silent() {
            stream.acknowledged
        } else {
            stream.acknowledged.earlier(stream.highest)
        };
        self.give_up_before(limit);
    }

    /// Delivers all that is stored, with a gap for each hole.
    pub fn flush(&mut self) {
        while self.give_up_first_hole() {}
        if self.stream.has_fin {
            self.give_up_before(self.stream.highest);
        }
    }

    /// Delivers the stored pieces that are next, and ends the stream if that was all.
    pub fn catch_up(&mut self) {
        if self.stream.progress != Progress::Open {
            return;
        }
        while let Some(piece) = self.backlog.take(self.stream.position(), &mut self.context.budget)
        {
            self.hand_over(&piece, false);
        }
        if self.stream.has_fin && self.stream.next == self.stream.highest {
            self.end(Progress::Closed);
        } else if self.is_past_depth(self.stream.position()) {
            self.context.counters.depth_reached += 1;
            self.context.events.insert(StreamEvent::DepthReached);
            self.end(Progress::PastDepth);
        }
    }

    pub fn end(&mut self, progress: Progress) {
        if self.stream.progress == Progress::Open {
            self.stream.progress = progress;
            (self.deliver)(Delivery::End { direction: self.direction });
        }
    }

    fn is_past_depth(&self, position: u64) -> bool {
        position >= self.depth
    }

    /// Takes `bytes` that start at the next position.
    fn continue_with(&mut self, bytes: &[u8], whole_payload: bool) -> Overlap {
        let room =
            self.backlog.first_position().map_or(u64::MAX, |first| first - self.stream.position());
        let (head, tail) = bytes.split_at(room.min(bytes.len() as u64) as usize);
        let claim = (self.stream.position(), self.context.preference);
        self.hand_over(head, whole_payload && tail.is_empty());
        let overlap =
            self.backlog.contest(self.stream.position(), tail, claim, &mut self.context.budget);
        self.catch_up();
        Overlap { adds_bytes: true, ..overlap }
    }

    fn store(&mut self, position: u64, bytes: &[u8]) -> Overlap {
        let claim = (position, self.context.preference);
        let overlap = self.backlog.contest(position, bytes, claim, &mut self.context.budget);
        self.context.counters.out_of_order += u64::from(overlap.adds_bytes);
        while self.backlog.stored() > self.context.config.stream_memory_cap
            && self.give_up_first_hole()
        {
            self.context.counters.stream_memory_cap_hits += 1;
        }
        while self.context.budget.is_exceeded_by(self.backlog.stored()) && self.give_up_first_hole()
        {
            self.context.counters.memory_cap_hits += 1;
        }
        overlap
    }

    fn hand_over(&mut self, bytes: &[u8], whole_payload: bool) {
        let start = self.stream.next;
        self.stream.advance(bytes.len());
        if self.stream.next.is_after(self.stream.acknowledged) {
            let fingerprint = self.context.fingerprint(start, bytes);
            self.backlog.remember(fingerprint, &mut self.context.budget);
        }
        (self.deliver)(Delivery::Data { direction: self.direction, bytes, whole_payload });
    }

    /// Whether `bytes`, all before the next position, can tell the receiver nothing that was not delivered.
    fn repeats(&mut self, start: Sequence, bytes: &[u8]) -> bool {
        if self.stream.unbroken_from.is_after(start) {
            return false;
        }
        let end = start + bytes.len();
        let first_in_doubt = start.later(self.stream.acknowledged);
        let mut verified = first_in_doubt;
        for known in
            self.backlog.fingerprints().skip_while(|known| !known.end.is_after(first_in_doubt))
        {
            let offset = |number: Sequence| number.0.wrapping_sub(start.0) as usize;
            let Some(copy) = bytes.get(offset(known.start)..offset(known.end)) else { break };
            let differs = self.context.fingerprint(known.start, copy).hash != known.hash;
            if differs || known.start.is_after(verified) {
                self.context.events.insert_if(differs, StreamEvent::OverlapWithDifferentData);
                return false;
            }
            verified = known.end;
        }
        !end.is_after(verified)
    }

    /// Stops waiting for any byte before `limit`.
    fn give_up_before(&mut self, limit: Sequence) {
        while self.stream.progress == Progress::Open && limit.is_after(self.stream.next) {
            let hole = self
                .backlog
                .first_position()
                .map_or(u64::MAX, |first| first - self.stream.position());
            self.skip(hole.min(limit.since(self.stream.next) as u64));
        }
    }

    /// Returns whether there was a hole with data behind it.
    fn give_up_first_hole(&mut self) -> bool {
        let first =
            self.backlog.first_position().filter(|_| self.stream.progress == Progress::Open);
        first.inspect(|first| self.skip(first - self.stream.position())).is_some()
    }

    fn skip(&mut self, length: u64) {
        self.stream.advance(length as usize);
        self.stream.unbroken_from = self.stream.next;
        self.context.counters.gaps += 1;
        self.context.events.insert(StreamEvent::Gap);
        self.context.counters.gap_bytes += length;
        (self.deliver)(Delivery::Gap { direction: self.direction, length });
        self.catch_up();
    }
}
