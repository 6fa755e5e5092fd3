//! The arithmetic of the `byte_*` keywords, both ways.

use minke_rules::model::{
    ByteOperator, JumpStart, MathOperator, NumberEncoding, NumberRead, Operand, Step, Variable,
};

/// A position or a distance. It is wide enough that no sum of a rule's numbers overflows.
pub(super) type Distance = i128;

/// The values that `byte_extract` and `byte_math` have stored.
#[derive(Clone, Copy, Default)]
pub(super) struct Variables([u64; Variable::LIMIT]);

/// Where a step reads its number, if it reads one.
pub(super) fn read_of(step: &Step) -> Option<&NumberRead> {
    match step {
        Step::ByteTest(test) => Some(&test.read),
        Step::ByteJump(jump) => Some(&jump.read),
        Step::ByteExtract(extract) => Some(&extract.read),
        Step::ByteMath(math) => Some(&math.read),
        _ => None,
    }
}

impl Variables {
    pub(super) fn get(&self, operand: Operand) -> Distance {
        match operand {
            Operand::Number(number) => number.into(),
            Operand::Variable(Variable(index)) => self.0[usize::from(index)].into(),
        }
    }

    /// The start and the length of a number.
    pub(super) fn locate(&self, read: &NumberRead, cursor: usize) -> Option<(usize, usize)> {
        let start = self.get(read.offset) + if read.relative { cursor as Distance } else { 0 };
        let [start, length] = [start, self.get(read.length)].map(u16::try_from);
        Some((start.ok()?.into(), length.ok()?.into()))
    }

    /// Runs a step that has read `number`, which ends at `after` in a buffer of `length` bytes.
    /// Gives the new cursor if the step holds.
    pub(super) fn apply(
        &mut self,
        step: &Step,
        number: u64,
        [cursor, after, length]: [usize; 3],
    ) -> Option<usize> {
        let mask = read_of(step)?.mask.unwrap_or(u64::MAX);
        let masked = |number: u64| (number & mask).unbounded_shr(mask.trailing_zeros());
        let (Variable(index), result) = match step {
            Step::ByteTest(test) => {
                let (number, value) = (masked(number), self.get(test.value) as u64);
                let holds = match test.operator {
                    ByteOperator::Compare(relation) => relation.holds(number, value),
                    ByteOperator::And => number & value != 0,
                    ByteOperator::Xor => number != value,
                };
                return (holds != test.negated).then_some(cursor);
            }
            Step::ByteJump(jump) => {
                let distance = masked(number).checked_mul(jump.multiplier.into())?;
                let distance = distance.checked_next_multiple_of(if jump.align { 4 } else { 1 })?;
                let origin = match jump.from {
                    JumpStart::AfterNumber => after,
                    JumpStart::Beginning => 0,
                    JumpStart::End => length,
                };
                let target = origin as i128 + i128::from(distance) + i128::from(jump.post_offset);
                return usize::try_from(target).ok();
            }
            Step::ByteExtract(extract) => {
                let product = masked(number).wrapping_mul(extract.multiplier.into());
                (extract.into, product.checked_next_multiple_of(extract.align.into())?)
            }
            Step::ByteMath(math) => {
                (math.into, masked(calculate(number, math.operator, self.get(math.value) as u64)?))
            }
            _ => return None,
        };
        self.0[usize::from(index)] = result;
        Some(after)
    }
}

fn calculate(left: u64, operator: MathOperator, right: u64) -> Option<u64> {
    match operator {
        MathOperator::Add => left.checked_add(right),
        MathOperator::Subtract => left.checked_sub(right),
        MathOperator::Multiply => left.checked_mul(right),
        MathOperator::Divide => left.checked_div(right),
        MathOperator::ShiftLeft => left.checked_shl(right.try_into().ok()?),
        MathOperator::ShiftRight => left.checked_shr(right.try_into().ok()?),
    }
}

/// The number at the start of `bytes`, and how many bytes it takes.
pub(super) fn decode(
    bytes: &[u8],
    length: usize,
    encoding: NumberEncoding,
) -> Option<(u64, usize)> {
    let field = bytes.get(..length)?;
    let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    match encoding {
        NumberEncoding::BigEndian => Some((field.iter().fold(0, push), length)),
        NumberEncoding::LittleEndian | NumberEncoding::Dce => {
            Some((field.iter().rev().fold(0, push), length))
        }
        NumberEncoding::Text(base) => {
            let base = if base == 0 { 10 } else { base.into() };
            let text = if length == 0 { bytes } else { field };
            let blanks = text.len() - text.trim_ascii_start().len();
            let text = &text[blanks..];
            let digits = text.iter().take_while(|&&byte| char::from(byte).is_digit(base)).count();
            let number = u64::from_str_radix(str::from_utf8(&text[..digits]).ok()?, base).ok()?;
            Some((number, blanks + digits))
        }
    }
}

/// The bytes that spell `number`, if it fits.
pub(super) fn encode(number: u64, length: usize, encoding: NumberEncoding) -> Option<Vec<u8>> {
    let bytes = match encoding {
        NumberEncoding::BigEndian => {
            number.to_be_bytes().get(8_usize.checked_sub(length)?..)?.into()
        }
        NumberEncoding::LittleEndian | NumberEncoding::Dce => {
            number.to_le_bytes().get(..length)?.into()
        }
        NumberEncoding::Text(16) => format!("{number:0length$x}").into_bytes(),
        NumberEncoding::Text(8) => format!("{number:0length$o}").into_bytes(),
        NumberEncoding::Text(_) => format!("{number:0length$}").into_bytes(),
    };
    (decode(&bytes, length, encoding)?.0 == number).then_some(bytes)
}
