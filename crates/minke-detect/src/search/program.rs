//! An inspection's steps, made ready to run.

use minke_rules::model::{
    Asn1, Buffer, ByteExtract, ByteJump, ByteMath, ByteTest, Capture, Comparison, Entropy,
    Inspection, Located, Lookup, Operand, Relation, Span, Step,
};

use super::literal::Literal;
use crate::regex::{Backtracker, CompiledRegex};
use crate::transform::Pipeline;

/// The inspections of one rule. Most rules are never tried, so this is built on first use.
#[derive(Debug)]
pub(crate) struct Program {
    pub(crate) searches: Box<[Search]>,
}

/// One inspection.
#[derive(Debug)]
pub(crate) struct Search {
    /// Its index among the rule's inspections.
    pub(crate) inspection: usize,
    pub(crate) buffer: Buffer,
    pub(crate) span: Span,
    pub(crate) pipeline: Pipeline,
    pub(super) instructions: Box<[Instruction]>,
    /// What is asked of datasets once the instructions have matched.
    pub(crate) lookups: Box<[Lookup]>,
    /// Whether a missing buffer matches, and whether one that is there can.
    pub(crate) when_absent: bool,
    pub(crate) when_present: bool,
}

#[derive(Debug)]
pub(super) struct Instruction {
    pub(super) operation: Operation,
    pub(super) span: Span,
    /// Whether this or a later instruction reads the cursor as earlier ones left it.
    pub(super) reads_cursor: bool,
    /// Whether a variable set before this instruction can change what follows it.
    pub(super) after_variable: bool,
}

#[derive(Debug)]
pub(super) enum Operation {
    Content(ContentSearch),
    /// `regex` is `None` only if memory ran out while it compiled.
    Regex {
        regex: Option<CompiledRegex>,
        relative: bool,
        negated: bool,
        may_see_start: bool,
    },
    /// Stores the groups of the regex that follows it.
    Capture {
        groups: Box<Backtracker>,
        relative: bool,
        captures: Box<[Capture]>,
    },
    Size(Comparison),
    Remaining(Relation, Operand),
    Entropy(Entropy),
    Asn1(Asn1),
    BerData(u8),
    BerSkip {
        identifier: u8,
        optional: bool,
    },
    FtpBounce,
    IsDataAt {
        index: Operand,
        relative: bool,
        negated: bool,
    },
    ByteTest(ByteTest),
    ByteJump(ByteJump),
    ByteExtract(ByteExtract),
    ByteMath(ByteMath),
    Base64 {
        length: Option<u32>,
        offset: u32,
        relative: bool,
        instructions: Box<[Instruction]>,
    },
}

#[derive(Debug)]
pub(super) struct ContentSearch {
    pub(super) literal: Literal,
    pub(super) negated: bool,
    pub(super) relative: bool,
    pub(super) at_end: bool,
    pub(super) skip: Option<Operand>,
    pub(super) reach: Option<Operand>,
}

impl Program {
    pub(crate) fn new(inspections: &[Inspection]) -> Self {
        let has = |inspection: &Inspection, wanted: fn(&Step) -> bool| {
            inspection.steps.iter().any(|step| wanted(&step.value))
        };
        let mut order: Vec<(usize, &Inspection)> = inspections.iter().enumerate().collect();
        if !inspections.iter().any(|inspection| has(inspection, sets_variable)) {
            order.sort_by_key(|(_, inspection)| {
                has(inspection, |step| matches!(step, Step::Regex(_)))
            });
        }
        // A dataset should change only if all else has matched.
        order.sort_by_key(|(_, inspection)| {
            has(inspection, |step| matches!(step, Step::Lookup(lookup) if lookup.writes()))
        });
        let search = |(index, inspection): (usize, &Inspection)| Search {
            inspection: index,
            buffer: inspection.buffer,
            span: inspection.span,
            pipeline: Pipeline::new(&inspection.transforms),
            instructions: compile(&inspection.steps),
            lookups: inspection.lookups().collect(),
            when_absent: inspection.allows_absence(),
            when_present: !has(inspection, |step| *step == Step::Absent { or_else: false }),
        };
        Self { searches: order.into_iter().map(search).collect() }
    }
}

