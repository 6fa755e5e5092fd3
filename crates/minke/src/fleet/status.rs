//! `minke fleet status`. It asks twice: for each sensor's heaviest keys, and then for everybody's count of all those.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{HumanCount, HumanDuration};
use minke_capture::Timestamp;
use minke_engine::By;
use minke_output::Talker;
use serde_json::json;

use super::control::{Channel, Note, Standing};
use super::{Link, TICK};
use crate::console::Console;
use crate::{Failure, top};

const PATIENCE_WITH_KAFKA: Duration = Duration::from_secs(15);
/// A key may be heavy overall without being first anywhere, so each sensor names this many times the limit.
const CANDIDATES: usize = 4;

#[derive(Debug, Args)]
pub struct Status {
    /// The kind of key
    #[arg(long, value_name = "KIND", default_value = "src-ip", value_parser = top::kinds())]
    by: By,
    /// How many keys to list
    #[arg(long, value_name = "N", default_value = "10", value_parser = clap::value_parser!(u16).range(1..=256))]
    limit: u16,
    /// How long to wait for sensors to answer
    #[arg(long, value_name = "SECONDS", default_value = "3")]
    wait: u16,
    /// Print one object: {"sensors": [...], "talkers": [...]}
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub link: Link,
}

/// By sensor. Where it has named a key, that count has the tighter error, and comes first.
type Answers = BTreeMap<String, (Standing, Vec<Talker>)>;

impl Status {
    pub fn run(&self, console: Console) -> Result<ExitCode, Failure> {
        let (mut channel, started) =
            (Channel::new(&self.link.configure(None, console)?.fleet, console)?, Instant::now());
        let gives_up = || {
            std::thread::sleep(TICK);
            started.elapsed() > PATIENCE_WITH_KAFKA
        };
        if !channel.join(gives_up) {
            return Err("Kafka does not answer".into());
        }
        let mut answers = self.ask(&mut channel, Vec::new(), usize::MAX);
        let keys = merge(&answers)
            .into_iter()
            .take(CANDIDATES * usize::from(self.limit))
            .map(|talker| talker.key)
            .collect();
        answers.extend(self.ask(&mut channel, keys, answers.len()));
        let (sensors, mut talkers) =
            (Vec::from_iter(answers.values().map(|(sensor, _)| sensor)), merge(&answers));
        talkers.truncate(self.limit.into());
        if sensors.is_empty() {
            console.note("no sensor has answered: start each with `--set fleet.enabled=yes`");
        }
        let text = if self.json {
            format!("{}\n", json!({"sensors": sensors, "talkers": talkers}))
        } else {
            table(&sensors) + "\n" + &top::table(self.by.name(), &talkers)
        };
        crate::print(text.as_bytes())
    }

    fn ask(&self, channel: &mut Channel, keys: Vec<String>, expected: usize) -> Answers {
        let (asked, started, mut answers) =
            (Timestamp::now().nanos(), Instant::now(), Answers::new());
        channel.send(Note::Question {
            id: asked,
            by: self.by.name().into(),
            limit: CANDIDATES * usize::from(self.limit),
            keys,
        });
        while answers.len() < expected && started.elapsed().as_secs() < self.wait.into() {
            if let Some(Note::Answer { id, sensor, ranking, talkers }) = channel.receive(TICK)
                && id == asked
            {
                answers.insert(sensor.name.clone(), (sensor, [ranking.top, talkers].concat()));
            }
        }
        answers
    }
}

fn merge(answers: &Answers) -> Vec<Talker> {
    let mut sums = BTreeMap::<&str, Talker>::new();
    for (_, talkers) in answers.values() {
        let mut seen = BTreeSet::new();
        for talker in talkers.iter().filter(|talker| seen.insert(&talker.key)) {
            let sum = sums
                .entry(&talker.key)
                .or_insert_with(|| Talker { key: talker.key.clone(), ..Talker::default() });
            let counts =
                [&mut sum.packets, &mut sum.bytes, &mut sum.packets_error, &mut sum.bytes_error];
            for (count, more) in counts.into_iter().zip([
                talker.packets,
                talker.bytes,
                talker.packets_error,
                talker.bytes_error,
            ]) {
                *count = count.saturating_add(more);
            }
        }
    }
    let mut merged = Vec::from_iter(sums.into_values());
    merged.sort_by_key(|talker| Reverse(talker.packets));
    merged
}

fn table(sensors: &[&Standing]) -> String {
    let row = |sensor: &&Standing| {
        let [packets, drops, alerts, rules] =
            [sensor.packets, sensor.drops, sensor.alerts, sensor.rules]
                .map(|count| HumanCount(count).to_string());
        top::line(
            [
                packets,
                drops,
                alerts,
                rules,
                HumanDuration(Duration::from_secs(sensor.uptime.min(u32::MAX.into()))).to_string(),
            ],
            &format!("{} ({})", sensor.name, sensor.version),
        )
    };
    top::line(["packets", "drops", "alerts", "rules", "up"].map(String::from), "sensor")
        + &String::from_iter(sensors.iter().map(row))
}
