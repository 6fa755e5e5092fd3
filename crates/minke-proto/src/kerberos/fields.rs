//! What Kerberos adds to the rule language.

use minke_rules::grammar::{arguments, negation, unquoted};
use minke_rules::{FieldSyntax, FieldTest};

use super::names::{ENCRYPTIONS, is_weak};
use crate::field::{NUMBER, STICKY, block_of, fields};
use crate::ids;
use crate::protocol::events;

const MESSAGE_SYNTAX: FieldSyntax = FieldSyntax::Number {
    names: &[("AS_REQ", 10), ("AS_REP", 11), ("TGS_REQ", 12), ("TGS_REP", 13), ("ERROR", 30)],
};

const ENCRYPTION_SYNTAX: FieldSyntax = FieldSyntax::Custom {
    argument: "[!]weak | [!]TYPE,...",
    field: "krb5.ticket_encryption",
    parse: encryption_test,
};

fields! {
    block: block_of(ids::KERBEROS);

    /// The type of a message: 10 to 13 for AS-REQ, AS-REP, TGS-REQ and TGS-REP, 30 for an error.
    MESSAGE_TYPE: ["krb5_msg_type", "krb5.msg_type"], MESSAGE_SYNTAX, Both, Head;
    /// The code of an error message.
    ERROR_CODE: ["krb5_err_code", "krb5.err_code"], NUMBER, Both, Head;
    /// Each component of the client's name, in a reply or an error.
    CLIENT_NAME: ["krb5.cname", "krb5_cname"], STICKY, ToClient, Head;
    /// Each component of the service's name, in a reply or an error.
    SERVICE_NAME: ["krb5.sname", "krb5_sname"], STICKY, ToClient, Head;
    /// How the ticket in a reply is encrypted: `weak`, or types by name or number.
    TICKET_ENCRYPTION: ["krb5.ticket_encryption"], ENCRYPTION_SYNTAX, ToClient, Head;
}

events! {
    MalformedData = "malformed_data",
    WeakEncryption = "weak_encryption",
}

fn encryption_test(text: &str) -> Result<FieldTest, String> {
    let text = unquoted(text);
    if let (negated, "weak") = negation(text) {
        return Ok(FieldTest::number(move |encryption| is_weak(encryption) != negated));
    }
    let mut listed = Vec::new();
    for word in arguments(text) {
        let (negated, name) = negation(word);
        let named = ENCRYPTIONS.iter().find(|(_, known)| known.eq_ignore_ascii_case(name));
        // Types are signed, and are kept as their 32 bits.
        let number = named.map(|&(number, _)| number).or(name.parse().ok().map(i32::cast_unsigned));
        listed.push((
            u64::from(number.ok_or_else(|| format!("`{name}` is no encryption type"))?),
            negated,
        ));
    }
    Ok(FieldTest::number(move |encryption| {
        listed.iter().any(|&(number, negated)| (number == encryption) != negated)
    }))
}
