//! One worker's way into the sketches.
//!
//! At its first frame of a new period, a worker waits until all earlier frames are judged. The first to get there
//! closes the windows. So every frame counts in the window of its own time, however far some workers run ahead.

use std::sync::Arc;

use minke_capture::Timestamp;
use minke_net::Transport;
use minke_sketch::Inserter;

use super::table::{Host, Volume, ranked};
use super::{By, NamedShare, Period, Talkers};
use crate::lock;
use crate::outbox::Outbox;
use crate::round::Round;
use crate::schedule::Rank;
use crate::track::Occasion;

/// How many keys a `talkers` record lists.
const KEYS_IN_A_RECORD: usize = 10;

pub(crate) struct Counter<'a> {
    talkers: &'a Talkers,
    /// That of the latest period that it has entered.
    serial: u64,
    headers: [Inserter<'a, Host, Volume>; 3],
    names: [Inserter<'a, Arc<str>, Volume>; 3],
    /// For each of `headers`, what is about to be inserted.
    batches: [Vec<(Host, Volume)>; 3],
}

impl<'a> Counter<'a> {
    pub(crate) fn new(talkers: &'a Talkers) -> Self {
        const SEATS: &str = "a sketch has a seat for each worker";
        let headers = talkers.headers.each_ref().map(|table| table.open.inserter().expect(SEATS));
        let names = talkers.names.each_ref().map(|table| table.open.inserter().expect(SEATS));
        Self { talkers, serial: 0, headers, names, batches: Default::default() }
    }

    /// Moves on to the period of the round's frame at `index`.
    #[inline]
    pub(crate) fn enter(
        &mut self,
        (round, index): (&Round, u32),
        rank: Rank,
        wait: &dyn Fn(Rank),
        outbox: &mut Outbox,
    ) {
        let period = period_of(round, index);
        if period.serial != self.serial {
            self.serial = period.serial;
            self.close_before(period, rank, wait, outbox);
        }
    }

    /// Counts the first `occasions`, as far as they are in the period that it has entered, and says how many those are.
    /// Their window stays open until they are judged. The `shares` that are due are taken off the front.
    pub(crate) fn count(
        &mut self,
        round: &Round,
        occasions: &[Occasion],
        shares: &mut &[NamedShare],
    ) -> usize {
        let mut counted = 0;
        for occasion in occasions {
            if let Some(index) = occasion.arrival {
                if period_of(round, round.arrivals[index as usize].frame).serial != self.serial {
                    break;
                }
                self.gather(round, index, shares);
            }
            counted += 1;
        }
        for (inserter, batch) in self.headers.iter_mut().zip(&mut self.batches) {
            inserter.insert_all(batch);
            batch.clear();
        }
        counted
    }

    /// A frame counts once, under its innermost header.
    #[inline]
    fn gather(&mut self, round: &Round, index: u32, shares: &mut &[NamedShare]) {
        let (arrival, ranks_bytes) =
            (&round.arrivals[index as usize], self.talkers.settings.ranks_bytes);
        while let [share, rest @ ..] = shares
            && share.arrival == index
        {
            self.names[share.by as usize - By::DnsName as usize]
                .insert(&share.key, ranked(share.volume, ranks_bytes));
            *shares = rest;
        }
        let Some(packet) = &arrival.packet else { return };
        let may_wrap = packet.inner.is_some() || packet.fragment.is_some();
        if may_wrap
            && round
                .arrivals
                .get(index as usize + 1)
                .is_some_and(|next| next.frame == arrival.frame)
        {
            return;
        }
        let volume = ranked([1, round.frame_of(arrival).wire_length.into()], ranks_bytes);
        let [sources, destinations, ports] = &mut self.batches;
        sources.push((Host::address(packet.source, packet.version), volume));
        destinations.push((Host::address(packet.destination, packet.version), volume));
        if matches!(packet.transport, Transport::Tcp(_) | Transport::Udp | Transport::Sctp) {
            ports.push((Host::port(packet.destination_port), volume));
        }
    }

    #[cold]
    fn close_before(&self, period: Period, rank: Rank, wait: &dyn Fn(Rank), outbox: &mut Outbox) {
        if lock(&self.talkers.periods)[1].serial >= period.serial {
            return;
        }
        wait(rank);
        outbox.move_to(rank);
        outbox.writer.move_to_interface(usize::MAX);
        let seconds = self.talkers.settings.window_seconds.into();
        for (by, mut ranking) in self.talkers.advance(period) {
            let end = Timestamp::default().plus_seconds(ranking.since + seconds);
            for limit in self.talkers.settings.limits.iter().filter(|limit| limit.by == by) {
                ranking
                    .top
                    .iter()
                    .filter(|talker| limit.is_passed(talker, seconds))
                    .for_each(|talker| limit.raise(talker, end, outbox));
            }
            ranking.top.truncate(KEYS_IN_A_RECORD);
            outbox.writer.talkers(end, &ranking);
        }
    }
}

#[inline]
fn period_of(round: &Round, frame: u32) -> Period {
    let start = round.periods.iter().rfind(|&&(first, _)| first <= frame);
    start.expect("a round starts in a period").1
}
