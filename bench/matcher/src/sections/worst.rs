//! The inputs on which the default algorithm falls furthest behind the DFA.

use anyhow::{Context, Result};

use crate::adversary::{Input, families};
use crate::bench::Bench;
use crate::engine::Contender::{self, Dfa, Hyperscan};
use crate::patterns::PatternSet;
use crate::plot::{Plot, Style};
use crate::race::{Block, Field, Speeds, lowest};
use crate::report::Bound::AtLeast;
use crate::report::{Report, Table, figure};

/// How many inputs of a family go from the quick trial to the full measurement.
const FINALISTS: usize = 3;

/// The trial searches this fraction of an input's full length, twice.
const TRIAL_DIVISOR: usize = 8;

pub fn run(bench: &Bench) -> Result<Report> {
    let ours = Contender::ours();
    let contenders = bench.chosen([ours, Dfa, Hyperscan]);
    let headings = contenders.iter().map(ToString::to_string).chain(["× DFA".into()]);
    let mut table = Table::new(&["Set", "Input", "Worst of its kind"], headings);
    let mut plot = Plot::new(
        Style::Bars,
        "Times the DFA's speed, on the worst input found for each set",
        [ours],
    );
    let mut all_ratios = Vec::new();
    for set in &bench.sets {
        let field = bench.field(&contenders, set)?;
        let mut ratios = Vec::new();
        for (family, inputs) in families(set) {
            let (input, speeds) = find_worst(&field, set, &inputs, bench.options.rounds)?;
            let ratio = speeds.ratio(ours, Dfa);
            let figures = contenders.iter().map(|&it| speeds.of(it)).chain([ratio]).map(figure);
            table.row(
                [set.name.clone(), family.into(), input.describe()].into_iter().chain(figures),
            );
            ratios.extend(ratio);
        }
        plot.group(&set.name, [lowest(ratios.iter().copied())]);
        all_ratios.extend(ratios);
    }
    let mut report = Report::default();
    report.plot("worst", plot);
    report.paragraph("MB/s:");
    report.table(&table);
    report.target("Times the DFA on the worst input of any set", lowest(all_ratios), AtLeast(0.7));
    Ok(report)
}

fn find_worst<'a>(
    field: &Field,
    set: &PatternSet,
    inputs: &'a [Input],
    rounds: u16,
) -> Result<(&'a Input, Speeds)> {
    let rank = |field: &Field, inputs: Vec<&'a Input>, divisor: usize, rounds| -> Result<_> {
        let mut results = Vec::new();
        for input in inputs {
            let bytes = input.bytes(set, full_length(input) / divisor);
            let speeds = field.race(&bytes, Block::Whole, rounds);
            results.push((
                input,
                speeds.with_context(|| format!("{} on {}", set.name, input.describe()))?,
            ));
        }
        results.sort_by(|(_, one), (_, other)| standing(one).total_cmp(&standing(other)));
        Ok(results)
    };
    let trial = rank(&field.without(Hyperscan), inputs.iter().collect(), TRIAL_DIVISOR, 2)?;
    let finalists = trial.into_iter().take(FINALISTS).map(|(input, _)| input).collect();
    rank(field, finalists, 1, rounds)?.into_iter().next().context("a family has no input")
}

/// Varied input must be too long for caches and branch predictors to learn.
fn full_length(input: &Input) -> usize {
    match input {
        Input::Varied(_) => 1 << 19,
        Input::Repeated(_) => 1 << 17,
    }
}

/// Lower is worse. In a run without the DFA, it is the plain speed.
fn standing(speeds: &Speeds) -> f64 {
    speeds.of(Contender::ours()).unwrap_or(1.0) / speeds.of(Dfa).unwrap_or(1.0)
}
