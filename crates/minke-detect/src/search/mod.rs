//! Runs one inspection over one buffer.
//!
//! A relative step that fails sends the search back to the next occurrence of an earlier content.
//! Done naively that is exponential in the number of steps. Two things keep it near linear. A
//! failure that no earlier choice could mend ends the search at once. And each content remembers
//! the starts that have led nowhere, so it never tries one twice. Variables and regexes escape the
//! second, and are held by a budget instead.

mod literal;
mod number;
mod program;
mod structure;

use std::net::Ipv4Addr;
use std::ops::Range;

use minke_rules::model::{Base64Mode, Capture, TextVariable};

use self::number::Variables;
use self::program::{ContentSearch, Instruction, Operation};
pub(crate) use self::program::{Program, Search};
use crate::regex::{Backtracker, CompiledRegex, GaveUp, Retries};
use crate::trace::Tracer;
use crate::transform::{base64, stretch};

/// Bytes that steps without a memory of failure may cover in one search: about 10 ms.
const BUDGET_BYTES: usize = 32 << 20;
/// The most that is stored of a regex's group.
const CAPTURE_LIMIT: usize = 4096;
/// The least that such a step is charged.
const STEP_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Match,
    /// Not with the earlier steps' present choices.
    Retry,
    /// Not with any choices.
    Never,
}

/// One worker's memory for searches.
#[derive(Debug, Default)]
pub(crate) struct Searcher {
    variables: Variables,
    /// For each running instruction, the starts that have led nowhere.
    dead_ends: Vec<Range<usize>>,
    spare_buffers: Vec<Vec<u8>>,
    budget: usize,
    retries: Retries,
    /// The sender of the bytes, if its address is IPv4.
    sender: Option<Ipv4Addr>,
    /// What the regexes of the rule being tried have captured.
    pub(crate) captured: Vec<(TextVariable, Box<[u8]>)>,
    /// Searches that a limit ended before their answer was known.
    pub(crate) abandoned: u64,
}

/// What stays the same while a list of instructions runs.
struct Scene<'a, T> {
    instructions: &'a [Instruction],
    bytes: &'a [u8],
    first_dead_end: usize,
    tracer: &'a mut T,
}

impl Searcher {
    /// Starts on a rule, with what some steps must know of the traffic.
    pub(crate) fn begin(&mut self, sender: Option<Ipv4Addr>, dce_is_big_endian: bool) {
        (self.sender, self.variables.dce_is_big_endian) = (sender, dce_is_big_endian);
        self.captured.clear();
    }

    /// Runs a search's instructions on `bytes`, which have been through its pipeline.
    pub(crate) fn matches(
        &mut self,
        search: &Search,
        bytes: &[u8],
        tracer: &mut impl Tracer,
    ) -> bool {
        (self.budget, self.retries) = (BUDGET_BYTES, Retries::default());
        self.run(&search.instructions, bytes, tracer)
    }

    fn capture(&mut self, groups: &Backtracker, captures: &[Capture], subject: &[u8]) {
        let Some(found) = groups.groups(subject) else { return };
        for (capture, place) in captures.iter().zip(1..) {
            let group =
                capture.group.as_ref().map_or_else(|| found.get(place), |name| found.name(name));
            if let Some(text) = group.map(|group| group.as_bytes()) {
                self.captured.retain(|(variable, _)| *variable != capture.into);
                self.captured
                    .push((capture.into.clone(), text[..text.len().min(CAPTURE_LIMIT)].into()));
            }
        }
    }

    fn spare_buffer(&mut self) -> Vec<u8> {
        let mut buffer = self.spare_buffers.pop().unwrap_or_default();
        buffer.clear();
        buffer
    }

    fn run(
        &mut self,
        instructions: &[Instruction],
        bytes: &[u8],
        tracer: &mut impl Tracer,
    ) -> bool {
        let first_dead_end = self.dead_ends.len();
        self.dead_ends.resize(first_dead_end + instructions.len(), 0..0);
        let outcome = self.resume(&mut Scene { instructions, bytes, first_dead_end, tracer }, 0, 0);
        self.dead_ends.truncate(first_dead_end);
        outcome == Outcome::Match
    }

