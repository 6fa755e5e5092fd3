//! Cuts one direction of a stream into messages that announce their length.

use std::borrow::Cow;

use crate::Context;
use crate::memory::Held;
use crate::parser::take_up_to;

/// What the first bytes of a message say of its length. More bytes may change only `Unknown`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    /// The header is not all there. It must be short, as it is gathered byte by byte.
    Unknown,
    /// The whole length, which covers at least the bytes that were needed to tell it.
    Is(u64),
    /// No message starts like this.
    Invalid,
}

#[derive(Debug)]
pub(crate) enum Framed<'a> {
    Whole(Cow<'a, [u8]>),
    /// The front of a message that is too long to keep. The framer passes over the rest.
    Front(Cow<'a, [u8]>),
    /// The place is lost. The framer starts afresh with whatever it is given next.
    Invalid,
}

#[derive(Debug, Default)]
pub(crate) struct Framer {
    held: Held,
    /// The length of the message in `held`, or 0 while it is unknown.
    length: u64,
    /// What is left of a message that is being passed over.
    skipped: u64,
}

impl Framer {
    /// Takes the next message off `bytes`, or else all of them. Messages are kept up to `limit`.
    pub fn next<'a>(
        &mut self,
        context: &mut Context,
        bytes: &mut &'a [u8],
        limit: usize,
        measure: impl Fn(&[u8]) -> Length,
    ) -> Option<Framed<'a>> {
        self.skipped -= take_up_to(bytes, clamp(self.skipped)).len() as u64;
        while self.length == 0 {
            if bytes.is_empty() {
                return None;
            }
            let mut length = if self.held.is_empty() { measure(bytes) } else { Length::Unknown };
            if length == Length::Unknown {
                let kept = self.held.len() < limit && self.held.push(context, take_up_to(bytes, 1));
                length = if kept { measure(&self.held) } else { Length::Invalid };
            }
            match length {
                Length::Unknown => {}
                Length::Is(length) if length >= self.held.len().max(1) as u64 => {
                    self.length = length
                }
                Length::Is(_) | Length::Invalid => {
                    self.reset(context);
                    *bytes = &[];
                    return Some(Framed::Invalid);
                }
            }
        }
        let wanted = clamp(self.length).min(limit);
        let message = if self.held.is_empty() && bytes.len() >= wanted {
            Cow::Borrowed(take_up_to(bytes, wanted))
        } else {
            let mut rest = *bytes;
            if self.held.push(context, take_up_to(&mut rest, wanted - self.held.len())) {
                *bytes = rest;
                if self.held.len() < wanted {
                    return None;
                }
            }
            Cow::Owned(self.held.take(context))
        };
        self.skipped = std::mem::take(&mut self.length) - message.len() as u64;
        if self.skipped == 0 {
            return Some(Framed::Whole(message));
        }
        context.counters.oversized_messages += 1;
        Some(Framed::Front(message))
    }

    /// Drops the message that a hole falls in, and says whether the next one can still be found.
    pub fn gap(&mut self, context: &mut Context, length: u64) -> bool {
        let left = self.skipped + self.length.saturating_sub(self.held.len() as u64);
        self.reset(context);
        self.skipped = left.saturating_sub(length);
        length <= left
    }

    /// Forgets everything, and gives back what had come of an unfinished message.
    pub fn reset(&mut self, context: &mut Context) -> Vec<u8> {
        (self.length, self.skipped) = (0, 0);
        self.held.take(context)
    }
}

fn clamp(length: u64) -> usize {
    usize::try_from(length).unwrap_or(usize::MAX)
}
