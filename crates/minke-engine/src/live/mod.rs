//! Inspects live traffic, through the same rounds and schedulers as a file.
//!
//! A reload ends the workers' shift and starts another on the new rules. Flows outlast shifts, and
//! frames wait in the kernel's rings for the moment that this takes.

mod reader;
mod reject;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use minke_capture::Timestamp;
use minke_capture::live::{Inlet, Outlet, Port};
use minke_detect::{Database, Succession};

pub(crate) use self::reader::{Orders, Reader};
use crate::counters::Totals;
use crate::outbox::Publisher;
use crate::round::Round;
use crate::shard::Shards;
use crate::shift::{Shift, Watcher};
use crate::worker::Commons;
use crate::{EngineError, Equipment, Notice, Offload, Report, Settings, lock};

/// How long the end of a run waits for a log that is stalled.
const PATIENCE_WITH_LOGS: Duration = Duration::from_secs(3);

const LIVE_COUNTERS: [&str; 5] = [
    "capture.kernel_packets",
    "capture.kernel_drops",
    "capture.send_errors",
    "ips.rejected",
    "output.records_lost",
];

/// New rules, on their way to the workers.
struct Handover {
    database: Arc<Database>,
    succession: Succession,
    /// Dropped once they are in force.
    _done: Sender<()>,
}

/// A live sensor. One thread [runs](Self::run) it, and any other may ask and order.
pub struct Sensor<'a> {
    commons: Commons<'a>,
    shards: Shards,
    offload: &'a Offload,
    publisher: Mutex<Publisher>,
    outlet: Mutex<Outlet>,
    ports: Arc<[Port]>,
    database: Mutex<Arc<Database>>,
    orders: Orders,
    /// The counters of finished shifts, and of each worker in this one.
    totals: Mutex<(Totals, Vec<Totals>)>,
    rejected: AtomicU64,
    started: Instant,
}

impl<'a> Sensor<'a> {
    /// The counters that also fall.
    pub const GAUGES: [&'static str; 3] =
        ["flow.active", "tcp.reassembly_memuse", "app_layer.memuse"];

    /// Those of the [counters](Self::counters) that every sensor has.
    pub fn counter_names() -> Vec<&'static str> {
        Totals::default()
            .named()
            .into_iter()
            .map(|(name, _)| name)
            .chain(Self::GAUGES)
            .chain(LIVE_COUNTERS)
            .collect()
    }

    /// A sensor that gives its verdicts to `outlet`, the other half of `inlet`.
    pub fn new(
        inlet: &Inlet,
        outlet: Outlet,
        database: Database,
        settings: &'a Settings,
        Equipment { outputs, offload, talkers }: Equipment<'a>,
    ) -> Self {
        Self {
            commons: Commons::new(settings, outputs, talkers),
            shards: Shards::new(settings),
            offload,
            publisher: Mutex::new(Publisher::new(outputs.writer())),
            outlet: Mutex::new(outlet),
            ports: inlet.ports(),
            database: Mutex::new(Arc::new(database)),
            orders: Orders::default(),
            totals: Mutex::new((
                Totals::default(),
                vec![Totals::default(); settings.threading.workers()],
            )),
            rejected: AtomicU64::new(0),
            started: Instant::now(),
        }
    }

    /// Inspects until it is [stopped](Self::stop).
    pub fn run(&self, inlet: Inlet) -> Result<Report, EngineError> {
        let feed = &Mutex::new(Reader::new(inlet, self.commons.settings, &self.orders));
        let Self { commons, shards, publisher, offload, .. } = self;
        let worked = loop {
            let work = |database: &Database| {
                Shift { database, commons, shards, feed, publisher, offload, watcher: Some(self) }
                    .work()
            };
            let outcome = work(&self.database());
            let finished = match outcome {
                Ok((finished, _)) if !lock(feed).is_over() => finished,
                outcome => break outcome,
            };
            let mut totals = lock(&self.totals);
            totals.0 += finished;
            totals.1.fill(Totals::default());
            drop(totals);
            self.take_over();
        };
        self.orders.close();
        self.write_stats();
        commons.outputs.drain(PATIENCE_WITH_LOGS);
        worked?;
        commons.save_datasets(&self.database())?;
        lock(feed).failure.take().map_or(Ok(()), Err)?;
        let totals = self.totals();
        let mut report = Report {
            gpu: offload.counters(totals.work.scanned_bytes),
            ..Report::of(&totals, commons.settings)
        };
        report.notices.splice(0..0, self.losses().into_iter().filter(|notice| notice.count > 0));
        Ok(report)
    }

