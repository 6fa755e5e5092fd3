//! A Kafka client, and a spool on disk for its outages. Internal to minke.
//!
//! Only `client` needs librdkafka. A build without it has `absent` in its place, so no other code has two forms.

#[cfg_attr(not(feature = "client"), path = "absent.rs")]
mod client;
mod forwarder;
mod journal;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub use client::{Consumer, Producer};
pub use forwarder::{Forwarder, Route};

/// Whether this build can connect.
pub const IS_BUILT_IN: bool = cfg!(feature = "client");
/// A trouble that lasts is reported again after this long.
const BETWEEN_WARNINGS: Duration = Duration::from_secs(30);

/// How to reach the brokers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cluster {
    /// Addresses, separated by commas.
    pub brokers: String,
    /// Whether to use TLS.
    pub has_tls: bool,
    /// The authorities to trust, in place of the system's.
    pub authorities: Option<String>,
    /// The client's own certificate.
    pub certificate: Option<String>,
    /// Its key.
    pub key: Option<String>,
    /// The SASL mechanism, if any.
    pub mechanism: Option<&'static str>,
    /// The SASL user.
    pub user: Option<String>,
    /// The file that holds the password.
    pub password_file: Option<PathBuf>,
}

/// Why Kafka cannot be used at all. Outages are no errors: they are [reported](report_to) and waited out.
#[derive(Debug, thiserror::Error)]
pub enum KafkaError {
    /// The feature is off.
    #[error(
        "this minke was built without Kafka: use the Debian package, or build with `--features kafka`"
    )]
    Absent,
    /// A setting is wrong.
    #[error("cannot use Kafka: {0}")]
    Settings(String),
    /// The spool cannot be used.
    #[error("{0}")]
    Spool(#[from] std::io::Error),
}

/// A message to send.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    /// Its topic.
    pub topic: &'a str,
    /// What decides its partition.
    pub place: Place<'a>,
    /// Its bytes.
    pub payload: &'a [u8],
}

/// What decides a message's partition.
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// Its number.
    Partition(i32),
    /// A key.
    Key(&'a [u8]),
}

/// What a consumer gets.
#[derive(Debug)]
pub enum Event {
    /// A message.
    Message {
        /// Its partition.
        partition: i32,
        /// Its place there.
        offset: i64,
        /// Its bytes.
        payload: Vec<u8>,
    },
    /// A partition has gone to another member of the group.
    Revoked(i32),
}

/// The messages that a producer has given up on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Failures {
    /// Those that are larger than the broker allows.
    pub oversized: u64,
    /// Those that might get through another time.
    pub others: u64,
}

type Reporter = Box<dyn Fn(&str) + Send + Sync>;

static REPORTER: OnceLock<Reporter> = OnceLock::new();

/// Says who hears of outages and losses, which the client's own threads come across.
pub fn report_to(reporter: impl Fn(&str) + Send + Sync + 'static) {
    let _ = REPORTER.set(Box::new(reporter));
}

fn report(trouble: &str) {
    REPORTER.get().into_iter().for_each(|reporter| reporter(trouble));
}

/// Reports one source's troubles, but not too often.
#[derive(Debug, Default)]
struct Complainer(Mutex<Option<Instant>>);

impl Complainer {
    fn complain(&self, trouble: std::fmt::Arguments) {
        let mut last = lock(&self.0);
        if last.is_none_or(|last| last.elapsed() >= BETWEEN_WARNINGS) {
            *last = Some(Instant::now());
            report(&trouble.to_string());
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
