//! A live sensor's thread on the control topic.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use minke_engine::{By, Sensor};
use minke_monitor::{Ack, Estimate, Function, Monitor, Node, Timing, Update};
use minke_output::Ranking;
use sha2::{Digest, Sha256};

use super::TICK;
use super::control::{Channel, Definition, HEARTBEAT, LONGEST_SILENCE, Note, Standing};
use crate::live::Service;
use crate::{Failure, identity};

const MOST_WATCHES: usize = 64;
const MOST_KEYS: usize = 4096;
/// In milliseconds.
const TIMING: Timing = Timing { retry: 3000, heartbeat: HEARTBEAT.as_millis() as u64 };
const FAREWELL: Duration = Duration::from_secs(2);

/// Dropping it makes the sensor leave its watches.
pub struct Membership {
    stop: Sender<()>,
    done: Receiver<()>,
}

struct Member {
    service: &'static Service,
    channel: Channel,
    id: u64,
    names: Vec<&'static str>,
    /// The counters in that order, and when they were read.
    counts: (Vec<u64>, Instant),
    /// Empty until an interval has passed.
    readings: Vec<f64>,
    /// By name: the term, the node unless its expression is no good here, and when the watcher last spoke.
    watches: BTreeMap<String, (u64, Option<Node>, Instant)>,
}

impl Membership {
    pub fn start(service: &'static Service) -> Result<Self, Failure> {
        let id = Sha256::digest(service.config.sensor_name())
            .iter()
            .fold(0, |id: u64, &byte| id << 8 | u64::from(byte));
        let (link, names) =
            (Channel::new(&service.config.fleet, service.console)?, Sensor::counter_names());
        let counts = (counts(service, &names), Instant::now());
        let mut member = Member {
            service,
            channel: link,
            id,
            names,
            counts,
            readings: Vec::new(),
            watches: BTreeMap::new(),
        };
        let ((stop, stopped), (finished, done)) = (channel(), channel());
        thread::Builder::new().name("fleet".into()).spawn(move || {
            member
                .serve(|patience| stopped.recv_timeout(patience) != Err(RecvTimeoutError::Timeout));
            finished.send(())
        })?;
        Ok(Self { stop, done })
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        let _ = self.stop.send(()).map(|()| self.done.recv_timeout(FAREWELL));
    }
}

fn counts(service: &Service, names: &[&str]) -> Vec<u64> {
    let counters = BTreeMap::from_iter(service.sensor.counters());
    names.iter().map(|name| counters[name]).collect()
}

impl Member {
    fn serve(&mut self, is_stopped: impl Fn(Duration) -> bool) {
        if !self.channel.join(|| is_stopped(TICK)) {
            return;
        }
        self.channel.send(Note::Hello);
        self.service
            .console
            .say(format_args!("In the fleet as {}", self.service.config.sensor_name()));
        while !is_stopped(Duration::ZERO) {
            match self.channel.receive(TICK) {
                Some(Note::Estimate { watch, term, version, weight, vector, acks }) => {
                    self.hear(watch, &Estimate { term, version, weight, vector }, &acks)
                }
                Some(Note::Question { id, by, limit, keys }) => {
                    self.answer(id, by.parse().ok(), limit, &keys)
                }
                _ => {}
            }
            self.read_counters();
            self.watches.retain(|_, (.., heard)| heard.elapsed() < LONGEST_SILENCE);
            self.speak();
        }
        self.watches.values_mut().flat_map(|(_, node, _)| node).for_each(Node::leave);
        self.speak();
        self.channel.flush(FAREWELL);
    }

    /// A new term may have a new function, so it gets a new node.
    fn hear(&mut self, watch: Definition, estimate: &Estimate, acks: &[(u64, u64)]) {
        let known = self.watches.get(&watch.name).map(|&(term, ..)| term);
        if known.map_or(self.watches.len() < MOST_WATCHES, |term| term < estimate.term) {
            let function = Function::parse(&watch.expression, &self.names).inspect_err(|error| {
                self.service.console.warning(format_args!(
                    "cannot take part in the watch `{:.80}`: {error}",
                    watch.name
                ))
            });
            let node = function.ok().map(|function| {
                Node::new(
                    self.id,
                    1.0,
                    Monitor::new(function, watch.threshold, watch.method.into()),
                    TIMING,
                )
            });
            self.watches.insert(watch.name.clone(), (estimate.term, node, Instant::now()));
        }
        if let Some((term, Some(node), heard)) =
            self.watches.get_mut(&watch.name).filter(|(term, ..)| *term == estimate.term)
        {
            node.hear(estimate);
            acks.iter()
                .for_each(|&(id, serial)| node.acknowledge(&Ack { node: id, serial, term: *term }));
            *heard = Instant::now();
        }
    }

    fn read_counters(&mut self) {
        let seconds = self.counts.1.elapsed().as_secs_f64();
        if seconds >= self.service.config.fleet.interval_seconds.into() {
            let (before, _) = std::mem::replace(
                &mut self.counts,
                (counts(self.service, &self.names), Instant::now()),
            );
            let reading = |(name, (&now, before)): (&&str, (&u64, u64))| {
                if Sensor::GAUGES.contains(name) {
                    now as f64
                } else {
                    now.saturating_sub(before) as f64 / seconds
                }
            };
            self.readings =
                self.names.iter().zip(self.counts.0.iter().zip(before)).map(reading).collect();
        }
    }

    fn speak(&mut self) {
        let now = self.service.sensor.uptime().as_millis() as u64;
        for (name, (term, node, _)) in &mut self.watches {
            let Some(node) = node else { continue };
            node.observe(&self.readings);
            if let Some(Update { node, serial, weight, vector }) = node.poll(now) {
                self.channel.send(Note::Update {
                    name: name.clone(),
                    term: *term,
                    node,
                    serial,
                    weight,
                    vector,
                });
            }
        }
    }

    fn answer(&self, id: u64, by: Option<By>, limit: usize, keys: &[String]) {
        let names = ["decoder.pkts", "capture.kernel_drops", "detect.alert"];
        let ([packets, drops, alerts], service) =
            (counts(self.service, &names).try_into().unwrap_or_default(), self.service);
        let (uptime, rules) =
            (service.sensor.uptime().as_secs(), service.loaded().report.loaded as u64);
        let sensor = Standing {
            name: service.config.sensor_name(),
            version: identity::version(),
            uptime,
            rules,
            packets,
            drops,
            alerts,
        };
        let counted = service.talkers.zip(by);
        let ranking = counted.map_or_else(Ranking::default, |(talkers, by)| talkers.top(by, limit));
        let talkers = keys
            .iter()
            .take(MOST_KEYS)
            .filter_map(|key| counted.and_then(|(talkers, by)| talkers.get(by, key).ok()))
            .collect();
        self.channel.send(Note::Answer { id, sensor, ranking, talkers });
    }
}