    /// Runs the instructions from `index` on.
    fn resume(&mut self, scene: &mut Scene<impl Tracer>, index: usize, cursor: usize) -> Outcome {
        let Some(instruction) = scene.instructions.get(index) else { return Outcome::Match };
        let bytes = scene.bytes;
        let stay_if = |holds: bool| holds.then_some(cursor);
        let mut sought = cursor..cursor;
        let next_cursor = match &instruction.operation {
            Operation::Content(content) if !content.negated => {
                return self.each_occurrence(scene, index, cursor, content);
            }
            Operation::Content(content) => {
                let window = self.window(content, bytes.len(), cursor);
                sought = window.clone();
                if !self.spend(window.len()) {
                    return self.abandon();
                }
                stay_if(content.literal.find(&bytes[window]).is_none())
            }
            Operation::Regex { regex, relative, negated, may_see_start } => {
                let start = if *relative { cursor } else { 0 };
                sought = start..bytes.len();
                let Some(regex) = regex else { return self.abandon() };
                if !negated && rest_reads_cursor(scene, index) {
                    return self.each_match(scene, index, start, regex);
                }
                let dead = &mut self.dead_ends[scene.first_dead_end + index];
                if dead.contains(&start) {
                    stay_if(*negated)
                } else {
                    let Ok(found) = regex.is_match(&bytes[start..], &mut self.retries) else {
                        return self.abandon();
                    };
                    if !found && !may_see_start {
                        *dead = start..usize::MAX;
                    }
                    if !self.spend((bytes.len() - start).min(4096)) {
                        return self.abandon();
                    }
                    stay_if(found != *negated)
                }
            }
            Operation::Capture { groups, relative, captures } => {
                self.capture(groups, captures, &bytes[if *relative { cursor } else { 0 }..]);
                Some(cursor)
            }
            Operation::Remaining(relation, count) => stay_if(
                relation.holds((bytes.len() - cursor) as u64, self.variables.unsigned(*count)),
            ),
            Operation::Entropy(_) | Operation::Asn1(_) if !self.spend(bytes.len().min(4096)) => {
                return self.abandon();
            }
            Operation::Entropy(test) => stay_if(structure::has_entropy(test, bytes)),
            Operation::Asn1(test) => stay_if(structure::has_asn1_fault(test, bytes, cursor)),
            Operation::BerData(identifier) => {
                structure::element(bytes, cursor, *identifier).map(|(start, _)| start)
            }
            Operation::BerSkip { identifier, optional } => {
                structure::element(bytes, cursor, *identifier)
                    .map_or(stay_if(*optional), |(_, end)| end)
            }
            Operation::FtpBounce => {
                stay_if(structure::is_bounce(stretch(bytes, cursor, Some(256)), self.sender))
            }
            Operation::Size(size) => stay_if(size.holds(bytes.len() as u64)),
            Operation::IsDataAt { index, relative, negated } => {
                // From the cursor it counts bytes; from the start it is an index.
                let origin = if *relative { cursor as i64 } else { 1 };
                stay_if(
                    (origin + self.variables.distance(*index) <= bytes.len() as i64) != *negated,
                )
            }
            Operation::ByteTest(test) => stay_if(self.variables.test(test, bytes, cursor)),
            Operation::ByteJump(jump) => self.variables.jump(jump, bytes, cursor),
            Operation::ByteExtract(extract) => self.variables.extract(extract, bytes, cursor),
            Operation::ByteMath(math) => self.variables.calculate(math, bytes, cursor),
            Operation::Base64 { length, offset, relative, instructions } => {
                let start = *offset as usize + if *relative { cursor } else { 0 };
                let mut decoded = self.spare_buffer();
                base64::decode(stretch(bytes, start, *length), Base64Mode::Rfc4648, &mut decoded);
                let affordable = self.spend(decoded.len());
                let found = !decoded.is_empty() && self.run(instructions, &decoded, scene.tracer);
                self.spare_buffers.push(decoded);
                if !found && !affordable {
                    return self.abandon();
                }
                stay_if(found)
            }
        };
        scene.tracer.step(instruction.span, bytes, sought, next_cursor.map(|end| end..end));
        match next_cursor.map(|cursor| self.resume(scene, index + 1, cursor)) {
            Some(outcome @ (Outcome::Match | Outcome::Never)) => outcome,
            Some(Outcome::Retry) | None => failure(instruction),
        }
    }

