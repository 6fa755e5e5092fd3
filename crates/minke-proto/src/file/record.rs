//! The `fileinfo` record.

use minke_net::Direction;

use crate::{Describe, Transaction, protocol};

/// The keys of a file's notes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Note {
    Name = 224,
    Size,
    Whole,
}

/// Gives `sink` the event type, direction and content of a record for each file of a transaction.
pub fn file_records(
    transaction: &Transaction,
    mut sink: impl FnMut(&'static str, Direction, Describe<'_>),
) {
    let carrier = protocol(transaction.protocol);
    for part in &transaction.parts {
        let Some(size) = part.noted_number(Note::Size as u8) else { continue };
        sink("fileinfo", part.direction, &|record| {
            (carrier.describe_for_alert)(transaction, part.direction, record);
            record.text("app_proto", carrier.names[0].as_bytes());
            record.open_object("fileinfo");
            record.text("filename", part.noted_text(Note::Name as u8).unwrap_or_default());
            let is_whole = part.noted_number(Note::Whole as u8) == Some(1);
            record.text("state", if is_whole { b"CLOSED" } else { b"TRUNCATED" });
            record.number("size", size);
            record.number("tx_id", transaction.id);
            record.close();
        });
    }
}
