//! One capture, read straight into batches.
//!
//! A read fills the batch's own memory, and frames are indexed where they lie. What is read beyond the last
//! frame is copied to the next batch, so each read is sized to end near the batch's limit of frames.

use std::io::{self, ErrorKind, Read};

use crate::format::{Corruption, Format, Step};
use crate::input::{Input, Pace};
use crate::{Batch, CaptureError, Frame};

/// With this much for each frame of its limit, a worker's share of a batch stays in the second-level
/// cache from the read to the last rule.
const BYTES_FOR_A_FRAME: usize = 1024;
const SMALLEST_READ: usize = 4 * 1024;

/// Why a source has no more frames than those that it has just put in the batch.
pub enum Stop {
    End,
    /// With a warning for the user.
    Damaged(String),
    Failed(CaptureError),
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// In a batch.
    pub frames: usize,
    pub record_bytes: usize,
}

enum Fault {
    CutShort,
    Corrupt(Corruption),
    Read(io::Error),
}

pub struct Source {
    name: String,
    input: Input,
    format: Format,
    pace: Pace,
    /// The bytes of file for each frame in the last batch.
    stride: usize,
    frames_read: u64,
}

impl Source {
    pub fn open(
        name: String,
        reader: impl Read + Send + 'static,
        pace: Pace,
    ) -> Result<Self, CaptureError> {
        let input = match Input::open(reader) {
            Ok(input) => input,
            Err(cause) if is_damage(&cause) => {
                return Err(CaptureError::NotCapture {
                    name,
                    reason: format!("it cannot be decompressed ({cause})"),
                });
            }
            Err(cause) => return Err(CaptureError::Unreadable { name, cause }),
        };
        match Format::recognise(input.magic()) {
            Ok(format) => {
                Ok(Self { name, input, format, pace, stride: BYTES_FOR_A_FRAME, frames_read: 0 })
            }
            Err(reason) => Err(CaptureError::NotCapture { name, reason: reason.into() }),
        }
    }

    /// Puts frames in an empty batch, numbered after `earlier_frames`.
    pub fn fill(
        &mut self,
        batch: &mut Batch,
        limits: Limits,
        earlier_frames: u64,
    ) -> Result<(), Stop> {
        let outcome = self.read_frames(batch, limits, earlier_frames);
        self.frames_read += batch.frames.len() as u64;
        match outcome {
            Ok(true) => Ok(()),
            Ok(false) => Err(Stop::End),
            Err(fault) => Err(self.describe(fault)),
        }
    }

    /// Returns whether there may be more.
    fn read_frames(
        &mut self,
        batch: &mut Batch,
        limits: Limits,
        earlier_frames: u64,
    ) -> Result<bool, Fault> {
        let Limits { frames: limit, record_bytes: largest } = limits;
        let target = (self.stride.min(BYTES_FOR_A_FRAME) * limit).max(SMALLEST_READ);
        // The bytes before `indexed` are whole records.
        let mut indexed = 0;
        let place = |frames: &mut Vec<Frame>, indexed: usize, frame: Frame| {
            let sequence = earlier_frames + frames.len() as u64 + 1;
            frames.push(Frame { sequence, start: indexed as u32 + frame.start, ..frame });
        };
        loop {
            let room = limit - batch.frames.len();
            for (record_length, frame) in
                self.format.plain_frames(&batch.bytes[indexed..batch.used], largest).take(room)
            {
                place(&mut batch.frames, indexed, frame);
                indexed += record_length;
            }
            if batch.frames.len() == limit {
                break;
            }
            match self
                .format
                .step(&batch.bytes[indexed..batch.used], largest)
                .map_err(Fault::Corrupt)?
            {
                Step::Frame { record_length, frame } => {
                    place(&mut batch.frames, indexed, frame);
                    indexed += record_length;
                }
                Step::Pass(length) if length <= batch.used - indexed => indexed += length,
                Step::Pass(length) => {
                    if !batch.frames.is_empty() {
                        break;
                    }
                    self.discard((length - (batch.used - indexed)) as u64)?;
                    (indexed, batch.used) = (0, 0);
                }
                Step::Need(length) => {
                    if batch.frames.is_empty() {
                        if indexed > 0 {
                            batch.bytes.copy_within(indexed..batch.used, 0);
                            (indexed, batch.used) = (0, batch.used - indexed);
                        }
                    } else if self.pace == Pace::MayWait || indexed + length > target {
                        break;
                    }
                    match self.input.read(batch.room(target.max(length))).map_err(Fault::Read)? {
                        0 if indexed == batch.used => return Ok(false),
                        0 => return Err(Fault::CutShort),
                        length => batch.used += length,
                    }
                }
            }
        }
        self.input.unread(&batch.bytes[indexed..batch.used]);
        self.stride = indexed.div_ceil(batch.frames.len());
        batch.used = indexed;
        Ok(true)
    }

    fn discard(&mut self, length: u64) -> Result<(), Fault> {
        let discarded = io::copy(&mut self.input.by_ref().take(length), &mut io::sink())
            .map_err(Fault::Read)?;
        if discarded < length { Err(Fault::CutShort) } else { Ok(()) }
    }

    fn describe(&self, fault: Fault) -> Stop {
        let Self { name, frames_read, .. } = self;
        let place =
            format!("after {frames_read} whole packet{}", if *frames_read == 1 { "" } else { "s" });
        let cause = match fault {
            Fault::Read(cause) if !is_damage(&cause) => {
                return Stop::Failed(CaptureError::Unreadable { name: name.clone(), cause });
            }
            Fault::Read(cause) if cause.kind() != ErrorKind::UnexpectedEof => cause.to_string(),
            Fault::Read(_) | Fault::CutShort => {
                return Stop::Damaged(format!("{name} is cut short {place}"));
            }
            Fault::Corrupt(cause) => cause.to_string(),
        };
        Stop::Damaged(format!("{name} is corrupt {place}: {cause}; skipped its rest"))
    }
}

/// Whether a decompressor raised it, and not the system.
fn is_damage(error: &io::Error) -> bool {
    error.raw_os_error().is_none()
        && matches!(
            error.kind(),
            ErrorKind::UnexpectedEof | ErrorKind::InvalidData | ErrorKind::InvalidInput
        )
}
