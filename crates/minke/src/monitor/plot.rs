//! A run as SVG: the function, the updates and the duty cycle, one above the other.

use minke_simulate::{Epoch, Outcome};

const LEFT: f64 = 70.0;
const WIDTH: f64 = 660.0;
const HEIGHT: f64 = 110.0;
/// From the top of one panel to that of the next.
const PITCH: f64 = 150.0;
const MOST_POINTS: usize = 330;
const OWN: &str = r##"stroke="#0b6fa4""##;
const OTHER: &str = r##"stroke="#c2410c" stroke-dasharray="5 3""##;

/// `expression` has been parsed, so it holds no markup.
pub fn draw(
    expression: &str,
    threshold: f64,
    outcome: &Outcome,
    baseline: Option<&Outcome>,
) -> String {
    let series = |outcome: &Outcome, of: fn(&Epoch) -> f64| {
        let groups = outcome.epochs.chunks(outcome.epochs.len().div_ceil(MOST_POINTS));
        Vec::from_iter(
            groups.map(|epochs| epochs.iter().map(of).sum::<f64>() / epochs.len() as f64),
        )
    };
    let mut panels = vec![
        (
            format!("{expression}, and the threshold (dashed)"),
            series(outcome, |epoch| epoch.value),
            vec![threshold; 2],
        ),
        ("Updates in an epoch".into(), series(outcome, |epoch| epoch.updates as f64), Vec::new()),
    ];
    panels.extend(baseline.map(|baseline| {
        let [own, other] =
            [outcome, baseline].map(|run| series(run, |epoch| 100.0 * epoch.duty_cycle));
        ("Simulated duty cycle in %, and that of sending every reading (dashed)".into(), own, other)
    }));
    let bottom = PITCH * panels.len() as f64;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>
<text x="{LEFT}" y="{}">epoch 0</text><text x="{}" y="{2}" text-anchor="end">{}</text>
"##,
        LEFT + WIDTH + 20.0,
        bottom + 15.0,
        bottom + 6.0,
        LEFT + WIDTH,
        outcome.epochs.len(),
    );
    for ((title, own, other), nth) in panels.iter().zip(0..) {
        svg += &panel(30.0 + PITCH * f64::from(nth), title, [(own, OWN), (other, OTHER)]);
    }
    svg + "</svg>\n"
}

fn panel(top: f64, title: &str, lines: [(&Vec<f64>, &str); 2]) -> String {
    let finite = lines.iter().flat_map(|(values, _)| *values).filter(|value| value.is_finite());
    let (low, high) =
        finite.fold((0.0, 0.0), |(low, high), value| (value.min(low), value.max(high)));
    let mut svg = format!(
        r##"<text x="{LEFT}" y="{}" font-weight="bold">{title}</text><rect x="{LEFT}" y="{top}" width="{WIDTH}" height="{HEIGHT}" fill="none" stroke="#bbb"/>
<g text-anchor="end"><text x="{1}" y="{2}">{high:.2}</text><text x="{1}" y="{3}">{low:.2}</text></g>
"##,
        top - 8.0,
        LEFT - 6.0,
        top + 10.0,
        top + HEIGHT,
    );
    for (values, style) in lines {
        let point = |(nth, value): (usize, &f64)| {
            let (along, up) = (
                nth as f64 / (values.len() - 1).max(1) as f64,
                (value - low) / (high - low).max(f64::MIN_POSITIVE),
            );
            up.is_finite()
                .then(|| format!("{:.1},{:.1} ", LEFT + WIDTH * along, top + HEIGHT * (1.0 - up)))
        };
        let points = String::from_iter(values.iter().enumerate().filter_map(point));
        svg += &format!(
            "<polyline fill=\"none\" stroke-width=\"1.5\" {style} points=\"{points}\"/>\n"
        );
    }
    svg
}
