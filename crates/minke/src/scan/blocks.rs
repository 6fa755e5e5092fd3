//! Cuts the input into numbered blocks, for any thread to take.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::walk::{Opened, Walk};
use crate::console::Console;
use crate::progress::Progress;

pub struct Blocks {
    cursor: Mutex<Cursor>,
    /// From the start of one block to the start of the next.
    step: usize,
    /// How far an occurrence that starts in one block can reach into the next.
    overlap: usize,
}

pub struct Block<'a> {
    /// Counts from zero over all files, without gaps.
    pub number: u64,
    pub input: Arc<Input>,
    pub offset: u64,
    pub bytes: &'a [u8],
    /// Occurrences that start here or later belong to the next block.
    pub own: usize,
}

pub struct Input {
    pub path: PathBuf,
    file: File,
    length: Option<u64>,
    broken: AtomicBool,
}

struct Cursor {
    walk: Walk,
    /// The input of the next block, and its offset there.
    current: Option<(Arc<Input>, u64)>,
    /// The overlap of a pipe's last block, which cannot be read again.
    carried: Vec<u8>,
    number: u64,
    progress: Option<Progress>,
    done: u64,
    total: Option<u64>,
    failed: bool,
    console: Console,
}

impl Blocks {
    pub fn new(
        walk: Walk,
        (block_bytes, longest_pattern): (usize, usize),
        shows_progress: bool,
        console: Console,
    ) -> Self {
        let overlap = longest_pattern.saturating_sub(1);
        let cursor = Cursor {
            total: walk.length(),
            walk,
            current: None,
            carried: Vec::new(),
            number: 0,
            progress: shows_progress.then(|| Progress::new(false)),
            done: 0,
            failed: false,
            console,
        };
        Self { cursor: Mutex::new(cursor), step: block_bytes.max(4 * overlap), overlap }
    }

    /// Reads the next block into `buffer`. What cannot be read is reported and passed over.
    pub fn next<'a>(&self, buffer: &'a mut Vec<u8>) -> Option<Block<'a>> {
        let size = self.step + self.overlap;
        let mut cursor = self.lock();
        let (input, offset) = cursor.current.take().or_else(|| Some((cursor.open_next()?, 0)))?;
        let number = cursor.number;
        cursor.number += 1;
        buffer.resize(size, 0);

        let (filled, outcome, is_last);
        if let Some(length) = input.length {
            let wanted = (length - offset).min(size as u64) as usize;
            is_last = length - offset <= size as u64;
            cursor.advance(&input, offset, if is_last { wanted } else { self.step }, is_last);
            // Threads read one file side by side.
            drop(cursor);
            (filled, outcome) = fill(&mut buffer[..wanted], 0, |space, at| {
                input.file.read_at(space, offset + at as u64)
            });
        } else {
            let carried = cursor.carried.len();
            buffer[..carried].copy_from_slice(&cursor.carried);
            (filled, outcome) = fill(buffer, carried, |space, _| (&input.file).read(space));
            is_last = filled < size;
            cursor.carried.clear();
            if !is_last {
                cursor.carried.extend_from_slice(&buffer[self.step..]);
            }
            cursor.advance(&input, offset, if is_last { filled } else { self.step }, is_last);
            drop(cursor);
        }
        if let Err(error) = outcome
            && !input.broken.swap(true, Ordering::Relaxed)
        {
            self.lock().report(&input.path, &error);
        }
        let own = if is_last { filled } else { self.step.min(filled) };
        Some(Block { number, input, offset, bytes: &buffer[..filled], own })
    }

    /// Takes the progress bar away, and says what was skipped.
    pub fn finish(&self) {
        let mut cursor = self.lock();
        cursor.progress = None;
        cursor.walk.tell_skipped(cursor.console);
    }

    /// Whether anything could not be read.
    pub fn failed(&self) -> bool {
        self.lock().failed
    }

    fn lock(&self) -> MutexGuard<'_, Cursor> {
        self.cursor.lock().expect("no thread panics while it takes a block")
    }
}

impl Cursor {
    fn open_next(&mut self) -> Option<Arc<Input>> {
        loop {
            match self.walk.next()? {
                (path, Ok(Opened { file, length })) => {
                    return Some(Arc::new(Input { path, file, length, broken: false.into() }));
                }
                (path, Err(error)) => self.report(&path, &error),
            }
        }
    }

    fn advance(&mut self, input: &Arc<Input>, offset: u64, own: usize, is_last: bool) {
        self.current = (!is_last).then(|| (Arc::clone(input), offset + own as u64));
        self.done += own as u64;
        if let Some(progress) = &mut self.progress {
            progress.update(self.done, self.total);
        }
    }

    fn report(&mut self, path: &Path, error: &io::Error) {
        self.failed = true;
        // Dropping the bar clears its line for the message.
        self.progress = self.progress.take().map(|_| Progress::new(false));
        self.console.error(format_args!("cannot read {}: {error}", path.display()));
    }
}

/// Reads into `buffer` from `filled` on, until it is full, the input ends or a read fails.
/// Returns how much it holds in each case.
fn fill(
    buffer: &mut [u8],
    mut filled: usize,
    mut read: impl FnMut(&mut [u8], usize) -> io::Result<usize>,
) -> (usize, io::Result<()>) {
    while filled < buffer.len() {
        match read(&mut buffer[filled..], filled) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return (filled, Err(error)),
        }
    }
    (filled, Ok(()))
}
