//! `minke profile`: the costliest and the noisiest rules on a capture.

use std::cmp::Reverse;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::HumanCount;
use minke_capture::Capture;
use minke_detect::{Cost, Database};
use minke_output::inert;
use serde_json::{Value, json};

use crate::Failure;
use crate::console::{Console, counted};
use crate::replay::Replay;

#[derive(Debug, Args)]
pub struct Profile {
    #[command(flatten)]
    pub replay: Replay,
    /// How many rules each list has
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

/// A rule's index, and what it cost.
type Row = (usize, Cost);

pub fn run(Profile { replay, limit }: &Profile, console: Console) -> Result<ExitCode, Failure> {
    let mut capture = Capture::open(&replay.capture)?;
    let ((config, rules), started) = (replay.load(console)?, Instant::now());
    let database = &rules.database;
    let traced = minke_engine::trace(
        &mut capture,
        database,
        &config.engine,
        minke_detect::Profile::new(database),
    )?;
    let (elapsed, packets) = (started.elapsed(), traced.report.packets);
    capture.take_warnings().into_iter().for_each(|warning| console.warning(warning));

    let mut costliest = Vec::from_iter(
        traced.tracer.costs.into_iter().enumerate().filter(|(_, cost)| cost.checks > 0),
    );
    let (tried, in_rules) =
        (costliest.len(), costliest.iter().map(|(_, cost)| cost.time).sum::<Duration>());
    let mut noisiest =
        Vec::from_iter(costliest.iter().copied().filter(|(_, cost)| cost.alerts > 0));
    costliest.sort_by_key(|(_, cost)| Reverse(cost.time));
    noisiest.sort_by_key(|(_, cost)| Reverse((cost.alerts, cost.matches)));
    costliest.truncate(*limit);
    noisiest.truncate(*limit);

    let text = if replay.json {
        let list = |rows: &[Row]| Value::from_iter(rows.iter().map(|row| to_json(row, database)));
        let whole = json!({
            "packets": packets, "rules": database.rules().len(), "rules_tried": tried,
            "seconds": elapsed.as_secs_f64(), "rule_seconds": in_rules.as_secs_f64(),
            "costliest": list(&costliest), "noisiest": list(&noisiest),
        });
        format!("{whole}\n")
    } else {
        format!(
            "{} in {:.2} s. Trying {} of {} took {:.1} ms of that.\n\nCostliest\n{}\nNoisiest\n{}",
            counted(packets, "packet"),
            elapsed.as_secs_f64(),
            HumanCount(tried as u64),
            counted(database.rules().len() as u64, "rule"),
            in_rules.as_secs_f64() * 1e3,
            table(&costliest, in_rules, database),
            table(&noisiest, in_rules, database),
        )
    };
    crate::print(text.as_bytes())
}

fn table(rows: &[Row], in_rules: Duration, database: &Database) -> String {
    if rows.is_empty() {
        return "  none\n".into();
    }
    let line = |[sid, time, share, checks, matches, alerts, rest]: [&str; 7]| {
        format!("{sid:>10} {time:>9} {share:>6} {checks:>11} {matches:>9} {alerts:>9}  {rest}\n")
    };
    let mut text =
        line(["sid", "ms", "share", "checks", "matches", "alerts", "message and prefilter"]);
    for &(index, cost) in rows {
        let info = &database.rules()[index].info;
        let [checks, matches, alerts] =
            [cost.checks, cost.matches, cost.alerts].map(|count| HumanCount(count).to_string());
        let share = format!(
            "{:.1}%",
            100.0 * cost.time.div_duration_f64(in_rules.max(Duration::from_nanos(1)))
        );
        let time = format!("{:.3}", cost.time.as_secs_f64() * 1e3);
        text += &line([
            &info.sid.to_string(),
            &time,
            &share,
            &checks,
            &matches,
            &alerts,
            &format!("{:.70}", inert(&info.message)),
        ]);
        text += &line([
            "",
            "",
            "",
            "",
            "",
            "",
            &format!("prefilter: {:.100}", database.prefilter_of(index)),
        ]);
    }
    text
}

fn to_json(&(index, cost): &Row, database: &Database) -> Value {
    let info = &database.rules()[index].info;
    json!({
        "gid": info.gid, "sid": info.sid, "message": info.message, "prefilter": database.prefilter_of(index),
        "checks": cost.checks, "searches": cost.searches, "matches": cost.matches, "alerts": cost.alerts,
        "seconds": cost.time.as_secs_f64(),
    })
}
