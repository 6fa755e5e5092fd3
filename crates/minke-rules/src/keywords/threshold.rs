//! Keywords that limit how often a rule alerts.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, refuse};
use crate::draft::Draft;
use crate::model::{Threshold, ThresholdKind, Track};
use crate::values::{arguments, choose, first_word, number, required, set_once};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["threshold"],
        argument: "type limit|threshold|both|backoff,track BY,count N,seconds N|multiplier N",
        help: "Alerts on a period's first N matches, on every Nth, only on the Nth, or ever more seldom.",
        parse: |draft, text| add(draft, text, None),
    },
    Keyword {
        names: &["detection_filter"],
        argument: "track BY,count N,seconds N",
        help: "Alerts on each match after a period's first N.",
        parse: |draft, text| add(draft, text, Some(ThresholdKind::DetectionFilter)),
    },
];

const KINDS: &[(&str, ThresholdKind)] = &[
    ("limit", ThresholdKind::Limit),
    ("threshold", ThresholdKind::Threshold),
    ("both", ThresholdKind::Both),
    ("backoff", ThresholdKind::Backoff(0)),
];

const TRACKS: &[(&str, Track)] = &[
    ("by_src", Track::Source),
    ("by_dst", Track::Destination),
    ("by_both", Track::Pair),
    ("by_rule", Track::Rule),
    ("by_flow", Track::Flow),
];

fn add(draft: &mut Draft<'_>, text: &str, kind: Option<ThresholdKind>) -> Parsed {
    let threshold = parse(arguments(text), kind)?;
    // Published rules pair a real threshold with one that lets every match through.
    let passes_all = |it: Threshold| it.kind == ThresholdKind::Threshold && it.count == 1;
    if draft.threshold.as_ref().is_none_or(|earlier| passes_all(earlier.value)) {
        draft.threshold = Some(draft.locate(threshold));
    } else if !passes_all(threshold) {
        refuse!("a rule can have only one `threshold` or `detection_filter`");
    }
    Ok(())
}

/// Reads the arguments, in any order. They give the type unless `kind` does.
pub(crate) fn parse<'a>(
    arguments: impl IntoIterator<Item = &'a str>,
    mut kind: Option<ThresholdKind>,
) -> Parsed<Threshold> {
    let (mut track, mut count, mut seconds, mut multiplier) = (None, None, None, None);
    for argument in arguments {
        let (key, value) = first_word(argument);
        match &*key.to_ascii_lowercase() {
            "type" => set_once(&mut kind, choose(value, KINDS)?, key)?,
            "track" => set_once(&mut track, choose(value, TRACKS)?, key)?,
            "count" => set_once(&mut count, number(value, 1..=u32::MAX)?, key)?,
            "seconds" => set_once(&mut seconds, number(value, 0..=u32::MAX)?, key)?,
            "multiplier" => set_once(&mut multiplier, number(value, 2..=u32::MAX)?, key)?,
            _ => return Err(Fault::expected("`type`, `track`, `count` or `seconds`", argument)),
        }
    }
    match (kind, multiplier, track, seconds) {
        (Some(ThresholdKind::Backoff(_)), Some(factor), Some(Track::Flow), None) => {
            (kind, seconds) = (Some(ThresholdKind::Backoff(factor)), Some(u32::MAX));
        }
        (Some(ThresholdKind::Backoff(_)), ..) | (_, Some(_), ..) => {
            refuse!(
                "`type backoff` goes with `track by_flow` and a `multiplier`, without `seconds`"
            );
        }
        _ => {}
    }
    Ok(Threshold {
        kind: required(kind, "type")?,
        track: required(track, "track")?,
        count: required(count, "count")?,
        seconds: required(seconds, "seconds")?,
    })
}
