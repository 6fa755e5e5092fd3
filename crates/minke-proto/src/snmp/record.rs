//! The `snmp` object of EVE records.

use minke_net::Direction;

use super::packet::{Details, Operation, Packet, Security};
use crate::messages::{MESSAGE_NOTE, Notation};
use crate::text::push_decimal;
use crate::{Record, Transaction};

const OPERATIONS: &[(u8, &str)] = &[
    (0, "get_request"),
    (1, "get_next_request"),
    (2, "response"),
    (3, "set_request"),
    (4, "trap_v1"),
    (5, "get_bulk_request"),
    (6, "inform_request"),
    (7, "trap_v2"),
    (8, "report"),
];
const ERRORS: &[(i64, &str)] =
    &[(1, "TooBig"), (2, "NoSuchName"), (3, "BadValue"), (4, "ReadOnly"), (5, "GenErr")];
const TRAPS: &[(i64, &str)] = &[
    (0, "coldStart"),
    (1, "warmStart"),
    (2, "linkDown"),
    (3, "linkUp"),
    (4, "authenticationFailure"),
    (5, "egpNeighborLoss"),
    (6, "enterpriseSpecific"),
];

pub(super) fn describe(transaction: &Transaction, direction: Direction, record: &mut dyn Record) {
    let Some(packet) = transaction.noted_text(MESSAGE_NOTE, direction).and_then(Packet::read)
    else {
        return;
    };
    record.open_object("snmp");
    record.number("version", packet.version.into());
    match &packet.operation {
        Some(operation) => describe_operation(operation, record),
        None => record.text("pdu_type", b"encrypted"),
    }
    match packet.security {
        Security::Community(community) => record.text("community", community),
        Security::User(user) => record.text("usm", user),
        Security::Unknown => {}
    }
    record.close();
}

fn describe_operation(operation: &Operation<'_>, record: &mut dyn Record) {
    let mut text = Vec::new();
    record.named("pdu_type", OPERATIONS, operation.kind);
    match operation.details() {
        Some(Details::Status(0)) | None => {}
        Some(Details::Status(error)) => record.named("error", ERRORS, error),
        Some(Details::Trap { enterprise, agent, kind }) => {
            record.named("trap_type", TRAPS, kind);
            record.text("trap_oid", dotted(enterprise, &mut text));
            record.display("trap_address", agent);
        }
    }
    if operation.variables().next().is_some() {
        record.open_array("vars");
        operation.variables().for_each(|name| record.text("", dotted(name, &mut text)));
        record.close();
    }
}

/// An object identifier in decimal. Its first number holds two arcs.
fn dotted<'a>(encoded: &[u8], text: &'a mut Vec<u8>) -> &'a [u8] {
    text.clear();
    for digits in encoded.split_inclusive(|byte| byte & 0x80 == 0) {
        let mut arc = digits.iter().fold(0u64, |arc, byte| arc << 7 | u64::from(byte & 0x7f));
        if text.is_empty() {
            let root = (arc / 40).min(2);
            push_decimal(text, root);
            arc -= 40 * root;
        }
        text.push(b'.');
        push_decimal(text, arc);
    }
    text
}
