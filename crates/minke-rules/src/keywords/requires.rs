//! `requires`: what a rule needs of the engine.

use crate::SURICATA_VERSION;
use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::lexicon::Lexicon;
use crate::model::Relation;
use crate::values::{RELATIONS, arguments, first_word, number};

pub(crate) fn check(lexicon: &Lexicon, text: &str) -> Parsed {
    for requirement in arguments(text) {
        let met = match (requirement.strip_prefix("version"), first_word(requirement)) {
            (Some(ranges), _) => {
                ranges.split('|').try_fold(false, |met, range| Ok(met | is_within(range)?))?
            }
            (_, ("keyword", name)) => lexicon.find(name).is_some(),
            // The optional features that rules ask for are fingerprints, such as `ja3`.
            (_, ("feature", name)) => lexicon.find(&format!("{name}.hash")).is_some(),
            _ => false,
        };
        if !met {
            let requirement = Quoted(requirement);
            refuse!(
                "the rule requires {requirement}, which minke (as Suricata {SURICATA_VERSION}) does not meet"
            );
        }
    }
    Ok(())
}

/// Whether every bound in a text such as `>= 7.0.3 < 8` holds.
fn is_within(bounds: &str) -> Parsed<bool> {
    let (mut rest, mut holds) = (bounds.trim(), true);
    loop {
        let bound =
            |&(sign, relation): &(&str, Relation)| Some((relation, rest.strip_prefix(sign)?));
        let Some((relation, after)) = RELATIONS.iter().find_map(bound) else {
            return Err(Fault::expected("a bound such as `>= 7.0.3`", rest));
        };
        let (wanted, after) = first_word(after.trim_start());
        holds &= relation.holds(version(SURICATA_VERSION)?, version(wanted)?);
        if after.is_empty() {
            return Ok(holds);
        }
        rest = after;
    }
}

/// A version as one number that orders as versions do.
fn version(text: &str) -> Parsed<u64> {
    let parts = text.splitn(3, '.').chain(["0", "0"]).take(3);
    parts.map(|part| number(part, 0..=0xffff)).try_fold(0, |high, low| Ok((high << 16) | low?))
}
