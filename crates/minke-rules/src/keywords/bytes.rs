//! `isdataat` and the `byte_*` keywords.

use super::Keyword;
use crate::Dialect;
use crate::diagnostic::{Fault, Parsed, Quoted, refuse};
use crate::draft::Draft;
use crate::model::{
    ByteExtract, ByteJump, ByteMath, ByteOperator, ByteTest, JumpStart, MathOperator,
    NumberEncoding, NumberRead, Operand, Relation, Step,
};
use crate::values::{
    RELATIONS, arguments, c_number, choose, find, first_word, negation, number, required, set_once,
};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["isdataat"],
        argument: "[!]POSITION[,relative]",
        help: "Tests that there is a byte at an index, or with `relative`, that so many bytes follow the cursor.",
        parse: isdataat,
    },
    Keyword {
        names: &["byte_test"],
        argument: "BYTES,[!]OPERATOR,VALUE,OFFSET[,relative][,big|little][,string[,hex|dec|oct]][,bitmask MASK]",
        help: "Reads a number and compares it with a value.",
        parse: byte_test,
    },
    Keyword {
        names: &["byte_jump"],
        argument: "BYTES,OFFSET[,relative][,big|little][,string[,hex|dec|oct]][,multiplier N][,align][,from_beginning|from_end][,post_offset N][,bitmask MASK]",
        help: "Reads a number and moves the cursor that far.",
        parse: byte_jump,
    },
    Keyword {
        names: &["byte_extract"],
        argument: "BYTES,OFFSET,NAME[,relative][,big|little][,string[,hex|dec|oct]][,multiplier N][,align 2|4][,bitmask MASK]",
        help: "Reads a number and stores it for later options.",
        parse: byte_extract,
    },
    Keyword {
        names: &["byte_math"],
        argument: "bytes N,offset N,oper OPERATOR,rvalue VALUE,result NAME[,relative][,endian big|little][,string hex|dec|oct][,bitmask MASK]",
        help: "Reads a number, calculates with it and stores the result.",
        parse: byte_math,
    },
];

const BASES: &[(&str, u8)] = &[("dec", 10), ("hex", 16), ("oct", 8)];
const ORDERS: &[(&str, NumberEncoding)] = &[
    ("big", NumberEncoding::BigEndian),
    ("little", NumberEncoding::LittleEndian),
    ("dce", NumberEncoding::Dce),
];

/// The most digits that a 64-bit number has, in octal with its leading zero.
const DIGIT_LIMIT: i64 = 23;

/// The arguments that all the `byte_*` keywords share.
#[derive(Default)]
struct Format {
    relative: bool,
    order: Option<NumberEncoding>,
    text: bool,
    base: Option<u8>,
    mask: Option<u64>,
}

impl Format {
    fn add(&mut self, argument: &str) -> Parsed {
        let (word, value) = first_word(argument);
        match (&*word.to_ascii_lowercase(), value) {
            ("relative", "") => self.relative = true,
            ("big" | "little", "") => set_once(&mut self.order, choose(word, ORDERS)?, "endian")?,
            ("endian", _) => set_once(&mut self.order, choose(value, ORDERS)?, "endian")?,
            ("dec" | "hex" | "oct", "") => set_once(&mut self.base, choose(word, BASES)?, "base")?,
            ("string", "") => self.text = true,
            ("string", _) => (self.text, self.base) = (true, Some(choose(value, BASES)?)),
            ("bitmask", _) => set_once(&mut self.mask, c_number(value, 1..=u64::MAX)?, "bitmask")?,
            ("dce", "") => set_once(&mut self.order, NumberEncoding::Dce, "endian")?,
            _ => refuse!("{} is not an argument of this keyword", Quoted(argument)),
        }
        Ok(())
    }

    fn read(self, draft: &Draft<'_>, length: &str, offset: &str, base: u8) -> Parsed<NumberRead> {
        let base = if draft.dialect == Dialect::Snort3 { 10 } else { base };
        let (encoding, most) = match (self.text, self.base) {
            (true, given) => (NumberEncoding::Text(given.unwrap_or(base)), DIGIT_LIMIT),
            (false, None) => (self.order.unwrap_or(NumberEncoding::BigEndian), 8),
            (false, Some(_)) => refuse!("`hex`, `dec` and `oct` need `string`"),
        };
        let offsets = i32::MIN.into()..=i32::MAX.into();
        Ok(NumberRead {
            length: draft.searches.operand(length, |text| c_number(text, 0..=most))?,
            offset: draft.searches.operand(offset, |text| c_number(text, offsets.clone()))?,
            relative: self.relative,
            encoding,
            mask: self.mask,
        })
    }
}

