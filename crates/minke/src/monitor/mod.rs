//! `minke monitor replay`.

mod plot;
pub mod readings;

use std::path::PathBuf;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use clap::{Args, Subcommand, ValueEnum};
use minke_monitor::{Function, Method, Monitor};
use minke_output::inert;
use minke_simulate::{MOST_RADIOS, Network, Outcome, Trial};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Failure;
use crate::console::{Console, counted};

#[derive(Debug, Subcommand)]
pub enum Monitoring {
    /// Count the messages that a threshold would take on recorded readings, on an ideal or a simulated network
    Replay(Replay),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MethodName {
    SafeZone,
    Ball,
    Box,
}

impl From<MethodName> for Method {
    fn from(name: MethodName) -> Self {
        match name {
            MethodName::SafeZone => Self::SafeZone,
            MethodName::Ball => Self::Ball,
            MethodName::Box => Self::Box,
        }
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum NetworkName {
    Flooding,
    Crystal,
    Arctium,
}

#[derive(Debug, Args)]
pub struct Replay {
    /// A column for each node, and a row for each epoch
    #[arg(value_name = "CSV")]
    readings: PathBuf,
    /// `variance`, `average`, or an expression in x such as 'sqrt(var(x)) / avg(x)'
    #[arg(long, allow_hyphen_values = true)]
    function: String,
    /// The value to watch for
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = finite)]
    threshold: f64,
    /// How a node decides that it may stay silent
    #[arg(long, value_name = "NAME", default_value = "safe-zone")]
    method: MethodName,
    /// Simulate a low-power radio network [default: an ideal network]
    #[arg(long, value_name = "NAME")]
    network: Option<NetworkName>,
    /// How often a flooding radio wakes, each second
    #[arg(long, value_name = "HZ", default_value = "12", requires = "network", value_parser = clap::value_parser!(u16).range(1..=256))]
    check_rate: u16,
    /// How many values of others an Arctium node takes on
    #[arg(long, value_name = "N", default_value = "2", requires = "network", value_parser = clap::value_parser!(u8).range(1..=7))]
    aggregation: u8,
    /// The percentage of receptions that fail, beside collisions
    #[arg(long, value_name = "PERCENT", default_value = "5", requires = "network", value_parser = clap::value_parser!(u8).range(0..100))]
    loss: u8,
    /// The time between readings
    #[arg(long, value_name = "N", default_value = "31", requires = "network", value_parser = clap::value_parser!(u16).range(1..))]
    epoch_seconds: u16,
    /// It decides the layout of the radios, and every chance
    #[arg(long, value_name = "N", default_value = "1", requires = "network")]
    seed: u64,
    /// Plot the run to this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print one object: {"readings": N, "updates": N, "wrong_epochs": N, ...}
    #[arg(long)]
    json: bool,
}

pub fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}

/// Shows where a bad expression is at fault.
pub fn parse(text: &str, names: &[&str], console: Console) -> Result<Function, Failure> {
    Function::parse(text, names).map_err(|error| {
        let [before, fault, after] =
            [..error.span.start, ..error.span.end, ..text.len()].map(|part| inert(&text[part]));
        let nearest = minke_rules::nearest_name(&text[error.span.clone()], names.iter().copied())
            .filter(|name| *name != &text[error.span.clone()]);
        let mark = AnnotationKind::Primary
            .span(before.len()..fault.len())
            .label(nearest.map(|name| format!("did you mean `{name}`?")));
        let renderer = if console.colour { Renderer::styled() } else { Renderer::plain() };
        console.print(&renderer.render(&[
            Group::with_level(Level::ERROR).element(Snippet::source(after).annotation(mark)),
        ]));
        error.into()
    })
}

pub fn run(Monitoring::Replay(replay): &Monitoring, console: Console) -> Result<ExitCode, Failure> {
    let expression = match &*replay.function {
        "variance" => "var(x)",
        "average" => "avg(x)",
        other => other,
    };
    let monitor =
        &Monitor::new(parse(expression, &["x"], console)?, replay.threshold, replay.method.into());
    if monitor.method() != replay.method.into() {
        console.note("this function has no convex safe zone that minke can find, so it gets balls");
    }
    let readings = &readings::load(&replay.readings)?;
    let network = match replay.network {
        Some(_) if readings[0].len() > MOST_RADIOS => {
            return Err(format!("a simulated network has at most {MOST_RADIOS} nodes").into());
        }
        Some(NetworkName::Flooding) => Network::Flooding(replay.check_rate.into()),
        Some(NetworkName::Crystal) => Network::Crystal(0),
        Some(NetworkName::Arctium) => Network::Crystal(replay.aggregation.into()),
        None => Network::Ideal,
    };
    let (loss, epoch_seconds) = (f64::from(replay.loss) / 100.0, replay.epoch_seconds.into());
    let trial = Trial {
        monitor,
        readings,
        network,
        loss,
        epoch_seconds,
        seed: replay.seed,
        sends_all: false,
    };
    let (outcome, baseline) =
        (trial.run(), replay.network.map(|_| Trial { sends_all: true, ..trial }.run()));
    if let Some(path) = &replay.plot {
        minke_output::replace_file(
            path,
            plot::draw(expression, replay.threshold, &outcome, baseline.as_ref()).as_bytes(),
        )?;
    }
    let mut figures = to_json(&outcome);
    figures["nodes"] = readings[0].len().into();
    baseline.iter().for_each(|baseline| figures["baseline"] = to_json(baseline));
    crate::print(
        if replay.json { format!("{figures}\n") } else { to_text(&outcome, &figures) }.as_bytes(),
    )
}

fn to_json(outcome: &Outcome) -> Value {
    let Outcome { readings, wrong_epochs, crossings, epochs, radio } = outcome;
    let mut figures = json!({"readings": readings, "updates": outcome.updates(), "epochs": epochs.len(), "wrong_epochs": wrong_epochs, "crossings": crossings});
    if let Some(radio) = radio {
        let values =
            [radio.duty_cycle, radio.loss, radio.latency, radio.out_of_sync, radio.detection];
        RADIO_FIGURES
            .into_iter()
            .zip(values)
            .for_each(|((key, ..), value)| figures[key] = value.into());
    }
    figures
}

/// Each one's key, its heading, and what turns it into the heading's unit.
const RADIO_FIGURES: [(&str, &str, f64); 5] = [
    ("duty_cycle", "duty cycle, %", 100.0),
    ("loss", "loss, %", 100.0),
    ("latency_seconds", "latency, ms", 1000.0),
    ("out_of_sync_seconds", "out of sync, ms", 1000.0),
    ("detection_seconds", "time to detect, ms", 1000.0),
];

fn to_text(outcome: &Outcome, figures: &Value) -> String {
    let mut text = format!(
        "{} for {}: {:.1} times fewer\n{} in {}, and {} on the wrong side\n",
        counted(outcome.updates(), "update"),
        counted(outcome.readings, "reading"),
        outcome.readings as f64 / outcome.updates().max(1) as f64,
        counted(outcome.crossings, "crossing"),
        counted(outcome.epochs.len() as u64, "epoch"),
        outcome.wrong_epochs,
    );
    if outcome.radio.is_some() {
        text += &format!("\n{:<20}{:>12}{:>14}\n", "Simulated", "monitoring", "sending all");
        for (key, heading, unit) in RADIO_FIGURES {
            let [own, baseline] = [figures, &figures["baseline"]].map(|run| {
                run[key].as_f64().map_or("none".into(), |value| format!("{:.2}", unit * value))
            });
            text += &format!("{heading:<20}{own:>12}{baseline:>14}\n");
        }
    }
    text
}
