//! Every algorithm of minke-match, and the ratios that the papers report.

use anyhow::{Context, Result};
use minke_match::Algorithm;

use crate::bench::Bench;
use crate::engine::Contender::{self, Hyperscan, Minke};
use crate::plot::{Plot, Style};
use crate::race::{Block, geometric_mean};
use crate::report::Bound::AtLeast;
use crate::report::{Report, Table, figure};

struct Claim {
    algorithm: &'static str,
    baseline: &'static str,
    paper: &'static str,
    target: Option<f64>,
}

const fn claim(algorithm: &'static str, baseline: &'static str, paper: &'static str) -> Claim {
    Claim { algorithm, baseline, paper, target: None }
}

const CLAIMS: [Claim; 7] = [
    claim("dfc", "aho-corasick", "2.0 to 3.6"),
    claim("s-patch", "dfc", "up to 1.47"),
    Claim {
        target: Some(1.8),
        ..claim("v-patch", "dfc", "up to 1.86 on Haswell, 3.6 on Xeon Phi")
    },
    Claim { target: Some(2.3), ..claim("v-patch", "aho-corasick", "2.3 on Haswell") },
    claim("pfac", "dfc", "1.62 on a GPU"),
    claim("hybrid", "pfac", "1.3 on a GPU"),
    claim("hybrid", "dfc", "2.2 on a GPU"),
];

pub fn run(bench: &Bench) -> Result<Report> {
    let contenders = bench.chosen(Algorithm::ALL.iter().copied().map(Minke).chain([Hyperscan]));
    let payload = &bench.payloads[0];
    let mut table = Table::new(&["Set"], &contenders);
    let mut races = Vec::new();
    for set in &bench.sets {
        let field = bench.field(&contenders, set)?;
        let speeds = field.race(&payload.bytes, Block::Whole, bench.options.rounds.min(3));
        let speeds = speeds.with_context(|| format!("{} on {}", set.name, payload.name))?;
        table.row(
            [set.name.clone()]
                .into_iter()
                .chain(contenders.iter().map(|&it| figure(speeds.of(it)))),
        );
        races.push(speeds);
    }

    let mut report = Report::default();
    let title = format!("MB/s on the whole {} payload", payload.name);
    let mut plot = Plot::new(Style::Bars, &title, ["geometric mean of the sets"]);
    for &contender in &contenders {
        plot.group(
            &contender.to_string(),
            [geometric_mean(races.iter().filter_map(|it| it.of(contender)))],
        );
    }
    report.plot("published", plot);
    report.paragraph(&format!("{title}:"));
    report.table(&table);

    let mut table =
        Table::new(&["Algorithm", "Baseline", "In the paper"], ["Here: mean", "highest"]);
    for Claim { algorithm, baseline, paper, target } in CLAIMS {
        let named = |name: &str| name.parse::<Contender>().ok();
        let ratios = races.iter().filter_map(|it| it.ratio(named(algorithm)?, named(baseline)?));
        let (mean, highest) = (geometric_mean(ratios.clone()), ratios.reduce(f64::max));
        table.row([algorithm.into(), baseline.into(), paper.into(), figure(mean), figure(highest)]);
        if let Some(floor) = target {
            let name = format!("{algorithm}, times {baseline} on {}: mean", payload.name);
            report.target(name, mean, AtLeast(floor));
        }
    }
    report.paragraph("Times the baseline's speed:");
    report.table(&table);
    Ok(report)
}
