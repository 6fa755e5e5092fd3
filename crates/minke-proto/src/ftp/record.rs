//! The `ftp` object of EVE records.

use minke_net::Direction::{ToClient, ToServer};

use crate::protocol::RecordSink;
use crate::{Record, Transaction};

/// The keys of the notes on parts.
#[derive(Clone, Copy, Debug)]
pub(super) enum Note {
    Command,
    Argument,
    Code,
    Reply,
    Port,
    Truncated,
}

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    sink("ftp", ToServer, &|record| {
        record.number("tx_id", transaction.id);
        describe(transaction, record);
    });
}

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    let all =
        |note: Note| transaction.parts.iter().flat_map(move |part| part.noted_texts(note as u8));
    let number = |note: Note, direction| transaction.noted_number(note as u8, direction);
    record.open_object("ftp");
    all(Note::Command).for_each(|name| record.text("command", name));
    for argument in all(Note::Argument) {
        record.text("command_data", argument);
        record.flag("command_truncated", number(Note::Truncated, ToServer).is_some());
    }
    for (key, note) in [("completion_code", Note::Code), ("reply", Note::Reply)] {
        if all(note).next().is_some() {
            record.open_array(key);
            all(note).for_each(|text| record.text("", text));
            record.close();
        }
    }
    if let Some(port) = number(Note::Port, ToServer) {
        record.number("dynamic_port", port);
        record.text("mode", b"active");
    } else if let Some(port) = number(Note::Port, ToClient) {
        record.number("dynamic_port", port);
    }
    record.text("reply_received", if all(Note::Reply).next().is_some() { b"yes" } else { b"no" });
    record.flag("reply_truncated", number(Note::Truncated, ToClient).is_some());
    record.close();
}
