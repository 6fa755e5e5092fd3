//! `pcre`. The pattern's own syntax is checked when it is compiled.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::draft::Draft;
use crate::model::{Buffer, Capture, Regex, Step, TextVariable};
use crate::values::{arguments, choose, find, negation, quoted};

pub(super) const KEYWORDS: &[Keyword] = &[Keyword {
    names: &["pcre"],
    argument: r#"[!]"/PATTERN/FLAGS[, flow:NAME|pkt:NAME ...]""#,
    help: "Searches the current buffer, or the one that a flag names, for a regular expression, and stores its groups.",
    parse: pcre,
}];

/// The kinds of variable that a regex can store, and whether they last for the flow.
const LIFETIMES: &[(&str, bool)] = &[("flow", true), ("pkt", false)];

pub(crate) fn pcre(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (negated, text) = negation(text);
    let text = if text.starts_with('"') { quoted(text)? } else { text };
    // The names of variables, which follow the flags, may hold slashes too.
    let names_start = text.match_indices(',').map(|(at, _)| at).find(|&at| {
        let (before, after) =
            (text[..at].trim_end_matches(char::is_alphabetic), text[at + 1..].trim_start());
        before.len() > 1
            && before.ends_with('/')
            && LIFETIMES
                .iter()
                .any(|(kind, _)| after.strip_prefix(kind).is_some_and(|rest| rest.starts_with(':')))
    });
    let (text, names) = text.split_at(names_start.unwrap_or(text.len()));
    let Some((pattern, flags)) = text.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'))
    else {
        return Err(Fault::expected("a pattern between slashes", text));
    };
    let captures = captures(draft, pattern, names)?;
    let pattern = if draft.latin1 { escape_high_bytes(pattern).into() } else { pattern.into() };
    let step_limit = draft.context.limits.regex_steps;
    let mut regex = Regex { pattern, negated, captures, step_limit, ..Regex::default() };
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
    // A response's `file_data` is its body, so `Q` goes on in the same search.
    let is_in_files = draft
        .lexicon
        .buffer("file.data")
        .is_ok_and(|files| draft.searches.is_in(Buffer::Field(files)));
    let buffer = buffer.map(Buffer::Field).filter(|_| !(is_in_files && flags.contains('Q')));
    if regex.relative && !draft.searches.is_sticky() {
        check_anchor(draft, buffer)?;
    }
    let step = draft.locate(Step::Regex(regex));
    match buffer {
        Some(buffer) => draft.searches.push_to(buffer, draft.span, step),
        None => draft.searches.push(step),
    }
}

/// Where groups are stored: by `, flow:NAME` after the flags, or by a name such as `flow_NAME`.
fn captures(draft: &mut Draft<'_>, pattern: &str, names: &str) -> Parsed<Box<[Capture]>> {
    let mut capture = |group: Option<&str>, name: &str, lasts| Capture {
        group: group.map(Into::into),
        into: TextVariable { name: draft.context.intern(name), lasts },
    };
    let mut captures = Vec::new();
    for entry in arguments(names).skip(1) {
        let (kind, name) = entry.split_once(':').unwrap_or((entry, ""));
        captures.push(capture(None, name.trim(), choose(kind, LIFETIMES)?));
    }
    for group in pattern.split("(?P<").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0)) {
        let stored =
            group.split_once('_').and_then(|(kind, name)| Some((name, find(kind, LIFETIMES)?)));
        captures.extend(stored.map(|(name, lasts)| capture(Some(group), name, lasts)));
    }
    Ok(captures.into())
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
