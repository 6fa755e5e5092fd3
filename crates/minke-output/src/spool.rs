//! A thread that writes one log, so that a full disk or a stalled reader never holds up a live sensor.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::destination::Destination;

/// How much may wait to be written. Later records are lost, and counted.
const CAPACITY: usize = 16 << 20;

/// What a log has lost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// The number of records.
    pub records: u64,
    /// The log, and why it lost the last of them.
    pub cause: String,
}

#[derive(Debug)]
pub(crate) struct Spool {
    name: String,
    count_records: fn(&[u8]) -> u64,
    state: Mutex<State>,
    news: Condvar,
}

#[derive(Debug, Default)]
struct State {
    /// An empty piece asks for the log to be reopened.
    waiting: VecDeque<Vec<u8>>,
    bytes: usize,
    /// The records that wait or are being written.
    unwritten: u64,
    losses: Losses,
}

impl Spool {
    pub fn start(
        mut destination: Destination,
        count_records: fn(&[u8]) -> u64,
    ) -> std::io::Result<Arc<Self>> {
        let (name, (state, news)) =
            (destination.log.path.display().to_string(), Default::default());
        let spool = Arc::new(Self { name, count_records, state, news });
        let own = Arc::clone(&spool);
        std::thread::Builder::new()
            .name("log".into())
            .spawn(move || own.serve(&mut destination))?;
        Ok(spool)
    }

    pub fn push(&self, records: &[u8]) {
        let (count, mut state) = ((self.count_records)(records), self.lock());
        if state.bytes + records.len() > CAPACITY && state.bytes > 0 {
            return self.lose(&mut state, count, "it is not keeping up");
        }
        (state.bytes, state.unwritten) = (state.bytes + records.len(), state.unwritten + count);
        state.waiting.push_back(records.to_vec());
        self.news.notify_all();
    }

    pub fn losses(&self) -> Losses {
        self.lock().losses.clone()
    }

    /// Waits for all to be written. What a stalled log has not taken after `patience` counts as lost.
    pub fn drain(&self, patience: Duration) {
        let waited =
            self.news.wait_timeout_while(self.lock(), patience, |state| state.unwritten > 0);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if let unwritten @ 1.. = state.unwritten {
            self.lose(&mut state, unwritten, "it is not keeping up");
        }
    }

    fn serve(&self, destination: &mut Destination) {
        loop {
            let waited = self.news.wait_while(self.lock(), |state| state.waiting.is_empty());
            let records = waited
                .unwrap_or_else(PoisonError::into_inner)
                .waiting
                .pop_front()
                .unwrap_or_default();
            let outcome = match &records[..] {
                [] => destination.reopen().map_err(|cause| (&[][..], cause)),
                records => destination.write(records),
            };
            let mut state = self.lock();
            if let Err((lost, cause)) = outcome {
                self.lose(&mut state, (self.count_records)(lost), &cause.to_string());
            }
            state.bytes -= records.len();
            state.unwritten -= (self.count_records)(&records);
            self.news.notify_all();
        }
    }

    fn lose(&self, state: &mut State, records: u64, cause: &str) {
        state.losses = Losses {
            records: state.losses.records + records,
            cause: format!("{}: {cause}", self.name),
        };
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
