//! The `sip` object of EVE records.

use minke_net::Direction;

use super::message::StartLine;
use crate::messages::MESSAGE_NOTE;
use crate::{Record, Transaction};

/// Of a message, only the first line is noted.
pub(super) fn describe(transaction: &Transaction, direction: Direction, record: &mut dyn Record) {
    let Some(line) = transaction.noted_text(MESSAGE_NOTE, direction) else { return };
    let entries = match StartLine::read(line) {
        Some(StartLine::Request { method, uri, version }) => {
            [("method", method), ("uri", uri), ("version", version), ("request_line", line)]
        }
        Some(StartLine::Response { version, code, reason }) => {
            [("version", version), ("code", code), ("reason", reason), ("response_line", line)]
        }
        None => return,
    };
    record.open_object("sip");
    entries.into_iter().for_each(|(key, value)| record.text(key, value));
    record.close();
}
