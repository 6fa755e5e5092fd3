use minke_net::Direction;
use minke_rules::{FieldId, FieldKeyword};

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
}
