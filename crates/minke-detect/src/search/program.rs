//! An inspection's steps, made ready to run.

use minke_rules::model::{
    Buffer, ByteExtract, ByteJump, ByteMath, ByteTest, Comparison, Inspection, Located, Operand,
    Span, Step, Transform,
};

use super::literal::Literal;
use crate::regex::CompiledRegex;

/// The inspections of one rule. Most rules are never tried, so this is built on first use.
#[derive(Debug)]
pub(crate) struct Program {
    pub(crate) searches: Box<[Search]>,
}

/// One inspection.
#[derive(Debug)]
pub(crate) struct Search {
    pub(crate) buffer: Buffer,
    pub(crate) span: Span,
    pub(super) transforms: Box<[Transform]>,
    pub(super) instructions: Box<[Instruction]>,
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
    },
    Size(Comparison),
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
        let mut order: Vec<&Inspection> = inspections.iter().collect();
        if !inspections.iter().any(|inspection| has(inspection, sets_variable)) {
            order.sort_by_key(|inspection| has(inspection, |step| matches!(step, Step::Regex(_))));
        }
        let search = |inspection: &Inspection| Search {
            buffer: inspection.buffer,
            span: inspection.span,
            transforms: inspection.transforms.as_slice().into(),
            instructions: compile(&inspection.steps),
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
        let operation = operation(&step.value, cursor_is_read);
        cursor_is_read = is_relative(&step.value) || (cursor_is_read && !moves_cursor(&step.value));
        let after_variable = first_variable.is_some_and(|first| first < index);
        let (span, reads_cursor) = (step.span, cursor_is_read);
        instructions.push(Instruction { operation, span, reads_cursor, after_variable });
    }
    instructions.reverse();
    instructions.into()
}

fn operation(step: &Step, cursor_is_read: bool) -> Operation {
    match step {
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
    }
}

fn sets_variable(step: &Step) -> bool {
    match step {
        Step::ByteExtract(_) | Step::ByteMath(_) => true,
        Step::Base64(base64) => base64.steps.iter().any(|step| sets_variable(&step.value)),
        _ => false,
    }
}

fn is_relative(step: &Step) -> bool {
    match step {
        Step::Content(content) => content.relative,
        Step::Regex(regex) => regex.relative,
        Step::Size(_) => false,
        Step::IsDataAt { relative, .. } => *relative,
        Step::ByteTest(ByteTest { read, .. })
        | Step::ByteJump(ByteJump { read, .. })
        | Step::ByteExtract(ByteExtract { read, .. })
        | Step::ByteMath(ByteMath { read, .. }) => read.relative,
        Step::Base64(base64) => base64.relative,
    }
}

fn moves_cursor(step: &Step) -> bool {
    match step {
        Step::Content(content) => !content.negated,
        Step::Regex(regex) => !regex.negated,
        Step::ByteJump(_) | Step::ByteExtract(_) | Step::ByteMath(_) => true,
        Step::Size(_) | Step::IsDataAt { .. } | Step::ByteTest(_) | Step::Base64(_) => false,
    }
}
