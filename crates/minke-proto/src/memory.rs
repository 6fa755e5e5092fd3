//! Memory that parsers keep from one packet to the next, which counts against their limit.

use crate::{Context, Part};

/// Bytes of an unfinished message.
#[derive(Debug, Default)]
pub(crate) struct Held(Vec<u8>);

impl Held {
    /// Appends `bytes`, unless the memory limit forbids it.
    #[must_use]
    pub fn push(&mut self, context: &mut Context, bytes: &[u8]) -> bool {
        let granted = context.reserve(bytes.len(), self.0.len());
        if granted {
            minke_net::reserve_modestly(&mut self.0, bytes.len());
            self.0.extend_from_slice(bytes);
        }
        granted
    }

    /// Gives up the bytes and their memory.
    pub fn take(&mut self, context: &mut Context) -> Vec<u8> {
        context.release(self.0.len());
        std::mem::take(&mut self.0)
    }

    pub fn clear(&mut self, context: &mut Context) {
        self.take(context);
    }
}

impl std::ops::Deref for Held {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// A part that is being filled over several packets.
#[derive(Debug)]
pub(crate) struct Draft {
    pub part: Part,
    reserved: usize,
}

impl Draft {
    pub fn new(part: Part) -> Self {
        Self { part, reserved: 0 }
    }

    /// Asks to keep the part, at its present size, until the next packet.
    #[must_use]
    pub fn keep(&mut self, context: &mut Context) -> bool {
        let growth = self.part.bytes.capacity().saturating_sub(self.reserved);
        let granted = context.reserve(growth, self.reserved);
        if granted {
            self.reserved += growth;
        }
        granted
    }

    pub fn into_part(self, context: &mut Context) -> Part {
        context.release(self.reserved);
        self.part
    }
}
