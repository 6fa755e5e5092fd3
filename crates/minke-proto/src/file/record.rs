//! What logs say of files.

use minke_net::Direction;

use super::Ending;
use crate::text::{LOWER_HEX, push_hex};
use crate::{Describe, Part, Record, Transaction, protocol};

/// The keys of a file's notes. All but the content are on the part that ends it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Note {
    Content = 224,
    Name,
    Magic,
    Size,
    Ending,
    Md5,
    Sha1,
    Sha256,
}

/// Gives `sink` the event type, direction and content of a record for each file of a transaction.
pub fn file_records(
    transaction: &Transaction,
    mut sink: impl FnMut(&'static str, Direction, Describe<'_>),
) {
    let carrier = protocol(transaction.protocol);
    for end in transaction.parts.iter().filter(|part| ends_file(part)) {
        sink("fileinfo", end.direction, &|record| {
            (carrier.describe_for_alert)(transaction, end.direction, record);
            record.text("app_proto", carrier.names[0].as_bytes());
            describe(end, record);
        });
    }
}

/// Writes the `files` array of an alert, if any file that travelled in `direction` has ended.
pub fn describe_files(transaction: &Transaction, direction: Direction, record: &mut dyn Record) {
    let mut ends = transaction.side(direction).filter(|part| ends_file(part)).peekable();
    if ends.peek().is_some() {
        record.open_array("files");
        ends.for_each(|end| describe(end, record));
        record.close();
    }
}

/// For each file that has ended: its direction, its name, its inspected content, and whether that
/// is all of it. Content is kept only while `file.data` is wanted.
pub fn stored_files(
    transaction: &Transaction,
) -> impl Iterator<Item = (Direction, &[u8], &[u8], bool)> {
    Direction::BOTH.into_iter().flat_map(move |direction| {
        let mut contents =
            transaction.side(direction).flat_map(|part| part.noted_texts(Note::Content as u8));
        transaction.side(direction).filter(|part| ends_file(part)).map(move |end| {
            let content = contents.next().unwrap_or_default();
            let is_whole = has_ending(end, Ending::Whole)
                && end.noted_number(Note::Size as u8) == Some(content.len() as u64);
            (direction, end.noted_text(Note::Name as u8).unwrap_or_default(), content, is_whole)
        })
    })
}

fn ends_file(part: &Part) -> bool {
    part.noted_number(Note::Size as u8).is_some()
}

fn has_ending(end: &Part, ending: Ending) -> bool {
    end.noted_number(Note::Ending as u8) == Some(ending as u64)
}

fn describe(end: &Part, record: &mut dyn Record) {
    record.open_object("fileinfo");
    for (key, note) in [("filename", Note::Name), ("magic", Note::Magic)] {
        if let Some(text) = end.noted_text(note as u8) {
            record.text(key, text);
        }
    }
    record.flag("gaps", has_ending(end, Ending::Gapped));
    record.text("state", if has_ending(end, Ending::Whole) { b"CLOSED" } else { b"TRUNCATED" });
    for (key, note) in [("md5", Note::Md5), ("sha1", Note::Sha1), ("sha256", Note::Sha256)] {
        if let Some(digest) = end.noted_text(note as u8) {
            let mut digits = Vec::with_capacity(2 * digest.len());
            push_hex(&mut digits, digest, LOWER_HEX, b"");
            record.text(key, &digits);
        }
    }
    record.flag("stored", false);
    record.number("size", end.noted_number(Note::Size as u8).unwrap_or(0));
    record.number("tx_id", end.transaction);
    record.close();
}
