//! `minke model`: predicted hit rates and times for a set of patterns, beside the measured ones.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use minke_match::model::{self, Design, Estimate, HitRate};
use serde_json::{Map, Value, json};

use crate::Failure;
use crate::console::{Console, counted};
use crate::pattern_file::PatternFile;

const RANDOM_BYTES: usize = 4 << 20;
const MAX_INPUT_BYTES: usize = 32 << 20;
/// On less, the clock and the ends of the input would outweigh the search.
const MIN_INPUT_BYTES: usize = 1 << 10;

#[derive(Debug, Args)]
pub struct Model {
    #[command(flatten)]
    patterns: PatternFile,
    /// A sample of the input, of which the first 32 MiB are used [default: seeded random bytes]
    #[arg(value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(model: &Model, console: Console) -> Result<ExitCode, Failure> {
    let list = model.patterns.load(console)?;
    let patterns: Vec<_> = model.patterns.patterns(&list).collect();
    let input = match model.inputs.as_slice() {
        [] => model::random_input(RANDOM_BYTES),
        paths => read_sample(paths, console)?,
    };
    let estimates = model::estimate(&patterns, &input);
    let text = if model.json {
        let algorithms: Vec<_> = estimates.iter().map(to_json).collect();
        json!({"patterns": patterns.len(), "bytes": input.len(), "algorithms": algorithms})
            .to_string()
    } else {
        let unit = if model.inputs.is_empty() { "random byte" } else { "byte" };
        let patterns = counted(patterns.len() as u64, "pattern");
        let mut lines = vec![format!("{patterns} on {}", counted(input.len() as u64, unit))];
        lines.extend(estimates.iter().flat_map(table));
        lines.join("\n")
    };
    crate::print(format!("{text}\n").as_bytes())
}

/// The files one after another, up to the limit.
pub fn read_sample(paths: &[PathBuf], console: Console) -> Result<Vec<u8>, Failure> {
    let mut sample = Vec::new();
    for path in paths {
        let room = (MAX_INPUT_BYTES + 1 - sample.len()) as u64;
        File::open(path)
            .and_then(|file| file.take(room).read_to_end(&mut sample))
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    }
    if sample.len() < MIN_INPUT_BYTES {
        let size = counted(sample.len() as u64, "byte");
        return Err(format!("the input has {size}: timing needs at least 1 KiB").into());
    }
    if sample.len() > MAX_INPUT_BYTES {
        console.note(format_args!("only the first {} MiB are used", MAX_INPUT_BYTES >> 20));
        sample.truncate(MAX_INPUT_BYTES);
    }
    Ok(sample)
}

fn table(estimate: &Estimate) -> Vec<String> {
    let row = |name: &str, [first, second, third]: [&str; 3]| {
        format!("  {name:<24}{first:>12}{second:>14}{third:>12}").trim_end().to_owned()
    };
    let numbers = |name: &str, values: [Option<f64>; 3]| {
        let cells = values.map(|value| value.map_or(String::new(), |value| format!("{value:.3}")));
        row(&format!("  {name}"), cells.each_ref().map(String::as_str))
    };
    let Estimate { algorithm, instruction_set, constants, filters, designs } = estimate;
    let mut lines = vec![String::new(), format!("{algorithm} ({instruction_set})")];
    lines.push(row("hit rate, %", ["paper", "predicted", "counted"]));
    lines.extend(filters.iter().map(|&HitRate { filter, paper, predicted, counted }| {
        let rates = [paper, Some(predicted), Some(counted)];
        numbers(filter, rates.map(|rate| rate.map(|rate| 100.0 * rate)))
    }));
    lines.push(row("constant, ns", ["fitted", "", ""]));
    lines.extend(constants.iter().map(|&(name, cost)| numbers(name, [Some(cost), None, None])));
    lines.push(row("time, ns a byte", ["predicted", "from counted", "measured"]));
    lines.extend(designs.iter().map(|&Design { name, predicted, from_counted, measured }| {
        numbers(name, [Some(predicted), Some(from_counted), measured])
    }));
    lines
}

fn to_json(estimate: &Estimate) -> Value {
    let rate = |HitRate { filter, paper, predicted, counted }: &HitRate| json!({"filter": filter, "paper": paper, "predicted": predicted, "counted": counted});
    let time = |design: &Design| {
        json!({
            "design": design.name,
            "predicted": design.predicted,
            "from_counted": design.from_counted,
            "measured": design.measured,
        })
    };
    let constant = |&(name, cost): &(&str, f64)| (name.to_owned(), cost.into());
    json!({
        "algorithm": estimate.algorithm.to_string(),
        "instruction_set": estimate.instruction_set.to_string(),
        "hit_rates": estimate.filters.iter().map(rate).collect::<Value>(),
        "constants_ns": estimate.constants.iter().map(constant).collect::<Map<_, _>>(),
        "ns_per_byte": estimate.designs.iter().map(time).collect::<Value>(),
    })
}
