//! PCRE2, with a bound on the work of a whole search.
//!
//! PCRE2 counts its steps anew at each start, so a subject can make every start stop just short of the limit.
//! So each start gets few steps. If one needs more, the search is done again as a single match that walks over
//! the subject itself, and is counted as one.

use std::ops::Range;
use std::sync::OnceLock;

use minke_rules::model::Regex;
use pcre2::bytes::{Captures, Regex as Pcre};

use super::GaveUp;

/// A little more than Suricata allows.
const STEPS_AT_A_START: u32 = 4000;
/// About 30 ms.
const USUAL_STEPS: u32 = 10_000_000;
/// A subject under each of these lengths gets an eighth of the steps of a longer one, so small packets stay cheap.
const SHORT_LENGTHS: [usize; 3] = [2048, 256, 32];
const JIT_STACK_BYTES: usize = 1 << 20;

/// How many more searches may be done again, in one try of a rule.
#[derive(Debug)]
pub(crate) struct Retries(pub(super) u8);

impl Default for Retries {
    fn default() -> Self {
        Self(4)
    }
}

#[derive(Debug)]
pub(crate) struct Backtracker {
    source: Regex,
    quick: Pcre,
    /// From the most steps to the fewest.
    thorough: [OnceLock<Option<Box<Pcre>>>; SHORT_LENGTHS.len() + 1],
}

impl Backtracker {
    pub(crate) fn new(regex: &Regex) -> Result<Self, pcre2::Error> {
        let quick = build(
            regex,
            Form::Plain,
            STEPS_AT_A_START.min(regex.step_limit.unwrap_or(USUAL_STEPS)),
        )?;
        Ok(Self { source: regex.clone(), quick, thorough: Default::default() })
    }

    /// The first match that starts at `from` or later.
    pub(crate) fn find(
        &self,
        subject: &[u8],
        from: usize,
        retries: &mut Retries,
    ) -> Result<Option<Range<usize>>, GaveUp> {
        let found =
            self.search(subject.len() - from, retries, |pcre| pcre.find_at(subject, from))?;
        Ok(found.map(|found| found.start()..found.end()))
    }

    pub(crate) fn groups<'a>(&self, subject: &'a [u8]) -> Option<Captures<'a>> {
        self.search(subject.len(), &mut Retries::default(), |pcre| pcre.captures(subject)).ok()?
    }

    fn search<T>(
        &self,
        length: usize,
        retries: &mut Retries,
        run: impl Fn(&Pcre) -> Result<T, pcre2::Error>,
    ) -> Result<T, GaveUp> {
        run(&self.quick).or_else(|_| {
            retries.0 = retries.0.checked_sub(1).ok_or(GaveUp)?;
            let shortness = SHORT_LENGTHS.partition_point(|&short| length < short);
            let steps = self.source.step_limit.unwrap_or(USUAL_STEPS) >> (3 * shortness);
            let thorough = self.thorough[shortness]
                .get_or_init(|| build(&self.source, Form::Walking, steps).ok().map(Box::new));
            run(thorough.as_ref().ok_or(GaveUp)?).map_err(|_| GaveUp)
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// Not compiled to machine code.
    Checked,
    Plain,
    Walking,
}

/// Far cheaper than [`Backtracker::new`], and slower to search with.
pub(super) fn interpreted(regex: &Regex) -> Result<Pcre, pcre2::Error> {
    build(regex, Form::Checked, USUAL_STEPS)
}

pub(super) fn build(regex: &Regex, form: Form, steps: u32) -> Result<Pcre, pcre2::Error> {
    let mut pattern = regex.pattern.to_string();
    if regex.dollar_end_only && !regex.multi_line {
        pattern = dollars_at_very_end(&pattern);
    }
    // These mean something else behind a prefix.
    let can_walk =
        || !["(*", "(?R", "(?0", r"\g<0", r"\g'0"].iter().any(|odd| pattern.contains(odd));
    let start = match form {
        _ if regex.anchored => Some(r"\G"),
        Form::Walking if can_walk() => Some(r"\G(?s-U:.*?)\K"),
        _ => None,
    };
    if let Some(start) = start {
        // `\E` and the line break end any quote or comment that the pattern leaves open.
        pattern = format!("{start}(?:{pattern}\\E{})", if regex.extended { "\n" } else { "" });
    }
    let (ungreedy, jit) = (if regex.ungreedy { "(?U)" } else { "" }, form != Form::Checked);
    pcre2::bytes::RegexBuilder::new()
        .caseless(regex.caseless)
        .dotall(regex.dot_all)
        .multi_line(regex.multi_line)
        .extended(regex.extended)
        .jit_if_available(jit)
        .max_jit_stack_size(jit.then_some(JIT_STACK_BYTES))
        .build(&format!("(*LIMIT_MATCH={steps}){ungreedy}{pattern}"))
}

/// Spells the `E` flag, which PCRE2 has no inline form of, by turning each `$` into `\z`.
pub(super) fn dollars_at_very_end(pattern: &str) -> String {
    let mut rewritten = String::with_capacity(pattern.len());
    let (mut escaped, mut in_class) = (false, false);
    for character in pattern.chars() {
        match character {
            '$' if !escaped && !in_class => rewritten.push_str("\\z"),
            _ => rewritten.push(character),
        }
        if !escaped {
            in_class = (in_class || character == '[') && character != ']';
        }
        escaped = !escaped && character == '\\';
    }
    rewritten
}
