//! Plots as SVG. They have no background, and colours that stand out on both white and black.

use crate::report::{figure, whole};

const INK: &str = "#7d8590";
const COLOURS: [&str; 4] = ["#2f81f7", "#db6d28", "#8b949e", "#2ea043"];

const WIDTH: f64 = 760.0;
const HEIGHT: f64 = 340.0;
const LEFT: f64 = 60.0;
const RIGHT: f64 = WIDTH - 10.0;
const TOP: f64 = 66.0;
const BOTTOM: f64 = HEIGHT - 30.0;

#[derive(Clone, Copy)]
pub enum Style {
    /// Bars that rise from zero.
    Bars,
    /// Lines on a logarithmic scale.
    Lines,
}

pub struct Plot {
    pub title: String,
    style: Style,
    series: Vec<String>,
    /// A label along the bottom, and each series' value there.
    groups: Vec<(String, Vec<Option<f64>>)>,
}

impl Plot {
    pub fn new(style: Style, title: &str, series: impl IntoIterator<Item: ToString>) -> Self {
        let series = series.into_iter().map(|name| name.to_string()).collect();
        Self { title: title.into(), style, series, groups: Vec::new() }
    }

    pub fn group(&mut self, label: &str, values: impl IntoIterator<Item = Option<f64>>) {
        self.groups.push((label.into(), values.into_iter().collect()));
    }

    pub fn to_svg(&self) -> String {
        let ticks = self.ticks();
        let mut parts = vec![
            format!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="12" fill="{INK}">"#
            ),
            text(LEFT, 18.0, r#"font-size="14" font-weight="bold""#, &self.title),
        ];
        for &tick in &ticks {
            let y = self.y(tick, &ticks);
            let label = if tick.fract() == 0.0 { whole(tick) } else { figure(Some(tick)) };
            parts.push(format!(
                r#"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="{INK}" opacity="0.3"/>"#
            ));
            parts.push(text(LEFT - 6.0, y + 4.0, r#"text-anchor="end""#, &label));
        }
        for (group, (label, _)) in self.groups.iter().enumerate() {
            parts.push(text(self.x(group), BOTTOM + 18.0, r#"text-anchor="middle""#, label));
        }
        let mut legend_x = LEFT;
        for (series, (name, colour)) in self.series.iter().zip(COLOURS.iter().cycle()).enumerate() {
            parts.push(rectangle(legend_x, 31.0, 10.0, 10.0, colour));
            parts.push(text(legend_x + 15.0, 40.0, "", name));
            legend_x += 35.0 + 7.0 * name.chars().count() as f64;
            parts.extend(self.marks(series, colour, &ticks));
        }
        parts.join("\n") + "\n</svg>\n"
    }

    fn marks(&self, series: usize, colour: &str, ticks: &[f64]) -> Vec<String> {
        let points = self.groups.iter().enumerate().filter_map(|(group, (_, values))| {
            values[series].map(|value| (self.x(group), self.y(value, ticks), value))
        });
        match self.style {
            Style::Bars => {
                let count = self.series.len() as f64;
                let width = 0.85 * self.group_width() / count;
                let bar = |(centre, y, value)| {
                    let x = centre + width * (series as f64 - count / 2.0);
                    let attributes = r#"text-anchor="middle" font-size="10""#;
                    let label = text(x + width / 2.0, y - 4.0, attributes, &figure(Some(value)));
                    rectangle(x + 1.0, y, width - 2.0, BOTTOM - y, colour) + &label
                };
                points.map(bar).collect()
            }
            Style::Lines => {
                let path: String =
                    points.clone().map(|(x, y, _)| format!("{x:.1},{y:.1} ")).collect();
                let line = format!(
                    r#"<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>"#
                );
                let dot = |(x, y, _)| {
                    format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{colour}"/>"#)
                };
                points.map(dot).chain([line]).collect()
            }
        }
    }

    /// Round values that enclose all others, from the lowest to the highest.
    fn ticks(&self) -> Vec<f64> {
        let values = self.groups.iter().flat_map(|(_, values)| values).flatten().copied();
        let highest = values.clone().reduce(f64::max).unwrap_or(1.0);
        let lowest = values.reduce(f64::min).unwrap_or(1.0);
        let round =
            (-2..10).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
        match self.style {
            Style::Bars => {
                let step = round.clone().find(|step| step * 6.0 >= highest).unwrap_or(highest);
                (0..=(highest / step).ceil() as u32).map(|count| step * f64::from(count)).collect()
            }
            Style::Lines => {
                round.filter(|tick| (lowest / 2.5..highest * 2.5).contains(tick)).collect()
            }
        }
    }

    fn group_width(&self) -> f64 {
        (RIGHT - LEFT) / self.groups.len() as f64
    }

    fn x(&self, group: usize) -> f64 {
        LEFT + self.group_width() * (group as f64 + 0.5)
    }

    fn y(&self, value: f64, ticks: &[f64]) -> f64 {
        let (low, high) = (ticks[0], ticks[ticks.len() - 1]);
        let share = match self.style {
            Style::Bars => value / high,
            Style::Lines => (value / low).log(high / low),
        };
        BOTTOM - share * (BOTTOM - TOP)
    }
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{content}</text>"#)
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!(
        r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}"/>"#
    )
}
