//! A run's captures as one sequence of frames.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};

use crate::input::{Counted, Pace};
use crate::source::{Limits, Source, Stop};
use crate::{Batch, CaptureError, folder};

/// A capture file, a folder of them, or a stream.
pub struct Capture {
    current: Option<Source>,
    /// A folder's remaining entries. Failing to read one of them is only a warning.
    waiting: Option<std::vec::IntoIter<PathBuf>>,
    /// Held back until the frames before it have been handed over.
    failure: Option<CaptureError>,
    warnings: Vec<String>,
    damaged_files: u64,
    limits: Limits,
    frames_read: u64,
    bytes_read: Arc<AtomicU64>,
    bytes_total: Option<u64>,
}

impl Capture {
    /// The most frames in a batch, until [`set_frame_limit`](Self::set_frame_limit) is called.
    pub const DEFAULT_FRAME_LIMIT: usize = 256;
    /// The longest record that is held in memory. Linux's largest offloaded frames have 512 KiB.
    pub const DEFAULT_RECORD_LIMIT: usize = 4 << 20;

    /// Opens a file, the files of a folder in the order of their names, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, CaptureError> {
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin());
        }
        let unreadable = |cause| CaptureError::Unreadable { name: printable(path), cause };
        let metadata = fs::metadata(path).map_err(unreadable)?;
        let mut capture = Self::empty();
        if metadata.is_dir() {
            let entries = folder::entries(path).map_err(unreadable)?;
            capture.bytes_total = Some(
                entries.iter().filter_map(|path| file_length(path)).fold(0, u64::saturating_add),
            );
            capture.waiting = Some(entries.into_iter());
            capture.current = Some(
                capture.open_next().ok_or(CaptureError::NoCaptures { name: printable(path) })?,
            );
        } else {
            capture.bytes_total = file_length(path);
            capture.current =
                Some(capture.open_file(
                    path,
                    if metadata.is_file() { Pace::Ready } else { Pace::MayWait },
                )?);
        }
        Ok(capture)
    }

    /// Reads one capture from a stream, which messages call `name`.
    pub fn from_reader(
        name: &str,
        reader: impl Read + Send + 'static,
    ) -> Result<Self, CaptureError> {
        let capture = Self::empty();
        let source = Source::open(
            printable(name.as_ref()),
            Counted::new(reader, &capture.bytes_read),
            Pace::MayWait,
        )?;
        Ok(Self { current: Some(source), ..capture })
    }

    /// Sets the most frames that [`fill`](Self::fill) puts in a batch, from 1 to 65,536.
    pub fn set_frame_limit(&mut self, frames: usize) {
        self.limits.frames = frames.clamp(1, 1 << 16);
    }

    /// Sets the length past which a record counts as corrupt, up to 256 MiB.
    pub fn set_record_limit(&mut self, bytes: usize) {
        self.limits.record_bytes = bytes.min(256 << 20);
    }

    /// How many files were cut short or corrupt.
    pub fn damaged_files(&self) -> u64 {
        self.damaged_files
    }

    /// Replaces the frames of `batch` with the next ones, or empties it and returns false at the end.
    /// On a pipe it waits only while no whole frame has arrived.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool, CaptureError> {
        batch.clear();
        while batch.frames.is_empty() {
            let Some(mut source) = self.current.take().or_else(|| self.open_next()) else {
                return self.failure.take().map_or(Ok(false), Err);
            };
            match source.fill(batch, self.limits, self.frames_read) {
                Ok(()) => self.current = Some(source),
                Err(Stop::End) => {}
                Err(Stop::Damaged(warning)) => {
                    self.damaged_files += 1;
                    self.warnings.push(warning);
                }
                Err(Stop::Failed(error)) if self.waiting.is_some() => {
                    self.warnings.push(format!("{error}; skipped its rest"))
                }
                Err(Stop::Failed(error)) => self.failure = Some(error),
            }
        }
        self.frames_read += batch.frames.len() as u64;
        batch.dropped.resize_with(batch.frames.len(), AtomicU8::default);
        Ok(true)
    }

    /// The bytes read so far, before decompression, and their total where it is known.
    pub fn progress(&self) -> (u64, Option<u64>) {
        let done = self.bytes_read.load(Ordering::Relaxed);
        let is_finished = self.current.is_none()
            && self.waiting.as_ref().is_none_or(|waiting| waiting.len() == 0);
        // A file may grow while it is read, and a damaged one is not read to its end.
        let total = self.bytes_total.map(|total| total.max(done));
        (total.filter(|_| is_finished).unwrap_or(done), total)
    }

    /// What was skipped or damaged since the last call: at most one line for each file.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    fn empty() -> Self {
        Self {
            current: None,
            waiting: None,
            failure: None,
            warnings: Vec::new(),
            damaged_files: 0,
            limits: Limits {
                frames: Self::DEFAULT_FRAME_LIMIT,
                record_bytes: Self::DEFAULT_RECORD_LIMIT,
            },
            frames_read: 0,
            bytes_read: Arc::default(),
            bytes_total: None,
        }
    }

    fn open_file(&self, path: &Path, pace: Pace) -> Result<Source, CaptureError> {
        let file = File::open(path)
            .map_err(|cause| CaptureError::Unreadable { name: printable(path), cause })?;
        Source::open(printable(path), Counted::new(file, &self.bytes_read), pace)
    }

    fn open_next(&mut self) -> Option<Source> {
        loop {
            let path = self.waiting.as_mut()?.next()?;
            // Opening a pipe could wait for ever.
            if !path.is_file() {
                self.warnings.push(format!("{} is not a file; skipped it", printable(&path)));
                continue;
            }
            match self.open_file(&path, Pace::Ready) {
                Ok(source) => return Some(source),
                Err(error) => self.warnings.push(format!("{error}; skipped it")),
            }
        }
    }
}

fn file_length(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len())
}

/// A path as text that cannot command a terminal.
fn printable(path: &Path) -> String {
    let mut text = String::new();
    for character in path.to_string_lossy().chars() {
        if character.is_control() {
            text.extend(character.escape_default())
        } else {
            text.push(character)
        }
    }
    text
}
