//! The plainest way to run steps over bytes: try everything, in order.

use std::collections::HashMap;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use minke_rules::model::{Base64, Content, Regex, Step};

use super::number::{self, Distance, Variables};
use super::pattern::{self, Node};
use crate::demand::Need;

/// The steps that one check may run. Past them it fails.
const MAX_STEPS: usize = 20_000;

/// Regular expressions, each read and compiled once.
#[derive(Default)]
pub(crate) struct Patterns {
    trees: HashMap<Regex, Option<Rc<Node>>>,
    compiled: HashMap<Regex, Option<Rc<pcre2::bytes::Regex>>>,
}

impl Patterns {
    pub(super) fn tree(&mut self, regex: &Regex) -> Option<Rc<Node>> {
        self.trees
            .entry(regex.clone())
            .or_insert_with(|| pattern::parse(regex).map(Rc::new))
            .clone()
    }

    fn compiled(&mut self, regex: &Regex) -> Option<Rc<pcre2::bytes::Regex>> {
        let compile = || {
            let ungreedy = if regex.ungreedy { "(?U)" } else { "" };
            let anchor = if regex.anchored { r"\A" } else { "" };
            pcre2::bytes::RegexBuilder::new()
                .caseless(regex.caseless)
                .dotall(regex.dot_all)
                .multi_line(regex.multi_line)
                .extended(regex.extended)
                .build(&format!("(*LIMIT_MATCH=100000){ungreedy}{anchor}(?:{})", regex.pattern))
        };
        self.compiled.entry(regex.clone()).or_insert_with(|| compile().ok().map(Rc::new)).clone()
    }
}

pub(crate) fn passes(need: &Need, bytes: &[u8], patterns: &mut Patterns) -> bool {
    let prefix: &[u8] = if need.dot_prefix { b"." } else { b"" };
    let mut check = Check { patterns, variables: Variables::default(), steps_left: MAX_STEPS };
    check.run(&need.steps, &[prefix, bytes].concat(), 0)
}

/// The first and the last position at which a content may start. The last may be the lesser.
pub(super) fn starts(content: &Content, cursor: usize, variables: &Variables) -> [Distance; 2] {
    let origin = if content.relative { cursor as Distance } else { 0 };
    let first = origin + content.skip.map_or(0, |skip| variables.get(skip));
    let reach = content.reach.map_or(u32::MAX.into(), |reach| variables.get(reach));
    [first.max(0), first + reach - content.bytes.len() as Distance]
}

/// The length at which an `isdataat` turns true.
pub(super) fn length_for(index: Distance, relative: bool, cursor: usize) -> Distance {
    index + if relative { cursor as Distance } else { 1 }
}

pub(super) fn inner_steps(decode: &Base64) -> Vec<Step> {
    decode.steps.iter().map(|step| step.value.clone()).collect()
}

struct Check<'a> {
    patterns: &'a mut Patterns,
    variables: Variables,
    steps_left: usize,
}

impl Check<'_> {
    fn run(&mut self, steps: &[Step], bytes: &[u8], cursor: usize) -> bool {
        let [step, rest @ ..] = steps else { return true };
        self.steps_left = self.steps_left.saturating_sub(1);
        self.steps_left > 0
            && self
                .cursors_after(step, bytes, cursor)
                .into_iter()
                .any(|at| self.run(rest, bytes, at))
    }

    /// Each place at which the step may leave the cursor; none if it fails.
    fn cursors_after(&mut self, step: &Step, bytes: &[u8], cursor: usize) -> Vec<usize> {
        let stay_if = |holds: bool| Vec::from_iter(holds.then_some(cursor));
        let unless =
            |negated, ends: Vec<usize>| if negated { stay_if(ends.is_empty()) } else { ends };
        match step {
            Step::Content(content) => {
                unless(content.negated, self.occurrences(content, bytes, cursor))
            }
            Step::Regex(regex) => {
                let origin = if regex.relative { cursor } else { 0 };
                let Some(compiled) = self.patterns.compiled(regex) else { return Vec::new() };
                let found = compiled.find_iter(&bytes[origin..]).map_while(Result::ok);
                unless(regex.negated, found.map(|found| origin + found.end()).collect())
            }
            Step::Size(size) => stay_if(size.holds(bytes.len() as u64)),
            Step::IsDataAt { index, relative, negated } => {
                let length = length_for(self.variables.get(*index), *relative, cursor);
                stay_if((length <= bytes.len() as Distance) != *negated)
            }
            Step::Base64(decode) => stay_if(
                decoded(decode, bytes, cursor)
                    .is_some_and(|plain| self.run(&inner_steps(decode), &plain, 0)),
            ),
            _ => Vec::from_iter(self.number(step, bytes, cursor)),
        }
    }

    fn occurrences(&self, content: &Content, bytes: &[u8], cursor: usize) -> Vec<usize> {
        let [first, last] = starts(content, cursor, &self.variables);
        let length = content.bytes.len();
        let at_end = bytes.len() as Distance - length as Distance;
        let first = if content.at_end { first.max(at_end) } else { first };
        let is_at = |&start: &usize| match &bytes[start..start + length] {
            found if content.caseless => found.eq_ignore_ascii_case(&content.bytes),
            found => *found == *content.bytes,
        };
        let starts = (first..=last.min(at_end)).map(|start| start as usize);
        starts.filter(is_at).map(|start| start + length).collect()
    }

    fn number(&mut self, step: &Step, bytes: &[u8], cursor: usize) -> Option<usize> {
        let read = number::read_of(step)?;
        let (start, length) = self.variables.locate(read, cursor)?;
        let (number, used) = number::decode(bytes.get(start..)?, length, read.encoding)?;
        let cursor = self.variables.apply(step, number, [cursor, start + used, bytes.len()]);
        cursor.filter(|&cursor| cursor <= bytes.len())
    }
}

fn decoded(decode: &Base64, bytes: &[u8], cursor: usize) -> Option<Vec<u8>> {
    let text = bytes.get(decode.offset as usize + if decode.relative { cursor } else { 0 }..)?;
    let digits = text.iter().take(decode.length.map_or(usize::MAX, |length| length as usize));
    let count =
        digits.take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).count();
    STANDARD_NO_PAD.decode(&text[..count / 4 * 4]).ok().filter(|plain| !plain.is_empty())
}
