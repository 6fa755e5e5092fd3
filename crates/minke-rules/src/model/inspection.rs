use std::sync::Arc;

use super::{Comparison, Located, Lookup, Relation, Side, Span, Transform};
use crate::FieldId;

/// Steps that move one cursor through one buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inspection {
    /// The bytes to search.
    pub buffer: Buffer,
    /// Changes made to them first, in order.
    pub transforms: Vec<Transform>,
    /// The steps; never empty.
    pub steps: Vec<Located<Step>>,
    /// The keyword that chose the buffer; empty for a payload that none chose.
    pub span: Span,
}

/// The bytes that an [`Inspection`] searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    /// The packet's payload, or the reassembled stream.
    Payload,
    /// A header of the packet.
    Header(PacketHeader),
    /// A buffer that a protocol parser fills.
    Field(FieldId),
    /// Such a buffer in the request, even while the response is being judged.
    Request(FieldId),
    /// `ip.src` and `ip.dst`: an address, in 4 or 16 bytes.
    Address(Side),
}

/// The headers that rules can search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PacketHeader {
    /// `ipv4.hdr`.
    Ipv4,
    /// `ipv6.hdr`.
    Ipv6,
    /// `tcp.hdr`.
    Tcp,
    /// `udp.hdr`.
    Udp,
    /// `icmpv4.hdr`.
    Icmpv4,
    /// `icmpv6.hdr`.
    Icmpv6,
}

/// One step of an [`Inspection`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// `content`, with its modifiers.
    Content(Content),
    /// `pcre`.
    Regex(Regex),
    /// `bsize` and `urilen`.
    Size(Comparison),
    /// `isdataat`.
    IsDataAt {
        /// From the start, the index at which a byte must be; from the cursor, the bytes left.
        index: Operand,
        /// Whether the index counts from the cursor.
        relative: bool,
        /// Whether there must be no byte.
        negated: bool,
    },
    /// `byte_test`.
    ByteTest(ByteTest),
    /// `byte_jump`.
    ByteJump(ByteJump),
    /// `byte_extract`.
    ByteExtract(ByteExtract),
    /// `byte_math`.
    ByteMath(ByteMath),
    /// `base64_decode`, with the steps that follow its `base64_data`.
    Base64(Base64),
    /// A test of how many bytes follow the cursor.
    Remaining(Relation, Operand),
    /// `dataset`, `datarep` and lists of digests, on the whole buffer.
    Lookup(Lookup),
    /// `absent`: the buffer is not there. With `or_else`, the other steps may match instead.
    Absent {
        /// Whether a buffer that is there can match too.
        or_else: bool,
    },
    /// `entropy`.
    Entropy(Entropy),
    /// `asn1`.
    Asn1(Asn1),
    /// `ber_data`: moves the cursor to the content of the element with this identifier.
    BerData(u8),
    /// `ber_skip`: moves the cursor past an element.
    BerSkip {
        /// The element's first byte.
        identifier: u8,
        /// Whether another element may be there instead, and is then left alone.
        optional: bool,
    },
    /// `ftpbounce`: the `PORT` argument at the cursor names another host than the sender.
    FtpBounce,
}

/// `entropy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entropy {
    /// Where the bytes start.
    pub offset: u32,
    /// How many there are, or `None` for all that follow.
    pub length: Option<u32>,
    /// A test of their Shannon entropy, in [`Entropy::UNITS`] for each bit.
    pub value: Comparison,
}

impl Entropy {
    /// The precision of the test.
    pub const UNITS: f64 = 1e6;
}

/// `asn1`: matches if an element has any of the faults that are asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Asn1 {
    /// A bit string leaves more bits unused than it has.
    pub bitstring_overflow: bool,
    /// A real number in decimal is longer than 256 bytes.
    pub double_overflow: bool,
    /// An element is longer than this.
    pub oversize_length: Option<u32>,
    /// Where the first element starts.
    pub offset: i32,
    /// Whether `offset` counts from the cursor.
    pub relative: bool,
}

/// A value that `byte_extract` or `byte_math` stores, numbered from 0 within its rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable(pub u8);

impl Variable {
    /// The most that one rule can have.
    pub const LIMIT: usize = 16;
}

/// A number in a rule, or a variable in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A number. Those past `i64::MAX`, which only `byte_test` takes, keep their bits.
    Number(i64),
    /// A variable.
    Variable(Variable),
}

