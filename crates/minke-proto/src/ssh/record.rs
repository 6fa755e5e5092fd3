//! The `ssh` object of EVE records.

use minke_net::Direction::{ToClient, ToServer};

use crate::protocol::RecordSink;
use crate::{Record, Transaction};

/// The keys of the notes on parts.
#[derive(Clone, Copy, Debug)]
pub(super) enum Note {
    Proto,
    Software,
    Hassh,
    HasshString,
}

/// One record, if either side showed a banner.
pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    if transaction.parts.iter().any(|part| part.noted_text(Note::Proto as u8).is_some()) {
        sink("ssh", ToServer, &|record| {
            record.number("tx_id", transaction.id);
            describe(transaction, record);
        });
    }
}

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    record.open_object("ssh");
    for (key, direction) in [("client", ToServer), ("server", ToClient)] {
        let text = |note: Note| transaction.noted_text(note as u8, direction);
        let Some((proto, software)) = text(Note::Proto).zip(text(Note::Software)) else { continue };
        record.open_object(key);
        record.text("proto_version", proto);
        record.text("software_version", software);
        if let Some((digest, string)) = text(Note::Hassh).zip(text(Note::HasshString)) {
            record.open_object("hassh");
            record.text("hash", digest);
            record.text("string", string);
            record.close();
        }
        record.close();
    }
    record.close();
}
