//! A message as it was sent, for rules that name its frame.

use minke_net::Direction;
use minke_rules::FieldId;

use super::fields::{REQUEST_FRAME, RESPONSE_FRAME};
use crate::memory::Held;
use crate::{Context, ids};

/// The most that is kept of one message.
const FRAME_LIMIT: usize = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Frame {
    bytes: Held,
    is_cut: bool,
}

impl Frame {
    pub fn push(&mut self, context: &mut Context, direction: Direction, bytes: &[u8]) {
        if context.wants(field(direction)) && !self.is_cut {
            let front = &bytes[..bytes.len().min(FRAME_LIMIT - self.bytes.len())];
            self.is_cut = !self.bytes.push(context, front) || front.len() < bytes.len();
            context.counters.oversized_messages += u64::from(front.len() < bytes.len());
        }
    }

    pub fn emit(&mut self, context: &mut Context, direction: Direction) {
        self.is_cut = false;
        if !self.bytes.is_empty() {
            let bytes = self.bytes.take(context);
            context.frame(ids::HTTP, direction, field(direction), &bytes);
        }
    }
}

fn field(direction: Direction) -> FieldId {
    match direction {
        Direction::ToServer => REQUEST_FRAME,
        Direction::ToClient => RESPONSE_FRAME,
    }
}
