//! How steps use the cursor and the rule's variables.

use super::{Operand, Step, Variable};

impl Step {
    /// Whether the step counts from the cursor.
    pub fn is_relative(&self) -> bool {
        match self {
            Self::Content(content) => content.relative,
            Self::Regex(regex) => regex.relative,
            Self::Size(_) => false,
            Self::IsDataAt { relative, .. } => *relative,
            Self::ByteTest(test) => test.read.relative,
            Self::ByteJump(jump) => jump.read.relative,
            Self::ByteExtract(extract) => extract.read.relative,
            Self::ByteMath(math) => math.read.relative,
            Self::Base64(decode) => decode.relative,
        }
    }

    /// Whether the step sets the cursor when it succeeds.
    pub fn moves_cursor(&self) -> bool {
        match self {
            Self::Content(content) => !content.negated,
            Self::Regex(regex) => !regex.negated,
            Self::ByteJump(_) | Self::ByteExtract(_) | Self::ByteMath(_) => true,
            Self::Size(_) | Self::IsDataAt { .. } | Self::ByteTest(_) | Self::Base64(_) => false,
        }
    }

    /// The variables that the step reads, leaving out those of the steps inside it.
    pub fn reads(&self) -> impl Iterator<Item = Variable> {
        let (read, others) = match self {
            Self::Content(content) => (None, [content.skip, content.reach]),
            Self::IsDataAt { index, .. } => (None, [Some(*index), None]),
            Self::ByteTest(test) => (Some(test.read), [Some(test.value), None]),
            Self::ByteJump(jump) => (Some(jump.read), [None; 2]),
            Self::ByteExtract(extract) => (Some(extract.read), [None; 2]),
            Self::ByteMath(math) => (Some(math.read), [Some(math.value), None]),
            Self::Regex(_) | Self::Size(_) | Self::Base64(_) => (None, [None; 2]),
        };
        let position = read.into_iter().flat_map(|read| [read.length, read.offset]);
        position.chain(others.into_iter().flatten()).filter_map(|operand| match operand {
            Operand::Variable(variable) => Some(variable),
            Operand::Number(_) => None,
        })
    }
}
