//! The values of `dcerpc.iface` and `dcerpc.opnum`, as Suricata and Snort write them.

use std::cmp::Ordering;

use minke_rules::FieldTest;
use minke_rules::grammar::{arguments, number, unquoted};

use super::wire::Interface;

const MOST: u64 = u16::MAX as u64;

/// `4b32...,>1,any_frag` or `uuid 4b32...,version >1,any_frag`.
pub(super) fn interface(text: &str) -> Result<FieldTest, String> {
    let mut words = arguments(unquoted(text));
    let uuid = uuid(without_label(words.next().unwrap_or_default(), "uuid"))?;
    let (mut version, mut any_fragment) = (None, false);
    for word in words {
        if word == "any_frag" {
            any_fragment = true;
        } else if version.replace(version_test(without_label(word, "version"))?).is_some() {
            return Err("the version is given twice".into());
        }
    }
    Ok(FieldTest::bytes(move |value| {
        Interface::from_field(value).is_some_and(|(interface, has_first_fragment)| {
            interface.uuid == uuid
                && (has_first_fragment || any_fragment)
                && version.is_none_or(|(ordering, negated, version)| {
                    (u64::from(interface.major).cmp(&version) == ordering) != negated
                })
        })
    }))
}

/// `15,18-20` or `"15 18-20"`. A range includes its ends.
pub(super) fn operations(text: &str) -> Result<FieldTest, String> {
    let tight = unquoted(text).split('-').map(str::trim).collect::<Vec<_>>().join("-");
    let mut ranges = Vec::new();
    for word in tight.split([',', ' ', '\t']).filter(|word| !word.is_empty()) {
        let (low, high) = word.split_once('-').unwrap_or((word, word));
        let range = number(low, MOST)?..=number(high, MOST)?;
        if range.is_empty() {
            return Err(format!("the range `{word}` runs backwards"));
        }
        ranges.push(range);
    }
    if ranges.is_empty() {
        return Err("no operation is given".into());
    }
    Ok(FieldTest::number(move |value| ranges.iter().any(|range| range.contains(&value))))
}

fn without_label<'a>(word: &'a str, label: &str) -> &'a str {
    unquoted(word.strip_prefix(label).unwrap_or(word).trim_start())
}

fn uuid(text: &str) -> Result<u128, String> {
    let digits = text.replace('-', "");
    let is_formed = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && !digits.starts_with('+');
    let value = u128::from_str_radix(&digits, 16).ok().filter(|_| is_formed);
    value.ok_or_else(|| format!("`{text}` is not a UUID"))
}

fn version_test(text: &str) -> Result<(Ordering, bool, u64), String> {
    let (ordering, negated, digits) = match text.split_at_checked(1) {
        Some(("<", digits)) => (Ordering::Less, false, digits),
        Some((">", digits)) => (Ordering::Greater, false, digits),
        Some(("!", digits)) => (Ordering::Equal, true, digits),
        Some(("=", digits)) => (Ordering::Equal, false, digits),
        _ => (Ordering::Equal, false, text),
    };
    Ok((ordering, negated, number(digits, u32::MAX.into())?))
}
