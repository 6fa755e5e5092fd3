//! Where lines end up. Workers share a sink, and each fills a buffer of its own.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, PoisonError};

use minke_kafka::Forwarder;

use crate::destination::Destination;
use crate::recent::Recent;
use crate::spool::Spool;
use crate::{LogFile, packets};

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
    /// Writers wait for it, and a failure ends the run.
    Direct(Mutex<Destination>),
    Spooled(Arc<Spool>, Option<Arc<Forwarder>>),
    Recent(Recent),
    /// Writers wait for its receiver.
    Channel(SyncSender<Vec<u8>>),
}

/// What a log holds.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    Lines,
    Packets,
}

impl Sink {
    pub fn open(log: &LogFile, content: Content, is_live: bool) -> Result<Arc<Self>, OutputError> {
        let (preamble, count): (_, fn(&[u8]) -> u64) = match content {
            Content::Lines => {
                (&[][..], |lines| lines.iter().filter(|&&byte| byte == b'\n').count() as u64)
            }
            Content::Packets => (packets::PREAMBLE, packets::count),
        };
        let sink = Destination::open(log, preamble).and_then(|destination| match is_live {
            true => {
                let forwarder = destination.forwarder();
                Spool::start(destination, count).map(|spool| Self::Spooled(spool, forwarder))
            }
            false => Ok(Self::Direct(Mutex::new(destination))),
        });
        sink.map(Arc::new).map_err(|cause| OutputError::Open { path: log.path.clone(), cause })
    }

    pub fn forwarder(&self) -> Option<Arc<Forwarder>> {
        match self {
            Self::Direct(destination) => {
                destination.lock().unwrap_or_else(PoisonError::into_inner).forwarder()
            }
            Self::Spooled(_, forwarder) => forwarder.clone(),
            Self::Recent(_) | Self::Channel(_) => None,
        }
    }

    fn write(&self, records: &[u8]) -> Result<(), OutputError> {
        let mut destination = match self {
            Self::Direct(destination) => destination.lock().unwrap_or_else(PoisonError::into_inner),
            Self::Channel(sender) => {
                return sender.send(records.to_vec()).map_err(|_| OutputError::ReaderLeft);
            }
            Self::Recent(recent) => {
                recent.push(records);
                return Ok(());
            }
            Self::Spooled(spool, _) => {
                spool.push(records);
                return Ok(());
            }
        };
        destination.write(records).map_err(|(_, cause)| match cause.kind() {
            io::ErrorKind::BrokenPipe if destination.is_standard_output() => {
                OutputError::ReaderLeft
            }
            _ => OutputError::Write { path: destination.log.path.clone(), cause },
        })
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
