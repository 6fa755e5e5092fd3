//! A buffer's bytes, with marks under what matched and under where the next match was sought.

use std::collections::BTreeSet;
use std::ops::Range;

use minke_detect::{Searched, buffer_name};

use super::text::{Brush, GREEN, RED};
use crate::console::counted;

/// The bytes in a row of text, and of hex.
const TEXT_ROW: usize = 80;
const HEX_ROW: usize = 16;
/// The rows that are shown from where a search began, and the most in all.
const ROWS_SOUGHT: usize = 4;
const MOST_ROWS: usize = 16;

pub(super) fn show(searched: &Searched, brush: Brush) -> Vec<String> {
    let (bytes, sought) = (&searched.bytes, searched.sought.as_ref().map(|(_, range)| range));
    let found = || searched.found.iter().map(|(_, range)| range).filter(|range| !range.is_empty());
    let mut title =
        format!("{}, {}", buffer_name(searched.buffer), counted(bytes.len() as u64, "byte"));
    if found().next().is_some() {
        title += &format!("; {} matched", brush.paint(GREEN, "="));
    }
    match sought {
        Some(range) if !range.is_empty() => {
            title += &format!(
                "; {} searched next, from {} to {}",
                brush.paint(RED, "~"),
                range.start,
                range.end
            )
        }
        Some(range) => {
            title += &format!("; {} the search stood at {}", brush.paint(RED, "~"), range.start)
        }
        None => {}
    }

    let is_text =
        bytes.iter().filter(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace()).count()
            * 10
            <= bytes.len();
    let width = if is_text { TEXT_ROW } else { HEX_ROW };
    let start = sought.map_or(0, |range| range.start / width);
    let edges = found().flat_map(|range| [range.start / width, (range.end - 1) / width]);
    let wanted = (start..start + ROWS_SOUGHT)
        .filter(|_| sought.is_some() || found().next().is_none())
        .chain(edges.rev());
    let rows = BTreeSet::from_iter(wanted.filter(|row| row * width < bytes.len()).take(MOST_ROWS));
    let mark = |at: usize| match sought {
        _ if found().any(|range| range.contains(&at)) => Some((GREEN, "=")),
        Some(range) if range.contains(&at) || range.start == at => Some((RED, "~")),
        _ => None,
    };
    let mut lines = vec![title];
    for row in rows.into_iter().map(|row| row * width..bytes.len().min((row + 1) * width)) {
        lines.extend(show_row(bytes, row, is_text, &mark, brush));
    }
    lines
}

type Mark<'a> = &'a dyn Fn(usize) -> Option<(&'static str, &'static str)>;

fn show_row(
    bytes: &[u8],
    row: Range<usize>,
    is_text: bool,
    mark: Mark,
    brush: Brush,
) -> impl Iterator<Item = String> {
    let (mut shown, mut marks) = (String::new(), String::new());
    for at in row.clone() {
        let cell = match bytes[at] {
            byte if !is_text => format!("{byte:02x} "),
            byte @ b' '..=b'~' => char::from(byte).to_string(),
            byte => byte.escape_ascii().to_string(),
        };
        marks += &mark(at).map_or_else(
            || " ".repeat(cell.len()),
            |(colour, sign)| brush.paint(colour, &sign.repeat(cell.len())),
        );
        shown += &cell;
    }
    if !is_text {
        let letters = bytes[row.clone()]
            .iter()
            .map(|&byte| if byte.is_ascii_graphic() { char::from(byte) } else { '.' });
        shown = format!("{shown:<0$} {1}", 3 * HEX_ROW, String::from_iter(letters));
    }
    let marks = Some(marks.trim_end())
        .filter(|marks| !marks.is_empty())
        .map(|marks| format!("{:9}{marks}", ""));
    std::iter::once(format!("{:>7}  {shown}", row.start)).chain(marks)
}
