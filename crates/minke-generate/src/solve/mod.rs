//! Writes bytes that pass a rule's steps.
//!
//! Each step narrows the set of values that some bytes may take, so a content can lie inside the
//! match of a regex. A step that cannot be placed sends the search back to move an earlier one.
//! What must be absent is left to chance, and to the check of the finished bytes.

mod byte_set;
mod canvas;
mod check;
mod number;
mod order;
mod pattern;
mod regex;

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use minke_rules::model::{Base64, Content, JumpStart, NumberEncoding, Regex, Step};

pub(crate) use self::byte_set::ByteSet;
use self::canvas::{Canvas, Cell, MAX_LENGTH};
pub(crate) use self::check::{Patterns, passes};
use self::number::{Distance, Variables};
use self::order::Planned;
use self::regex::Place;
use crate::attempt::Attempt;
use crate::demand::Need;

/// The choices that one search may try. Many short searches do better than a long one.
const FUEL: usize = 3000;
/// The choices that may be open at once, which bounds the stack.
const MAX_DEPTH: usize = 600;
/// How far past the known bytes a step is moved to make room before it.
const SPARE_ROOM: usize = 24;
/// How many numbers in a row are tried for a jump or a variable.
const NUMBERS_TRIED: u64 = 80;

/// What a kind of buffer looks like.
pub(crate) struct Shape {
    /// The bytes that it can hold.
    pub(crate) alphabet: ByteSet,
    /// The bytes that fill the places about which the rule says nothing.
    pub(crate) filler: ByteSet,
    /// What goes between things that the rule does not place.
    pub(crate) separator: &'static str,
    /// Ordinary values, which are tried before any is written.
    pub(crate) usual: &'static [&'static str],
}

impl Shape {
    pub(crate) const ANY: Self =
        Self { alphabet: ByteSet::ALL, filler: ByteSet::LOWER, separator: "", usual: &["hello"] };
    pub(crate) const LINE: Self = Self { alphabet: ByteSet::of(b"\r\n").complement(), ..Self::ANY };
}

/// Bytes that start with `prefix` and pass `needs`, if this attempt finds any.
pub(crate) fn write(
    needs: &[&Need],
    shape: &Shape,
    prefix: &[u8],
    attempt: &mut Attempt,
) -> Option<Vec<u8>> {
    let dot: &[u8] = if needs.iter().any(|need| need.dot_prefix) { b"." } else { b"" };
    let plan = order::plan(needs, attempt);
    let slack = [0, 0, 1, 2, 4, 12, 30, 90][attempt.choose(8.min(attempt.number + 4))];
    let separator = if attempt.choose(4) == 3 { "" } else { shape.separator };
    let mut writer = Writer {
        separator,
        canvas: Canvas::new(shape.alphabet),
        variables: Variables::default(),
        captures: Vec::new(),
        fuel: FUEL,
        depth: 0,
        shape,
        slack,
        attempt,
    };
    if !writer.canvas.put(0, &[dot, prefix].concat(), false) || !writer.steps(&plan, 0) {
        return None;
    }
    let bytes = writer.finish().split_off(dot.len());
    attempt.passes(needs, &bytes).then_some(bytes)
}

struct Writer<'a> {
    canvas: Canvas,
    variables: Variables,
    /// The groups of regexes that have been written, the latest last.
    captures: Vec<(usize, Range<usize>)>,
    fuel: usize,
    depth: usize,
    shape: &'a Shape,
    separator: &'a str,
    /// The longest gap that is left where none is needed.
    slack: usize,
    attempt: &'a mut Attempt,
}

