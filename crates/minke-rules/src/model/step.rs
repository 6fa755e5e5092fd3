//! How steps use the cursor and the rule's variables.

use super::{Inspection, Located, Lookup, NumberRead, Operand, Step, Variable};

impl Inspection {
    /// Its steps, with those on decoded base64.
    pub fn all_steps(&self) -> impl Iterator<Item = &Located<Step>> {
        self.steps.iter().flat_map(|step| {
            let inner =
                if let Step::Base64(base64) = &step.value { &base64.steps[..] } else { &[] };
            std::iter::once(step).chain(inner)
        })
    }

    /// What it asks of datasets.
    pub fn lookups(&self) -> impl Iterator<Item = Lookup> {
        self.steps.iter().filter_map(|step| match step.value {
            Step::Lookup(lookup) => Some(lookup),
            _ => None,
        })
    }

    /// Whether it matches where its buffer is missing.
    pub fn allows_absence(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.value, Step::Absent { .. }))
    }
}

impl Step {
    /// Whether the step counts from the cursor.
    pub fn is_relative(&self) -> bool {
        match self {
            Self::Content(content) => content.relative,
            Self::Regex(regex) => regex.relative,
            Self::Size(_) | Self::Lookup(_) | Self::Absent { .. } | Self::Entropy(_) => false,
            Self::Remaining(..) | Self::BerData(_) | Self::BerSkip { .. } | Self::FtpBounce => true,
            Self::Asn1(asn1) => asn1.relative,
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
            Self::BerData(_) | Self::BerSkip { .. } => true,
            _ => false,
        }
    }

    /// Where and how the step reads a number, if it does.
    pub fn number_read(&self) -> Option<NumberRead> {
        match self {
            Self::ByteTest(test) => Some(test.read),
            Self::ByteJump(jump) => Some(jump.read),
            Self::ByteExtract(extract) => Some(extract.read),
            Self::ByteMath(math) => Some(math.read),
            _ => None,
        }
    }

    /// The variables that the step reads, leaving out those of the steps inside it.
    pub fn reads(&self) -> impl Iterator<Item = Variable> {
        let others = match self {
            Self::Content(content) => [content.skip, content.reach],
            Self::IsDataAt { index: value, .. } | Self::Remaining(_, value) => [Some(*value), None],
            Self::ByteTest(test) => [Some(test.value), None],
            Self::ByteMath(math) => [Some(math.value), None],
            _ => [None; 2],
        };
        let position = self.number_read().into_iter().flat_map(|read| [read.length, read.offset]);
        position.chain(others.into_iter().flatten()).filter_map(|operand| match operand {
            Operand::Variable(variable) => Some(variable),
            Operand::Number(_) => None,
        })
    }
}
