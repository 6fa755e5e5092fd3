//! `minke fleet watch`: the coordinator of one threshold.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use minke_capture::Timestamp;
use minke_engine::Sensor;
use minke_monitor::{Coordinator, Estimate, Monitor, Update};
use minke_output::{Crossing, EveConfig, LogFile, OutputConfig, Outputs};

use super::control::{Channel, Definition, HEARTBEAT, LONGEST_SILENCE, Note};
use super::{Link, TICK, is_told_to_stop};
use crate::Failure;
use crate::console::{Console, counted};
use crate::live::Signals;
use crate::monitor::{self, MethodName};

/// One update often sets off others, and the estimate can stray across the threshold until those have come.
const SETTLING: Duration = Duration::from_secs(1);

#[derive(Debug, Args)]
pub struct Watch {
    /// A function of the counters of `stats`, each as a rate: 'sum(tcp.syn - tcp.synack) / sum(tcp.syn)'
    #[arg(value_name = "EXPRESSION")]
    expression: String,
    /// The value to watch for
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = monitor::finite)]
    threshold: f64,
    /// How a sensor decides that it may stay silent
    #[arg(long, value_name = "NAME", default_value = "safe-zone")]
    method: MethodName,
    /// What events call it. It replaces a watch of the same name. [default: the expression and the threshold]
    #[arg(long)]
    name: Option<String>,
    /// Write events to the EVE logs in this folder instead of printing them
    #[arg(short = 'l', value_name = "DIR")]
    log_folder: Option<String>,
    #[command(flatten)]
    pub link: Link,
}

impl Watch {
    pub fn run(&self, console: Console) -> Result<ExitCode, Failure> {
        let monitor = Monitor::new(
            monitor::parse(&self.expression, &Sensor::counter_names(), console)?,
            self.threshold,
            self.method.into(),
        );
        let (signals, config) =
            (Signals::hold(), self.link.configure(self.log_folder.as_deref(), console)?);
        let mut channel = Channel::new(&config.fleet, console)?;
        let mut eve = config.outputs().eve;
        eve.extend(eve.is_empty().then(|| EveConfig::empty(LogFile::at("/dev/stdout"))));
        let outputs = Outputs::open(&OutputConfig { eve, ..OutputConfig::default() })?;
        if channel.join(|| is_told_to_stop(&signals, TICK)) {
            let updates = self.coordinate(&monitor, &mut channel, &signals, &outputs, console)?;
            console.say(format_args!("{} came", counted(updates, "update")));
        }
        outputs.drain(Duration::ZERO);
        Ok(ExitCode::SUCCESS)
    }

    fn coordinate(
        &self,
        monitor: &Monitor,
        channel: &mut Channel,
        signals: &Signals,
        outputs: &Outputs,
        console: Console,
    ) -> Result<u64, Failure> {
        let &Self { ref expression, threshold, method, .. } = self;
        let name = self.name.clone().unwrap_or_else(|| format!("{expression} > {threshold}"));
        let watch = Definition { name, expression: expression.clone(), threshold, method };
        let (started, own_term) = (Instant::now(), Timestamp::now().nanos() / 1000);
        let (mut coordinator, mut side, mut writer) =
            (Coordinator::new(own_term), Side::default(), outputs.writer());
        let (mut spoke, mut sensors, mut updates) = (None::<(Instant, u64)>, None, 0);
        while !is_told_to_stop(signals, Duration::ZERO) {
            let (now, mut acks) = (started.elapsed().as_secs(), Vec::new());
            for note in
                std::iter::successors(channel.receive(TICK), |_| channel.receive(Duration::ZERO))
                    .take(1024)
            {
                match note {
                    Note::Update { name, term, node, serial, weight, vector }
                        if name == watch.name && term == own_term =>
                    {
                        acks.extend(
                            coordinator
                                .receive(&Update { node, serial, weight, vector }, now)
                                .map(|ack| (ack.node, ack.serial)),
                        );
                    }
                    Note::Estimate { watch: other, term, .. }
                        if other.name == watch.name && term > own_term =>
                    {
                        return Err("a newer watch of the same name has replaced this one".into());
                    }
                    Note::Hello => spoke = None,
                    _ => {}
                }
            }
            updates += acks.len() as u64;
            coordinator.forget_before(now.saturating_sub(LONGEST_SILENCE.as_secs()));
            let estimate @ Estimate { term, version, weight, vector } = coordinator.estimate();
            if !acks.is_empty()
                || spoke.is_none_or(|(time, told)| told != version || time.elapsed() >= HEARTBEAT)
            {
                channel.send(Note::Estimate {
                    watch: watch.clone(),
                    term,
                    version,
                    weight,
                    vector,
                    acks,
                });
                spoke = Some((Instant::now(), version));
            }
            let count = coordinator.nodes() as u64;
            if sensors.replace(count) != Some(count) {
                console.say(format_args!("Watching {}", counted(count, "sensor")));
            }
            if let Some(is_above) = side.crossed(monitor.is_above(&estimate), started.elapsed()) {
                let crossing = Crossing {
                    name: &watch.name,
                    expression,
                    threshold,
                    estimate: monitor.value(&estimate),
                    is_above,
                    sensors: count,
                };
                writer.crossing(Timestamp::now(), &crossing);
                writer.flush()?;
            }
        }
        Ok(updates)
    }
}

/// It starts below.
#[derive(Default)]
struct Side {
    is_above: bool,
    strayed: Option<Duration>,
}

impl Side {
    /// The new side, once the estimate has settled there.
    fn crossed(&mut self, is_above: bool, now: Duration) -> Option<bool> {
        self.strayed = (is_above != self.is_above).then(|| self.strayed.unwrap_or(now));
        self.strayed.take_if(|since| now - *since >= SETTLING)?;
        self.is_above = is_above;
        Some(is_above)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_side_that_lasts_is_a_crossing() {
        let mut side = Side::default();
        let seen = "-+-++++-+---".bytes().zip(0..).filter_map(|(sign, step)| {
            Some((step, side.crossed(sign == b'+', step * SETTLING / 2)?))
        });
        assert_eq!(Vec::from_iter(seen), [(5, true), (11, false)]);
    }
}
