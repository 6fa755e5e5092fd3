//! Records as frames. They are gathered only if a rule names one.

use minke_net::Direction;
use minke_rules::FieldId;

use super::fields::{
    ALERT_FRAME, DATA_FRAME, HEADER_FRAME, HEARTBEAT_FRAME, RECORD_FRAME, SSL2_HEADER_FRAME,
    SSL2_RECORD_FRAME,
};
use super::wire::{ALERT, HEADER_SIZE, HEARTBEAT, SSL2_FLAG};
use crate::memory::Held;
use crate::{Context, ids};

const FRAMES: [FieldId; 7] = [
    RECORD_FRAME,
    HEADER_FRAME,
    DATA_FRAME,
    ALERT_FRAME,
    HEARTBEAT_FRAME,
    SSL2_RECORD_FRAME,
    SSL2_HEADER_FRAME,
];

/// An SSLv2 record's length and the type of its message.
const SSL2_HEADER_SIZE: usize = 3;

pub(super) fn are_wanted(context: &Context) -> bool {
    FRAMES.into_iter().any(|frame| context.wants(frame))
}

/// The present record so far. It is empty while none is gathered.
#[derive(Debug, Default)]
pub(super) struct Gathered(Held);

impl Gathered {
    pub fn begin(&mut self, context: &mut Context, header: [u8; HEADER_SIZE]) {
        // A refusal is counted, and leaves nothing to add to.
        let _ = are_wanted(context) && self.0.push(context, &header);
    }

    pub fn add(&mut self, context: &mut Context, direction: Direction, payload: &[u8]) {
        if !self.0.is_empty() && !self.0.push(context, payload) {
            self.emit(context, direction);
        }
    }

    /// Emits the frames of as much of the record as has come.
    pub fn emit(&mut self, context: &mut Context, direction: Direction) {
        let Some(&kind) = self.0.first() else { return };
        let record = self.0.take(context);
        let mut frame = |frame, bytes| context.frame(ids::TLS, direction, frame, bytes);
        if kind & SSL2_FLAG != 0 {
            frame(SSL2_RECORD_FRAME, &record[..]);
            return frame(SSL2_HEADER_FRAME, &record[..SSL2_HEADER_SIZE]);
        }
        let (header, data) = record.split_at(HEADER_SIZE);
        frame(RECORD_FRAME, &record);
        frame(HEADER_FRAME, header);
        frame(DATA_FRAME, data);
        match kind {
            ALERT => frame(ALERT_FRAME, data),
            HEARTBEAT => frame(HEARTBEAT_FRAME, data),
            _ => {}
        }
    }
}
