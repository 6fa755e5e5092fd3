//! Inspects one partition, and works out where another worker would have to start.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use minke_capture::Timestamp;
use minke_engine::{Inspector, Sweep};
use minke_output::OutputError;

use super::{TICK, parcel};

const BETWEEN_CHECKPOINTS: Duration = Duration::from_millis(500);
/// It bounds a replay, and memory, where the clock stands still.
const MOST_MESSAGES_REPLAYED: usize = 1 << 20;

/// Two offsets, which a commit stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// Every live flow began here or later, within the bound on replays.
    pub replay_from: i64,
    /// All that earlier messages gave has been written.
    pub written_to: i64,
}

impl Checkpoint {
    const VERSION: &str = "minke 1 ";

    pub fn note(self) -> String {
        format!("{}{}", Self::VERSION, self.written_to)
    }

    /// Without a note of ours everything is written again, which is safe.
    pub fn written_to(note: Option<String>) -> i64 {
        note.and_then(|note| note.strip_prefix(Self::VERSION)?.parse().ok()).unwrap_or(0)
    }
}

/// What a partition's thread tells the one that polls.
#[derive(Default)]
pub struct Progress {
    pub checkpoint: Option<Checkpoint>,
    pub malformed: u64,
}

/// The messages that a successor may need.
#[derive(Default)]
struct History {
    /// Each one's offset, its latest frame, and the second of the last sweep before it.
    messages: VecDeque<(i64, Timestamp, Option<u64>)>,
    second: Option<u64>,
    next: i64,
}

impl History {
    fn add(&mut self, offset: i64, latest: Option<Timestamp>, sweep: Option<Sweep>) {
        if self.messages.len() == MOST_MESSAGES_REPLAYED {
            self.messages.pop_front();
        }
        self.messages.extend(latest.map(|latest| (offset, latest, self.second)));
        self.next = offset + 1;
        if let Some(Sweep::Expired(second)) = sweep {
            self.second = Some(second);
        }
    }

    fn replay_from(&mut self, oldest_flow: Option<Timestamp>, bound_seconds: u64) -> i64 {
        let now = self.second;
        let is_needed = |&mut (_, latest, second): &mut (i64, Timestamp, Option<u64>)| {
            let age = now.map_or(0, |now| {
                now.abs_diff(second.unwrap_or(latest.seconds()).max(latest.seconds().min(now)))
            });
            oldest_flow.is_some_and(|start| latest >= start) && age <= bound_seconds
        };
        while self.messages.pop_front_if(|message| !is_needed(message)).is_some() {}
        self.messages.front().map_or(self.next, |&(offset, ..)| offset)
    }
}

/// Returns when the sender has gone. Messages before `written_to` only rebuild flows.
pub fn follow(
    inspector: &mut Inspector,
    messages: &Receiver<(i64, Vec<u8>)>,
    (written_to, replay_seconds): (i64, u32),
    progress: &Mutex<Progress>,
) -> Result<(), OutputError> {
    let progress = || progress.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut history, mut unmarked_since) = (History::default(), None);
    loop {
        let received = messages.recv_timeout(TICK);
        if let Ok((offset, message)) = &received {
            let sweep = parcel::unpack(message, inspector.batch());
            progress().malformed += u64::from(sweep.is_none() && *offset >= written_to);
            history.add(
                *offset,
                inspector.batch().frames().iter().map(|frame| frame.time).max(),
                sweep.flatten(),
            );
            inspector.inspect(sweep.flatten(), *offset < written_to)?;
            unmarked_since.get_or_insert_with(Instant::now);
        }
        let is_over = received == Err(RecvTimeoutError::Disconnected);
        if unmarked_since
            .take_if(|since| is_over || since.elapsed() >= BETWEEN_CHECKPOINTS)
            .is_some()
        {
            let replay_from = history.replay_from(inspector.oldest_flow(), replay_seconds.into());
            progress().checkpoint =
                Some(Checkpoint { replay_from, written_to: written_to.max(history.next) });
        }
        if is_over {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replay_starts_at_the_oldest_flow_within_its_bound() {
        let (at, mut history) =
            (|second| Some(Timestamp::default().plus_seconds(second)), History::default());
        (0..100).for_each(|second| {
            history.add(1000 + second as i64, at(second), Some(Sweep::Expired(second)))
        });
        let starts = [(at(0), 900), (at(30), 900), (at(30), 10), (None, 900)]
            .map(|(flow, bound)| history.replay_from(flow, bound));
        assert_eq!(starts, [1000, 1030, 1089, 1100]);
    }

    #[test]
    fn only_a_note_of_version_1_spares_records() {
        let note = Checkpoint { replay_from: 3, written_to: 42 }.note();
        assert_eq!(
            [&*note, "minke 1 42", "minke 2 42", ""]
                .map(|note| Checkpoint::written_to(Some(note.into()))),
            [42, 42, 0, 0]
        );
    }
}
