//! `minke fleet ship`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use clap::Args;
use minke_capture::Capture;
use minke_engine::{Checksums, Piece, Sweep, Tap};
use minke_kafka::{Message, Place, Producer};

use super::parcel::Parcel;
use super::{Link, TICK, is_told_to_stop};
use crate::Failure;
use crate::arguments::Live;
use crate::console::{Console, counted};
use crate::live::{self, Chosen, Identity, Signals};

/// Half of what a broker takes by default.
const FULL_PARCEL: usize = 512 << 10;
/// As many as there are hashes.
const MOST_PARTITIONS: usize = 256;
/// How long a shipper that is told to stop waits for the broker.
const LAST_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Args)]
pub struct Ship {
    /// A capture file, a folder of them, or - for standard input
    #[arg(short = 'r', value_name = "CAPTURE", required_unless_present = "interfaces")]
    capture: Option<PathBuf>,
    /// Capture from this interface; may be repeated
    #[arg(short = 'i', value_name = "IFACE", conflicts_with = "capture")]
    interfaces: Vec<String>,
    #[command(flatten)]
    pub link: Link,
}

struct Shipper<'a> {
    producer: Producer,
    topic: &'a str,
    signals: Signals,
    /// Live frames cannot wait for the broker.
    is_live: bool,
    is_stopping: bool,
    frames: u64,
    messages: u64,
    unsent: u64,
}

impl Ship {
    pub fn run(&self, console: Console) -> Result<ExitCode, Failure> {
        let mut config = self.link.configure(None, console)?;
        config.engine.checksums = Checksums::Ignore;
        let (mut capture, mut ports) =
            (self.capture.as_deref().map(Capture::open).transpose()?, None);
        let signals = Signals::hold();
        let tap = if let Some(capture) = &mut capture {
            Tap::Capture(capture)
        } else {
            let Chosen { sources, manner, .. } = live::choose(
                &Live { interfaces: self.interfaces.clone(), ..Live::default() },
                &config,
            )?;
            if sources.are_inline() {
                return Err(
                    "`fleet ship` forwards nothing, so its interfaces may have no `copy-mode`"
                        .into(),
                );
            }
            let (inlet, _) = minke_capture::live::open(&sources, manner)?;
            Identity::named(config.sensor.user.as_deref(), config.sensor.group.as_deref())?
                .assume(false)?;
            ports = Some(inlet.ports());
            Tap::Live(inlet)
        };
        let (producer, topic) = (Producer::new(&config.fleet.cluster)?, &config.fleet.packet_topic);
        let mut shipper = Shipper {
            producer,
            topic,
            signals,
            is_live: ports.is_some(),
            is_stopping: false,
            frames: 0,
            messages: 0,
            unsent: 0,
        };
        let mut parcels =
            vec![Parcel::new(); shipper.partitions().ok_or("stopped before Kafka answered")?];
        console.say(format_args!(
            "Shipping to {} of {topic}",
            counted(parcels.len() as u64, "partition")
        ));
        let left_out = minke_engine::scatter(tap, &config.engine, &mut |piece| {
            shipper.pack(piece, &mut parcels)
        });
        let lost = shipper.finish(&mut parcels);

        capture
            .iter_mut()
            .flat_map(Capture::take_warnings)
            .for_each(|warning| console.warning(warning));
        let (frames, messages) =
            (counted(shipper.frames, "packet"), counted(shipper.messages, "message"));
        console.say(format_args!(
            "{frames} in {messages}; {} left out, for carrying no IP",
            left_out?
        ));
        if let dropped @ 1.. = ports
            .iter()
            .flat_map(|ports| ports.iter())
            .map(|port| port.dropped.load(Relaxed))
            .sum::<u64>()
        {
            console
                .warning(format_args!("{} got dropped by the kernel", counted(dropped, "packet")));
        }
        match lost {
            Some(0) if shipper.is_live || !shipper.is_stopping => Ok(ExitCode::SUCCESS),
            Some(lost @ 1..) => {
                Err(format!("{} did not reach Kafka", counted(lost, "message")).into())
            }
            _ => Err("stopped before Kafka had everything".into()),
        }
    }
}

impl Shipper<'_> {
    fn may_go_on(&mut self, pause: Duration) -> bool {
        self.is_stopping |= is_told_to_stop(&self.signals, pause);
        !self.is_stopping
    }

    fn partitions(&mut self) -> Option<usize> {
        loop {
            if let Some(count) = self.producer.partitions(self.topic) {
                return Some(count.min(MOST_PARTITIONS));
            }
            self.may_go_on(TICK).then_some(())?;
        }
    }

    fn pack(&mut self, piece: Piece, parcels: &mut [Parcel]) -> ControlFlow<()> {
        match piece {
            Piece::Frame(frame, bytes, hash) => {
                let partition = usize::from(hash) % parcels.len();
                let parcel = &mut parcels[partition];
                if parcel.size() + bytes.len() > FULL_PARCEL && !parcel.is_empty() {
                    self.send(partition, parcel, None);
                }
                parcel.push(frame, bytes);
                self.frames += 1;
            }
            Piece::Sweep(sweep) => parcels
                .iter_mut()
                .enumerate()
                .for_each(|(partition, parcel)| self.send(partition, parcel, Some(sweep))),
        }
        if self.is_stopping { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn send(&mut self, partition: usize, parcel: &mut Parcel, sweep: Option<Sweep>) {
        self.messages += 1;
        self.may_go_on(Duration::ZERO);
        parcel.seal(sweep, |payload| {
            while !self.producer.send(Message {
                topic: self.topic,
                place: Place::Partition(partition as i32),
                payload,
            }) {
                if self.is_live || !self.may_go_on(TICK) {
                    return self.unsent += 1;
                }
            }
        });
    }

    /// The number of messages that were lost, if that is known.
    fn finish(&mut self, parcels: &mut [Parcel]) -> Option<u64> {
        let unsealed = parcels.iter_mut().enumerate().filter(|(_, parcel)| !parcel.is_empty());
        unsealed.for_each(|(partition, parcel)| self.send(partition, parcel, None));
        let mut stopped = None;
        while !self.producer.flush(TICK) {
            if !self.may_go_on(Duration::ZERO)
                && stopped.get_or_insert_with(Instant::now).elapsed() > LAST_WAIT
            {
                return None;
            }
        }
        let failures = self.producer.take_failures();
        Some(self.unsent + failures.oversized + failures.others)
    }
}
