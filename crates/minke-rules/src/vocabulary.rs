//! The words that application protocols add to the rule language. Each protocol declares its own,
//! beside its parser, and the rule reader is handed the lot.

/// An application protocol. Ids are small and dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProtocolId(pub u8);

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
}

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
    /// Its name in rule headers, then its other spellings.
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
}
