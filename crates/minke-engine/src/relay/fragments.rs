//! Holds fragments until their datagram shows which flow they belong to.

use std::collections::{BTreeMap, HashMap};

use minke_capture::Frame;
use minke_net::{Address, Packet};

use super::{Piece, Sweep};
use crate::round::Arrival;
use crate::shard::ShardId;

/// As much, and for as long, as the defragmenter keeps by default.
const MOST_BYTES: usize = 64 << 20;
const LONGEST_WAIT_SECONDS: u64 = 60;
/// What a frame costs beside its bytes.
const OVERHEAD: usize = 200;

type Datagram = (Address, Address, u8, u32, [u16; 3]);

#[derive(Default)]
pub(super) struct Waiting {
    /// The sequence of the frame under which each is held.
    firsts: HashMap<Datagram, u64>,
    held: BTreeMap<u64, Held>,
    bytes: usize,
}

struct Held {
    datagram: Datagram,
    /// Where its frames go if it stays incomplete.
    shard: ShardId,
    second: u64,
    frames: Vec<(Frame, Vec<u8>)>,
}

fn datagram_of(arrival: &Arrival) -> Option<Datagram> {
    let Packet { source, destination, protocol, vlans, fragment, .. } = arrival.packet.as_ref()?;
    Some((*source, *destination, *protocol, (*fragment)?.id, *vlans))
}

impl Waiting {
    /// Takes a frame with its arrivals. Each fragment among those but the last has completed its datagram.
    pub fn route(
        &mut self,
        (frame, bytes): (&Frame, &[u8]),
        arrivals: &[Arrival],
        shard: ShardId,
        pass_on: &mut impl FnMut(Piece),
    ) {
        let Some((innermost, outer)) = arrivals.split_last() else { return };
        let completed = Vec::from_iter(
            outer
                .iter()
                .filter_map(datagram_of)
                .filter_map(|datagram| self.firsts.remove(&datagram)),
        );
        let earlier = Vec::from_iter(
            completed
                .iter()
                .filter_map(|first| self.held.remove(first))
                .flat_map(|held| held.frames),
        );
        let Some(datagram) = datagram_of(innermost) else {
            self.release(earlier, shard, pass_on);
            return pass_on(Piece::Frame(frame, bytes, shard));
        };
        let first = *self.firsts.entry(datagram).or_insert(frame.sequence);
        let held = self.held.entry(first).or_insert(Held {
            datagram,
            shard,
            second: frame.time.seconds(),
            frames: Vec::new(),
        });
        held.frames.extend(earlier.into_iter().chain([(*frame, bytes.to_vec())]));
        self.bytes += OVERHEAD + bytes.len();
        self.give_up_while(|_, bytes| bytes > MOST_BYTES, pass_on);
    }

    pub fn give_up(&mut self, sweep: Sweep, pass_on: &mut impl FnMut(Piece)) {
        let is_stale = |held: &Held, _| !matches!(sweep, Sweep::Expired(now) if now.abs_diff(held.second) <= LONGEST_WAIT_SECONDS);
        self.give_up_while(is_stale, pass_on);
    }

    fn give_up_while(
        &mut self,
        is_due: impl Fn(&Held, usize) -> bool,
        pass_on: &mut impl FnMut(Piece),
    ) {
        while let Some(oldest) =
            self.held.first_entry().filter(|oldest| is_due(oldest.get(), self.bytes))
        {
            let Held { datagram, shard, frames, .. } = oldest.remove();
            self.firsts.remove(&datagram);
            self.release(frames, shard, pass_on);
        }
    }

    fn release(
        &mut self,
        frames: Vec<(Frame, Vec<u8>)>,
        shard: ShardId,
        pass_on: &mut impl FnMut(Piece),
    ) {
        for (frame, bytes) in &frames {
            self.bytes -= OVERHEAD + bytes.len();
            pass_on(Piece::Frame(frame, bytes, shard));
        }
    }
}