    /// The bytes that a content must lie in.
    fn window(&self, content: &ContentSearch, length: usize, cursor: usize) -> Range<usize> {
        let origin = if content.relative { cursor as i64 } else { 0 };
        let start = origin + content.skip.map_or(0, |skip| self.variables.distance(skip));
        let end = content.reach.map_or(i64::MAX, |reach| start + self.variables.distance(reach));
        let [mut start, end] = [start, end].map(|at| at.clamp(0, length as i64) as usize);
        if content.at_end {
            start = start.max(length.saturating_sub(content.literal.len()));
        }
        start.min(end)..end
    }

    fn each_occurrence(
        &mut self,
        scene: &mut Scene<impl Tracer>,
        index: usize,
        cursor: usize,
        content: &ContentSearch,
    ) -> Outcome {
        let instruction = &scene.instructions[index];
        let sought = self.window(content, scene.bytes.len(), cursor);
        let Range { mut start, end } = sought;
        let slot = scene.first_dead_end + index;
        let mut dead = self.dead_ends[slot].clone();
        if !instruction.after_variable && (dead.start..=dead.end).contains(&start) {
            start = dead.end;
        } else {
            if !self.spend(end - start) {
                return self.abandon();
            }
            dead = start..start;
        }
        while let Some(found) =
            scene.bytes.get(start..end).and_then(|rest| content.literal.find(rest))
        {
            let found = start + found..start + found + content.literal.len();
            scene.tracer.step(instruction.span, scene.bytes, sought.clone(), Some(found.clone()));
            match self.resume(scene, index + 1, found.end) {
                Outcome::Retry => start = found.start + 1,
                outcome => return outcome,
            }
        }
        scene.tracer.step(instruction.span, scene.bytes, sought, None);
        dead.end = dead.end.max((end + 1).saturating_sub(content.literal.len()));
        self.dead_ends[slot] = dead;
        failure(instruction)
    }

    fn each_match(
        &mut self,
        scene: &mut Scene<impl Tracer>,
        index: usize,
        start: usize,
        regex: &CompiledRegex,
    ) -> Outcome {
        let instruction = &scene.instructions[index];
        let subject = &scene.bytes[start..];
        let mut from = 0;
        while from <= subject.len() {
            let found = match regex.find(subject, from, &mut self.retries) {
                Ok(Some(found)) if self.spend(found.end.saturating_sub(from)) => found,
                Ok(None) if self.spend(subject.len().min(4096)) => break,
                Ok(_) | Err(GaveUp) => return self.abandon(),
            };
            let placed = start + found.start..start + found.end;
            scene.tracer.step(
                instruction.span,
                scene.bytes,
                start..scene.bytes.len(),
                Some(placed.clone()),
            );
            match self.resume(scene, index + 1, placed.end) {
                Outcome::Retry => from = found.start.max(from) + 1,
                outcome => return outcome,
            }
        }
        scene.tracer.step(instruction.span, scene.bytes, start..scene.bytes.len(), None);
        failure(instruction)
    }

    /// Charges the budget, and says whether anything was left before.
    fn spend(&mut self, bytes: usize) -> bool {
        let had_some = self.budget > 0;
        self.budget = self.budget.saturating_sub(bytes.max(STEP_BYTES));
        had_some
    }

    fn abandon(&mut self) -> Outcome {
        self.abandoned += 1;
        Outcome::Never
    }
}

fn rest_reads_cursor<T>(scene: &Scene<T>, index: usize) -> bool {
    scene.instructions.get(index + 1).is_some_and(|next| next.reads_cursor)
}

fn failure(instruction: &Instruction) -> Outcome {
    if instruction.reads_cursor || instruction.after_variable {
        Outcome::Retry
    } else {
        Outcome::Never
    }
}

#[cfg(test)]
mod tests;
