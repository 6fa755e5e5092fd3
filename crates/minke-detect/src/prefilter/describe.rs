//! A rule's trigger, in words.

use minke_rules::model::{Buffer, Rule};

use super::trigger::{self, Trigger};
use super::{addresses, rarity};
use crate::compile::{CompiledRule, RuleId, Scope};
use crate::{Database, buffer_name};

/// With fewer bits of rarity, a literal is in most ordinary traffic.
const COMMON_BITS: u32 = 18;

/// Why a rule will be tried too often.
pub(crate) enum Weakness {
    NoLiteral,
    /// Its literal, as a rule would spell it.
    CommonLiteral(String),
}

pub(crate) fn weakness(rule: &Rule, compiled: &CompiledRule) -> Option<Weakness> {
    if compiled.needs_bits != 0 || is_found_by_address(rule, compiled) {
        return None;
    }
    match trigger::choose(rule, compiled) {
        (Some(_), Trigger::Always) => Some(Weakness::NoLiteral),
        (Some((buffer, _)), Trigger::Scan(literal))
            if literal.is_weak && !literal.bounds.at_end =>
        {
            let is_long = buffer == Buffer::Payload || trigger::is_body(buffer);
            let is_common =
                is_long && rarity::of_each_byte(&literal.bytes).sum::<u32>() < COMMON_BITS;
            (literal.bytes.len() < 4 || is_common)
                .then(|| Weakness::CommonLiteral(spelt(&literal.bytes)))
        }
        _ => None,
    }
}

fn is_found_by_address(rule: &Rule, compiled: &CompiledRule) -> bool {
    compiled.scope == Scope::Packet
        && [&rule.header.source, &rule.header.destination]
            .iter()
            .any(|end| addresses::is_narrow(&end.addresses))
}

impl Database {
    /// What makes the rule at `index` be tried.
    pub fn prefilter_of(&self, index: usize) -> String {
        let (rule, compiled) =
            (self.rule(RuleId(index as u32)), self.compiled(RuleId(index as u32)));
        let (target, trigger) = trigger::choose(rule, compiled);
        let buffer = target.map_or("message", |(buffer, _)| buffer_name(buffer));
        match trigger {
            Trigger::Scan(literal) => format!("{} in {buffer}", spelt(&literal.bytes)),
            Trigger::Position(literal) => {
                format!("{} at its place in {buffer}", spelt(&literal.bytes))
            }
            Trigger::Size(sizes) => {
                format!("{buffer} of {} to {} bytes", sizes.start(), sizes.end())
            }
            Trigger::Always if is_found_by_address(rule, compiled) => "its addresses".into(),
            Trigger::Always if compiled.needs_bits != 0 => "its flowbits".into(),
            Trigger::Always => "none".into(),
        }
    }
}

/// Bytes as a content.
fn spelt(bytes: &[u8]) -> String {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !b"\"\\;|".contains(byte);
    let spell = |run: &[u8]| match is_plain(&run[0]) {
        true => String::from_utf8_lossy(run).into_owned(),
        false => {
            format!("|{}|", Vec::from_iter(run.iter().map(|byte| format!("{byte:02x}"))).join(" "))
        }
    };
    format!(
        "\"{}\"",
        String::from_iter(bytes.chunk_by(|a, b| is_plain(a) == is_plain(b)).map(spell))
    )
}
