//! The lines of a `threshold.config`.

use std::sync::Arc;

use crate::context::Context;
use crate::diagnostic::{Fault, Parsed, refuse};
use crate::header;
use crate::keywords::threshold;
use crate::model::{AlertFilter, AlertFilterKind, ThresholdKind};
use crate::syntax::split_outside_brackets;
use crate::values::{choose, first_word, number, required, set_once};

/// Reads the arguments of one command, less its ids.
type Reader = fn(&[&str], &mut Context) -> Parsed<AlertFilterKind>;

pub(crate) fn parse(line: &str, context: &mut Context) -> Parsed<AlertFilter> {
    let line = line.split_once('#').map_or(line, |(setting, _comment)| setting);
    let (command, rest) = first_word(line);
    let commands: &[(&str, Reader)] = &[
        ("suppress", suppression),
        ("threshold", limit),
        ("event_filter", limit),
        ("rate_filter", rate),
    ];
    let read = choose(command, commands)?;
    let (mut gid, mut sid, mut others) = (None, None, Vec::new());
    for argument in split_outside_brackets(rest, |character| character == ',') {
        match first_word(argument) {
            ("gen_id", id) => set_once(&mut gid, number(id, 0..=u32::MAX)?, "gen_id")?,
            ("sig_id", id) => set_once(&mut sid, number(id, 0..=u32::MAX)?, "sig_id")?,
            _ => others.push(argument),
        }
    }
    let (gid, sid) = (required(gid, "gen_id")?, required(sid, "sig_id")?);
    if gid == 0 && sid != 0 {
        refuse!("`gen_id 0` stands for all rules, so it needs `sig_id 0`");
    }
    Ok(AlertFilter { gid, sid, kind: read(&others, context)? })
}

fn limit(arguments: &[&str], _: &mut Context) -> Parsed<AlertFilterKind> {
    threshold::parse(arguments.iter().copied(), None).map(AlertFilterKind::Threshold)
}

fn rate(arguments: &[&str], _: &mut Context) -> Parsed<AlertFilterKind> {
    let (mut action, mut timeout, mut others) = (None, None, Vec::new());
    for &argument in arguments {
        match first_word(argument) {
            (key @ "new_action", word) => set_once(&mut action, header::action(word)?.0, key)?,
            (key @ "timeout", seconds) => {
                set_once(&mut timeout, number(seconds, 0..=u32::MAX)?, key)?
            }
            _ => others.push(argument),
        }
    }
    Ok(AlertFilterKind::Rate {
        allowed: threshold::parse(others, Some(ThresholdKind::DetectionFilter))?,
        action: required(action, "new_action")?,
        timeout_seconds: required(timeout, "timeout")?,
    })
}

fn suppression(arguments: &[&str], context: &mut Context) -> Parsed<AlertFilterKind> {
    const SIDES: &[(&str, (bool, bool))] =
        &[("by_src", (true, false)), ("by_dst", (false, true)), ("by_either", (true, true))];
    let (mut sides, mut list) = (None, None::<String>);
    for &argument in arguments {
        match (first_word(argument), &mut list) {
            (("track", side), _) => set_once(&mut sides, choose(side, SIDES)?, "track")?,
            (("ip", hosts), list) => set_once(list, hosts.to_owned(), "ip")?,
            // A list may be written without brackets.
            (_, Some(list)) => list.extend([",", argument]),
            (_, None) => return Err(Fault::expected("`track` or `ip`", argument)),
        }
    }
    let ((source, destination), hosts) = match (sides, list) {
        (None, None) => ((true, true), context.addresses("any")?),
        (sides, list) => (required(sides, "track")?, context.addresses(&required(list, "ip")?)?),
    };
    let side = |silenced: bool| if silenced { hosts.clone() } else { Arc::default() };
    Ok(AlertFilterKind::Suppress { source: side(source), destination: side(destination) })
}
