//! The format of frames.

use crate::framer::Length;
use crate::reader::Reader;

pub(super) const HEADER_LENGTH: usize = 9;

pub(super) const DATA: u8 = 0;
pub(super) const HEADERS: u8 = 1;
pub(super) const PRIORITY: u8 = 2;
pub(super) const RST_STREAM: u8 = 3;
pub(super) const SETTINGS: u8 = 4;
pub(super) const PUSH_PROMISE: u8 = 5;
pub(super) const PING: u8 = 6;
pub(super) const GOAWAY: u8 = 7;
pub(super) const WINDOW_UPDATE: u8 = 8;
pub(super) const CONTINUATION: u8 = 9;

pub(super) const END_STREAM: u8 = 0x01;
pub(super) const END_HEADERS: u8 = 0x04;
const PADDED: u8 = 0x08;
pub(super) const PRIORITIZED: u8 = 0x20;

/// Stream identifiers and window increments leave their top bit unused.
pub(super) const LOW_31_BITS: u32 = u32::MAX >> 1;

pub(super) const TYPES: &[(&str, u64)] = &[
    ("DATA", 0),
    ("HEADERS", 1),
    ("PRIORITY", 2),
    ("RSTSTREAM", 3),
    ("RST_STREAM", 3),
    ("SETTINGS", 4),
    ("PUSHPROMISE", 5),
    ("PUSH_PROMISE", 5),
    ("PING", 6),
    ("GOAWAY", 7),
    ("WINDOWUPDATE", 8),
    ("WINDOW_UPDATE", 8),
    ("CONTINUATION", 9),
];

pub(super) const ERROR_CODES: &[(&str, u64)] = &[
    ("NO_ERROR", 0),
    ("PROTOCOL_ERROR", 1),
    ("INTERNAL_ERROR", 2),
    ("FLOW_CONTROL_ERROR", 3),
    ("SETTINGS_TIMEOUT", 4),
    ("STREAM_CLOSED", 5),
    ("FRAME_SIZE_ERROR", 6),
    ("REFUSED_STREAM", 7),
    ("CANCEL", 8),
    ("COMPRESSION_ERROR", 9),
    ("CONNECT_ERROR", 10),
    ("ENHANCE_YOUR_CALM", 11),
    ("INADEQUATE_SECURITY", 12),
    ("HTTP_1_1_REQUIRED", 13),
];

pub(super) const SETTING_NAMES: &[(&str, u64)] = &[
    ("SETTINGS_HEADER_TABLE_SIZE", 1),
    ("SETTINGS_ENABLE_PUSH", 2),
    ("SETTINGS_MAX_CONCURRENT_STREAMS", 3),
    ("SETTINGS_INITIAL_WINDOW_SIZE", 4),
    ("SETTINGS_MAX_FRAME_SIZE", 5),
    ("SETTINGS_MAX_HEADER_LIST_SIZE", 6),
    ("SETTINGS_ENABLE_CONNECT_PROTOCOL", 8),
    ("SETTINGS_NO_RFC7540_PRIORITIES", 9),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame<'a> {
    pub kind: u8,
    pub flags: u8,
    pub stream: u32,
    /// The announced length of the payload.
    pub length: usize,
    /// As much of it as was seen and kept.
    pub payload: &'a [u8],
}

pub(super) fn measure(bytes: &[u8]) -> Length {
    Frame::parse(bytes)
        .map_or(Length::Unknown, |frame| Length::Is((HEADER_LENGTH + frame.length) as u64))
}

impl<'a> Frame<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let [high, middle, low, kind, flags] = reader.array()?;
        let length = u32::from_be_bytes([0, high, middle, low]) as usize;
        let stream = reader.u32()? & LOW_31_BITS;
        Some(Self { kind, flags, stream, length, payload: reader.0 })
    }

    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// How many bytes of the payload are not there.
    pub fn missing(&self) -> usize {
        self.length - self.payload.len()
    }

    /// Whether its type may be sent on its stream.
    pub fn fits_stream(&self) -> bool {
        match self.kind {
            SETTINGS | PING | GOAWAY => self.stream == 0,
            DATA | HEADERS | PRIORITY | RST_STREAM | PUSH_PROMISE | CONTINUATION => {
                self.stream != 0
            }
            _ => true,
        }
    }

    /// The payload less any padding, unless there is more padding than payload.
    pub fn unpadded(&self) -> Option<&'a [u8]> {
        if !self.has(PADDED) || self.kind == CONTINUATION {
            return Some(self.payload);
        }
        let (&padding, rest) = self.payload.split_first()?;
        let length = self.length.checked_sub(1 + usize::from(padding))?;
        Some(&rest[..rest.len().min(length)])
    }
}
