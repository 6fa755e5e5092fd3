//! The `dcerpc` object of EVE records, alone and inside `smb`.

use minke_net::Direction;

use super::wire::Interface;
use crate::notes::Notes;
use crate::protocol::RecordSink;
use crate::reader::Reader;
use crate::{Record, Transaction};

/// The keys of notes. SMB's own are below them.
pub(super) mod note {
    pub const CALL: u8 = 128;
    pub const OPERATION: u8 = 129;
    pub const MINOR_VERSION: u8 = 130;
    pub const ACTIVITY: u8 = 131;
    /// Each interface of a bind.
    pub const OFFERED: u8 = 132;
    /// The result and reason for each of those.
    pub const ANSWERED: u8 = 133;
    /// The interface of a request.
    pub const CALLED: u8 = 134;
}

#[derive(Clone, Copy)]
pub(super) struct MessageNotes {
    pub kind: u8,
    pub fragments: u8,
    pub size: u8,
}

pub(super) const REQUEST_NOTES: MessageNotes =
    MessageNotes { kind: 140, fragments: 141, size: 142 };
pub(super) const REPLY_NOTES: MessageNotes = MessageNotes { kind: 143, fragments: 144, size: 145 };

#[rustfmt::skip]
const KINDS: &[(u32, &str)] = &[
    (0, "REQUEST"), (1, "PING"), (2, "RESPONSE"), (3, "FAULT"), (4, "WORKING"), (5, "NOCALL"),
    (6, "REJECT"), (7, "ACK"), (8, "CL_CANCEL"), (9, "FACK"), (10, "CANCEL_ACK"), (11, "BIND"),
    (12, "BINDACK"), (13, "BINDNAK"), (14, "ALTER_CONTEXT"), (15, "ALTER_CONTEXT_RESP"),
    (16, "AUTH3"), (17, "SHUTDOWN"), (18, "CO_CANCEL"), (19, "ORPHANED"), (20, "RTS"),
];

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    if Notes(transaction).number(note::CALL).is_some() {
        let direction = Direction::ToServer;
        sink("dcerpc", direction, &|record| describe_for_alert(transaction, direction, record));
    }
}

pub(super) fn describe_for_alert(transaction: &Transaction, _: Direction, record: &mut dyn Record) {
    let notes = Notes(transaction);
    let Some(call) = notes.number(note::CALL) else { return };
    record.open_object("dcerpc");
    write_kind(notes, record, "request", REQUEST_NOTES, "REQUEST_LOST");
    write_sizes(notes, record, "req", REQUEST_NOTES, &[("opnum", note::OPERATION)]);
    write_interfaces(notes, record, note::OFFERED, false);
    write_kind(notes, record, "response", REPLY_NOTES, "UNREPLIED");
    write_sizes(notes, record, "res", REPLY_NOTES, &[]);
    if let Some(&activity) = notes.text(note::ACTIVITY).and_then(<[u8]>::first_chunk) {
        record.text("activityuuid", uuid_text(u128::from_be_bytes(activity)).as_bytes());
        record.number("seqnum", call);
        record.text("rpc_version", b"4.0");
    } else {
        record.number("call_id", call);
        let minor = notes.number(note::MINOR_VERSION).unwrap_or(0);
        record.text("rpc_version", format!("5.{minor}").as_bytes());
    }
    record.close();
}

/// Writes nothing if the SMB transaction is no call.
pub(crate) fn describe_in_smb(transaction: &Transaction, record: &mut dyn Record) {
    let notes = Notes(transaction);
    let Some(call) = notes.number(note::CALL) else { return };
    record.open_object("dcerpc");
    write_kind(notes, record, "request", REQUEST_NOTES, "REQUEST_LOST");
    write_kind(notes, record, "response", REPLY_NOTES, "UNREPLIED");
    notes.write_numbers(record, &[("opnum", note::OPERATION)]);
    write_sizes(notes, record, "req", REQUEST_NOTES, &[]);
    write_interfaces(notes, record, note::OFFERED, true);
    write_interfaces(notes, record, note::CALLED, true);
    write_sizes(notes, record, "res", REPLY_NOTES, &[]);
    record.number("call_id", call);
    record.close();
}

fn write_kind(
    notes: Notes<'_>,
    record: &mut dyn Record,
    name: &'static str,
    keys: MessageNotes,
    absent: &str,
) {
    match notes.number(keys.kind) {
        Some(_) => notes.write_name(record, name, keys.kind, KINDS),
        None => record.text(name, absent.as_bytes()),
    }
}

fn write_sizes(
    notes: Notes<'_>,
    record: &mut dyn Record,
    name: &'static str,
    keys: MessageNotes,
    first: &[(&'static str, u8)],
) {
    if notes.number(keys.size).is_some() {
        record.open_object(name);
        notes.write_numbers(record, first);
        notes.write_numbers(record, &[("frag_cnt", keys.fragments), ("stub_data_size", keys.size)]);
        record.close();
    }
}

fn write_interfaces(notes: Notes<'_>, record: &mut dyn Record, key: u8, with_reasons: bool) {
    let Some(part) = notes.0.parts.iter().find(|part| part.noted_text(key).is_some()) else {
        return;
    };
    let mut answers = notes.texts(note::ANSWERED).map(Reader);
    record.open_array("interfaces");
    for (interface, _) in part.noted_texts(key).filter_map(Interface::from_field) {
        record.open_object("");
        record.text("uuid", uuid_text(interface.uuid).as_bytes());
        record.text("version", format!("{}.{}", interface.major, interface.minor).as_bytes());
        if let Some((result, reason)) = answers.next().and_then(|mut it| it.u16().zip(it.u16())) {
            record.number("ack_result", result.into());
            if with_reasons {
                record.number("ack_reason", reason.into());
            }
        }
        record.close();
    }
    record.close();
}

fn uuid_text(uuid: u128) -> String {
    let mut text = format!("{uuid:032x}");
    [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
    text
}