    /// Has the frames that wait inspected, every flow ended and the logs written.
    pub fn stop(&self) {
        self.orders.is_stopping.store(true, Relaxed);
    }

    /// The rules in force.
    pub fn database(&self) -> Arc<Database> {
        Arc::clone(&lock(&self.database))
    }

    /// Puts in force rules that were [compiled after](Database::compile_after) the present ones, and
    /// returns when they are. Only one thread may do this at a time.
    pub fn install(&self, database: Database) {
        // The old rules are freed here, where no frame waits for it.
        let (old, (done, finished)) = (self.database(), channel());
        let succession = Succession::new(&old, &database);
        self.orders.hand_over(Handover { database: Arc::new(database), succession, _done: done });
        let _ = finished.recv();
    }

    /// The counters of each interface or queue.
    pub fn ports(&self) -> &[Port] {
        &self.ports
    }

    /// How long it has run.
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    /// Every counter, under its name in the `stats` record.
    pub fn counters(&self) -> Vec<(&'static str, u64)> {
        let (usage, [dropped, unsent, lost]) =
            (self.commons.budget.read(), self.losses().map(|notice| notice.count));
        let received: u64 = self.ports.iter().map(|port| port.received.load(Relaxed)).sum();
        let totals = self.totals();
        let mut counters =
            [totals.named(), self.offload.counters(totals.work.scanned_bytes)].concat();
        let [flows, streams, parsers] =
            [usage.flows, usage.stream_bytes, usage.parser_bytes].map(|level| level as u64);
        counters.extend(Self::GAUGES.into_iter().zip([flows, streams, parsers]));
        counters.extend(LIVE_COUNTERS.into_iter().zip([
            received + dropped,
            dropped,
            unsent,
            self.rejected.load(Relaxed),
            lost,
        ]));
        counters
    }

    /// Writes a `stats` record.
    pub fn write_stats(&self) {
        let mut writer = self.commons.outputs.writer();
        writer.stats(Timestamp::now(), self.uptime().as_secs(), &self.counters());
        // A live log counts its own failures.
        let _ = writer.flush();
    }

    fn take_over(&self) {
        let Some(Handover { database, succession, _done }) = self.orders.take_handover() else {
            return;
        };
        self.shards.for_each_flow(|state| succession.carry_flow(&mut state.memory));
        succession
            .carry_shared(&mut lock(&self.commons.memory), &mut lock(&self.commons.thresholds));
        *lock(&self.database) = database;
    }

    fn totals(&self) -> Totals {
        let mut totals = *lock(&self.orders.dispatched);
        let counted = lock(&self.totals);
        counted.1.iter().chain([&counted.0]).for_each(|&part| totals += part);
        drop(counted);
        totals.flows = self.shards.counters();
        totals.alerts += lock(&self.publisher).counters;
        totals.state_evicted = self.commons.state_evicted();
        totals
    }

    fn losses(&self) -> [Notice; 3] {
        let sum = |counter: fn(&Port) -> &AtomicU64| {
            self.ports.iter().map(|port| counter(port).load(Relaxed)).sum()
        };
        let lost = self.commons.outputs.losses().iter().map(|losses| losses.records).sum();
        let notice =
            |count, noun, event, remedy| Notice { count, noun, event, remedy: Some(remedy) };
        [
            notice(
                sum(|port| &port.dropped),
                "packet",
                "got dropped by the kernel, unseen",
                "raise `ring-size`, or add CPUs",
            ),
            notice(
                sum(|port| &port.unsent),
                "packet",
                "could not be forwarded",
                "check the other link and its MTU",
            ),
            notice(lost, "log record", "got lost", "check the disk and the log's reader"),
        ]
    }
}

impl Watcher for Sensor<'_> {
    fn counted(&self, worker: usize, totals: &Totals) {
        lock(&self.totals).1[worker] = *totals;
    }

    fn judged(&self, round: &Round) {
        let mut outlet = lock(&self.outlet);
        outlet.release(&round.batch);
        if self.commons.settings.inline {
            self.rejected.fetch_add(reject::answer(round, &mut outlet), Relaxed);
        }
    }
}
