//! The `krb5` object of EVE records.

use minke_net::Direction;

use super::names::{ENCRYPTIONS, ERRORS, MESSAGES, is_weak};
use crate::notes::Notes;
use crate::protocol::RecordSink;
use crate::{Record, Transaction};

/// The keys of notes.
pub(super) mod note {
    pub const KIND: u8 = 0;
    pub const FAILED_REQUEST: u8 = 1;
    pub const ERROR: u8 = 2;
    pub const CLIENT: u8 = 3;
    pub const REALM: u8 = 4;
    pub const SERVICE: u8 = 5;
    pub const ENCRYPTION: u8 = 6;
    pub const TICKET_ENCRYPTION: u8 = 7;
}

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    for part in transaction.parts.iter().filter(|part| part.noted_number(note::KIND).is_some()) {
        let direction = part.direction;
        sink("krb5", direction, &|record| describe_for_alert(transaction, direction, record));
    }
}

pub(super) fn describe_for_alert(transaction: &Transaction, _: Direction, record: &mut dyn Record) {
    let notes = Notes(transaction);
    if notes.number(note::KIND).is_none() {
        return;
    }
    record.open_object("krb5");
    notes.write_name(record, "msg_type", note::KIND, MESSAGES);
    notes.write_name(record, "failed_request", note::FAILED_REQUEST, MESSAGES);
    notes.write_name(record, "error_code", note::ERROR, ERRORS);
    for (name, key) in [("cname", note::CLIENT), ("realm", note::REALM), ("sname", note::SERVICE)] {
        let joined = notes.texts(key).collect::<Vec<_>>().join(&b'/');
        record.text(name, if joined.is_empty() { b"<empty>" } else { &joined });
    }
    if notes.number(note::ENCRYPTION).is_none() {
        record.text("encryption", b"<none>");
        record.flag("weak_encryption", false);
    }
    for (name, weakness, key) in [
        ("encryption", "weak_encryption", note::ENCRYPTION),
        ("ticket_encryption", "ticket_weak_encryption", note::TICKET_ENCRYPTION),
    ] {
        notes.write_name(record, name, key, ENCRYPTIONS);
        notes.number(key).inspect(|&encryption| record.flag(weakness, is_weak(encryption)));
    }
    record.close();
}
