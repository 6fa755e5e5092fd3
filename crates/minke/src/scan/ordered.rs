//! Prints what threads make of numbered blocks, in the order of the numbers.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Condvar, Mutex};

/// How much text of finished blocks may wait for earlier ones. Past it, their threads wait too.
const MAX_PARKED_BYTES: usize = 8 << 20;
/// What a parked block costs beyond its text.
const ENTRY_BYTES: usize = 64;

const NO_PANIC: &str = "no thread panics while it prints";

pub struct OrderedOutput {
    state: Mutex<State>,
    turned: Condvar,
}

struct State {
    file: File,
    /// The block that may print now.
    turn: u64,
    parked: BTreeMap<u64, Vec<u8>>,
    parked_bytes: usize,
    error: Option<io::Error>,
}

/// Nothing more can be printed.
pub struct Closed;

impl OrderedOutput {
    pub fn new(file: File) -> Self {
        let state = State { file, turn: 0, parked: BTreeMap::new(), parked_bytes: 0, error: None };
        Self { state: Mutex::new(state), turned: Condvar::new() }
    }

    /// Empties `text`, the next part of the block `number`. Every block must have a last part.
    pub fn print(&self, number: u64, text: &mut Vec<u8>, is_last: bool) -> Result<(), Closed> {
        let cost = text.len() + ENTRY_BYTES;
        let must_wait = |state: &mut State| {
            let can_park = is_last && state.parked_bytes + cost <= MAX_PARKED_BYTES;
            state.error.is_none() && state.turn != number && !can_park
        };
        let state = self.state.lock().expect(NO_PANIC);
        let mut state = self.turned.wait_while(state, must_wait).expect(NO_PANIC);
        if state.error.is_some() {
            return Err(Closed);
        }
        if state.turn == number {
            state.error = state.write(text, is_last).err();
            self.turned.notify_all();
        } else {
            state.parked.insert(number, text.clone());
            state.parked_bytes += cost;
        }
        text.clear();
        if state.error.is_some() { Err(Closed) } else { Ok(()) }
    }

    /// Ends the output, so that no thread waits for a block that will never come.
    pub fn abandon(&self) {
        if let Ok(mut state) = self.state.lock() {
            state.error.get_or_insert(io::ErrorKind::Interrupted.into());
        }
        self.turned.notify_all();
    }

    /// The error that ended the output early, if one did.
    pub fn finish(self) -> io::Result<()> {
        self.state.into_inner().expect(NO_PANIC).error.map_or(Ok(()), Err)
    }
}

impl State {
    fn write(&mut self, text: &[u8], is_last: bool) -> io::Result<()> {
        self.file.write_all(text)?;
        self.turn += u64::from(is_last);
        while let Some(text) = self.parked.remove(&self.turn) {
            self.file.write_all(&text)?;
            self.parked_bytes -= text.len() + ENTRY_BYTES;
            self.turn += 1;
        }
        Ok(())
    }
}
