//! Records that show one message each, and the notations that they share.

use std::fmt::Display;

use minke_net::Direction;

use crate::protocol::RecordSink;
use crate::text::{LOWER_HEX, push_hex};
use crate::{Record, Transaction};

/// The key under which a part notes the message that its record is written from.
pub(crate) const MESSAGE_NOTE: u8 = 0;

/// One record for each part that noted a message.
pub(crate) fn record_each_message(
    transaction: &Transaction,
    sink: RecordSink<'_>,
    event_type: &'static str,
    describe: fn(&Transaction, Direction, &mut dyn Record),
) {
    for part in transaction.parts.iter().filter(|part| part.noted_text(MESSAGE_NOTE).is_some()) {
        sink(event_type, part.direction, &|record| describe(transaction, part.direction, record));
    }
}

/// Further ways to write a value.
pub(crate) trait Notation: Record {
    fn hex(&mut self, key: &'static str, bytes: &[u8], separator: &[u8]) {
        let mut text = Vec::with_capacity(3 * bytes.len());
        push_hex(&mut text, bytes, LOWER_HEX, separator);
        self.text(key, &text);
    }

    fn display(&mut self, key: &'static str, value: impl Display) {
        self.text(key, value.to_string().as_bytes());
    }

    /// The name that `table` gives to `value`, or else the number as text.
    fn named<T: Copy + Eq + Display>(&mut self, key: &'static str, table: &[(T, &str)], value: T) {
        match name_of(table, value) {
            Some(name) => self.text(key, name.as_bytes()),
            None => self.display(key, value),
        }
    }

    /// An array of the names whose bits are set in `value`, unless it would be empty.
    fn bits(&mut self, key: &'static str, table: &[(&str, u64)], value: u64) {
        let mut set = table.iter().filter(|(_, bit)| value & bit != 0).peekable();
        if set.peek().is_some() {
            self.open_array(key);
            set.for_each(|(name, _)| self.text("", name.as_bytes()));
            self.close();
        }
    }
}

impl Notation for dyn Record + '_ {}

pub(crate) fn name_of<'a, T: Copy + Eq>(table: &[(T, &'a str)], value: T) -> Option<&'a str> {
    table.iter().find(|&&(known, _)| known == value).map(|&(_, name)| name)
}
