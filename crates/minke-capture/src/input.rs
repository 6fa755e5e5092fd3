//! A capture's bytes, decompressed, with a way to hand back those that a batch did not use.

use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::bufread::MultiGzDecoder;

use crate::zstd::Zstd;

/// Enough to tell every format apart, and less than any capture's header.
const MAGIC_LENGTH: u64 = 12;
const COMPRESSED_BUFFER: usize = 64 * 1024;

/// Whether a read may have to wait for a writer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Ready,
    MayWait,
}

/// Adds the length of each read to a total that outlives it.
pub struct Counted<R> {
    reader: R,
    total: Arc<AtomicU64>,
}

impl<R> Counted<R> {
    pub fn new(reader: R, total: &Arc<AtomicU64>) -> Self {
        Self { reader, total: Arc::clone(total) }
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = read_uninterrupted(&mut self.reader, buffer)?;
        self.total.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

pub struct Input {
    /// Read again before anything new. It is emptied by the first new read.
    handed_back: Cursor<Vec<u8>>,
    reader: Box<dyn Read + Send>,
}

impl Input {
    /// Undoes one layer of compression, known by its first bytes.
    pub fn open(reader: impl Read + Send + 'static) -> io::Result<Self> {
        let raw = Self::peeking(reader)?;
        match raw.magic() {
            [0x1f, 0x8b, ..] => {
                Self::peeking(MultiGzDecoder::new(BufReader::with_capacity(COMPRESSED_BUFFER, raw)))
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Self::peeking(Zstd::new(BufReader::with_capacity(COMPRESSED_BUFFER, raw)))
            }
            _ => Ok(raw),
        }
    }

    fn peeking(mut reader: impl Read + Send + 'static) -> io::Result<Self> {
        let mut magic = Vec::new();
        reader.by_ref().take(MAGIC_LENGTH).read_to_end(&mut magic)?;
        Ok(Self { handed_back: Cursor::new(magic), reader: Box::new(reader) })
    }

    /// The first bytes, until the first read.
    pub fn magic(&self) -> &[u8] {
        self.handed_back.get_ref()
    }

    /// Hands back `bytes`, which must be the last that were read.
    pub fn unread(&mut self, bytes: &[u8]) {
        let earlier = self.handed_back.position().checked_sub(bytes.len() as u64);
        if earlier.is_none() {
            bytes.clone_into(self.handed_back.get_mut());
        }
        self.handed_back.set_position(earlier.unwrap_or(0));
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.handed_back.position() < self.handed_back.get_ref().len() as u64 {
            return self.handed_back.read(buffer);
        }
        self.handed_back.get_mut().clear();
        self.handed_back.set_position(0);
        self.reader.read(buffer)
    }
}

fn read_uninterrupted(reader: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}
