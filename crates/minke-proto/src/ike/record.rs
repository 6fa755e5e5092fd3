//! The `ike` object of EVE records.

use minke_net::Direction::{self, ToClient, ToServer};

use super::names::{ATTRIBUTES, AttributeNames, NOTIFICATIONS, PAYLOADS};
use super::packet::{
    self, Packet, V1_ASSOCIATION, V1_KEY_EXCHANGE, V1_NONCE, V1_VENDOR, V2_NOTIFY,
};
use crate::messages::{MESSAGE_NOTE, Notation, name_of};
use crate::reader::Reader;
use crate::{Record, Transaction};

/// From this key on, a part notes the value chosen for each of [`ATTRIBUTES`].
pub(super) const CHOSEN_NOTES: u8 = MESSAGE_NOTE + 1;

/// Notifications below this number report errors.
const FIRST_STATUS: u16 = 16384;

pub(super) fn describe(transaction: &Transaction, direction: Direction, record: &mut dyn Record) {
    let Some(packet) = transaction.noted_text(MESSAGE_NOTE, direction).and_then(Packet::read)
    else {
        return;
    };
    record.open_object("ike");
    record.number("version_major", packet.major_version.into());
    record.number("version_minor", packet.minor_version.into());
    record.hex("init_spi", packet.initiator, b"");
    record.hex("resp_spi", packet.responder, b"");
    record.number("message_id", packet.message_id.into());
    record.number("exchange_type", packet.exchange.into());
    let chosen = (CHOSEN_NOTES..)
        .zip(&ATTRIBUTES)
        .filter_map(|(key, names)| Some((names, transaction.noted_number(key, direction)? as u32)));
    if packet.major_version == 1 {
        chosen.for_each(|(names, value)| describe_v1_attribute(names, value, record));
        describe_payloads(&packet, record);
        describe_v1(&packet, direction, record);
    } else {
        if packet.is_from_initiator() {
            record.text("role", b"initiator");
        } else {
            record.text("role", b"responder");
            chosen.for_each(|(names, value)| record.named(names.key, names.v2_values, value));
        }
        describe_payloads(&packet, record);
        describe_v2(&packet, record);
    }
    record.close();
}

fn describe_payloads(packet: &Packet<'_>, record: &mut dyn Record) {
    record.open_array("payload");
    if packet.is_encrypted() {
        record.named("", PAYLOADS, packet.payloads.next);
    } else {
        packet.payloads.clone().for_each(|(kind, _)| record.named("", PAYLOADS, kind));
    }
    record.close();
}

fn contents<'a>(packet: &Packet<'a>, wanted: u8) -> impl Iterator<Item = &'a [u8]> + Clone {
    let payloads = (!packet.is_encrypted()).then(|| packet.payloads.clone());
    payloads.into_iter().flatten().filter(move |&(kind, _)| kind == wanted).map(|(_, bytes)| bytes)
}

fn describe_v1_attribute(names: &AttributeNames, value: u32, record: &mut dyn Record) {
    record.text(names.key, name_of(names.v1_values, value).unwrap_or("Unknown").as_bytes());
    record.number(names.raw_key, value.into());
}

fn describe_v1(packet: &Packet<'_>, direction: Direction, record: &mut dyn Record) {
    let association = contents(packet, V1_ASSOCIATION).next();
    record.open_object("ikev1");
    if let Some(domain) = association.and_then(|content| Reader(content).u32()) {
        record.number("doi", domain.into());
    }
    record.flag("encrypted_payloads", packet.is_encrypted());
    if !packet.is_encrypted() {
        record.open_object(if direction == ToClient { "server" } else { "client" });
        for (kind, key, length_key) in [
            (V1_KEY_EXCHANGE, "key_exchange_payload", "key_exchange_payload_length"),
            (V1_NONCE, "nonce_payload", "nonce_payload_length"),
        ] {
            if let Some(content) = contents(packet, kind).next() {
                record.hex(key, content, b"");
                record.number(length_key, content.len() as u64);
            }
        }
        if let Some(association) = association.filter(|_| direction == ToServer) {
            describe_v1_proposals(association, record);
        }
        record.close();
    }
    if contents(packet, V1_VENDOR).next().is_some() {
        record.open_array("vendor_ids");
        contents(packet, V1_VENDOR).for_each(|id| record.hex("", id, b""));
        record.close();
    }
    record.close();
}

fn describe_v1_proposals(association: &[u8], record: &mut dyn Record) {
    record.open_array("proposals");
    for transform in packet::v1_transforms(association) {
        // A key may be written only once.
        let mut unwritten = ATTRIBUTES.each_ref().map(Some);
        record.open_object("");
        for attribute in transform {
            let is_it = |names: &mut &AttributeNames| names.kind == attribute.kind;
            if let Some(names) = unwritten.iter_mut().find_map(|names| names.take_if(is_it)) {
                describe_v1_attribute(names, attribute.value, record);
            }
        }
        record.close();
    }
    record.close();
}

fn describe_v2(packet: &Packet<'_>, record: &mut dyn Record) {
    let notifications =
        contents(packet, V2_NOTIFY).filter_map(|content| Reader(content.get(2..)?).u16());
    record.open_object("ikev2");
    record
        .number("errors", notifications.clone().filter(|&kind| kind < FIRST_STATUS).count() as u64);
    if notifications.clone().next().is_some() {
        record.open_array("notify");
        notifications.for_each(|kind| record.named("", NOTIFICATIONS, kind));
        record.close();
    }
    record.close();
}
