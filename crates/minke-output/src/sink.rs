//! Where lines end up. Workers share a sink, and each fills a buffer of its own.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::LogFile;

/// Large enough that the lock and the system call are rare, small enough to stay in cache.
const FULL_BUFFER: usize = 64 * 1024;

/// A failure to write results.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    /// A log could not be opened.
    #[error("cannot open the log {}: {cause}", path.display())]
    Open {
        /// The log.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A log could not be written.
    #[error("cannot write to {}: {cause}", path.display())]
    Write {
        /// The log.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Whoever read standard output has stopped, as `head` does. The run should end quietly.
    #[error("standard output was closed")]
    ReaderLeft,
}

#[derive(Debug)]
pub(crate) enum Sink {
    File { path: PathBuf, file: Mutex<File> },
    StandardOutput,
}

impl Sink {
    pub fn open(log: &LogFile) -> Result<Arc<Self>, OutputError> {
        if log.path == Path::new("/dev/stdout") {
            return Ok(Arc::new(Self::StandardOutput));
        }
        let open = || {
            if let Some(folder) = log.path.parent() {
                fs::create_dir_all(folder)?;
            }
            // Always in append mode, so that writing starts over when logrotate truncates the file.
            let file = File::options().append(true).create(true).open(&log.path)?;
            if !log.append && file.metadata()?.is_file() {
                file.set_len(0)?;
            }
            Ok(file)
        };
        let path = log.path.clone();
        match open() {
            Ok(file) => Ok(Arc::new(Self::File { path, file: Mutex::new(file) })),
            Err(cause) => Err(OutputError::Open { path, cause }),
        }
    }

    fn write(&self, lines: &[u8]) -> Result<(), OutputError> {
        match self {
            Self::File { path, file } => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                let written = file.write_all(lines);
                written.map_err(|cause| OutputError::Write { path: path.clone(), cause })
            }
            Self::StandardOutput => {
                io::stdout().lock().write_all(lines).map_err(|cause| match cause.kind() {
                    io::ErrorKind::BrokenPipe => OutputError::ReaderLeft,
                    _ => OutputError::Write { path: "standard output".into(), cause },
                })
            }
        }
    }
}

/// One worker's lines on their way to a sink. Only whole lines leave, so workers never mix theirs.
#[derive(Debug)]
pub(crate) struct Lines {
    pub buffer: Vec<u8>,
    sink: Arc<Sink>,
}

impl Lines {
    pub fn to(sink: &Arc<Sink>) -> Self {
        Self { buffer: Vec::new(), sink: Arc::clone(sink) }
    }

    pub fn is_full(&self) -> bool {
        self.buffer.len() >= FULL_BUFFER
    }

    pub fn flush(&mut self) -> Result<(), OutputError> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        let written = self.sink.write(&self.buffer);
        self.buffer.clear();
        written
    }
}