/// A search for a literal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    /// The literal; never empty.
    pub bytes: Box<[u8]>,
    /// `nocase`.
    pub caseless: bool,
    /// Whether it must be absent.
    pub negated: bool,
    /// True for `distance` and `within`, which count from the cursor.
    pub relative: bool,
    /// `offset` or `distance`: the bytes skipped before the search.
    pub skip: Option<Operand>,
    /// `depth` or `within`: the bytes searched after `skip`. `startswith` is the literal's length.
    pub reach: Option<Operand>,
    /// `endswith`.
    pub at_end: bool,
    /// `fast_pattern`: the range of `bytes` that the author thinks rarest.
    pub fast_pattern: Option<(u32, u32)>,
}

/// A search for a regular expression, in PCRE's syntax.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Regex {
    /// The text between the slashes.
    pub pattern: Box<str>,
    /// `i`.
    pub caseless: bool,
    /// `s`.
    pub dot_all: bool,
    /// `m`.
    pub multi_line: bool,
    /// `x`.
    pub extended: bool,
    /// `A`.
    pub anchored: bool,
    /// `E`.
    pub dollar_end_only: bool,
    /// `G`.
    pub ungreedy: bool,
    /// `R`.
    pub relative: bool,
    /// Whether it must not match.
    pub negated: bool,
    /// The steps that one search may backtrack, unless the usual number.
    pub step_limit: Option<u32>,
    /// Where the text of its groups is stored.
    pub captures: Box<[Capture]>,
}

/// A group of a regex whose text a match stores.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Capture {
    /// The group's name, or `None` if it is the one at this capture's own place in the list.
    pub group: Option<Box<str>>,
    /// Where the text goes.
    pub into: TextVariable,
}

/// A named text that a rule stores.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TextVariable {
    /// Its name.
    pub name: Arc<str>,
    /// Whether it lasts for the flow, and not only for the packet.
    pub lasts: bool,
}

/// Where and how the `byte_*` keywords read a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberRead {
    /// How many bytes. For text, 0 reads as many digits as there are.
    pub length: Operand,
    /// Where they start.
    pub offset: Operand,
    /// Whether `offset` counts from the cursor.
    pub relative: bool,
    /// How they spell the number.
    pub encoding: NumberEncoding,
    /// `bitmask`: applied to the number, which is then shifted past the mask's trailing zeros.
    pub mask: Option<u64>,
}

/// How bytes spell a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberEncoding {
    /// Binary, most significant byte first.
    BigEndian,
    /// Binary, least significant byte first.
    LittleEndian,
    /// Binary, in the order that the DCERPC header declares.
    Dce,
    /// Digits in this base; base 0 follows the prefix, as C's `strtoul` does.
    Text(u8),
}

/// `byte_test`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteTest {
    /// The number tested.
    pub read: NumberRead,
    /// The test.
    pub operator: ByteOperator,
    /// Whether the test must fail.
    pub negated: bool,
    /// The right side of the test.
    pub value: Operand,
}

/// The tests of `byte_test`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOperator {
    /// An order.
    Compare(Relation),
    /// `&`: the numbers share a bit.
    And,
    /// `^`: the numbers differ in a bit.
    Xor,
}

/// `byte_jump`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteJump {
    /// The distance.
    pub read: NumberRead,
    /// `multiplier`; 1 if there is none.
    pub multiplier: u32,
    /// `align`: round the distance up to a multiple of four.
    pub align: bool,
    /// Where the jump starts.
    pub from: JumpStart,
    /// `post_offset`.
    pub post_offset: i32,
}

/// Where a `byte_jump` starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JumpStart {
    /// After the bytes that were read.
    AfterNumber,
    /// `from_beginning`.
    Beginning,
    /// `from_end`.
    End,
}

/// `byte_extract`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteExtract {
    /// The number.
    pub read: NumberRead,
    /// `multiplier`; 1 if there is none.
    pub multiplier: u32,
    /// `align`: round up to a multiple of this; 1 if there is none.
    pub align: u8,
    /// Where the result goes.
    pub into: Variable,
}

/// `byte_math`. Its mask applies to the result, not to the number read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteMath {
    /// The left side.
    pub read: NumberRead,
    /// The operation.
    pub operator: MathOperator,
    /// The right side.
    pub value: Operand,
    /// Where the result goes.
    pub into: Variable,
}

/// The operations of `byte_math`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathOperator {
    /// `+`.
    Add,
    /// `-`.
    Subtract,
    /// `*`.
    Multiply,
    /// `/`.
    Divide,
    /// `<<`.
    ShiftLeft,
    /// `>>`.
    ShiftRight,
}

/// `base64_decode` and `base64_data`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Base64 {
    /// How many bytes to decode, or `None` for all that follow.
    pub length: Option<u32>,
    /// Where they start.
    pub offset: u32,
    /// Whether `offset` counts from the cursor.
    pub relative: bool,
    /// The steps that search the decoded bytes.
    pub steps: Vec<Located<Step>>,
}
