//! The `dhcp` object of EVE records, in its basic form.

use minke_net::Direction;

use super::packet::{CLIENT_ID, HOST_NAME, MESSAGE_TYPE, Packet, RENEWAL_TIME};
use crate::messages::{MESSAGE_NOTE, Notation, record_each_message};
use crate::protocol::RecordSink;
use crate::{Record, Transaction};

const ACKNOWLEDGEMENT: u8 = 5;
const TYPES: &[(u8, &str)] = &[
    (1, "discover"),
    (2, "offer"),
    (3, "request"),
    (4, "decline"),
    (ACKNOWLEDGEMENT, "ack"),
    (6, "nak"),
    (7, "release"),
    (8, "inform"),
];

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    let packet =
        transaction.parts.iter().find_map(|part| Packet::read(part.noted_text(MESSAGE_NOTE)?));
    let acknowledges = |option: (u8, &[u8])| matches!(option, (MESSAGE_TYPE, [ACKNOWLEDGEMENT]));
    if packet.is_some_and(|packet| packet.options().any(acknowledges)) {
        record_each_message(transaction, sink, "dhcp", describe);
    }
}

pub(super) fn describe(transaction: &Transaction, direction: Direction, record: &mut dyn Record) {
    let Some(packet) = transaction.noted_text(MESSAGE_NOTE, direction).and_then(Packet::read)
    else {
        return;
    };
    let option =
        |wanted| packet.options().find(|&(code, _)| code == wanted).map(|(_, value)| value);
    record.open_object("dhcp");
    record.text("type", if packet.is_request { b"request" } else { b"reply" });
    record.number("id", packet.id.into());
    record.hex("client_mac", packet.hardware_address, b":");
    record.display("assigned_ip", packet.assigned_address);
    if let Some(&[kind]) = option(MESSAGE_TYPE) {
        record.named("dhcp_type", TYPES, kind);
    }
    if let Some([_hardware_type, id @ ..]) = option(CLIENT_ID) {
        record.hex("client_id", id, b":");
    }
    if let Some(seconds) = option(RENEWAL_TIME).and_then(|value| value.try_into().ok()) {
        record.number("renewal_time", u32::from_be_bytes(seconds).into());
    }
    if let Some(name) = option(HOST_NAME) {
        record.text("hostname", name);
    }
    record.close();
}
