//! The sketches of one kind of key.

use std::hash::{Hash, Hasher};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};

use minke_net::{Address, IpVersion};
use minke_output::{Ranking, Talker};
use minke_sketch::{Config, Delegation, SketchError, Window};

use super::names::canonical;
use super::{By, TalkerSettings};
use crate::lock;

const USUAL_MEMORY: usize = 1 << 20;
const IPV4_MAPPED: u64 = 0xffff << 32;

/// Packets and bytes, with the one that ranks first.
pub(super) type Volume = [u64; 2];

/// Turns packets and bytes into a [`Volume`], and back.
#[inline]
pub(super) fn ranked([packets, bytes]: [u64; 2], ranks_bytes: bool) -> Volume {
    if ranks_bytes { [bytes, packets] } else { [packets, bytes] }
}

pub(super) trait Key: Hash + Clone + Send {
    fn parse(text: &str, by: By) -> Option<Self>;

    fn text(&self, by: By) -> String;
}

/// The halves of an IPv6 or IPv4-mapped address, or a port.
#[derive(Clone, Copy)]
pub(super) struct Host(u64, u64);

impl Host {
    #[inline]
    pub fn address(Address(bits): Address, version: IpVersion) -> Self {
        Self(
            (bits >> 64) as u64,
            bits as u64 | if version == IpVersion::V4 { IPV4_MAPPED } else { 0 },
        )
    }

    #[inline]
    pub fn port(port: u16) -> Self {
        Self(0, port.into())
    }
}

impl Hash for Host {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        if self.0 != 0 {
            hasher.write_u64(self.0);
        }
        hasher.write_u64(self.1);
    }
}

impl Key for Host {
    fn parse(text: &str, by: By) -> Option<Self> {
        if by == By::Port {
            return text.parse().ok().map(Self::port);
        }
        Some(match text.parse().ok()? {
            IpAddr::V4(address) => Self::address(Address(address.to_bits().into()), IpVersion::V4),
            IpAddr::V6(address) => Self::address(Address(address.to_bits()), IpVersion::V6),
        })
    }

    fn text(&self, by: By) -> String {
        let address = Ipv6Addr::from_bits(u128::from(self.0) << 64 | u128::from(self.1));
        if by == By::Port { self.1.to_string() } else { address.to_canonical().to_string() }
    }
}

impl Key for Arc<str> {
    fn parse(text: &str, by: By) -> Option<Self> {
        Some(if by == By::Label {
            text.into()
        } else {
            canonical(text.as_bytes(), &mut Vec::new()).into()
        })
    }

    fn text(&self, _: By) -> String {
        self.to_string()
    }
}

pub(super) struct Table<K> {
    by: By,
    ranks_bytes: bool,
    pub open: Delegation<K, Volume>,
    /// The last window, unless it was empty.
    closed: Mutex<Option<Window<K, Volume>>>,
}

/// A [`Table`], whatever its key.
pub(super) trait AnyTable {
    fn top(&self, count: usize, since: u64) -> Ranking;

    fn get(&self, key: &str) -> Option<Talker>;

    /// Begins a new window, and describes the old one unless it was empty.
    fn close(&self, count: usize, since: u64) -> Option<Ranking>;
}

impl<K: Key> Table<K> {
    pub fn new(by: By, settings: &TalkerSettings, threads: usize) -> Result<Self, SketchError> {
        let of_size = |bytes| {
            Delegation::new(
                &Config::with_memory(bytes).top(settings.top).seed(settings.seed),
                threads,
            )
        };
        let memory = settings.memory.unwrap_or_else(|| match of_size(0) {
            Err(SketchError::TooLittleMemory { needed }) => {
                USUAL_MEMORY.max(needed + USUAL_MEMORY / 2)
            }
            _ => USUAL_MEMORY,
        });
        Ok(Self {
            by,
            ranks_bytes: settings.ranks_bytes,
            open: of_size(memory)?,
            closed: Mutex::default(),
        })
    }

    fn talker(&self, key: &K, estimate: Volume, error: Volume) -> Talker {
        let [[packets, bytes], [packets_error, bytes_error]] =
            [estimate, error].map(|volume| ranked(volume, self.ranks_bytes));
        Talker { key: key.text(self.by), packets, bytes, packets_error, bytes_error }
    }

    fn ranking(&self, window: &Window<K, Volume>, count: usize, since: u64) -> Ranking {
        let [packets, bytes] = ranked(window.total(), self.ranks_bytes);
        let top = window
            .top(count)
            .iter()
            .map(|heavy| self.talker(&heavy.key, heavy.estimate, heavy.error))
            .collect();
        Ranking { by: self.by.name().into(), since, packets, bytes, top }
    }
}

impl<K: Key> AnyTable for Table<K> {
    fn top(&self, count: usize, since: u64) -> Ranking {
        let mut both = self.open.snapshot();
        if let Some(closed) = &*lock(&self.closed) {
            both.merge(closed).expect("the windows of one sketch are alike");
        }
        self.ranking(&both, count, since)
    }

    fn get(&self, key: &str) -> Option<Talker> {
        let key = &K::parse(key, self.by)?;
        let earlier = lock(&self.closed)
            .as_ref()
            .map(|closed| [closed.estimate(key), closed.error_bound(key)])
            .unwrap_or_default();
        let present = [self.open.estimate(key), self.open.error_bound(key)];
        let [estimate, bound] = [0, 1]
            .map(|part| [0, 1].map(|lane| earlier[part][lane].saturating_add(present[part][lane])));
        Some(self.talker(key, estimate, [0, 1].map(|lane| bound[lane].min(estimate[lane]))))
    }

    fn close(&self, count: usize, since: u64) -> Option<Ranking> {
        let mut closed = lock(&self.closed);
        *closed = (self.open.total() != [0; 2]).then(|| self.open.close_window());
        closed.as_ref().map(|window| self.ranking(window, count, since))
    }
}
