//! The list of protocols, and the lookups that it answers.

use minke_net::Direction;
use minke_rules::{FieldId, FieldWord, ProtocolId, ProtocolWord, Vocabulary};

use crate::field::{BLOCK_SIZE, block_of};
use crate::{Describe, Field, Protocol, Record, Transaction};

macro_rules! register {
    ($($id:ident: $module:ident,)*) => {
        /// The id of each protocol.
        pub mod ids {
            use minke_rules::ProtocolId;

            #[allow(non_camel_case_types)]
            enum Position {
                $($module),*
            }

            $(
                #[doc = concat!("`", stringify!($module), "`.")]
                pub const $id: ProtocolId = ProtocolId(Position::$module as u8);
            )*
        }

        static PROTOCOLS: &[Protocol] = &[$(crate::$module::PROTOCOL),*];
    };
}

// Protocols are probed in this order, so those with the plainest signatures come first.
register! {
    HTTP: http,
    TLS: tls,
    DNS: dns,
}

/// Every protocol, indexed by its id.
pub fn protocols() -> &'static [Protocol] {
    PROTOCOLS
}

/// The protocol with an id from this crate.
pub fn protocol(id: ProtocolId) -> &'static Protocol {
    &PROTOCOLS[usize::from(id.0)]
}

/// The protocol with this name or spelling.
pub fn protocol_named(name: &str) -> Option<&'static Protocol> {
    PROTOCOLS.iter().find(|protocol| protocol.names.contains(&name))
}

/// The field with an id from this crate.
pub fn field(id: FieldId) -> &'static Field {
    let table = match usize::from(id.0 / BLOCK_SIZE).checked_sub(1) {
        Some(owner) => PROTOCOLS[owner].fields,
        None => crate::file::FIELDS,
    };
    &table[usize::from(id.0 % BLOCK_SIZE)]
}

/// The words that the protocols add to the rule language.
pub fn vocabulary() -> Vocabulary {
    let owned = PROTOCOLS.iter().flat_map(|protocol| {
        protocol.fields.iter().filter(|field| field.id.0 / BLOCK_SIZE == block_of(protocol.id))
    });
    Vocabulary {
        protocols: PROTOCOLS
            .iter()
            .map(|&Protocol { id, names, events, .. }| ProtocolWord { id, names, events })
            .collect(),
        fields: owned
            .chain(crate::file::FIELDS)
            .map(|&Field { id, keyword, .. }| FieldWord { id, keyword })
            .collect(),
    }
}

/// Gives `sink` the event type, direction and content of each log record of a finished transaction.
pub fn records(
    transaction: &Transaction,
    mut sink: impl FnMut(&'static str, Direction, Describe<'_>),
) {
    (protocol(transaction.protocol).records)(transaction, &mut sink);
}

/// Writes the protocol's top-level keys of an alert raised in `direction`.
pub fn describe_for_alert(
    transaction: &Transaction,
    direction: Direction,
    record: &mut dyn Record,
) {
    (protocol(transaction.protocol).describe_for_alert)(transaction, direction, record);
}
