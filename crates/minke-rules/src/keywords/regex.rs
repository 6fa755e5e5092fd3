//! `pcre`. The pattern's own syntax is checked when it is compiled.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::draft::Draft;
use crate::model::{Buffer, Regex, Step};
use crate::values::{negation, quoted};

pub(super) const KEYWORDS: &[Keyword] = &[Keyword {
    names: &["pcre"],
    argument: r#"[!]"/PATTERN/FLAGS""#,
    help: "Searches the current buffer, or the one that a flag names, for a regular expression.",
    parse: pcre,
}];

fn pcre(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (negated, text) = negation(text);
    let text = if text.starts_with('"') { quoted(text)? } else { text };
    let Some((pattern, flags)) = text.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'))
    else {
        return Err(Fault::expected("a pattern between slashes", text));
    };
    if flags.contains(',') || ["(?P<flow_", "(?P<pkt_"].iter().any(|group| pattern.contains(group))
    {
        refuse!("storing what a regex captures is not supported");
    }
    let pattern = if draft.latin1 { escape_high_bytes(pattern).into() } else { pattern.into() };
    let mut regex = Regex { pattern, negated, ..Regex::default() };
    let mut buffer = None;
    for flag in flags.trim_end().chars() {
        match flag {
            'i' => regex.caseless = true,
            's' => regex.dot_all = true,
            'm' => regex.multi_line = true,
            'x' => regex.extended = true,
            'A' => regex.anchored = true,
            'E' => regex.dollar_end_only = true,
            'G' => regex.ungreedy = true,
            'R' => regex.relative = true,
            // `B` asks for the payload as sent, and `O` for the engine's own match limit.
            'B' | 'O' => {}
            _ => {
                let Some(field) = draft.lexicon.flagged_buffer(flag) else {
                    refuse!("the regex flag `{flag}` is unknown or not supported");
                };
                if buffer.replace(field).is_some_and(|other| other != field) {
                    refuse!("the flags {} name two buffers", Quoted(flags));
                }
            }
        }
    }
    let buffer = buffer.map(Buffer::Field);
    if regex.relative && !draft.searches.is_sticky() {
        check_anchor(draft, buffer)?;
    }
    let step = draft.locate(Step::Regex(regex));
    match buffer {
        Some(buffer) => draft.searches.push_to(buffer, draft.span, step),
        None => draft.searches.push(step),
    }
}

/// Checks that `R` has a match to count from.
fn check_anchor(draft: &mut Draft<'_>, buffer: Option<Buffer>) -> Parsed {
    if draft.searches.has_steps(buffer.unwrap_or(Buffer::Payload)) {
        return Ok(());
    }
    let outcome = match buffer {
        None if draft.searches.is_empty() => refuse!("the flag `R` needs a match before it"),
        None => "it continues in the buffer of the match before it",
        Some(_) => "it counts from the buffer's start",
    };
    draft.warn(Fault::new(format!("`R` has no earlier match in the regex's buffer, so {outcome}")));
    Ok(())
}

/// Spells the bytes above 127 as `\xNN`, because the pattern is handed on as UTF-8.
fn escape_high_bytes(pattern: &str) -> String {
    let mut result = String::with_capacity(pattern.len());
    let (mut escaped, mut quoting) = (false, false);
    for character in pattern.chars() {
        let byte = character as u8;
        match character {
            '\u{80}'.. if quoting => result += &format!("\\E\\x{byte:02x}\\Q"),
            '\u{80}'.. if escaped => result += &format!("x{byte:02x}"),
            '\u{80}'.. => result += &format!("\\x{byte:02x}"),
            _ => result.push(character),
        }
        if escaped && matches!(character, 'Q' | 'E') {
            quoting = character == 'Q';
        }
        escaped = character == '\\' && (quoting || !escaped);
    }
    result
}