impl Writer<'_> {
    /// Tries one choice, and undoes it if it leads nowhere.
    fn branch(&mut self, choice: impl FnOnce(&mut Self) -> bool) -> bool {
        if self.fuel == 0 || self.depth == MAX_DEPTH {
            return false;
        }
        let mark = self.canvas.mark();
        self.fuel -= 1;
        self.depth += 1;
        let done = choice(self);
        self.depth -= 1;
        if !done {
            self.canvas.go_back(mark);
        }
        done
    }

    fn gap(&mut self) -> usize {
        self.attempt.random.below(self.slack + 1)
    }

    fn steps(&mut self, plan: &[Planned], cursor: usize) -> bool {
        let [(step, restarts), rest @ ..] = plan else { return true };
        let cursor = if *restarts { 0 } else { cursor };
        let holds = match step {
            Step::Content(content) if !content.negated => {
                return self.content(content, cursor, rest);
            }
            Step::Regex(regex) if !regex.negated => return self.regex(regex, cursor, rest),
            Step::Content(_) | Step::Regex(_) => true,
            Step::Size(size) => {
                size.negated || self.canvas.bound(clamp(size.low.into()), clamp(size.high.into()))
            }
            Step::IsDataAt { index, relative, negated } => {
                match check::length_for(self.variables.get(*index), *relative, cursor) {
                    length if *negated => self.canvas.bound(0, clamp(length - 1)),
                    length => self.canvas.bound(clamp(length), MAX_LENGTH),
                }
            }
            Step::Base64(decode) => self.base64(decode, cursor),
            _ => return self.number(step, cursor, rest),
        };
        holds && self.branch(|writer| writer.steps(rest, cursor))
    }

    /// Tries `place` at each start in a range, beginning after all that is written.
    fn somewhere(
        &mut self,
        [first, last]: [usize; 2],
        place: impl Fn(&mut Self, usize) -> bool,
    ) -> bool {
        let written = self.canvas.cells.len();
        let separator = if written == 0 { b"" } else { self.separator.as_bytes() };
        let apart = written + separator.len() + self.gap();
        if (first..=last).contains(&apart)
            && self.branch(|writer| {
                writer.canvas.put(written, separator, false) && place(writer, apart)
            })
        {
            return true;
        }
        let last = last.min(first.max(self.canvas.shortest) + SPARE_ROOM);
        let mut starts = (first.max(written)..=last).take(1).chain(first..=last);
        starts.any(|start| self.branch(|writer| place(writer, start)))
    }

    fn content(&mut self, content: &Content, cursor: usize, rest: &[Planned]) -> bool {
        let length = content.bytes.len();
        let [first, last] = check::starts(content, cursor, &self.variables);
        let last = last.min(self.canvas.longest as Distance - length as Distance);
        let earliest = if content.at_end { self.canvas.shortest.saturating_sub(length) } else { 0 };
        if last < first {
            return false;
        }
        let [first, last] = [clamp(first).max(earliest), clamp(last)];
        let place = |writer: &mut Self, start: usize| {
            writer.canvas.put(start, &content.bytes, content.caseless)
                && (!content.at_end || writer.canvas.end_at(start + length))
                && writer.steps(rest, start + length)
        };
        let present = self.canvas.find(&content.bytes, first).filter(|&start| start <= last);
        present.is_some_and(|start| self.branch(|writer| place(writer, start)))
            || self.somewhere([first, last], place)
    }

    fn regex(&mut self, regex: &Regex, cursor: usize, rest: &[Planned]) -> bool {
        let Some(tree) = self.attempt.patterns.tree(regex) else { return false };
        let origin = if regex.relative { cursor } else { 0 };
        self.somewhere([origin, self.canvas.longest], |writer, at| {
            writer.node(&tree, Place { origin, at }, &|writer, end| {
                writer.canvas.bound(end, MAX_LENGTH) && writer.steps(rest, end)
            })
        })
    }

    fn base64(&mut self, decode: &Base64, cursor: usize) -> bool {
        let need = Need { buffer: "", dot_prefix: false, steps: check::inner_steps(decode) };
        let Some(mut plain) = write(&[&need], &Shape::ANY, &[], self.attempt) else { return false };
        plain.resize(plain.len().next_multiple_of(3), b' ');
        let start = decode.offset as usize + if decode.relative { cursor } else { 0 };
        self.canvas.put(start, STANDARD_NO_PAD.encode(plain).as_bytes(), false)
    }

    fn number(&mut self, step: &Step, cursor: usize, rest: &[Planned]) -> bool {
        let Some(read) = number::read_of(step) else { return false };
        let Some((start, length)) = self.variables.locate(read, cursor) else { return false };
        let is_text = matches!(read.encoding, NumberEncoding::Text(_));
        if matches!(step, Step::ByteTest(_)) && length == 1 && !is_text {
            // All passing values stay open, for other tests of the same byte.
            let mut passes = |byte: u8| self.variables.apply(step, byte.into(), [0; 3]).is_some();
            let allowed: Vec<u8> = (0..=u8::MAX).filter(|&byte| passes(byte)).collect();
            return self.canvas.narrow(start, Cell::any_of(ByteSet::of(&allowed)))
                && self.branch(|writer| writer.steps(rest, cursor));
        }
        let known =
            self.canvas.cells.iter().skip(start).take(if length == 0 { 20 } else { length });
        let mut known: Vec<u8> =
            known.map(|cell| cell.written.unwrap_or(cell.allowed.nth(0))).collect();
        known.resize(known.len().max(length), 0);
        let present = number::decode(&known, length, read.encoding).map(|(number, _)| number);
        let shift = read.mask.map_or(0, u64::trailing_zeros);
        let promising = self.promising_numbers(step, start + length);
        let mut numbers = promising.into_iter().map(|number| number.unbounded_shl(shift));
        let mut place = |number| {
            let Some(bytes) = number::encode(number, length, read.encoding) else { return false };
            self.branch(|writer| {
                writer.canvas.put(start, &bytes, is_text) && {
                    let positions = [cursor, start + bytes.len(), writer.canvas.shortest];
                    writer.variables.apply(step, number, positions).is_some_and(|cursor| {
                        writer.canvas.bound(cursor, MAX_LENGTH) && writer.steps(rest, cursor)
                    })
                }
            })
        };
        numbers.by_ref().take(3).any(&mut place)
            || present.is_some_and(&mut place)
            || numbers.any(place)
    }

    /// The numbers worth trying for a step whose number ends at `after`, the best first.
    fn promising_numbers(&mut self, step: &Step, after: usize) -> Vec<u64> {
        let first = match step {
            Step::ByteTest(test) => {
                let value = self.variables.get(test.value) as u64;
                let near = [value, value.wrapping_add(1), value.wrapping_sub(1)];
                return near.into_iter().chain([0, 1, !value & 0xffff, 0xffff]).collect();
            }
            Step::ByteJump(jump) if jump.from != JumpStart::End => {
                let origin = if jump.from == JumpStart::Beginning { 0 } else { after };
                let past_all = self.canvas.shortest.max(after) + self.gap() - origin;
                let distance = clamp(past_all as Distance - Distance::from(jump.post_offset));
                distance as u64 / u64::from(jump.multiplier.max(1))
            }
            _ => self.gap() as u64 + 1,
        };
        (first..first + NUMBERS_TRIED).chain(0..first.min(NUMBERS_TRIED)).collect()
    }

    fn pick(&mut self, cell: Cell) -> u8 {
        if let Some(byte) = cell.written.filter(|&byte| cell.allowed.contains(byte)) {
            return byte;
        }
        let is_varied = self.attempt.number % 2 == 1 && cell.allowed != self.shape.alphabet;
        let best = if is_varied { ByteSet::ALPHANUMERIC } else { self.shape.filler };
        let liked = [best, ByteSet::ALPHANUMERIC, ByteSet::one(b' '), ByteSet::PRINTABLE];
        let set = liked.into_iter().map(|set| set.and(cell.allowed)).find(|set| !set.is_empty());
        let set = set.unwrap_or(cell.allowed);
        set.nth(self.attempt.random.below(set.len()))
    }

    fn finish(mut self) -> Vec<u8> {
        let length = (self.canvas.shortest + self.gap()).max(1).min(self.canvas.longest);
        self.canvas.extend_to(length);
        let cells = std::mem::take(&mut self.canvas.cells);
        cells.into_iter().map(|cell| self.pick(cell)).collect()
    }
}

/// A distance as a position, which is past the longest buffer if the distance is.
fn clamp(distance: Distance) -> usize {
    distance.clamp(0, MAX_LENGTH as Distance + 1) as usize
}
