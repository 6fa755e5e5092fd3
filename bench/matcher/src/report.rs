//! Results as Markdown, and the page that they go into.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::plot::Plot;

/// The folder of plots, beside the page.
const PLOTS: &str = "plots";

/// Stands for a figure that was not measured.
const ABSENT: &str = "–";

#[derive(Default)]
pub struct Report {
    pub text: String,
    pub targets: Vec<Target>,
    plots: Vec<(&'static str, Plot)>,
}

/// A figure that the matcher is held to.
pub struct Target {
    name: String,
    measured: f64,
    bound: Bound,
}

#[derive(Clone, Copy)]
pub enum Bound {
    AtLeast(f64),
    Under(f64),
}

impl Report {
    pub fn of_targets(targets: &[Target]) -> Self {
        let mut table = Table::new(&["Figure"], ["Measured", "Target", "Met"]);
        for Target { name, measured, bound } in targets {
            let (bound, met) = match *bound {
                Bound::AtLeast(floor) => (format!("at least {floor}"), *measured >= floor),
                Bound::Under(ceiling) => (format!("under {ceiling}"), *measured < ceiling),
            };
            let met = if met { "yes" } else { "**no**" };
            table.row([name.clone(), figure(Some(*measured)), bound, met.into()]);
        }
        let mut report = Self::default();
        report.table(&table);
        report
    }

    pub fn paragraph(&mut self, text: &str) {
        self.text += &format!("{text}\n\n");
    }

    pub fn table(&mut self, table: &Table) {
        self.text += &format!("{}\n", table.to_markdown());
    }

    pub fn plot(&mut self, name: &'static str, plot: Plot) {
        self.plots.push((name, plot));
    }

    pub fn target(&mut self, name: impl Into<String>, measured: Option<f64>, bound: Bound) {
        self.targets.extend(measured.map(|measured| Target { name: name.into(), measured, bound }));
    }
}

/// Columns of labels, then columns of figures.
pub struct Table {
    label_columns: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(labels: &[&str], figures: impl IntoIterator<Item: ToString>) -> Self {
        let figures = figures.into_iter().map(|heading| heading.to_string());
        let headings = labels.iter().map(ToString::to_string).chain(figures).collect();
        Self { label_columns: labels.len(), rows: vec![headings] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Pads the cells, so that the table also reads well in a terminal.
    fn to_markdown(&self) -> String {
        let mut lines = vec![String::from("|"); self.rows.len()];
        let mut rule = String::from("|");
        for column in 0..self.rows[0].len() {
            let cells = self.rows.iter().map(|row| &row[column]);
            let width = cells.clone().map(|cell| cell.chars().count()).max().unwrap_or(0);
            let is_label = column < self.label_columns;
            for (line, cell) in lines.iter_mut().zip(cells) {
                *line += &if is_label {
                    format!(" {cell:<width$} |")
                } else {
                    format!(" {cell:>width$} |")
                };
            }
            rule += &format!("-{}{}|", "-".repeat(width), if is_label { '-' } else { ':' });
        }
        lines.insert(1, rule);
        lines.join("\n") + "\n"
    }
}

/// A measurement, to about three digits.
pub fn figure(value: Option<f64>) -> String {
    match value {
        None => ABSENT.into(),
        Some(value @ 100.0..) => whole(value),
        Some(value @ 10.0..) => format!("{value:.1}"),
        Some(value) => format!("{value:.2}"),
    }
}

/// A number without a fraction, its thousands set apart.
pub fn whole(value: f64) -> String {
    let mut digits = format!("{value:.0}");
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

/// A Markdown file with `<!-- begin NAME -->` and `<!-- end NAME -->` around each report.
/// Nothing is written before [`save`](Self::save), so a page never mixes two runs.
pub struct Page {
    path: PathBuf,
    text: String,
    plots: Vec<(String, String)>,
}

impl Page {
    pub fn open(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        Ok(Self { path: path.into(), text, plots: Vec::new() })
    }

    pub fn replace(&mut self, name: &str, report: &Report) -> Result<()> {
        let (begin, end) = (format!("<!-- begin {name} -->\n"), format!("<!-- end {name} -->"));
        let lacks = |marker: &str| format!("{} lacks {}", self.path.display(), marker.trim());
        let (before, rest) = self.text.split_once(&begin).with_context(|| lacks(&begin))?;
        let (_, after) = rest.split_once(&end).with_context(|| lacks(&end))?;
        let mut images = String::new();
        for (name, plot) in &report.plots {
            let file = format!("{PLOTS}/matcher-{name}.svg");
            images += &format!("![{}]({file})\n\n", plot.title);
            self.plots.push((file, plot.to_svg()));
        }
        self.text = format!("{before}{begin}\n{images}{}{end}{after}", report.text);
        Ok(())
    }

    pub fn save(self) -> Result<()> {
        let write = || {
            fs::create_dir_all(self.path.with_file_name(PLOTS))?;
            for (file, svg) in &self.plots {
                fs::write(self.path.with_file_name(file), svg)?;
            }
            fs::write(&self.path, &self.text)
        };
        write().with_context(|| format!("writing {} and its plots", self.path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits() {
        let shown = [0.704, 12.34, 100.0, 1234.5678, 1.5e6].map(|value| figure(Some(value)));
        assert_eq!(shown, ["0.70", "12.3", "100", "1,235", "1,500,000"]);
    }

    #[test]
    fn a_report_replaces_only_what_is_between_its_markers() {
        let text = "a\n<!-- begin x -->\nold\n<!-- end x -->\nb".into();
        let mut page = Page { path: "page.md".into(), text, plots: Vec::new() };
        let mut report = Report::default();
        report.paragraph("new");
        page.replace("x", &report).unwrap();
        assert_eq!(page.text, "a\n<!-- begin x -->\n\nnew\n\n<!-- end x -->\nb");
        assert_eq!(
            page.replace("y", &report).unwrap_err().to_string(),
            "page.md lacks <!-- begin y -->"
        );
    }
}
