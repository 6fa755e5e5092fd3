//! The words that application protocols add to the rule language. Each protocol declares its own,
//! beside its parser, and the rule reader is handed the lot.

use std::fmt;
use std::sync::Arc;

/// An application protocol. Ids are small and dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProtocolId(pub u8);

/// A set of protocols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProtocolSet(u64);

impl ProtocolSet {
    /// Every protocol.
    pub const ALL: Self = Self(u64::MAX);

    /// Adds a protocol.
    pub fn insert(&mut self, protocol: ProtocolId) {
        self.0 |= 1 << protocol.0;
    }

    /// Takes a protocol out.
    pub fn remove(&mut self, protocol: ProtocolId) {
        self.0 &= !(1 << protocol.0);
    }

    /// Whether it holds a protocol.
    pub const fn contains(self, protocol: ProtocolId) -> bool {
        self.0 >> protocol.0 & 1 != 0
    }

    /// Whether it holds none.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The protocols of both sets.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<ProtocolId> for ProtocolSet {
    fn from_iter<I: IntoIterator<Item = ProtocolId>>(protocols: I) -> Self {
        let mut set = Self::default();
        protocols.into_iter().for_each(|protocol| set.insert(protocol));
        set
    }
}

/// Something that a protocol parser extracts: a buffer or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(pub u16);

/// How rules name and test a field.
#[derive(Clone, Copy, Debug)]
pub struct FieldKeyword {
    /// The keyword, then its other spellings.
    pub names: &'static [&'static str],
    /// What follows the keyword.
    pub syntax: FieldSyntax,
    /// One sentence for the reference page.
    pub help: &'static str,
}

/// The ways in which a keyword tests its field.
#[derive(Clone, Copy, Debug)]
pub enum FieldSyntax {
    /// A sticky buffer, as in `http.uri; content:"/a";`.
    Buffer {
        /// Old spellings that move the content before them into this buffer, such as `http_uri`.
        modifiers: &'static [&'static str],
        /// The `pcre` flag that selects this buffer.
        pcre_flag: Option<char>,
    },
    /// A comparison with a number, as in `dns.opcode:!0;` or `tls.version:1.2;`.
    Number {
        /// Words that stand for values, tried before the text is read as a number.
        names: &'static [(&'static str, u64)],
    },
    /// A search of another field's buffer for the argument, as in `tls.subject:!"CN=a";`.
    Contains {
        /// The name of the buffer to search.
        buffer: &'static str,
        /// Whether case is ignored.
        caseless: bool,
    },
    /// A test with a grammar of its own, as in `dcerpc.opnum:1,5-9;`.
    Custom {
        /// The form of the value, for the reference page and for messages.
        argument: &'static str,
        /// The name of the field whose values are tested, which may be this one.
        field: &'static str,
        /// Reads the value, or says what is wrong with it.
        parse: fn(&str) -> Result<FieldTest, String>,
    },
    /// A file that lists digests of this many bytes, as in `filemd5:known.md5;`.
    Digests(usize),
    /// A stretch of the stream, which `frame:PROTOCOL.NAME;` makes the sticky buffer.
    Frame,
    /// None: only other keywords reach it.
    Internal,
}

/// What a [`FieldSyntax::Custom`] keyword asks of a field. Any one of its values may pass.
#[derive(Clone)]
pub enum FieldTest {
    /// A test of a number.
    Number(Arc<dyn Fn(u64) -> bool + Send + Sync>),
    /// A test of a buffer.
    Bytes(Arc<BytesTest>),
}

type BytesTest = dyn Fn(&[u8]) -> bool + Send + Sync;

impl FieldTest {
    /// A test of a number.
    pub fn number(test: impl Fn(u64) -> bool + Send + Sync + 'static) -> Self {
        Self::Number(Arc::new(test))
    }

    /// A test of a buffer.
    pub fn bytes(test: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> Self {
        Self::Bytes(Arc::new(test))
    }
}

impl fmt::Debug for FieldTest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("FieldTest")
    }
}

/// Code cannot be compared, so a test equals only its clones.
impl PartialEq for FieldTest {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => Arc::ptr_eq(left, right),
            (Self::Bytes(left), Self::Bytes(right)) => Arc::ptr_eq(left, right),
            _ => false,
        }
    }
}

impl Eq for FieldTest {}

/// A field, as the rule reader knows it.
#[derive(Clone, Copy, Debug)]
pub struct FieldWord {
    /// The id that rules will carry.
    pub id: FieldId,
    /// Its keyword.
    pub keyword: FieldKeyword,
}

/// A protocol, as the rule reader knows it.
#[derive(Clone, Copy, Debug)]
pub struct ProtocolWord {
    /// The id that rules will carry.
    pub id: ProtocolId,
    /// Its name in rule headers, then other names that cover it, as `http` covers `http2`.
    pub names: &'static [&'static str],
    /// The anomalies that its parser reports, for `app-layer-event`.
    pub events: &'static [&'static str],
}

/// All application protocols and their fields.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The protocols.
    pub protocols: Vec<ProtocolWord>,
    /// The fields of all protocols.
    pub fields: Vec<FieldWord>,
    /// What can be wrong with a packet, such as `decoder.ipv4.trunc_pkt` or `stream.rst_invalid_ack`.
    pub packet_events: Vec<String>,
    /// Such names that minke never raises, each with the reason.
    pub unreachable_events: &'static [(&'static str, &'static str)],
}
