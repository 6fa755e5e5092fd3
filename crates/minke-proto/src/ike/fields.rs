//! What IKE adds to the rule language.

use minke_rules::grammar::number;
use minke_rules::{FieldSyntax, FieldTest};

use super::names::ATTRIBUTES;
use super::packet::Attribute;
use crate::field::{NUMBER, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

fields! {
    block: block_of(ids::IKE);

    /// The initiator's security parameter index, as 16 hexadecimal digits.
    INITIATOR: ["ike.init_spi"], STICKY, ToServer, Head;
    /// The responder's security parameter index, as 16 hexadecimal digits.
    RESPONDER: ["ike.resp_spi"], STICKY, ToClient, Head;
    /// The type of the exchange.
    EXCHANGE: ["ike.exchtype"], NUMBER, Both, Head;
    /// Each vendor ID that a client sends in version 1, in hexadecimal.
    VENDOR: ["ike.vendor"], STICKY, ToServer, Head;
    /// Tests an attribute of the security association that the server chose, as in `alg_hash=2`.
    CHOSEN: ["ike.chosen_sa_attribute"], ATTRIBUTE, ToClient, Head;
    /// The public key exchange data of version 1.
    KEY_EXCHANGE: ["ike.key_exchange_payload"], STICKY, Both, Head;
    /// The length of the public key exchange data of version 1.
    KEY_EXCHANGE_LENGTH: ["ike.key_exchange_payload_length"], NUMBER, Both, Head;
    /// The nonce of version 1.
    NONCE: ["ike.nonce_payload"], STICKY, Both, Head;
    /// The length of the nonce of version 1.
    NONCE_LENGTH: ["ike.nonce_payload_length"], NUMBER, Both, Head;
}

events! {
    MalformedData = "malformed_data",
    NoEncryption = "no_encryption",
    WeakEncryption = "weak_crypto_enc",
    WeakRandomFunction = "weak_crypto_prf",
    WeakGroup = "weak_crypto_dh",
    WeakIntegrity = "weak_crypto_auth",
    NoGroup = "weak_crypto_no_dh",
    NoIntegrity = "weak_crypto_no_auth",
    InvalidProposal = "invalid_proposal",
    UnknownProposal = "unknown_proposal",
    PayloadExtraData = "payload_extra_data",
    MultipleServerProposal = "multiple_server_proposal",
}

const ATTRIBUTE: FieldSyntax = FieldSyntax::Custom {
    argument: "ATTRIBUTE=NUMBER",
    field: "ike.chosen_sa_attribute",
    parse: attribute,
};

fn attribute(text: &str) -> Result<FieldTest, String> {
    let (name, value) = text.split_once('=').ok_or("`=` is missing")?;
    let known = ATTRIBUTES.iter().find(|known| known.key == name.trim());
    let kind = known.ok_or_else(|| format!("there is no attribute `{}`", name.trim()))?.kind;
    let wanted = Attribute { kind, value: number(value, u32::MAX.into())? as u32 }.packed();
    Ok(FieldTest::number(move |chosen| chosen == wanted))
}
