//! An explanation, for a terminal.

use minke_detect::{Attempt, Stage};
use minke_output::{inert, iso_time};
use minke_rules::model::Span;

use super::{Explanation, STAGES, bytes, name_of, reasons};
use crate::console::counted;
use crate::summary::with_remedy;

const WIDTH: usize = 100;
/// The lines of a long rule that are shown on each side of the underline.
const LINES_AROUND: usize = 4;

pub(super) const RED: &str = "1;31";
pub(super) const GREEN: &str = "1;32";
const BOLD: &str = "1";
const FAINT: &str = "2";

#[derive(Clone, Copy)]
pub(super) struct Brush(bool);

impl Brush {
    pub(super) fn paint(self, colour: &str, text: &str) -> String {
        if self.0 { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

pub(super) fn describe(explanation: &Explanation, has_colour: bool) -> String {
    let (Explanation { sid, origin, alerts, .. }, brush) = (explanation, Brush(has_colour));
    let verdict = match alerts {
        0 => brush.paint(RED, &format!("sid {sid} did not fire")),
        _ => brush.paint(GREEN, &format!("sid {sid} fired, with {}", counted(*alerts, "alert"))),
    };
    let message = if explanation.message.is_empty() {
        String::new()
    } else {
        format!(": {:.200}", inert(&explanation.message))
    };
    let mut lines = vec![
        format!("{verdict}{message}"),
        format!("  {}", stages(explanation, brush)),
        String::new(),
    ];
    if let Some(attempt) = &explanation.attempt {
        lines.push(format!(
            "{} {}",
            if attempt.is_match { "The match is" } else { "It came closest" },
            place_of(attempt)
        ));
    }
    lines.push(format!(
        "{}: {}",
        brush.paint(BOLD, name_of(explanation.stage)),
        inert(&explanation.reason)
    ));
    lines.extend([String::new(), format!("{}:{}", inert(&origin.file), origin.line)]);
    lines.extend(underlined(&origin.text, explanation.culprit, brush));
    for searched in explanation.attempt.iter().flat_map(|attempt| &attempt.searched) {
        lines.push(String::new());
        lines.extend(bytes::show(searched, brush));
    }
    let remedies = explanation
        .remedies
        .iter()
        .map(|remedy| format!("{}: {}", brush.paint(BOLD, "help"), inert(&remedy.text)));
    let advice =
        Vec::from_iter(remedies.chain(
            explanation.notices.iter().map(|notice| format!("note: {}", with_remedy(notice))),
        ));
    lines.extend((!advice.is_empty()).then(String::new).into_iter().chain(advice));
    lines.join("\n") + "\n"
}

fn stages(explanation: &Explanation, brush: Brush) -> String {
    let mark = |&(stage, name): &(Stage, &str)| match stage.cmp(&explanation.stage) {
        std::cmp::Ordering::Equal if explanation.alerts == 0 => {
            brush.paint(RED, &format!("✗ {name}"))
        }
        std::cmp::Ordering::Greater => brush.paint(FAINT, &format!("· {name}")),
        _ => format!("{} {name}", brush.paint(GREEN, "✓")),
    };
    Vec::from_iter(STAGES.iter().map(mark)).join("  ")
}

fn place_of(attempt: &Attempt) -> String {
    let when = attempt.frame.map_or_else(
        || format!("at the flow's end, {}", iso_time(attempt.time)),
        |frame| format!("at packet {frame}"),
    );
    let has_ports = matches!(attempt.ends.protocol, 6 | 17 | 132);
    let [source, destination] = reasons::sockets_of(&attempt.ends)
        .map(|end| if has_ports { end.to_string() } else { end.ip().to_string() });
    let facts = String::from_iter(
        reasons::protocol_of(attempt)
            .into_iter()
            .chain(reasons::way_of(attempt))
            .map(|fact| format!(", {fact}")),
    );
    format!("{when}: {} {source} -> {destination}{facts}", reasons::transport_of(&attempt.ends))
}

/// A rule in lines that break between its options, with carets under `culprit`.
fn underlined(rule: &str, culprit: Option<Span>, brush: Brush) -> Vec<String> {
    let marked = culprit.map_or(0..0, |span| span.start as usize..span.end as usize);
    let mut cells: Vec<(char, bool)> = Vec::new();
    for (at, character) in rule.char_indices() {
        let continues = character == '\\'
            && rule[at + 1..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
        if !(continues || character.is_ascii_whitespace()) {
            cells.extend(
                inert(character.encode_utf8(&mut [0; 4]))
                    .chars()
                    .map(|shown| (shown, marked.contains(&at))),
            );
        } else if cells.last().is_some_and(|&(last, is_marked)| last != ' ' || is_marked) {
            cells.push((' ', marked.contains(&at)));
        }
    }
    let mut rows: Vec<Vec<(char, bool)>> = Vec::new();
    for option in cells
        .chunk_by(|one, next| (one.0, next.0) != (';', ' '))
        .flat_map(|option| option.chunks(WIDTH))
    {
        match rows.last_mut() {
            Some(row) if row.len() + option.len() <= WIDTH => row.extend(option),
            _ => rows.push(option.to_vec()),
        }
    }
    let middle = rows.iter().position(|row| row.iter().any(|cell| cell.1)).unwrap_or(0);
    let shown = middle.saturating_sub(LINES_AROUND)..rows.len().min(middle + LINES_AROUND + 1);
    let mut lines = Vec::from_iter((shown.start > 0).then(|| "  ...".to_owned()));
    for row in &rows[shown.clone()] {
        lines.push(format!("  {}", String::from_iter(row.iter().map(|cell| cell.0))));
        let carets = String::from_iter(row.iter().map(|cell| if cell.1 { '^' } else { ' ' }));
        lines.extend(
            carets.contains('^').then(|| format!("  {}", brush.paint(RED, carets.trim_end()))),
        );
    }
    lines.extend((shown.end < rows.len()).then(|| "  ...".to_owned()));
    lines
}
