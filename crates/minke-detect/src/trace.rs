use std::ops::Range;

use minke_rules::model::{Rule, Span};

/// Watches the evaluator work. Normal runs use [`Untraced`], which compiles to nothing.
///
/// Spans point into the text of the rule that was last passed to [`Tracer::rule`].
pub trait Tracer {
    /// A rule has passed its prefilter, and is about to be tried.
    fn rule(&mut self, _rule: &Rule) {}

    /// The header, a condition or the presence of a buffer was tested.
    fn test(&mut self, _span: Span, _held: bool) {}

    /// A step looked at `buffer` with the cursor at `cursor`, and `found` these bytes, or failed.
    fn step(&mut self, _span: Span, _buffer: &[u8], _cursor: usize, _found: Option<Range<usize>>) {}
}

/// The tracer that watches nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Untraced;

impl Tracer for Untraced {}
