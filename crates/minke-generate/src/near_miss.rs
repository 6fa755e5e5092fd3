//! Demands that differ from a rule's in one small thing.

use std::fmt;

use minke_rules::model::{ByteTest, Comparison, Condition, Content, Operand, Regex, Step};

use crate::demand::Demand;
use crate::random::Random;
use crate::wire;

/// What keeps a near miss from firing its rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// One byte of a content is another.
    Byte,
    /// One letter of a content has the other case.
    Case,
    /// A content lies one byte outside its bounds.
    Position,
    /// The buffer is too long or too short.
    Size,
    /// A negated content or regex is present.
    Forbidden,
    /// A regex does not match.
    Regex,
    /// A `byte_test` fails.
    Number,
    /// A test of the packet's headers fails.
    Header,
    /// An address lies just outside the header's.
    Address,
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Changed demands, in the order in which to try them.
pub(crate) fn of<'r>(
    demand: &Demand<'r>,
    random: &mut Random,
) -> impl Iterator<Item = (Change, Demand<'r>)> {
    let mut edits = Vec::new();
    for (need, steps) in demand.needs.iter().map(|need| &need.steps).enumerate() {
        for (index, step) in steps.iter().enumerate() {
            edits.extend(changes(step, random).into_iter().map(|edit| (need, index, edit)));
        }
    }
    random.shuffle(&mut edits);
    edits.into_iter().map(|(need, index, (change, steps))| {
        let mut changed = demand.clone();
        changed.needs[need].steps.splice(index..=index, steps);
        (change, changed)
    })
}

/// The demand with one test of the packet's headers turned round.
pub(crate) fn of_header<'r>(demand: &Demand<'r>) -> Option<Demand<'r>> {
    let mut changed = demand.clone();
    match changed.header_tests.first_mut()? {
        Condition::Packet(_, test) => test.negated ^= true,
        Condition::TcpFlags(test) | Condition::FragmentBits(test) => *test = wire::failing(*test)?,
        _ => drop(changed.header_tests.remove(0)),
    }
    Some(changed)
}

/// The steps that may stand in for `step`.
fn changes(step: &Step, random: &mut Random) -> Vec<(Change, Vec<Step>)> {
    let (change, step) = match step {
        Step::Content(content) if !content.negated => return content_changes(content, random),
        Step::Content(content) => {
            (Change::Forbidden, Step::Content(Content { negated: false, ..content.clone() }))
        }
        Step::Regex(regex) => (
            if regex.negated { Change::Forbidden } else { Change::Regex },
            Step::Regex(Regex { negated: !regex.negated, ..regex.clone() }),
        ),
        Step::Size(size) => {
            let sizes = [size.low.checked_sub(1), size.high.checked_add(1), Some(size.low)];
            let failing = sizes.into_iter().flatten().filter(|&near| !size.holds(near));
            let step = |near| Step::Size(Comparison { low: near, high: near, negated: false });
            return failing.map(|near| (Change::Size, vec![step(near)])).collect();
        }
        &Step::IsDataAt { index, relative, negated } => {
            let mut steps = vec![Step::IsDataAt { index, relative, negated: !negated }];
            if let (Operand::Number(index @ 1..), false) = (index, negated) {
                steps.push(Step::IsDataAt { index: Operand::Number(index - 1), relative, negated });
            }
            return vec![(Change::Size, steps)];
        }
        Step::ByteTest(test) => {
            (Change::Number, Step::ByteTest(ByteTest { negated: !test.negated, ..*test }))
        }
        _ => return Vec::new(),
    };
    vec![(change, vec![step])]
}

fn content_changes(content: &Content, random: &mut Random) -> Vec<(Change, Vec<Step>)> {
    let length = content.bytes.len();
    let start = random.below(length);
    // Punctuation is often the protocol's own, so a letter or a digit is changed if there is one.
    let first_that = |wanted: fn(&u8) -> bool| {
        (start..length).chain(0..start).find(|&index| wanted(&content.bytes[index]))
    };
    let with_byte = |index: usize, change: fn(u8) -> u8| {
        let mut changed = content.clone();
        changed.bytes[index] = change(changed.bytes[index]);
        vec![Step::Content(changed)]
    };
    let index = first_that(u8::is_ascii_alphanumeric).unwrap_or(start);
    let mut changes = vec![(Change::Byte, with_byte(index, neighbour))];
    if let (Some(index), false) = (first_that(u8::is_ascii_alphabetic), content.caseless) {
        changes.push((Change::Case, with_byte(index, |letter| letter ^ 0x20)));
    }

    let at = |skip: i64| {
        let [skip, reach] = [skip, length as i64].map(|number| Some(Operand::Number(number)));
        (Change::Position, vec![Step::Content(Content { skip, reach, ..content.clone() })])
    };
    if let Operand::Number(skip) = content.skip.unwrap_or(Operand::Number(0)) {
        if let Some(Operand::Number(reach)) = content.reach {
            changes.push(at(skip + reach - length as i64 + 1));
        }
        if skip > 0 {
            changes.push(at(skip - 1));
        }
    }
    if content.at_end {
        let early = Step::Content(Content { at_end: false, ..content.clone() });
        let more = Step::IsDataAt { index: Operand::Number(1), relative: true, negated: false };
        changes.push((Change::Position, vec![early, more]));
    }
    changes
}

/// Another byte of the same kind.
fn neighbour(byte: u8) -> u8 {
    if b"9zZ".contains(&byte) { byte - 1 } else { byte.wrapping_add(1) }
}
