//! Counts by time, in columns that widen as the log's span grows.

use std::collections::HashMap;

const MOST_COLUMNS: i64 = 120;
/// Widths in seconds that read well. Each divides the next, so columns can be merged; later ones double.
const WIDTHS: [i64; 13] = [1, 2, 10, 30, 60, 120, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400];

#[derive(Debug)]
pub(super) struct Timeline {
    pub width: i64,
    /// The first and the last second.
    pub span: Option<(i64, i64)>,
    /// By series, and by seconds over `width`.
    counts: HashMap<(Series, i64), u64>,
}

/// The index of a group of alerts, or `None` for all records.
pub(super) type Series = Option<u32>;

impl Default for Timeline {
    fn default() -> Self {
        Self { width: WIDTHS[0], span: None, counts: HashMap::new() }
    }
}

impl Timeline {
    pub(super) fn add(&mut self, series: Series, second: i64) {
        self.span = Some(
            self.span
                .map_or((second, second), |(first, last)| (first.min(second), last.max(second))),
        );
        while self.columns() > MOST_COLUMNS {
            let wider =
                WIDTHS.into_iter().find(|&width| width > self.width).unwrap_or(2 * self.width);
            for ((series, column), count) in std::mem::take(&mut self.counts) {
                *self.counts.entry((series, column.div_euclid(wider / self.width))).or_default() +=
                    count;
            }
            self.width = wider;
        }
        *self.counts.entry((series, second.div_euclid(self.width))).or_default() += 1;
    }

    pub(super) fn columns(&self) -> i64 {
        self.span.map_or(0, |(first, last)| {
            last.div_euclid(self.width) - first.div_euclid(self.width) + 1
        })
    }

    /// The second at which the first column starts.
    pub(super) fn start(&self) -> i64 {
        self.span.map_or(0, |(first, _)| first - first.rem_euclid(self.width))
    }

    /// For each series, its columns from 0 that are not empty, with their counts.
    pub(super) fn by_series(&self) -> HashMap<Series, Vec<(i64, u64)>> {
        let mut all: HashMap<Series, Vec<_>> = HashMap::new();
        for (&(series, column), &count) in &self.counts {
            all.entry(series).or_default().push((column - self.start() / self.width, count));
        }
        all.values_mut().for_each(|columns| columns.sort_unstable());
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_columns_equals_counting_at_the_final_width() {
        let seconds = Vec::from_iter(
            (0..3000_i64).map(|nth| if nth % 2 == 0 { nth.pow(2) } else { -nth * 7 }),
        );
        let mut timeline = Timeline::default();
        seconds.iter().for_each(|&second| timeline.add(None, second));
        let count = |column| {
            seconds
                .iter()
                .filter(|&&second| (second - timeline.start()) / timeline.width == column)
                .count() as u64
        };
        let expected = (0..timeline.columns())
            .map(|column| (column, count(column)))
            .filter(|&(_, count)| count > 0);
        assert_eq!(
            (timeline.width, &timeline.by_series()[&None]),
            (86_400, &Vec::from_iter(expected))
        );
    }
}
