//! The control topic: JSON messages in one partition, which everybody reads from the moment that they join.

use std::time::Duration;

use minke_kafka::{Consumer, Event, KafkaError, Message, Place, Producer};
use minke_monitor::Vector;
use minke_output::{Ranking, Talker};
use serde::{Deserialize, Serialize};

use crate::config::FleetConfig;
use crate::console::{Console, counted};
use crate::monitor::MethodName;

const FORMAT: u32 = 1;
/// The longest that a watcher, and a sensor in a watch, stay silent.
pub const HEARTBEAT: Duration = Duration::from_secs(60);
/// After this long they count as gone.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(200);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Note {
    /// From a sensor that has started, so that watchers repeat themselves.
    Hello,
    /// From a watcher. Each ack is a node and a serial.
    Estimate {
        watch: Definition,
        term: u64,
        version: u64,
        weight: f64,
        vector: Vector,
        acks: Vec<(u64, u64)>,
    },
    /// From a sensor, for the watch with that name and term.
    Update { name: String, term: u64, node: u64, serial: u64, weight: f64, vector: Vector },
    /// From `status`.
    Question { id: u64, by: String, limit: usize, keys: Vec<String> },
    /// From each sensor.
    Answer { id: u64, sensor: Standing, ranking: Ranking, talkers: Vec<Talker> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub expression: String,
    pub threshold: f64,
    pub method: MethodName,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub name: String,
    pub version: String,
    pub uptime: u64,
    pub rules: u64,
    pub packets: u64,
    pub drops: u64,
    pub alerts: u64,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    format: u32,
    #[serde(flatten)]
    note: Note,
}

impl Note {
    pub fn parse(payload: &[u8]) -> Option<Self> {
        serde_json::from_slice(payload)
            .ok()
            .filter(|envelope: &Envelope| envelope.format == FORMAT)
            .map(|envelope| envelope.note)
    }
}

pub struct Channel {
    producer: Producer,
    consumer: Consumer,
    topic: String,
    skipped: u64,
    console: Console,
}

impl Channel {
    pub fn new(fleet: &FleetConfig, console: Console) -> Result<Self, KafkaError> {
        let (producer, topic) = (Producer::new(&fleet.cluster)?, fleet.control_topic.clone());
        Ok(Self {
            producer,
            consumer: Consumer::alone(&fleet.cluster, &topic)?,
            topic,
            skipped: 0,
            console,
        })
    }

    /// Tries until it has joined, which it says, or until `gives_up`.
    pub fn join(&self, mut gives_up: impl FnMut() -> bool) -> bool {
        while !(self.producer.partitions(&self.topic).is_some() && self.consumer.follow_from_now())
        {
            if gives_up() {
                return false;
            }
        }
        true
    }

    /// Any note may be lost, so a full queue is no matter.
    pub fn send(&self, note: Note) {
        if let Ok(payload) = &serde_json::to_vec(&Envelope { format: FORMAT, note }) {
            self.producer.send(Message { topic: &self.topic, place: Place::Partition(0), payload });
        }
    }

    pub fn receive(&mut self, patience: Duration) -> Option<Note> {
        let Some(Event::Message { payload, .. }) = self.consumer.poll(patience).pop() else {
            return None;
        };
        let note = Note::parse(&payload);
        self.skipped += u64::from(note.is_none());
        if note.is_none() && self.skipped.is_power_of_two() {
            self.console.warning(format_args!(
                "{} in {} got skipped, as foreign or malformed",
                counted(self.skipped, "message"),
                self.topic
            ));
        }
        note
    }

    pub fn flush(&self, patience: Duration) {
        self.producer.flush(patience);
    }
}

#[cfg(test)]
mod tests {
    use super::Note;

    #[test]
    fn format_1_is_read_with_any_later_fields_and_no_other_is() {
        let update = r#"{"format":1,"kind":"update","name":"w","term":2,"node":18446744073709551615,"serial":4,"weight":1,"vector":[0.5,0,0,0,0,0,0,0],"new":0}"#;
        let vector = [0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
        assert_eq!(
            Note::parse(update.as_bytes()),
            Some(Note::Update {
                name: "w".into(),
                term: 2,
                node: u64::MAX,
                serial: 4,
                weight: 1.0,
                vector
            })
        );
        for other in
            [&update.replace(":1,\"kind", ":2,\"kind"), &update.replace("0.5,", ""), "hello", ""]
        {
            assert_eq!(Note::parse(other.as_bytes()), None);
        }
    }
}
