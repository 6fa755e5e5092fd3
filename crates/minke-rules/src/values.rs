//! The small grammars that keywords share: numbers, comparisons, words and quoted text.

use std::ops::RangeInclusive;

use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::model::{Comparison, Relation};

/// Splits a leading `!` from `text`.
pub fn negation(text: &str) -> (bool, &str) {
    text.strip_prefix('!').map_or((false, text), |rest| (true, rest.trim_start()))
}

/// The trimmed pieces between commas.
pub fn arguments(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim)
}

/// Splits `track by_src` into its first word and the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// What `word` stands for in `table`, whatever its case.
pub(crate) fn find<T: Copy>(word: &str, table: &[(&str, T)]) -> Option<T> {
    table.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|&(_, value)| value)
}

/// As [`find`], with a fault that lists the choices.
pub(crate) fn choose<T: Copy>(word: &str, table: &[(&str, T)]) -> Parsed<T> {
    find(word, table).ok_or_else(|| {
        let names = || table.iter().map(|&(name, _)| name);
        let choices = names().collect::<Vec<_>>().join("`, `");
        Fault::expected(&format!("one of `{choices}`"), word).suggest(word, names())
    })
}

/// Fills `slot`, which must be empty.
pub(crate) fn set_once<T>(slot: &mut Option<T>, value: T, name: &str) -> Parsed {
    if slot.replace(value).is_some() {
        refuse!("{} is given twice", Quoted(name));
    }
    Ok(())
}

/// The value in `slot`, which the rule must have given.
pub(crate) fn required<T>(slot: Option<T>, name: &str) -> Parsed<T> {
    slot.ok_or_else(|| Fault::new(format!("`{name}` is missing")))
}

/// Refuses an argument after the last one that a keyword takes.
pub(crate) fn no_more<'a>(mut arguments: impl Iterator<Item = &'a str>) -> Parsed {
    arguments.next().map_or(Ok(()), |extra| Err(Fault::expected("no more arguments", extra)))
}

/// A number in decimal, or in hexadecimal after `0x`.
pub(crate) fn number<T>(text: &str, range: RangeInclusive<T>) -> Parsed<T>
where
    T: Copy + Into<i128> + TryFrom<i128>,
{
    integer(text, 10, range)
}

/// A number as C reads it, where a leading zero means octal. Positions in a buffer are read so.
pub(crate) fn c_number<T>(text: &str, range: RangeInclusive<T>) -> Parsed<T>
where
    T: Copy + Into<i128> + TryFrom<i128>,
{
    integer(text, 8, range)
}

fn integer<T>(text: &str, base_after_zero: u32, range: RangeInclusive<T>) -> Parsed<T>
where
    T: Copy + Into<i128> + TryFrom<i128>,
{
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let magnitude = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&unsigned[2..], 16),
        [b'0', ..] => u64::from_str_radix(unsigned, base_after_zero),
        _ => unsigned.parse(),
    };
    let (low, high): (i128, i128) = ((*range.start()).into(), (*range.end()).into());
    let value = magnitude.ok().map(|magnitude| sign * i128::from(magnitude));
    value
        .filter(|value| (low..=high).contains(value))
        .and_then(|value| T::try_from(value).ok())
        .ok_or_else(|| Fault::expected(&format!("a number from {low} to {high}"), text))
}

/// The operators that order two numbers. Each comes before those that are prefixes of it.
pub(crate) const RELATIONS: &[(&str, Relation)] = &[
    ("<=", Relation::LessOrEqual),
    (">=", Relation::GreaterOrEqual),
    ("!=", Relation::NotEqual),
    ("==", Relation::Equal),
    ("<", Relation::Less),
    (">", Relation::Greater),
    ("!", Relation::NotEqual),
    ("=", Relation::Equal),
];

/// A test such as `5`, `!5`, `>=5`, `5<>9` or `5<=>9`, of a number that is at most `most`.
pub(crate) fn comparison(text: &str, most: u64) -> Parsed<Comparison> {
    if let Some((low, high)) = text.split_once("<=>") {
        let (low, high) = (size(low.trim_end(), most)?, size(high.trim_start(), most)?);
        if high < low {
            refuse!("no number lies between {low} and {high}");
        }
        return Ok(Comparison { low, high, negated: false });
    }
    if let Some((low, high)) = text.split_once("<>").or_else(|| text.split_once('-'))
        && !low.is_empty()
    {
        let (negated, low) = negation(low.trim_end());
        let (low, high) = (size(low, most)?, size(high.trim_start(), most)?);
        if high.saturating_sub(low) < 2 {
            let message = format!("no number lies between {low} and {high}");
            return Err(Fault::new(message).help("a range leaves out both of its ends"));
        }
        return Ok(Comparison { low: low + 1, high: high - 1, negated });
    }
    let (relation, value) = RELATIONS
        .iter()
        .find_map(|&(sign, relation)| Some((relation, text.strip_prefix(sign)?.trim_start())))
        .unwrap_or((Relation::Equal, text));
    relate(relation, size(value, most)?, most)
}

/// The numbers up to `most` that stand in `relation` to `value`.
pub(crate) fn relate(relation: Relation, value: u64, most: u64) -> Parsed<Comparison> {
    let (low, high) = match relation {
        Relation::Less if value == 0 => refuse!("no value is below 0"),
        Relation::Greater if value == most => refuse!("no value is above {most}"),
        Relation::Less => (0, value - 1),
        Relation::LessOrEqual => (0, value),
        Relation::Equal | Relation::NotEqual => (value, value),
        Relation::GreaterOrEqual => (value, u64::MAX),
        Relation::Greater => (value + 1, u64::MAX),
    };
    Ok(Comparison { low, high, negated: relation == Relation::NotEqual })
}

/// A number with an optional unit.
pub(crate) fn size(text: &str, most: u64) -> Parsed<u64> {
    let scaled = text.split_at_checked(text.len().saturating_sub(2)).and_then(|(digits, unit)| {
        Some((digits.trim_end(), find(unit, &[("kb", 10), ("mb", 20), ("gb", 30)])?))
    });
    let (digits, shift) = scaled.unwrap_or((text, 0));
    Ok(number(digits, 0..=most >> shift)? << shift)
}

/// The bytes that pairs of hexadecimal digits spell.
pub(crate) fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    let (pairs, []) = text.as_bytes().as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}

/// The text between the double quotes that must surround `text`.
pub(crate) fn quoted(text: &str) -> Parsed<&str> {
    let Some(rest) = text.strip_prefix('"') else {
        return Err(Fault::expected("text in double quotes", text));
    };
    rest.strip_suffix('"').ok_or_else(|| match rest.rsplit_once('"') {
        Some((_, after)) => Fault::expected("`;` after the closing quote", after.trim_start()),
        None => {
            Fault::new("the closing quote is missing").help("inside quotes, write `;` as `\\;`")
        }
    })
}

/// `text` without its double quotes, if it has them.
pub fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

/// Replaces each backslash and the character after it with that character.
pub(crate) fn unescape(text: &str) -> Box<str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut escaped = false;
    let keep = |&character: &char| {
        escaped = character == '\\' && !escaped;
        !escaped
    };
    text.chars().filter(keep).collect()
}
