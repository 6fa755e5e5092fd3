//! What rules remember across flows. All of it is reached through here, in packet order.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;

use minke_capture::Timestamp;
use minke_net::{Address, IpVersion};
use minke_rules::model::{BitChange, Side, Threshold, Track};

use super::datasets::DatasetChanges;
use super::succession::Succession;
use super::tag::Allowance;
use super::threshold::Period;
use crate::compile::RuleId;
use crate::names::NameId;
use crate::{Database, Ends};

/// The most entries in each table.
const CAPACITY: usize = 1 << 19;
/// A host's tag is dropped after this long, if it has not run out before.
const TAG_SECONDS: u64 = 86_400;

/// One host twice, or two hosts in either order.
type Hosts = (IpVersion, Address, Address);

fn hosts(ends: &Ends, side: Option<Side>) -> Hosts {
    let (source, destination) = (ends.source.0, ends.destination.0);
    match side {
        Some(side) => (ends.version, ends.address(side), ends.address(side)),
        None => (ends.version, source.min(destination), source.max(destination)),
    }
}

fn tracked(track: Track, ends: &Ends) -> Option<Hosts> {
    match track {
        Track::Source => Some(hosts(ends, Some(Side::Source))),
        Track::Destination => Some(hosts(ends, Some(Side::Destination))),
        // Packets without a flow are counted by their pair of hosts.
        Track::Pair | Track::Flow => Some(hosts(ends, None)),
        Track::Rule => None,
    }
}

/// The matches that a `rate_filter` has counted, and until when its action applies.
type Rate = (Period, Option<Timestamp>);

/// A bounded table whose entries expire. Its hash is keyed, as senders choose the keys.
#[derive(Debug)]
struct Table<K, V> {
    entries: HashMap<K, (V, Timestamp)>,
    purge_at: usize,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { entries: HashMap::new(), purge_at: 0 }
    }
}

impl<K: Hash + Eq, V> Table<K, V> {
    fn get(&mut self, key: &K, now: Timestamp) -> Option<&mut V> {
        self.entries.get_mut(key).filter(|(_, expires)| now <= *expires).map(|(value, _)| value)
    }

    /// Changes each key, and forgets those for which `carry` is false.
    fn rekey(&mut self, carry: impl Fn(&mut K) -> bool) {
        self.entries = self
            .entries
            .drain()
            .filter_map(|(mut key, value)| carry(&mut key).then_some((key, value)))
            .collect();
    }

    /// Stores an entry, and says how many live ones made room for it: those nearest to expiry.
    fn insert(&mut self, key: K, value: V, now: Timestamp, expires: Timestamp) -> u64 {
        let mut evicted = 0;
        if self.entries.len() >= self.purge_at {
            self.entries.retain(|_, (_, expires)| now <= *expires);
            let live = self.entries.len();
            if live > CAPACITY / 8 * 7 {
                let mut expiries: Vec<Timestamp> =
                    self.entries.values().map(|&(_, expires)| expires).collect();
                let cutoff = *expiries.select_nth_unstable(live / 4).1;
                self.entries.retain(|_, (_, expires)| *expires > cutoff);
                evicted = live - self.entries.len();
            }
            self.purge_at = (2 * self.entries.len()).clamp(1024, CAPACITY);
        }
        self.entries.insert(key, (value, expires));
        evicted as u64
    }
}

/// A match, as a threshold counts it.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    key: (RuleId, Option<Hosts>),
    threshold: Threshold,
    time: Timestamp,
}

impl Tally {
    pub(super) fn new(rule: RuleId, threshold: Threshold, ends: &Ends, time: Timestamp) -> Self {
        Self { key: (rule, tracked(threshold.track, ends)), threshold, time }
    }
}

/// The counts of thresholds that span flows. Most decide nothing but whether a line is written, so
/// no worker needs to wait for them.
#[derive(Debug, Default)]
pub struct Thresholds {
    periods: Table<(RuleId, Option<Hosts>), Period>,
    evicted: u64,
}

impl Thresholds {
    /// Counts a match, and says whether it alerts. Matches must come in packet order.
    pub fn admit(&mut self, &Tally { key, ref threshold, time }: &Tally) -> bool {
        let mut period = self.periods.get(&key, time).copied().unwrap_or_default();
        let alerts = period.admit(threshold, time);
        self.evicted += self.periods.insert(key, period, time, period.ends);
        alerts
    }

    pub(super) fn carry(&mut self, succession: &Succession) {
        self.periods.rekey(|key| succession.carry(&mut key.0));
    }

    /// How many counts were forgotten early because the table was full.
    pub fn evicted(&self) -> u64 {
        self.evicted
    }
}

