//! Puts the data, the style and the script into one file.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use minke_rules::model::{Inspection, Rule, Step};
use minke_rules::{Loader, Variables};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::details::Details;
use super::digest::{Digest, Signature};
use super::uninspected;

const FRAME: &str = include_str!("page/frame.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = concat!(
    include_str!("page/elements.js"),
    include_str!("page/alert.js"),
    include_str!("page/overview.js"),
    include_str!("page/browse.js"),
);

pub(super) fn render(name: &str, digest: &Digest, details: &Details, rules: &[Rule]) -> String {
    let given: HashMap<_, _> =
        rules.iter().map(|rule| ((rule.info.gid, rule.info.sid), rule)).collect();
    let source = |signature: &Signature| {
        given
            .get(&(signature.gid, signature.sid))
            .map_or_else(|| from_log(signature), |rule| Some(describe(rule)))
    };
    let (timeline, mut series) = (&digest.timeline, digest.timeline.by_series());
    let stats =
        digest.last_stats.as_deref().and_then(|line| serde_json::from_str::<Value>(line).ok());
    let data = json!({
        "name": name,
        "records": digest.records, "alerts": digest.alerts, "kinds": digest.kinds,
        "broken": digest.broken, "firstBroken": digest.first_broken,
        "rules": digest.rules, "sources": Value::from_iter(digest.rules.iter().map(source)), "groups": digest.groups,
        "span": timeline.span, "start": timeline.start(), "width": timeline.width, "columns": timeline.columns(),
        "activity": series.remove(&None).unwrap_or_default(),
        "series": Vec::from_iter((0..digest.groups.len() as u32).map(|group| series.remove(&Some(group)).unwrap_or_default())),
        "talkers": digest.talkers.top(), "talkersAreRough": digest.talkers.is_rough,
        "packets": stats.as_ref().map(|stats| uninspected::counter(stats, "decoder.pkts")),
        "uninspected": stats.as_ref().map(uninspected::list),
        "shown": details,
    });
    // Only these two may run or apply, so even markup that got into the page could do nothing.
    let [script, style] = [SCRIPT, STYLE].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; base-uri 'none'; form-action 'none'"
    );
    // The data goes in last, and has no `<` that could end its element.
    let fixed =
        FRAME.replace("{policy}", &policy).replace("{style}", STYLE).replace("{script}", SCRIPT);
    fixed.replacen("{data}", &data.to_string().replace('<', r"\u003c"), 1)
}

/// The rule that an alert's record carries.
fn from_log(signature: &Signature) -> Option<Value> {
    // A rule can name files to read, and this one comes from a log.
    let text = signature.text.to_ascii_lowercase();
    let reads_files =
        ["dataset", "datarep", "filemd5", "filesha"].iter().any(|keyword| text.contains(keyword));
    let mut loader = (!signature.text.is_empty())
        .then(|| Loader::new(minke_proto::vocabulary(), Variables::default()))?;
    if !reads_files {
        loader.load_text("", &signature.text);
    }
    Some(
        loader
            .finish()
            .rules
            .first()
            .map_or_else(|| json!({"text": signature.text, "contents": []}), describe),
    )
}

/// A rule's text, and each content that it needs, with one character for each byte.
fn describe(rule: &Rule) -> Value {
    let contents = rule.inspections.iter().flat_map(Inspection::all_steps).filter_map(|step| match &step.value {
        Step::Content(content) if !content.negated => {
            Some(json!({"bytes": String::from_iter(content.bytes.iter().map(|&byte| char::from(byte))), "caseless": content.caseless}))
        }
        _ => None,
    });
    json!({"text": rule.origin.text.trim(), "contents": Value::from_iter(contents)})
}
