//! The frames that carry neither headers nor data.

use super::fields::{self, Event};
use super::frame::{self, Frame, LOW_31_BITS};
use super::record::Note;
use crate::Part;
use crate::reader::Reader;

/// Settings past this many in one frame are passed over.
const SETTING_LIMIT: usize = 256;

pub(super) fn read(frame: &Frame<'_>, part: &mut Part) {
    let has_proper_length = match frame.kind {
        frame::PRIORITY => frame.length == 5,
        frame::RST_STREAM | frame::WINDOW_UPDATE => frame.length == 4,
        frame::SETTINGS => frame.length.is_multiple_of(6),
        frame::PING => frame.length == 8,
        frame::GOAWAY => frame.length >= 8,
        _ => true,
    };
    if has_proper_length {
        read_payload(frame, part);
    } else {
        part.raise(Event::InvalidFrameLength);
    }
}

fn read_payload(frame: &Frame<'_>, part: &mut Part) -> Option<()> {
    let mut reader = Reader(frame.payload);
    match frame.kind {
        frame::PRIORITY => set_priority(part, reader.array::<5>()?[4]),
        frame::RST_STREAM => set_error(part, Note::ResetError, reader.u32()?),
        frame::GOAWAY => set_error(part, Note::GoawayError, reader.u64()? as u32),
        frame::SETTINGS => set_settings(part, frame.payload),
        frame::WINDOW_UPDATE => {
            part.set_number(fields::WINDOW, (reader.u32()? & LOW_31_BITS).into())
        }
        _ => {}
    }
    Some(())
}

pub(super) fn set_priority(part: &mut Part, weight: u8) {
    part.set_number(fields::PRIORITY, weight.into());
    part.note_number(Note::Priority as u8, weight.into());
}

pub(super) fn set_settings(part: &mut Part, payload: &[u8]) {
    let (settings, _) = payload.as_chunks::<6>();
    for bytes in settings.iter().take(SETTING_LIMIT) {
        let setting = bytes.iter().fold(0, |setting, &byte| setting << 8 | u64::from(byte));
        part.set_number(fields::SETTINGS, setting);
        part.note_number(Note::Setting as u8, setting);
    }
    if settings.len() > SETTING_LIMIT {
        part.raise(Event::LongFrameData);
    }
}

fn set_error(part: &mut Part, note: Note, code: u32) {
    part.set_number(fields::ERROR_CODE, code.into());
    part.note_number(note as u8, code.into());
}
