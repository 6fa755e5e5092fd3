use minke_net::Direction;
use minke_rules::{FieldId, FieldKeyword, FieldSyntax, ProtocolId};

/// Every [`FieldId`] is below this.
pub const FIELD_LIMIT: usize = 4096;

/// Ids are dealt in blocks: the first to the fields of files, then one to each protocol.
pub(crate) const BLOCK_SIZE: u16 = 64;

/// Something that a parser extracts for rules: a buffer or a number.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Its id.
    pub id: FieldId,
    /// How rules name and test it.
    pub keyword: FieldKeyword,
    /// The directions in which it occurs.
    pub sides: Sides,
    /// The part of a message that carries it.
    pub stage: Stage,
}

/// The directions in which a field occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sides {
    /// In requests.
    ToServer,
    /// In responses.
    ToClient,
    /// In both.
    Both,
}

impl Sides {
    /// Whether `direction` is one of them.
    pub const fn contains(self, direction: Direction) -> bool {
        !matches!(
            (self, direction),
            (Self::ToServer, Direction::ToClient) | (Self::ToClient, Direction::ToServer)
        )
    }
}

/// How far one side of a transaction has come. A rule is tried once its latest field is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// HTTP's start line and headers, a TLS hello, a whole DNS message.
    Head,
    /// An HTTP body, a TLS certificate chain.
    Body,
    /// The end of a file, when its size and digests are known.
    End,
}

/// A set of fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldSet([u64; FIELD_LIMIT / 64]);

impl Default for FieldSet {
    fn default() -> Self {
        Self([0; _])
    }
}

impl FieldSet {
    /// Every field.
    pub fn all() -> Self {
        Self([u64::MAX; _])
    }

    /// Adds a field.
    pub fn insert(&mut self, field: FieldId) {
        self.0[usize::from(field.0 / 64)] |= 1 << (field.0 % 64);
    }

    /// Whether it holds a field.
    pub fn contains(&self, field: FieldId) -> bool {
        self.0[usize::from(field.0 / 64)] >> (field.0 % 64) & 1 != 0
    }
}

impl FromIterator<FieldId> for FieldSet {
    fn from_iter<I: IntoIterator<Item = FieldId>>(fields: I) -> Self {
        let mut set = Self::default();
        fields.into_iter().for_each(|field| set.insert(field));
        set
    }
}

pub(crate) const fn block_of(protocol: ProtocolId) -> u16 {
    protocol.0 as u16 + 1
}

pub(crate) const fn field_id(block: u16, index: u16) -> FieldId {
    let id = block * BLOCK_SIZE + index;
    assert!(index < BLOCK_SIZE && (id as usize) < FIELD_LIMIT, "out of field ids");
    FieldId(id)
}

/// A field that another module declares in `table`, for a protocol that fills it too.
pub(crate) const fn shared(table: &[Field], id: FieldId) -> Field {
    table[(id.0 % BLOCK_SIZE) as usize]
}

pub(crate) const fn joined_length(tables: &[&[Field]]) -> usize {
    match tables {
        [first, rest @ ..] => first.len() + joined_length(rest),
        [] => 0,
    }
}

pub(crate) const fn joined<const N: usize>(mut tables: &[&[Field]]) -> [Field; N] {
    let keyword = FieldKeyword { names: &[], syntax: STICKY, help: "" };
    let mut all = [Field { id: FieldId(0), keyword, sides: Sides::Both, stage: Stage::Head }; N];
    let mut rest: &mut [Field] = &mut all;
    while let [table, later @ ..] = tables {
        let (front, back) = rest.split_at_mut(table.len());
        front.copy_from_slice(table);
        (rest, tables) = (back, later);
    }
    all
}

/// The syntax of a buffer that has only a sticky keyword.
pub(crate) const STICKY: FieldSyntax = FieldSyntax::Buffer { modifiers: &[], pcre_flag: None };

/// The syntax of a buffer that also has content modifiers and a `pcre` flag.
pub(crate) const fn modified(modifiers: &'static [&'static str], flag: char) -> FieldSyntax {
    FieldSyntax::Buffer { modifiers, pcre_flag: Some(flag) }
}

/// The syntax of a number without named values.
pub(crate) const NUMBER: FieldSyntax = FieldSyntax::Number { names: &[] };

/// The syntax of a frame, whose name starts with its protocol's.
pub(crate) const FRAME: FieldSyntax = FieldSyntax::Frame;

/// Declares a constant [`FieldId`] for each field, and their table `FIELDS`. A field's doc comment,
/// of one line, is its help on the reference page. `shares` lists tables of other modules' fields.
macro_rules! fields {
    (
        block: $block:expr;
        $(shares: $($shared:expr),+;)?
        $(#[doc = $help:literal] $id:ident: $names:expr, $syntax:expr, $sides:ident, $stage:ident;)*
    ) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position {
            $($id),*
        }

        $(
            #[doc = $help]
            pub(crate) const $id: minke_rules::FieldId =
                $crate::field::field_id($block, Position::$id as u16);
        )*

        const OWN_FIELDS: &[$crate::Field] = &[
            $($crate::Field {
                id: $id,
                keyword: minke_rules::FieldKeyword {
                    names: &$names,
                    syntax: $syntax,
                    help: $help.trim_ascii(),
                },
                sides: $crate::Sides::$sides,
                stage: $crate::Stage::$stage,
            },)*
        ];

        pub(crate) const FIELDS: &[$crate::Field] = &{
            const TABLES: &[&[$crate::Field]] = &[OWN_FIELDS, $($($shared,)+)?];
            $crate::field::joined::<{ $crate::field::joined_length(TABLES) }>(TABLES)
        };
    };
}
pub(crate) use fields;
