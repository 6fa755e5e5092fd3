//! Packets and bytes by address, port, name and label, in fixed memory.
//!
//! The reader divides packet time into [`period`]s. Tracking notes each flow's [`names`], and judging has a
//! [`counter`] put every frame into a [`table`] for each kind of key.

mod counter;
mod labels;
mod limit;
mod names;
mod period;
mod table;

use std::sync::{Arc, Mutex};

use minke_output::{Ranking, Talker};
use minke_sketch::SketchError;

pub(crate) use self::counter::Counter;
pub use self::labels::Labels;
pub use self::limit::RateLimit;
pub(crate) use self::names::{NamedShare, Namer, Names};
pub(crate) use self::period::{Period, PeriodClock};
use self::table::{AnyTable, Host, Table};
use crate::{Settings, lock};

/// A kind of key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By {
    /// The sender's address.
    Source,
    /// The receiver's address.
    Destination,
    /// The receiver's TCP, UDP or SCTP port.
    Port,
    /// The name in a DNS question.
    DnsName,
    /// The server's name in a TLS or QUIC handshake.
    Sni,
    /// A list that one of those, or an HTTP host, is on.
    Label,
}

impl By {
    /// Each, with its name.
    pub const NAMED: [(&str, Self); 6] = [
        ("src-ip", Self::Source),
        ("dest-ip", Self::Destination),
        ("dest-port", Self::Port),
        ("dns-name", Self::DnsName),
        ("sni", Self::Sni),
        ("label", Self::Label),
    ];

    /// As users spell it.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

impl std::str::FromStr for By {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::NAMED.into_iter().find(|&(name, _)| name == text);
        known.map(|(_, by)| by).ok_or_else(|| {
            format!("keys are counted by {}", Self::NAMED.map(|(name, _)| name).join(", "))
        })
    }
}

/// How talkers are counted.
#[derive(Clone, Debug)]
pub struct TalkerSettings {
    /// Whether they are.
    pub enabled: bool,
    /// The bytes of each kind's sketch. Unless given, 1 MB, or more where many threads need it.
    pub memory: Option<usize>,
    /// The length of a window; 0 for one that never ends.
    pub window_seconds: u32,
    /// How many keys of each kind can be named.
    pub top: usize,
    /// Whether bytes make a key heavy, and not packets.
    pub ranks_bytes: bool,
    /// It must be secret wherever senders can watch the results.
    pub seed: u64,
    /// The rates that raise alerts.
    pub limits: Vec<RateLimit>,
}

impl Default for TalkerSettings {
    fn default() -> Self {
        Self {
            enabled: false,
            memory: None,
            window_seconds: 10,
            top: 64,
            ranks_bytes: false,
            seed: 0,
            limits: Vec::new(),
        }
    }
}

/// The sketches of a run. Any thread may ask, and the answer covers the last window and the present one.
pub struct Talkers {
    settings: TalkerSettings,
    /// Sources, destinations and ports.
    headers: [Table<Host>; 3],
    /// DNS names, servers' names and labels.
    names: [Table<Arc<str>>; 3],
    /// The last period and the present one. It is held while a window closes.
    periods: Mutex<[Period; 2]>,
}

impl Talkers {
    /// `None` unless they are enabled.
    pub fn new(
        Settings { talkers, threading, .. }: &Settings,
    ) -> Result<Option<Self>, SketchError> {
        if !talkers.enabled {
            return Ok(None);
        }
        let workers = threading.workers();
        let header = |by| Table::new(by, talkers, workers);
        let headers = [header(By::Source)?, header(By::Destination)?, header(By::Port)?];
        let name = |by| Table::new(by, talkers, workers);
        let names = [name(By::DnsName)?, name(By::Sni)?, name(By::Label)?];
        Ok(Some(Self { settings: talkers.clone(), headers, names, periods: Mutex::default() }))
    }

    /// Up to `count` of the heaviest keys.
    pub fn top(&self, by: By, count: usize) -> Ranking {
        let periods = lock(&self.periods);
        let since = if periods[0].serial == 0 { periods[1].start } else { periods[0].start };
        self.table(by).top(count, since)
    }

    /// One key, whose error is a bound that holds 49 times in 50.
    pub fn get(&self, by: By, key: &str) -> Result<Talker, String> {
        let _periods = lock(&self.periods);
        self.table(by).get(key).ok_or_else(|| format!("`{key:.80}` is no {}", by.name()))
    }

    /// The windows that end as `next` begins, unless another worker has closed them.
    fn advance(&self, next: Period) -> Vec<(By, Ranking)> {
        let mut periods = lock(&self.periods);
        if periods[1].serial >= next.serial {
            return Vec::new();
        }
        *periods = [periods[1], next];
        let close =
            |(_, by)| Some((by, self.table(by).close(self.settings.top, periods[0].start)?));
        By::NAMED.into_iter().filter_map(close).collect()
    }

    fn table(&self, by: By) -> &dyn AnyTable {
        match by as usize {
            index @ 0..3 => &self.headers[index],
            index => &self.names[index - 3],
        }
    }
}