/// The way to [`SharedMemory`].
pub trait Turn {
    /// The memory, once every earlier packet is done with it.
    fn wait(&mut self) -> &mut SharedMemory;
}

impl Turn for SharedMemory {
    fn wait(&mut self) -> &mut Self {
        self
    }
}

/// What verdicts in one flow can learn from other flows: xbits, datasets, rates and the tags of hosts.
#[derive(Debug, Default)]
pub struct SharedMemory {
    /// Those that decide whether a rule passes or drops.
    pub(super) thresholds: Thresholds,
    xbits: Table<(NameId, bool, Hosts), ()>,
    tags: Table<Hosts, Allowance>,
    /// By the rule, and the index of its `rate_filter`.
    rates: Table<(RuleId, usize, Option<Hosts>), Rate>,
    pub(super) datasets: DatasetChanges,
    evicted: u64,
}

impl SharedMemory {
    pub(super) fn carry(&mut self, succession: &Succession) {
        self.thresholds.carry(succession);
        self.rates.rekey(|key| succession.carry(&mut key.0));
        self.datasets.carry(&succession.datasets);
    }

    /// How many entries were forgotten early because a table was full.
    pub fn evicted(&self) -> u64 {
        self.evicted + self.thresholds.evicted + self.datasets.refused
    }

    /// The file and the present text of each dataset that is to be saved.
    pub fn saved_datasets<'a>(
        &'a self,
        database: &'a Database,
    ) -> impl Iterator<Item = (&'a Path, String)> {
        let sets = database.datasets.iter().enumerate();
        sets.filter_map(|(index, set)| {
            Some((set.saved_to.as_deref()?, self.datasets.text(&database.datasets, index)))
        })
    }

    /// Counts a match for a `rate_filter`, and says whether its action applies.
    pub(super) fn exceeds(
        &mut self,
        (rule, filter): (RuleId, usize),
        (allowed, timeout_seconds): (&Threshold, u32),
        ends: &Ends,
        now: Timestamp,
    ) -> bool {
        let key = (rule, filter, tracked(allowed.track, ends));
        let (mut period, mut until) = self.rates.get(&key, now).copied().unwrap_or_default();
        if until.take_if(|until| now > *until).is_some() {
            period = Period::default();
        }
        if until.is_none() && period.admit(allowed, now) {
            until = Some(now.plus_seconds(timeout_seconds.into()));
        }
        self.evicted += self.rates.insert(key, (period, until), now, until.unwrap_or(period.ends));
        until.is_some()
    }

    pub(super) fn has_xbit(
        &mut self,
        name: NameId,
        host: Option<Side>,
        ends: &Ends,
        now: Timestamp,
    ) -> bool {
        self.xbits.get(&(name, host.is_some(), hosts(ends, host)), now).is_some()
    }

    pub(super) fn change_xbit(
        &mut self,
        (name, host): (NameId, Option<Side>),
        change: BitChange,
        ends: &Ends,
        (now, expires): (Timestamp, Timestamp),
    ) {
        let key = (name, host.is_some(), hosts(ends, host));
        let was_set = self.xbits.get(&key, now).is_some();
        if change == BitChange::Set || (change == BitChange::Toggle && !was_set) {
            self.evicted += self.xbits.insert(key, (), now, expires);
        } else {
            self.xbits.entries.remove(&key);
        }
    }

    pub(super) fn tag_host(
        &mut self,
        host: Side,
        allowance: Allowance,
        ends: &Ends,
        now: Timestamp,
    ) {
        let key = hosts(ends, Some(host));
        self.evicted += self.tags.insert(key, allowance, now, now.plus_seconds(TAG_SECONDS));
    }

    /// Whether a tag on either host covers a packet of `length` bytes.
    pub(super) fn take_tag(&mut self, ends: &Ends, now: Timestamp, length: usize) -> bool {
        !self.tags.entries.is_empty()
            && [Side::Source, Side::Destination].into_iter().any(|side| {
                let key = hosts(ends, Some(side));
                let covered = self.tags.get(&key, now).is_some_and(|tag| tag.take(now, length));
                if !covered {
                    self.tags.entries.remove(&key);
                }
                covered
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_table_forgets_what_expires_first() {
        let mut table = Table::default();
        let now = Timestamp::default();
        let evicted: u64 = (0..CAPACITY as u64 + 1)
            .map(|key| table.insert(key, (), now, now.plus_seconds(key)))
            .sum();
        assert!(table.entries.len() <= CAPACITY);
        assert_eq!(evicted as usize + table.entries.len(), CAPACITY + 1);
        assert!(table.get(&0, now).is_none());
        assert!(table.get(&(CAPACITY as u64), now).is_some());
    }
}
