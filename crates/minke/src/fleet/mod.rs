//! `minke fleet`: many machines as one, through Kafka.
//!
//! [`ship`] packs frames into [`parcel`]s, and [`work`] inspects each [`partition`] of them. On the [`control`] topic,
//! [`watch`] and [`status`] talk to each sensor's [`member`].

pub mod control;
mod member;
pub mod parcel;
mod partition;
mod ship;
mod status;
mod watch;
mod work;

use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Subcommand};

pub use self::member::Membership;
use crate::arguments::Common;
use crate::config::{Configuration, Override};
use crate::console::Console;
use crate::live::{Signal, Signals};
use crate::{Failure, configure};

/// How long a loop waits for a message before it looks at the clock and the signals.
const TICK: Duration = Duration::from_millis(100);

#[derive(Debug, Subcommand)]
pub enum Fleet {
    /// Send a capture or an interface's packets to workers, each flow to one partition
    Ship(ship::Ship),
    /// Join the workers, and inspect a share of the partitions
    Work(work::Work),
    /// Write an event each time that a function of all sensors' counters crosses a threshold
    Watch(watch::Watch),
    /// List the sensors, and their top talkers together
    Status(status::Status),
}

/// The flags that all four have.
#[derive(Debug, Args)]
pub struct Link {
    /// Kafka's brokers, separated by commas [default: `kafka.brokers`]
    #[arg(long, value_name = "HOST:PORT")]
    brokers: Option<String>,
    #[command(flatten)]
    pub common: Common,
}

impl Link {
    fn configure(
        &self,
        log_folder: Option<&str>,
        console: Console,
    ) -> Result<Configuration, Failure> {
        let flags = [
            ("--brokers", "kafka.brokers", self.brokers.as_deref()),
            ("-l", "default-log-dir", log_folder),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(flag, key, value)| Some(Override::new(flag, key, value?)));
        Ok(configure(&self.common, flags.collect(), console)?)
    }
}

impl Fleet {
    pub fn link(&self) -> &Link {
        match self {
            Self::Ship(ship) => &ship.link,
            Self::Work(work) => &work.link,
            Self::Watch(watch) => &watch.link,
            Self::Status(status) => &status.link,
        }
    }
}

pub fn run(fleet: &Fleet, console: Console) -> Result<ExitCode, Failure> {
    match fleet {
        Fleet::Ship(ship) => ship.run(console),
        Fleet::Work(work) => work.run(console),
        Fleet::Watch(watch) => watch.run(console),
        Fleet::Status(status) => status.run(console),
    }
}

fn is_told_to_stop(signals: &Signals, patience: Duration) -> bool {
    signals.wait(patience) == Some(Signal::Terminate)
}
