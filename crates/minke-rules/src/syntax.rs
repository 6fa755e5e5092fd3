//! Cuts a rule into its header and options, without asking what they mean.

use crate::Dialect;
use crate::diagnostic::{Fault, Parsed};
use crate::source::Line;

/// One `name:value;` as written. All three are slices of the line.
#[derive(Clone, Copy)]
pub(crate) struct RuleOption<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub value: &'a str,
}

impl RuleOption<'_> {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

/// The options of a rule, in order.
#[derive(Clone)]
pub(crate) struct Options<'a> {
    rest: &'a str,
    dialect: Dialect,
}

/// Returns the header's text and the options.
pub(crate) fn split(rule: &str, dialect: Dialect) -> Option<(&str, Options<'_>)> {
    let (header, rest) = rule.split_once('(')?;
    Some((header.trim_end(), Options { rest, dialect }))
}

impl Options<'_> {
    /// Checks what follows the last option.
    pub fn close(mut self, line: &Line<'_>) -> Parsed {
        self.by_ref().for_each(drop);
        let rest = self.rest.trim_start();
        match rest.strip_prefix(')').map(str::trim_start) {
            Some(after) if after.is_empty() || after.starts_with('#') => Ok(()),
            Some(after) => Err(Fault::expected("the end of the line after `)`", after)
                .help("write one rule on each line")
                .at(line.span(after))),
            None => Err(Fault::new("the rule has no closing `)`")
                .help("to continue a rule on the next line, end this one with `\\`")
                .at(line.span(rest))),
        }
    }
}

impl<'a> Iterator for Options<'a> {
    type Item = RuleOption<'a>;

    fn next(&mut self) -> Option<RuleOption<'a>> {
        let rest = self.rest.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
        self.rest = rest;
        if rest.starts_with(')') {
            return None;
        }
        let bytes = rest.as_bytes();
        let end = match self.dialect {
            // Quotes cannot be counted: real regexes hold unescaped ones. Only `\` protects a `;`.
            Dialect::Suricata => {
                memchr::memchr_iter(b';', bytes).find(|&index| !bytes[..index].ends_with(b"\\"))
            }
            Dialect::Snort3 => find_outside_quotes(rest, b';'),
        };
        let end = end.or_else(|| rest.strip_suffix(')').map(str::len))?;
        self.rest = &rest[end..];
        let text = rest[..end].trim_end();
        let (name, value) = match text.bytes().position(|byte| byte == b':') {
            Some(colon) => (text[..colon].trim_end(), text[colon + 1..].trim_start()),
            None => text.split_at(text.len()),
        };
        Some(RuleOption { text, name, value })
    }
}

/// The first `wanted` that is neither in double quotes nor escaped.
pub(crate) fn find_outside_quotes(text: &str, wanted: u8) -> Option<usize> {
    let (mut quoted, mut escaped) = (false, false);
    text.bytes().position(|byte| {
        let is_plain = !std::mem::take(&mut escaped);
        escaped = is_plain && byte == b'\\';
        quoted ^= is_plain && byte == b'"';
        is_plain && !quoted && byte == wanted
    })
}

/// Cuts `text` at each separator that is outside square brackets. Empty pieces are left out.
pub(crate) fn split_outside_brackets(
    text: &str,
    is_separator: impl Fn(char) -> bool,
) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let cuts = move |character| {
        match character {
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && is_separator(character)
    };
    text.split(cuts).map(str::trim).filter(|piece| !piece.is_empty())
}
