//! The arithmetic of the `byte_*` keywords.

use minke_rules::model::{
    ByteExtract, ByteJump, ByteMath, ByteOperator, ByteTest, JumpStart, MathOperator,
    NumberEncoding, NumberRead, Operand, Variable,
};

/// The values that `byte_extract` and `byte_math` have stored during one try of one rule.
#[derive(Debug, Default)]
pub(crate) struct Variables {
    values: [u64; Variable::LIMIT],
    pub(super) dce_is_big_endian: bool,
}

impl Variables {
    pub(super) fn unsigned(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Number(number) => number.cast_unsigned(),
            Operand::Variable(Variable(index)) => self.values[usize::from(index)],
        }
    }

    /// The operand as a distance, held to a range in which a few can be added safely.
    pub(super) fn distance(&self, operand: Operand) -> i64 {
        const FAR: i64 = 1 << 40;
        match operand {
            Operand::Number(number) => number.clamp(-FAR, FAR),
            Operand::Variable(_) => self.unsigned(operand).min(FAR as u64) as i64,
        }
    }

    /// The number, unmasked, and the position after it.
    fn read(&self, read: &NumberRead, bytes: &[u8], cursor: usize) -> Option<(u64, usize)> {
        let origin = if read.relative { cursor as i64 } else { 0 };
        let start = usize::try_from(origin + self.distance(read.offset)).ok()?;
        let length = usize::try_from(self.distance(read.length)).ok()?;
        let rest = bytes.get(start..)?;
        let field = rest.get(..length)?;
        let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        let (number, used) = match read.encoding {
            NumberEncoding::Text(base) if length == 0 => parse_text(rest, base)?,
            NumberEncoding::Text(base) => parse_text(field, base)?,
            _ if length > 8 => return None,
            NumberEncoding::BigEndian => (field.iter().fold(0, push), length),
            NumberEncoding::Dce if self.dce_is_big_endian => (field.iter().fold(0, push), length),
            NumberEncoding::LittleEndian | NumberEncoding::Dce => {
                (field.iter().rev().fold(0, push), length)
            }
        };
        Some((number, start + used))
    }

    pub(super) fn test(&self, test: &ByteTest, bytes: &[u8], cursor: usize) -> bool {
        self.read(&test.read, bytes, cursor).is_some_and(|(number, _)| {
            let (number, value) = (masked(number, &test.read), self.unsigned(test.value));
            let holds = match test.operator {
                ByteOperator::Compare(relation) => relation.holds(number, value),
                ByteOperator::And => number & value != 0,
                ByteOperator::Xor => number != value,
            };
            holds != test.negated
        })
    }

    /// Where the jump lands.
    pub(super) fn jump(&self, jump: &ByteJump, bytes: &[u8], cursor: usize) -> Option<usize> {
        let (number, after) = self.read(&jump.read, bytes, cursor)?;
        let distance = masked(number, &jump.read)
            .checked_mul(jump.multiplier.into())?
            .checked_next_multiple_of(if jump.align { 4 } else { 1 })?;
        let origin = match jump.from {
            JumpStart::AfterNumber => after,
            JumpStart::Beginning => 0,
            JumpStart::End => bytes.len(),
        };
        let target = origin as i128 + i128::from(distance) + i128::from(jump.post_offset);
        usize::try_from(target.max(0)).ok().filter(|&target| target <= bytes.len())
    }

    /// Stores the number, and gives the position after it.
    pub(super) fn extract(
        &mut self,
        extract: &ByteExtract,
        bytes: &[u8],
        cursor: usize,
    ) -> Option<usize> {
        let (number, after) = self.read(&extract.read, bytes, cursor)?;
        self.values[usize::from(extract.into.0)] = masked(number, &extract.read)
            .wrapping_mul(extract.multiplier.into())
            .checked_next_multiple_of(extract.align.into())?;
        Some(after)
    }

    /// Stores the result, and gives the position after the number.
    pub(super) fn calculate(
        &mut self,
        math: &ByteMath,
        bytes: &[u8],
        cursor: usize,
    ) -> Option<usize> {
        let (left, after) = self.read(&math.read, bytes, cursor)?;
        let right = self.unsigned(math.value);
        let shift = u32::try_from(right).unwrap_or(u32::MAX);
        let result = match math.operator {
            MathOperator::Add => left.wrapping_add(right),
            MathOperator::Subtract => left.wrapping_sub(right),
            MathOperator::Multiply => left.wrapping_mul(right),
            MathOperator::Divide => left.checked_div(right)?,
            MathOperator::ShiftLeft => left.unbounded_shl(shift),
            MathOperator::ShiftRight => left.unbounded_shr(shift),
        };
        self.values[usize::from(math.into.0)] = masked(result, &math.read);
        Some(after)
    }
}

fn masked(number: u64, read: &NumberRead) -> u64 {
    read.mask.map_or(number, |mask| (number & mask).unbounded_shr(mask.trailing_zeros()))
}

/// Reads a number as C's `strtoull` does, and says how many bytes it took.
fn parse_text(text: &[u8], base: u8) -> Option<(u64, usize)> {
    let mut at = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
    let negative = text.get(at) == Some(&b'-');
    at += usize::from(matches!(text.get(at), Some(b'-' | b'+')));
    let base = match (base, &text[at..]) {
        (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => {
            at += 2;
            16
        }
        (0, [b'0', ..]) => 8,
        (0, _) => 10,
        _ => u32::from(base),
    };
    let mut number: Option<u64> = None;
    for digit in text[at..].iter().map_while(|&byte| char::from(byte).to_digit(base)) {
        number = Some(number.unwrap_or(0).checked_mul(base.into())?.checked_add(digit.into())?);
        at += 1;
    }
    Some((if negative { number?.wrapping_neg() } else { number? }, at))
}

#[cfg(test)]
mod tests {
    use super::parse_text;

    #[test]
    fn text_is_read_as_strtoull_reads_it() {
        assert_eq!(parse_text(b" 42x", 10), Some((42, 3)));
        assert_eq!(parse_text(b"0x1F", 16), Some((31, 4)));
        assert_eq!(parse_text(b"0x1F", 0), Some((31, 4)));
        assert_eq!(parse_text(b"017", 0), Some((15, 3)));
        assert_eq!(parse_text(b"0xg", 16), Some((0, 1)));
        assert_eq!(parse_text(b"-1", 10), Some((u64::MAX, 2)));
        assert_eq!(parse_text(b"x1", 10), None);
        assert_eq!(parse_text(b"99999999999999999999999", 10), None);
    }
}
