//! `minke explain`: how far a rule got on a capture, and what would make it fire.

mod bytes;
mod experiments;
mod json;
mod reasons;
mod text;
mod unloaded;

use std::io;
use std::process::ExitCode;

use clap::Args;
use minke_capture::Capture;
use minke_detect::{Attempt, Database, Inquiry, Stage};
use minke_engine::Notice;
use minke_output::wants_colour;
use minke_rules::model::{Action, Origin, Rule, Span};

use self::experiments::Bench;
use crate::Failure;
use crate::config::Configuration;
use crate::console::{Console, counted};
use crate::replay::Replay;
use crate::rereadable::Rereadable;

#[derive(Debug, Args)]
pub struct Explain {
    /// The rule's sid, or GID:SID
    #[arg(value_name = "SID", value_parser = rule_id)]
    id: RuleId,
    #[command(flatten)]
    pub replay: Replay,
}

#[derive(Clone, Copy, Debug)]
struct RuleId {
    gid: Option<u32>,
    sid: u32,
}

/// All that is said about a rule.
struct Explanation {
    sid: u32,
    message: String,
    origin: Origin,
    /// Where the closest attempt stopped, or `Alert`.
    stage: Stage,
    alerts: u64,
    matches: u64,
    /// What happened there, and the part of the rule that it happened to.
    reason: String,
    culprit: Option<Span>,
    attempt: Option<Attempt>,
    remedies: Vec<Remedy>,
    /// What was not inspected.
    notices: Vec<Notice>,
}

struct Remedy {
    /// A name for programs.
    kind: &'static str,
    text: String,
    /// Whether a run with it gave an alert.
    fires: bool,
}

pub fn run(Explain { id, replay }: &Explain, console: Console) -> Result<ExitCode, Failure> {
    let capture = Rereadable::new(&replay.capture)?;
    let (config, rules) = replay.load(console)?;
    let named = rules.database.rules().iter().enumerate().filter(|(_, rule)| {
        rule.info.sid == id.sid && id.gid.is_none_or(|gid| gid == rule.info.gid)
    });
    let explanation = match named.min_by_key(|(_, rule)| rule.info.gid) {
        Some((index, _)) => explain(&rules.database, index, &config, &capture, console)?,
        None => unloaded::explain(*id, &rules, replay)?,
    };
    let text = match replay.json {
        true => format!("{}\n", json::describe(&explanation)),
        false => text::describe(&explanation, wants_colour(&io::stdout())),
    };
    // The process is about to end, and freeing each rule would take a tenth as long as loading it.
    std::mem::forget(rules);
    crate::print(text.as_bytes())
}

fn explain(
    database: &Database,
    index: usize,
    config: &Configuration,
    input: &Rereadable,
    console: Console,
) -> Result<Explanation, Failure> {
    let (rule, mut capture) = (&database.rules()[index], Capture::open(input.path())?);
    let first = minke_engine::trace(
        &mut capture,
        database,
        &config.engine,
        Inquiry::new(database, index, None),
    )?;
    capture.take_warnings().into_iter().for_each(|warning| console.warning(warning));
    let mut explanation = Explanation {
        sid: rule.info.sid,
        message: rule.info.message.to_string(),
        origin: rule.origin.clone(),
        stage: Stage::Alert,
        alerts: first.tracer.alerts,
        matches: first.tracer.matches,
        reason: String::new(),
        culprit: None,
        attempt: first.tracer.closest.clone(),
        remedies: Vec::new(),
        notices: Vec::new(),
    };
    if explanation.matches > 0 {
        explanation.judge_matches(rule);
        return Ok(explanation);
    }
    let findings =
        Bench { database, rule, config, capture: input.path(), first: &first }.experiment()?;
    (explanation.attempt, explanation.remedies) = (findings.attempt, findings.remedies);
    (explanation.stage, explanation.reason, explanation.culprit) = match &explanation.attempt {
        Some(attempt) => match attempt.first_miss().filter(|_| !attempt.is_match) {
            Some(miss) => (
                miss.cause.stage(),
                reasons::of_miss(rule, attempt, miss),
                Some(reasons::culprit(rule, miss)),
            ),
            None => (
                Stage::Alert,
                "the rule would match, but another rule has let this traffic by or stopped it"
                    .into(),
                None,
            ),
        },
        None => (Stage::Header, "the capture has no IP packet to try the rule on".into(), None),
    };
    if !explanation.remedies.iter().any(|remedy| remedy.fires) {
        explanation.notices = [first.report.skipped, first.report.notices].concat();
    }
    Ok(explanation)
}

impl Explanation {
    /// The rule has matched, so only its thresholds and its action are left to tell of.
    fn judge_matches(&mut self, rule: &Rule) {
        let mut advise =
            |kind, text: &str| self.remedies.push(Remedy { kind, text: text.into(), fires: false });
        let matched = format!("it matched {}", counted(self.matches, "time"));
        self.reason = if self.alerts == self.matches {
            matched
        } else if self.alerts > 0 {
            format!(
                "{matched}, and a threshold or a suppression held back {} of them",
                self.matches - self.alerts
            )
        } else if !rule.alerts {
            advise(
                "noalert",
                if rule.action == Action::Pass {
                    "Add the option `alert;` to log what it passes."
                } else {
                    "Remove `noalert` to see its matches."
                },
            );
            format!("{matched}, but is written not to alert")
        } else {
            advise(
                "threshold",
                "Lower the rule's count, or look for its sid in the file of `threshold-file`.",
            );
            (self.stage, self.culprit) =
                (Stage::Threshold, rule.threshold.as_ref().map(|threshold| threshold.span));
            format!("{matched}, and a threshold or a suppression held back every alert")
        };
    }
}

fn rule_id(text: &str) -> Result<RuleId, &'static str> {
    let numbers: Result<Vec<u32>, _> =
        text.strip_prefix("sid:").unwrap_or(text).split(':').map(str::parse).collect();
    match numbers.as_deref() {
        Ok(&[sid]) => Ok(RuleId { gid: None, sid }),
        // An alert names its revision too.
        Ok(&[gid, sid] | &[gid, sid, _]) => Ok(RuleId { gid: Some(gid), sid }),
        _ => Err("expected a number such as 2001, or 1:2001"),
    }
}

const STAGES: [(Stage, &str); 8] = [
    (Stage::Load, "load"),
    (Stage::Header, "header"),
    (Stage::Flow, "flow"),
    (Stage::Protocol, "protocol"),
    (Stage::Buffer, "buffer"),
    (Stage::Option, "option"),
    (Stage::Threshold, "threshold"),
    (Stage::Alert, "alert"),
];

fn name_of(stage: Stage) -> &'static str {
    STAGES[stage as usize].1
}
