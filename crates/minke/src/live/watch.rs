//! What the main thread does while a sensor runs: it obeys signals, writes `stats` and reports trouble.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::service::Service;
use super::signals::{Signal, Signals};
use crate::console::counted;

const TICK: Duration = Duration::from_secs(1);
/// The messages may share a disk with the log that has filled it.
const BETWEEN_WARNINGS: Duration = Duration::from_secs(60);

pub fn until_terminated(service: &Service, signals: &Signals) {
    let interval = Duration::from_secs(service.config.sensor.stats_seconds.into());
    let (mut stats_due, mut troubles) = (Instant::now() + interval, Troubles::default());
    loop {
        match signals.wait(TICK.min(stats_due.saturating_duration_since(Instant::now()))) {
            Some(Signal::Terminate) => return,
            // It has reported any failure itself.
            Some(Signal::Reload) => _ = service.reload(),
            Some(Signal::ReopenLogs) => service.reopen_logs(),
            None => {}
        }
        if Instant::now() >= stats_due {
            stats_due = Instant::now() + interval;
            service.sensor.write_stats();
        }
        troubles.report_links(service);
        troubles.report_losses(service);
    }
}

/// What has been reported already.
#[derive(Default)]
struct Troubles {
    links_down: Vec<bool>,
    /// For each log and then each interface, the count and when it was given.
    losses: Vec<(u64, Option<Instant>)>,
}

impl Troubles {
    fn report_links(&mut self, service: &Service) {
        let ports = service.sensor.ports();
        self.links_down.resize(ports.len(), false);
        for (port, was_down) in ports.iter().zip(&mut self.links_down) {
            let is_down = port.is_down.load(Relaxed);
            match (std::mem::replace(was_down, is_down), is_down) {
                (false, true) => {
                    service.console.warning(format_args!("{} is down; waiting for it", port.name))
                }
                (true, false) => service.console.note(format_args!("{} is up again", port.name)),
                _ => {}
            }
        }
    }

    fn report_losses(&mut self, service: &Service) {
        let logs = service
            .outputs
            .losses()
            .into_iter()
            .map(|losses| (losses.records, "record", losses.cause));
        let ports = service.sensor.ports().iter().map(|port| {
            (port.dropped.load(Relaxed), "packet", format!("{}: the kernel had no room", port.name))
        });
        let all = Vec::from_iter(logs.chain(ports));
        self.losses.resize(all.len(), (0, None));
        for ((count, noun, cause), (reported, when)) in all.into_iter().zip(&mut self.losses) {
            if count > *reported && when.is_none_or(|when| when.elapsed() >= BETWEEN_WARNINGS) {
                service
                    .console
                    .warning(format_args!("{cause}; {} lost so far", counted(count, noun)));
                (*reported, *when) = (count, Some(Instant::now()));
            }
        }
    }
}
