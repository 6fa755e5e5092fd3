//! Finds options of one rule that exclude each other. It proves what it reports, and misses the subtler cases.

use minke_rules::model::{
    Buffer, Comparison, Condition, Content, Inspection, Located, PacketNumber, Rule, Step,
    Transform,
};

use super::buffer_name;
use super::lint::Doubt;
use crate::compile::Traits;
use crate::prefilter::{UNBOUNDED, possible_ends};

pub(super) fn find(rule: &Rule, needs: Traits) -> Option<Doubt> {
    if needs.are_contradictory() {
        let span = rule.conditions.last().map_or(rule.header.span, |test| test.span);
        let why = "no packet has the protocol, ports, direction, state and flags that it asks for together";
        return Some((
            span,
            why.into(),
            "make the options agree with the header and with each other".into(),
        ));
    }
    let opposed = rule.conditions.iter().enumerate().find(|&(index, test)| {
        rule.conditions[..index].iter().any(|other| exclude(&test.value, &other.value))
    });
    let opposed = opposed.map(|(_, test)| {
        (
            test.span,
            "this test excludes an earlier one".into(),
            "remove one, or make them two rules".into(),
        )
    });
    opposed.or_else(|| rule.inspections.iter().find_map(|inspection| in_search(rule, inspection)))
}

fn exclude(one: &Condition, other: &Condition) -> bool {
    match (one, other) {
        (Condition::Packet(number, a), Condition::Packet(same, b)) => {
            number == same && !a.negated && !b.negated && (a.high < b.low || b.high < a.low)
        }
        (
            Condition::Flowbits { names, set },
            Condition::Flowbits { names: same, set: opposite },
        ) => names == same && names.len() == 1 && set != opposite,
        _ => false,
    }
}

fn in_search(rule: &Rule, inspection: &Inspection) -> Option<Doubt> {
    let (room, name) = (largest_size(rule, inspection), buffer_name(inspection.buffer));
    let is_contradicted = |forbidden: &Content| {
        is_anywhere(forbidden)
            && contents(inspection).any(|needed| !needed.negated && holds(needed, forbidden))
    };
    let mut cursor = (0, 0);
    for Located { value, span } in &inspection.steps {
        let doubt = |why: String, help: &str| Some((*span, why, help.to_owned()));
        match value {
            Step::Content(content) if content.negated && is_contradicted(content) => {
                return doubt(
                    "it forbids bytes that another content needs".into(),
                    "limit where they are forbidden, with `distance` or `depth`",
                );
            }
            Step::Content(content) if content.negated => {}
            Step::Content(content) => {
                cursor = possible_ends(content, cursor);
                if cursor.0 > cursor.1 {
                    return doubt(
                        "this content is longer than the stretch that it must lie in".into(),
                        "raise its `depth` or `within`",
                    );
                } else if cursor.0 as u64 > room {
                    return doubt(
                        format!(
                            "this content needs {} bytes of {name}, which may have only {room}",
                            cursor.0
                        ),
                        "allow a larger size",
                    );
                } else if let Some(case) = wrong_case(inspection, content) {
                    return doubt(
                        format!("this {name} is in {case} case, and this content is not"),
                        "change its case, or add `nocase`",
                    );
                }
            }
            other if other.moves_cursor() => cursor = (0, UNBOUNDED),
            _ => {}
        }
    }
    None
}

fn largest_size(rule: &Rule, inspection: &Inspection) -> u64 {
    let is_payload = inspection.buffer == Buffer::Payload && inspection.transforms.is_empty();
    let own = inspection
        .steps
        .iter()
        .filter_map(|step| if let Step::Size(size) = step.value { Some(size) } else { None });
    let packets = rule.conditions.iter().filter_map(|test| match test.value {
        Condition::Packet(PacketNumber::PayloadSize, size) if is_payload => Some(size),
        _ => None,
    });
    own.chain(packets)
        .filter(|size: &Comparison| !size.negated)
        .map(|size| size.high)
        .min()
        .unwrap_or(u64::MAX)
}

fn contents(inspection: &Inspection) -> impl Iterator<Item = &Content> {
    inspection.steps.iter().filter_map(|step| {
        if let Step::Content(content) = &step.value { Some(content) } else { None }
    })
}

fn is_anywhere(content: &Content) -> bool {
    !content.relative && content.skip.is_none() && content.reach.is_none() && !content.at_end
}

/// Whether every occurrence of `whole` has one of `part` in it.
fn holds(whole: &Content, part: &Content) -> bool {
    let is_part = |bytes: &[u8]| {
        if part.caseless {
            bytes.eq_ignore_ascii_case(&part.bytes)
        } else {
            !whole.caseless && *bytes == *part.bytes
        }
    };
    whole.bytes.windows(part.bytes.len()).any(is_part)
}

fn wrong_case(inspection: &Inspection, content: &Content) -> Option<&'static str> {
    let has = |letter: fn(&u8) -> bool| !content.caseless && content.bytes.iter().any(letter);
    match (inspection.transforms.last(), buffer_name(inspection.buffer)) {
        (Some(Transform::Lowercase), _) | (None, "http.host" | "ja3.hash" | "ja3s.hash") => {
            has(u8::is_ascii_uppercase).then_some("lower")
        }
        (Some(Transform::Uppercase), _) => has(u8::is_ascii_lowercase).then_some("upper"),
        _ => None,
    }
}
