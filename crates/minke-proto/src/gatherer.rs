//! Gathers as much of a message as its first bytes call for. The rest may then stream.

use std::borrow::Cow;

use crate::Context;
use crate::memory::Held;
use crate::parser::take_up_to;

#[derive(Debug, Default)]
pub(crate) struct Gatherer(Held);

impl Gatherer {
    /// Takes the next front off `bytes`, or else all of them.
    ///
    /// `needed` says how many bytes are wanted, given those so far, and may change its answer only
    /// once it has that many. The front is shorter than that if memory ran out.
    pub fn next<'a>(
        &mut self,
        context: &mut Context,
        bytes: &mut &'a [u8],
        needed: impl Fn(&[u8]) -> usize,
    ) -> Option<Cow<'a, [u8]>> {
        if self.0.is_empty() {
            let mut size = 0;
            while let Some(front) = bytes.get(..size) {
                match needed(front) {
                    more if more > size => size = more,
                    _ => return Some(Cow::Borrowed(take_up_to(bytes, size))),
                }
            }
        }
        loop {
            let missing = needed(&self.0).saturating_sub(self.0.len());
            if missing == 0 {
                return Some(Cow::Owned(self.take(context)));
            }
            if bytes.is_empty() {
                return None;
            }
            let piece = take_up_to(bytes, missing);
            if !self.0.push(context, piece) {
                return Some(Cow::Owned([&self.take(context), piece].concat()));
            }
        }
    }

    /// Gives up what has come of an unfinished front.
    pub fn take(&mut self, context: &mut Context) -> Vec<u8> {
        self.0.take(context)
    }
}
