//! Merges what several sockets receive into batches.

use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::filter::Filter;
use super::{LiveError, Manner, Port, count};
use crate::{Batch, Label, LinkType, Timestamp};

/// A batch takes no more frames once it has this many bytes for each frame of its limit.
const BYTES_FOR_A_FRAME: usize = 1024;
/// How long a passive sensor lets frames gather. Being woken for each would cost more than inspecting it.
const GATHERING: Duration = Duration::from_millis(1);

/// One socket.
pub(super) trait Receiver: Send {
    fn socket(&self) -> BorrowedFd<'_>;

    /// If a frame waits, a time that orders it among those of other sockets.
    fn peek(&mut self) -> Option<Timestamp>;

    /// Moves that frame to `batch`, unless it has been lost after all.
    fn take(&mut self, batch: &mut Batch);

    /// About how many frames wait.
    fn waiting(&self) -> usize;

    /// Whether its ring is three quarters full.
    fn is_crowded(&self) -> bool {
        false
    }

    /// How many frames the kernel has dropped since the last call.
    fn dropped(&mut self) -> u64;

    /// Follows an interface that has been made anew, if it can.
    fn link(&mut self) -> Link {
        Link::Up
    }
}

#[derive(PartialEq, Eq)]
pub(super) enum Link {
    Up,
    Down,
    Replaced,
}

pub(super) struct Tap {
    pub(super) receiver: Box<dyn Receiver>,
    pub(super) port: usize,
    pub(super) filter: Option<Filter>,
}

/// The receiving half of a live capture.
pub struct Inlet {
    taps: Vec<Tap>,
    ports: Arc<[Port]>,
    frames_read: u64,
    /// Whether frames gather before they are read, and whether the last batch left the rings empty.
    gathers: bool,
    is_drained: bool,
    busy_poll: bool,
    sheds_load: bool,
}

impl Inlet {
    pub(super) fn new(taps: Vec<Tap>, ports: Arc<[Port]>, is_inline: bool, manner: Manner) -> Self {
        let (busy_poll, sheds_load) = (manner.busy_poll, is_inline && manner.fail_open);
        Self {
            taps,
            ports,
            frames_read: 0,
            gathers: !is_inline && !busy_poll,
            is_drained: false,
            busy_poll,
            sheds_load,
        }
    }

    /// The counters of each interface or queue.
    pub fn ports(&self) -> Arc<[Port]> {
        Arc::clone(&self.ports)
    }

    /// Replaces the frames of `batch` with up to `limit` that have arrived. It waits for the first
    /// for at most `patience`, and never for a second, so at low rates a batch has one frame.
    pub fn fill(&mut self, batch: &mut Batch, limit: usize, patience: Duration) {
        batch.clear();
        if self.gathers && self.is_drained && !patience.is_zero() {
            std::thread::sleep(GATHERING.min(patience));
        }
        let started = Instant::now();
        while self.taps.iter_mut().all(|tap| tap.receiver.peek().is_none()) {
            let Some(left) = patience.checked_sub(started.elapsed()) else { return };
            if !self.busy_poll {
                self.sleep(left);
            }
        }
        self.is_drained = false;
        while batch.frames.len() < limit
            && batch.used < limit * BYTES_FOR_A_FRAME
            && !self.is_drained
        {
            let waiting = self.taps.iter_mut().filter_map(|tap| Some((tap.receiver.peek()?, tap)));
            match waiting.min_by_key(|(time, _)| *time) {
                Some((_, tap)) => tap.take(batch, &self.ports, self.sheds_load),
                None => self.is_drained = true,
            }
        }
        batch.frames.iter_mut().for_each(|frame| frame.sequence += self.frames_read);
        self.frames_read += batch.frames.len() as u64;
    }

    /// About how many frames wait to be read.
    pub fn backlog(&self) -> usize {
        self.taps.iter().map(|tap| tap.receiver.waiting()).sum()
    }

    /// Collects the kernel's counts of drops, and picks up interfaces again. Call it about once a second.
    pub fn attend(&mut self) -> Result<(), LiveError> {
        for tap in &mut self.taps {
            let (port, link) = (&self.ports[tap.port], tap.receiver.link());
            count(&port.dropped, tap.receiver.dropped());
            port.is_down.store(link != Link::Up, Relaxed);
            if link == Link::Replaced {
                return Err(LiveError::Replaced(port.name.clone()));
            }
        }
        Ok(())
    }

    fn sleep(&self, time: Duration) {
        let mut sockets: Vec<PollFd> = self
            .taps
            .iter()
            .map(|tap| PollFd::from_borrowed_fd(tap.receiver.socket(), PollFlags::IN))
            .collect();
        // A failure only means that the caller looks again sooner.
        let _ = poll(&mut sockets, Timespec::try_from(time).ok().as_ref());
        for socket in sockets.iter().filter(|socket| socket.revents().contains(PollFlags::ERR)) {
            // A link that goes down leaves an error, which would end every wait at once.
            let _ = rustix::net::sockopt::socket_error(socket);
            std::thread::sleep(GATHERING);
        }
    }
}

impl Tap {
    fn take(&mut self, batch: &mut Batch, ports: &[Port], sheds_load: bool) {
        let (index, is_bypassed) = (batch.frames.len(), sheds_load && self.receiver.is_crowded());
        self.receiver.take(batch);
        let Some(frame) = batch.frames.get(index) else {
            return count(&ports[self.port].dropped, 1);
        };
        let is_wanted = self
            .filter
            .as_ref()
            .is_none_or(|filter| filter.accepts(batch.bytes_of(frame), frame.wire_length));
        let label = &mut batch.labels[index];
        (label.port, label.is_filtered_out, label.is_bypassed) =
            (self.port, !is_wanted, is_bypassed);
        count(&ports[self.port].received, 1);
    }
}

impl Batch {
    /// Adds a frame made of `pieces`, of which `missing` more bytes were on the wire.
    pub(super) fn push_live(
        &mut self,
        (time, link): (Timestamp, LinkType),
        pieces: &[&[u8]],
        missing: u32,
        label: Label,
    ) {
        self.push(time, link, pieces[0]);
        for piece in &pieces[1..] {
            self.room(self.used + piece.len()).copy_from_slice(piece);
            self.used += piece.len();
        }
        if let Some(frame) = self.frames.last_mut() {
            frame.length = self.used as u32 - frame.start;
            frame.wire_length = frame.length + missing;
        }
        self.labels.push(label);
    }
}
