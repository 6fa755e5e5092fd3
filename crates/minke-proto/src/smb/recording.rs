//! A copy of a message that streams past, for the rules that name frames.

use crate::Context;
use crate::memory::Held;

/// How much of a message its frames show.
const FRAME_LIMIT: usize = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Recording {
    bytes: Held,
    is_stopped: bool,
}

impl Recording {
    pub fn push(&mut self, context: &mut Context, bytes: &[u8]) {
        if !self.is_stopped {
            let room = FRAME_LIMIT - self.bytes.len();
            let is_kept = self.bytes.push(context, &bytes[..bytes.len().min(room)]);
            self.is_stopped = !is_kept || bytes.len() > room;
            context.counters.oversized_messages += u64::from(bytes.len() > room);
        }
    }

    /// Leaves out the rest of the message.
    pub fn stop(&mut self) {
        self.is_stopped = true;
    }

    /// Gives up the copy, and is ready for the next message.
    pub fn take(&mut self, context: &mut Context) -> Vec<u8> {
        self.is_stopped = false;
        self.bytes.take(context)
    }
}