fn compile(steps: &[Located<Step>]) -> Box<[Instruction]> {
    // A size is the cheapest test and leaves the cursor alone, so it goes first.
    let mut steps: Vec<&Located<Step>> = steps.iter().collect();
    steps.sort_by_key(|step| !matches!(step.value, Step::Size(_)));

    let first_variable = steps.iter().position(|step| sets_variable(&step.value));
    let mut instructions = Vec::with_capacity(steps.len());
    let mut cursor_is_read = false;
    for (index, step) in steps.iter().enumerate().rev() {
        let Some(operation) = operation(&step.value, cursor_is_read) else { continue };
        cursor_is_read = step.value.is_relative() || (cursor_is_read && !step.value.moves_cursor());
        let after_variable = first_variable.is_some_and(|first| first < index);
        let (span, reads_cursor) = (step.span, cursor_is_read);
        for operation in [operation].into_iter().chain(capture(&step.value)) {
            instructions.push(Instruction { operation, span, reads_cursor, after_variable });
        }
    }
    instructions.reverse();
    if first_variable.is_none() { cheapest_chain_first(instructions) } else { instructions.into() }
}

/// Instructions that pass the cursor on form a chain. Without variables, chains can run in any order.
fn cheapest_chain_first(instructions: Vec<Instruction>) -> Box<[Instruction]> {
    let mut chains: Vec<Vec<Instruction>> = Vec::new();
    for instruction in instructions {
        match chains.last_mut() {
            Some(chain)
                if instruction.reads_cursor || chain[chain.len() - 1].operation.leads_on() =>
            {
                chain.push(instruction)
            }
            _ => chains.push(vec![instruction]),
        }
    }
    // A chain that reads the cursor from the start must find it at the start.
    let cost =
        |chain: &[Instruction]| chain.iter().map(|instruction| instruction.operation.cost()).max();
    chains.sort_by_key(|chain| cost(chain).filter(|_| !chain[0].reads_cursor));
    chains.into_iter().flatten().collect()
}

impl Operation {
    fn leads_on(&self) -> bool {
        matches!(self, Self::Capture { .. })
    }

    /// 0 if it looks at a few bytes, 1 if it may search the whole buffer, and 2 if it does more.
    fn cost(&self) -> u8 {
        match self {
            Self::Content(content) => (content.reach.is_none() && !content.at_end).into(),
            Self::Regex { .. }
            | Self::Capture { .. }
            | Self::Base64 { .. }
            | Self::Entropy(_)
            | Self::Asn1(_) => 2,
            _ => 0,
        }
    }
}

fn capture(step: &Step) -> Option<Operation> {
    let Step::Regex(regex) = step else { return None };
    let groups = (!regex.captures.is_empty()).then(|| Backtracker::new(regex).ok())??;
    Some(Operation::Capture {
        groups: groups.into(),
        relative: regex.relative,
        captures: regex.captures.clone(),
    })
}

/// `None` for a step that concerns the buffer as a whole.
fn operation(step: &Step, cursor_is_read: bool) -> Option<Operation> {
    Some(match step {
        Step::Lookup(_) | Step::Absent { .. } => return None,
        &Step::Remaining(relation, count) => Operation::Remaining(relation, count),
        Step::Entropy(entropy) => Operation::Entropy(*entropy),
        Step::Asn1(asn1) => Operation::Asn1(*asn1),
        Step::BerData(identifier) => Operation::BerData(*identifier),
        &Step::BerSkip { identifier, optional } => Operation::BerSkip { identifier, optional },
        Step::FtpBounce => Operation::FtpBounce,
        Step::Content(content) => Operation::Content(ContentSearch {
            literal: Literal::new(&content.bytes, content.caseless),
            negated: content.negated,
            relative: content.relative,
            at_end: content.at_end,
            skip: content.skip,
            reach: content.reach,
        }),
        Step::Regex(regex) => Operation::Regex {
            regex: CompiledRegex::new(regex, cursor_is_read && !regex.negated).ok(),
            relative: regex.relative,
            negated: regex.negated,
            may_see_start: crate::regex::may_see_start(regex),
        },
        Step::Size(size) => Operation::Size(*size),
        &Step::IsDataAt { index, relative, negated } => {
            Operation::IsDataAt { index, relative, negated }
        }
        Step::ByteTest(test) => Operation::ByteTest(*test),
        Step::ByteJump(jump) => Operation::ByteJump(*jump),
        Step::ByteExtract(extract) => Operation::ByteExtract(*extract),
        Step::ByteMath(math) => Operation::ByteMath(*math),
        Step::Base64(base64) => Operation::Base64 {
            length: base64.length,
            offset: base64.offset,
            relative: base64.relative,
            instructions: compile(&base64.steps),
        },
    })
}

fn sets_variable(step: &Step) -> bool {
    match step {
        Step::ByteExtract(_) | Step::ByteMath(_) => true,
        Step::Base64(base64) => base64.steps.iter().any(|step| sets_variable(&step.value)),
        _ => false,
    }
}
