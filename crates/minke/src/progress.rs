//! A progress bar, for captures that take long enough to wonder about.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use minke_output::wants_colour;

/// A run that is over by then shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);

const WITH_LENGTH: &str = "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left";
const WITHOUT_LENGTH: &str = "{spinner} {decimal_bytes}, {decimal_bytes_per_sec}";

/// The bar leaves the screen when this is dropped.
#[derive(Debug)]
pub struct Progress {
    /// When to start showing it, if ever.
    due: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(alerts_are_printed: bool) -> Self {
        // Alerts wipe the bar off their line only where they may use escape codes.
        let stdout = io::stdout();
        let clashes = alerts_are_printed && stdout.is_terminal() && !wants_colour(&stdout);
        let wanted = io::stderr().is_terminal() && !clashes;
        Self { due: wanted.then(|| Instant::now() + PATIENCE), bar: None }
    }

    /// `done` bytes of the input have been read, out of `total` if that is known.
    pub fn update(&mut self, done: u64, total: Option<u64>) {
        if self.bar.is_none() && self.due.is_some_and(|due| Instant::now() >= due) {
            let (bar, template) = match total {
                Some(total) => (ProgressBar::new(total), WITH_LENGTH),
                None => (ProgressBar::new_spinner(), WITHOUT_LENGTH),
            };
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            self.bar = Some(bar.with_style(style).with_finish(ProgressFinish::AndClear));
        }
        if let Some(bar) = &self.bar {
            bar.set_position(done);
        }
    }
}
