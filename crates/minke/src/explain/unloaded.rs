//! A sid that is not in the database: it was refused, is commented out, or is unknown.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use minke_detect::Stage;
use minke_rules::Severity;
use minke_rules::model::{Origin, Span};

use super::{Explanation, Remedy, RuleId};
use crate::replay::Replay;
use crate::rules::Rules;

const NEIGHBOURS: usize = 3;

pub(super) fn explain(id: RuleId, rules: &Rules, replay: &Replay) -> Result<Explanation, String> {
    let mut refusals =
        rules.report.diagnostics.iter().filter(|found| found.severity == Severity::Error);
    let (origin, reason, culprit, help) =
        if let Some(refusal) = refusals.find(|found| found.sid == Some(id.sid)) {
            let origin = Origin {
                file: refusal.file.clone(),
                line: refusal.line,
                text: refusal.source_line.as_str().into(),
            };
            let culprit =
                Span { start: refusal.underline.start as u32, end: refusal.underline.end as u32 };
            (origin, refusal.message.clone(), Some(culprit), refusal.help.clone())
        } else if let Some(origin) =
            rule_files(rules, replay).iter().find_map(|path| commented_out(path, id.sid))
        {
            (
                origin,
                "the rule is commented out".into(),
                Some(Span { start: 0, end: 1 }),
                Some("Remove the `#`.".into()),
            )
        } else {
            return Err(unknown(id, rules));
        };
    Ok(Explanation {
        sid: id.sid,
        message: String::new(),
        origin,
        stage: Stage::Load,
        alerts: 0,
        matches: 0,
        reason,
        culprit,
        attempt: None,
        remedies: Vec::from_iter(help.map(|text| Remedy { kind: "load", text, fires: false })),
        notices: Vec::new(),
    })
}

fn rule_files(rules: &Rules, replay: &Replay) -> BTreeSet<PathBuf> {
    let loaded = BTreeSet::from_iter(rules.database.rules().iter().map(|rule| &*rule.origin.file));
    let given = || replay.only_rules.iter().chain(&replay.more_rules);
    let in_folders =
        given().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let in_folders = in_folders.filter(|path| path.extension().is_some_and(|end| end == "rules"));
    loaded
        .into_iter()
        .map(PathBuf::from)
        .chain(given().cloned())
        .chain(in_folders)
        .filter(|path| path.is_file())
        .collect()
}

fn commented_out(path: &Path, sid: u32) -> Option<Origin> {
    let bytes = std::fs::read(path).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let has_sid = |line: &str| {
        line.split([';', '('])
            .filter_map(|option| option.trim().strip_prefix("sid:"))
            .any(|number| number.trim().parse() == Ok(sid))
    };
    let (line, number) = text
        .lines()
        .map(str::trim)
        .zip(1..)
        .find(|(line, _)| line.starts_with('#') && has_sid(line))?;
    Some(Origin { file: path.to_string_lossy().into(), line: number, text: line.into() })
}

fn unknown(id: RuleId, rules: &Rules) -> String {
    let mut all =
        Vec::from_iter(rules.database.rules().iter().map(|rule| (rule.info.gid, rule.info.sid)));
    all.sort_by_key(|&(_, sid)| (sid.abs_diff(id.sid), sid));
    let name =
        |gid: Option<u32>, sid: u32| gid.map_or(sid.to_string(), |gid| format!("{gid}:{sid}"));
    let nearest = Vec::from_iter(
        all.iter().take(NEIGHBOURS).map(|&(gid, sid)| name(id.gid.and(Some(gid)), sid)),
    );
    let hint = if nearest.is_empty() {
        "no rule loaded at all".into()
    } else {
        format!("the nearest are {}", nearest.join(", "))
    };
    format!("no rule has the sid {}: {hint}", name(id.gid, id.sid))
}
