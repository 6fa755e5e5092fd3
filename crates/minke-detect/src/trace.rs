use std::ops::Range;

use minke_rules::model::Span;

use crate::{Ends, Inquiry, Tally, Thresholds};

/// Watches the evaluator work. Normal runs use [`Untraced`], which compiles to nothing.
///
/// Rules are named by their index in [`Database::rules`](crate::Database::rules).
pub trait Tracer: Default {
    /// What follows is about the frame with this number, or else about the end of a flow.
    fn frame(&mut self, _number: Option<u64>) {}

    /// Some work on a rule begins.
    fn begin(&mut self) {}

    /// That work has ended.
    fn end(&mut self, _rule: usize, _effort: Effort) {}

    /// A step `sought` something in these bytes of `buffer`, and `found` it there, or failed.
    fn step(
        &mut self,
        _span: Span,
        _buffer: &[u8],
        _sought: Range<usize>,
        _found: Option<Range<usize>>,
    ) {
    }

    /// A match has had its verdict.
    fn pronounced(&mut self, _verdict: &Pronounced) {}

    /// A rule to try on everything, whatever its prefilter says.
    fn inquiry(&mut self) -> Option<&mut Inquiry> {
        None
    }
}

/// The two halves of trying a rule.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// Its header and conditions.
    Check,
    /// Its searches, if the check passed.
    Search,
}

/// What became of a match.
#[derive(Clone, Copy, Debug)]
pub struct Pronounced {
    pub(crate) index: usize,
    pub(crate) ends: Ends,
    /// Whether it keeps later rules from being tried.
    pub(crate) silences: bool,
    /// Whether it is an alert, as far as the evaluator knows, and any count that may yet quieten it.
    pub(crate) alerts: bool,
    pub(crate) tally: Option<Tally>,
}

impl Pronounced {
    /// Counts the match as a log's writer does.
    pub(crate) fn is_alert(&self, thresholds: &mut Thresholds) -> bool {
        self.alerts && self.tally.is_none_or(|tally| thresholds.admit(&tally))
    }
}

/// The tracer that watches nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Untraced;

impl Tracer for Untraced {}
