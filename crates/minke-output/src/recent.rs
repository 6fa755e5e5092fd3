//! The last few lines of a log that is kept only in memory.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

const KEPT: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Recent(Mutex<VecDeque<String>>);

impl Recent {
    pub fn push(&self, lines: &[u8]) {
        let last = Vec::from_iter(lines.trim_ascii_end().rsplit(|&byte| byte == b'\n').take(KEPT));
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        last.into_iter()
            .rev()
            .for_each(|line| kept.push_front(String::from_utf8_lossy(line).into()));
        kept.truncate(KEPT);
    }

    /// The newest first.
    pub fn lines(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}
