//! Follows one search as it backtracks, and remembers the furthest that it got.

use std::ops::Range;

use minke_rules::model::{Buffer, Inspection, Span, Step};

use super::{Cause, Miss, Searched};
use crate::Tracer;
use crate::regex::CompiledRegex;

/// A step that held, the address of its buffer, where it looked and what it found.
type Held = (Span, usize, Range<usize>, Range<usize>);

#[derive(Default)]
pub(crate) struct Searching<'a> {
    inspection: Option<&'a Inspection>,
    keeps_bytes: bool,
    path: Vec<Held>,
    /// The failure with the most steps before it, and their number.
    furthest: Option<(usize, Searched)>,
}

impl<'a> Searching<'a> {
    pub(crate) fn new(inspection: &'a Inspection, keeps_bytes: bool) -> Self {
        Self { inspection: Some(inspection), keeps_bytes, ..Self::default() }
    }

    pub(crate) fn finish(
        mut self,
        buffer: Buffer,
        bytes: &[u8],
        is_found: bool,
    ) -> (Searched, Option<Miss>) {
        let steps = || self.inspection.into_iter().flat_map(Inspection::all_steps);
        let (total, first) =
            (steps().count(), steps().next().map(|step| step.span).unwrap_or_default());
        let furthest = self.furthest.take().filter(|_| !is_found);
        let (passed, searched) = furthest.unwrap_or_else(|| (0, self.snapshot(bytes)));
        // A search that ran out of its budget has no failed step.
        let span = searched.sought.as_ref().map_or(first, |(span, _)| *span);
        let miss =
            Miss { cause: Cause::Step, span, steps: total.saturating_sub(passed).max(1) as u32 };
        (Searched { buffer, ..searched }, (!is_found).then_some(miss))
    }

    fn step_at(&self, span: Span) -> Option<&'a Step> {
        self.inspection?.all_steps().find(|step| step.span == span).map(|step| &step.value)
    }

    fn snapshot(&self, bytes: &[u8]) -> Searched {
        let mut searched = Searched {
            buffer: Buffer::Payload,
            bytes: Vec::new(),
            found: Vec::new(),
            sought: None,
            likeness: 0,
        };
        if self.keeps_bytes {
            let own = self.path.iter().filter(|(_, address, ..)| *address == bytes.as_ptr().addr());
            searched.bytes = bytes.to_vec();
            searched.found.extend(own.map(|(span, _, sought, found)| {
                (
                    *span,
                    self.bounds(*span, bytes, sought.start)
                        .filter(|_| found.is_empty())
                        .unwrap_or(found.clone()),
                )
            }));
        }
        searched
    }

    /// Where a regex matched. The search itself often asks only whether it did.
    fn bounds(&self, span: Span, bytes: &[u8], start: usize) -> Option<Range<usize>> {
        let Step::Regex(regex) = self.step_at(span)? else { return None };
        let found = CompiledRegex::new(regex, true)
            .ok()?
            .find(&bytes[start..], 0, &mut Default::default())
            .ok()??;
        Some(start + found.start..start + found.end)
    }
}

impl Tracer for Searching<'_> {
    fn step(
        &mut self,
        span: Span,
        buffer: &[u8],
        sought: Range<usize>,
        found: Option<Range<usize>>,
    ) {
        self.path.truncate(self.path.iter().position(|held| held.0 == span).unwrap_or(usize::MAX));
        match found {
            Some(found) => self.path.push((span, buffer.as_ptr().addr(), sought, found)),
            None if self.furthest.as_ref().is_none_or(|(passed, _)| self.path.len() > *passed) => {
                let likeness = match self.step_at(span) {
                    Some(Step::Content(content)) if !content.negated => {
                        longest_start(&content.bytes, buffer)
                    }
                    _ => 0,
                };
                self.furthest = Some((
                    self.path.len(),
                    Searched { sought: Some((span, sought)), likeness, ..self.snapshot(buffer) },
                ));
            }
            None => {}
        }
    }
}

/// The length of the longest start of `literal` in `bytes`, in either case.
fn longest_start(literal: &[u8], bytes: &[u8]) -> usize {
    const ENOUGH: usize = 32;
    let places = memchr::memchr2_iter(
        literal[0].to_ascii_lowercase(),
        literal[0].to_ascii_uppercase(),
        bytes,
    );
    let length_at = |at: usize| {
        literal
            .iter()
            .zip(&bytes[at..])
            .take(ENOUGH)
            .take_while(|(a, b)| a.eq_ignore_ascii_case(b))
            .count()
    };
    places.map(length_at).max().unwrap_or(0)
}
