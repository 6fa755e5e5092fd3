//! A table of readings, as spreadsheets save it.

use std::path::Path;

const GAPS: [&str; 8] = ["", "-", "?", "na", "n/a", "#n/a", "nan", "null"];
const TIME_HEADINGS: [&str; 6] = ["epoch", "time", "timestamp", "date", "datetime", "t"];
/// A short row takes as much memory as a whole one.
const MOST_CELLS: usize = 1 << 26;

type Rows = Vec<Vec<Option<f64>>>;

/// At least one row, and all of one length.
pub fn load(path: &Path) -> Result<Rows, String> {
    let bytes = minke_rules::read_text(path)
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    parse(&String::from_utf8_lossy(&bytes))
        .map_err(|problem| format!("{}: {problem}", path.display()))
}

fn parse(text: &str) -> Result<Rows, String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    // Excel's own hint is a first line such as `sep=;`, which shows the separator as well as any row does.
    let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let separator =
        [b'\t', b';'].into_iter().find(|&byte| first.contains(char::from(byte))).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new();
    let records = reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes())
        .into_records();
    let mut records = records
        .flatten()
        .filter(|record| record.iter().any(|cell| !cell.is_empty()))
        .skip(first.starts_with("sep=").into())
        .peekable();

    let heading = records.next_if(|record| {
        record.iter().skip((record.len() > 1).into()).any(|cell| value(cell).is_none())
    });
    let records = Vec::from_iter(records);
    let first = records.first().ok_or("it has no readings")?;
    let is_time = |column: usize| match &heading {
        _ if column == 0 && value(&first[0]).is_none() => true,
        Some(heading) if heading[column].is_empty() => column == 0,
        Some(heading) => TIME_HEADINGS.contains(&&*heading[column].to_lowercase()),
        None => {
            column == 0
                && records.len() > 2
                && [0.0, 1.0].into_iter().any(|from| counts_up(&records, from))
        }
    };
    let times = Vec::from_iter((0..heading.as_ref().unwrap_or(first).len()).map(is_time));
    if times.len().saturating_mul(records.len()) > MOST_CELLS {
        return Err(format!("it has more than {MOST_CELLS} cells"));
    }
    let row = |record: &csv::StringRecord| {
        let (line, mut row) =
            (record.position().map_or(0, csv::Position::line), vec![None; times.len()]);
        for (index, cell) in
            record.iter().enumerate().filter(|&(index, _)| times.get(index) != Some(&true))
        {
            let place = format_args!("line {line}, column {}", index + 1);
            match (value(cell), row.get_mut(index)) {
                (None, _) => return Err(format!("{place}: `{cell:.40}` is no number")),
                (Some(Some(_)), None) => {
                    return Err(format!("{place}: the first row has no such column"));
                }
                (Some(reading), place) => place.into_iter().for_each(|place| *place = reading),
            }
        }
        Ok(row)
    };
    without_blanks(records.iter().map(row).collect::<Result<_, _>>()?)
        .ok_or("it has no readings".into())
}

/// Leaves out the columns that have no reading, and the rows before the first one.
fn without_blanks(mut rows: Rows) -> Option<Rows> {
    rows.drain(..rows.iter().position(|row| row.iter().any(Option::is_some))?);
    let used = Vec::from_iter(
        (0..rows[0].len()).filter(|&column| rows.iter().any(|row| row[column].is_some())),
    );
    rows.iter_mut().for_each(|row| *row = used.iter().map(|&column| row[column]).collect());
    Some(rows)
}

/// Whether the first column numbers the rows.
fn counts_up(records: &[csv::StringRecord], from: f64) -> bool {
    records
        .iter()
        .zip(0..)
        .all(|(record, nth)| value(&record[0]) == Some(Some(from + f64::from(nth))))
}

/// A reading, with a decimal point or comma, or a gap.
fn value(cell: &str) -> Option<Option<f64>> {
    if GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell)) {
        return Some(None);
    }
    let plain = match (cell.rfind(','), cell.rfind('.')) {
        (Some(comma), point) if point < Some(comma) => cell.replace('.', "").replace(',', "."),
        _ => cell.replace(',', ""),
    };
    plain.replace('\u{2212}', "-").parse().ok().filter(|number: &f64| number.is_finite()).map(Some)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_spreadsheets_form_gives_the_same_rows() {
        let expected =
            vec![vec![Some(1.5), Some(-2.0)], vec![None, Some(1000.5)], vec![Some(3.0), None]];
        for text in [
            "a,b,Epoch,\n-,-,-,\n1.5,-2,0,\n,1000.5,1,\n3,,2,\n",
            "epoch,a,b\n0,1.5,-2\n1,,1000.5\n2,3\n",
            "\u{feff}sep=;\r\nZeit;a;b\r\n09:00;1,5;-2\r\n09:01;#N/A;1.000,5\r\n09:02;3;\r\n;;\r\n",
            "1\t 1.5 \t\u{2212}2\r2\tNaN\t1000.5\r3\t3\t\r",
            "\"a, left\",\"b\"\n\"1,5\",-2\n\nNA,\"1,000.5\"\n3,,",
        ] {
            assert_eq!(parse(text).as_ref(), Ok(&expected), "{text}");
        }
    }

    #[test]
    fn a_bad_cell_is_located() {
        for (text, problem) in [
            ("epoch,a\n0,1\n1,warm", "line 3, column 2: `warm` is no number"),
            ("a,b\n1,2\n1,2,3", "line 3, column 3: the first row has no such column"),
            ("a,b\n", "it has no readings"),
        ] {
            assert_eq!(parse(text), Err(problem.into()));
        }
    }
}