/// Splits off the arguments that are known by their position.
fn leading<'a, const N: usize>(
    text: &'a str,
    names: [&str; N],
) -> Parsed<([&'a str; N], impl Iterator<Item = &'a str>)> {
    let mut rest = arguments(text);
    let mut values = [""; N];
    for (value, name) in values.iter_mut().zip(names) {
        *value = rest.next().ok_or_else(|| Fault::new(format!("the {name} is missing")))?;
    }
    Ok((values, rest.filter(|argument| !argument.is_empty())))
}

/// A 64-bit value. One past `i64::MAX` keeps its bits.
fn value(draft: &Draft<'_>, text: &str) -> Parsed<Operand> {
    let range = i64::MIN.into()..=u64::MAX.into();
    draft.searches.operand(text, |text| Ok(c_number::<i128>(text, range.clone())? as i64))
}

fn isdataat(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (negated, text) = negation(text);
    let ([index], rest) = leading(text, ["position"])?;
    let index = draft.searches.operand(index, |text| number(text, 0..=u32::MAX.into()))?;
    let mut relative = false;
    for argument in rest {
        relative |= choose(argument, &[("relative", true), ("rawbytes", false)])?;
    }
    // From the cursor, Suricata counts the bytes that are left, and Snort 3 gives an index.
    draft.search(match index {
        _ if !relative || draft.dialect != Dialect::Snort3 => {
            Step::IsDataAt { index, relative, negated }
        }
        Operand::Number(last) => {
            Step::IsDataAt { index: Operand::Number(last + 1), relative, negated }
        }
        _ if negated => Step::Remaining(Relation::LessOrEqual, index),
        _ => Step::Remaining(Relation::Greater, index),
    })
}

fn byte_test(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let ([length, operator, operand, offset], mut rest) =
        leading(text, ["number of bytes", "operator", "value", "offset"])?;
    let (negated, sign) = negation(operator);
    let operator = match (sign, find(sign, RELATIONS)) {
        ("&", _) => ByteOperator::And,
        ("^", _) => ByteOperator::Xor,
        ("", _) if negated => ByteOperator::Compare(Relation::Equal),
        (_, Some(relation)) => ByteOperator::Compare(relation),
        _ => return Err(Fault::expected("one of `<`, `<=`, `=`, `>=`, `>`, `&`, `^`", operator)),
    };
    let mut format = Format::default();
    rest.try_for_each(|argument| format.add(argument))?;
    let read = format.read(draft, length, offset, 0)?;
    draft.search(Step::ByteTest(ByteTest {
        read,
        operator,
        negated,
        value: value(draft, operand)?,
    }))
}

fn byte_jump(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let ([length, offset], rest) = leading(text, ["number of bytes", "offset"])?;
    let mut format = Format::default();
    let (mut multiplier, mut align, mut from, mut post_offset) = (1, false, None, 0);
    for argument in rest {
        match first_word(argument) {
            ("multiplier", factor) => multiplier = c_number(factor, 1..=0xffff)?,
            ("align", "") => align = true,
            ("from_beginning", "") => set_once(&mut from, JumpStart::Beginning, "from_*")?,
            ("from_end", "") => set_once(&mut from, JumpStart::End, "from_*")?,
            ("post_offset", shift) => post_offset = c_number(shift, i32::MIN..=i32::MAX)?,
            _ => format.add(argument)?,
        }
    }
    let read = format.read(draft, length, offset, 0)?;
    let from = from.unwrap_or(JumpStart::AfterNumber);
    draft.search(Step::ByteJump(ByteJump { read, multiplier, align, from, post_offset }))
}

fn byte_extract(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let ([length, offset, name], rest) = leading(text, ["number of bytes", "offset", "name"])?;
    let (mut format, mut multiplier, mut align) = (Format::default(), 1, 1);
    for argument in rest {
        match first_word(argument) {
            ("multiplier", factor) => multiplier = number(factor, 1..=0xffff)?,
            ("align", size) => align = choose(size, &[("2", 2), ("4", 4)])?,
            _ => format.add(argument)?,
        }
    }
    let read = format.read(draft, length, offset, 10)?;
    let into = draft.searches.define(name)?;
    draft.search(Step::ByteExtract(ByteExtract { read, multiplier, align, into }))
}

fn byte_math(draft: &mut Draft<'_>, text: &str) -> Parsed {
    const OPERATORS: &[(&str, MathOperator)] = &[
        ("+", MathOperator::Add),
        ("-", MathOperator::Subtract),
        ("*", MathOperator::Multiply),
        ("/", MathOperator::Divide),
        ("<<", MathOperator::ShiftLeft),
        (">>", MathOperator::ShiftRight),
    ];
    let mut format = Format::default();
    let [mut length, mut offset, mut operator, mut operand, mut name] = [None; 5];
    for argument in arguments(text) {
        match first_word(argument) {
            (key @ "bytes", text) => set_once(&mut length, text, key)?,
            (key @ "offset", text) => set_once(&mut offset, text, key)?,
            (key @ "oper", text) => set_once(&mut operator, text, key)?,
            (key @ "rvalue", text) => set_once(&mut operand, text, key)?,
            (key @ "result", text) => set_once(&mut name, text, key)?,
            _ => format.add(argument)?,
        }
    }
    let read = format.read(draft, required(length, "bytes")?, required(offset, "offset")?, 10)?;
    let operator = choose(required(operator, "oper")?, OPERATORS)?;
    let operand = required(operand, "rvalue")?;
    let value = draft.searches.operand(operand, |text| number(text, 0..=u32::MAX.into()))?;
    if (operator, value) == (MathOperator::Divide, Operand::Number(0)) {
        refuse!("this divides by zero");
    }
    let into = draft.searches.define(required(name, "result")?)?;
    draft.search(Step::ByteMath(ByteMath { read, operator, value, into }))
}
