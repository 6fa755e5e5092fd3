//! Diagnostics about rules, for people and for programs.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use minke_output::inert;
use minke_rules::{Diagnostic, Severity};
use serde_json::{Value, json};

/// How many bytes of a line are shown before an underline, of it, and after it.
const SHOWN_BEFORE: usize = 60;
const SHOWN_UNDERLINED: usize = 40;
const SHOWN_AFTER: usize = 20;

/// The message, the place, and the text there with the fault underlined.
pub fn render(diagnostic: &Diagnostic, colour: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let (text, underline) = excerpt(&diagnostic.source_line, diagnostic.underline.clone());
    let (line, column) = (diagnostic.line as usize, diagnostic.column as usize);
    let mark = AnnotationKind::Primary
        .span(underline)
        .label(diagnostic.sid.map(|sid| format!("sid {sid}")));
    let heading = Group::with_title(level.clone().primary_title(inert(&diagnostic.message)))
        .element(Origin::path(inert(&diagnostic.file)).line(line).char_column(column));
    let body = Group::with_level(level)
        .element(Snippet::source(text).line_start(line).annotation(mark))
        .elements(diagnostic.help.as_deref().map(|help| Level::HELP.message(inert(help))));
    // In one report, the renderer would count the column from the start of the excerpt.
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    let [heading, body] = [heading, body].map(|group| renderer.render(&[group]));
    let margin = format!("\n{}", " ".repeat(line.to_string().len()));
    format!("{}\n{body}", heading.replacen('\n', &margin, 1))
}

/// The same as an object, for editors and scripts.
pub fn to_json(diagnostic: &Diagnostic) -> Value {
    json!({
        "severity": match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        },
        "file": &*diagnostic.file,
        "line": diagnostic.line,
        "column": diagnostic.column,
        "sid": diagnostic.sid,
        "message": diagnostic.message,
        "help": diagnostic.help,
    })
}

/// The part of `line` around `underline`, safe to show, and where the underline is in it.
fn excerpt(line: &str, underline: Range<usize>) -> (String, Range<usize>) {
    let boundary = |position| line.floor_char_boundary(position);
    let start = boundary(underline.start);
    let end = boundary(underline.end.clamp(start, start + SHOWN_UNDERLINED));
    let (first, last) = (boundary(start.saturating_sub(SHOWN_BEFORE)), boundary(end + SHOWN_AFTER));

    let shown = |range: Range<usize>| inert(&line[range].replace('\t', " "));
    let ellipsis = |is_cut| if is_cut { "..." } else { "" };
    let before = format!("{}{}", ellipsis(first > 0), shown(first..start));
    let marked = shown(start..end);
    let text = format!("{before}{marked}{}{}", shown(end..last), ellipsis(last < line.len()));
    (text, before.len()..before.len() + marked.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_around_the_fault() {
        let line = format!("{}fault{}", "é".repeat(30_000), "z".repeat(4_000));
        let (text, underline) = excerpt(&line, 60_000..60_005);
        assert_eq!(text, format!("...{}fault{}...", "é".repeat(30), "z".repeat(20)));
        assert_eq!(&text[underline], "fault");
    }

    #[test]
    fn escapes_do_not_move_the_underline() {
        let (text, underline) = excerpt("\x1b[2J\tfault", 5..10);
        assert_eq!((&*text, &text[underline]), (r"\x1b[2J fault", "fault"));
    }
}
