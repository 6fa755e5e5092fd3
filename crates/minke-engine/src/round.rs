//! What the reader's turn makes for the workers.

use minke_capture::{Batch, Frame};
use minke_net::{Anomalies, Extent, Packet};

use crate::shard::{ShardId, ShardSet};
use crate::talkers::Period;

/// A batch of frames and the packets in them, or else a sweep. It is refilled, never reallocated.
#[derive(Debug, Default)]
pub(crate) struct Round {
    pub(crate) batch: Batch,
    /// Those that its fragments completed.
    pub(crate) datagrams: Vec<u8>,
    /// A tunnel or a last fragment comes before what it carries.
    pub(crate) arrivals: Vec<Arrival>,
    /// The shard of each arrival, kept apart so that a worker reads only its own arrivals.
    pub(crate) shards: Vec<ShardId>,
    pub(crate) sweep: Option<Sweep>,
    /// If talkers are counted: each period of its frames, with the index of the first.
    pub(crate) periods: Vec<(u32, Period)>,
}

/// Which flows end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sweep {
    /// Those that have timed out by this second.
    Expired(u64),
    /// Every one.
    All,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    /// `None` for a frame that is broken before its IP header ends.
    pub(crate) packet: Option<Packet>,
    /// The index of its frame, or of its last fragment's.
    pub(crate) frame: u32,
    /// Where it is in [`Round::datagrams`], if it came in fragments.
    pub(crate) datagram: Option<Extent>,
    /// The arrival of the tunnel's own packet.
    pub(crate) tunnel: Option<u32>,
    /// What is wrong with it, or with what it carries.
    pub(crate) anomalies: Anomalies,
}

impl Arrival {
    /// The frame at `index`, before anything is known of it.
    #[inline]
    pub(crate) fn of_frame(index: usize) -> Self {
        Self {
            packet: None,
            frame: index as u32,
            datagram: None,
            tunnel: None,
            anomalies: Anomalies::default(),
        }
    }
}

impl Round {
    #[inline]
    pub(crate) fn frame_of(&self, arrival: &Arrival) -> &Frame {
        &self.batch.frames()[arrival.frame as usize]
    }

    /// The bytes that a packet was decoded from.
    #[inline]
    pub(crate) fn bytes_of(&self, arrival: &Arrival) -> &[u8] {
        match arrival.datagram {
            Some(extent) => extent.of(&self.datagrams),
            None => self.batch.bytes_of(self.frame_of(arrival)),
        }
    }

    /// The arrivals of each frame that has any, and the shard of the innermost.
    pub(crate) fn by_frame(&self) -> impl Iterator<Item = (&[Arrival], ShardId)> {
        self.arrivals.chunk_by(|outer, inner| outer.frame == inner.frame).scan(
            0,
            |end, arrivals| {
                *end += arrivals.len();
                Some((arrivals, self.shards[*end - 1]))
            },
        )
    }

    /// The index and the shard of each arrival in `shards`.
    pub(crate) fn share(&self, shards: ShardSet) -> impl Iterator<Item = (u32, ShardId)> {
        let numbered = self.shards.iter().enumerate().map(|(index, &shard)| (index as u32, shard));
        numbered.filter(move |&(_, shard)| shards.contains(shard))
    }
}
