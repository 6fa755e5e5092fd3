//! Copies notes into records, whichever way their parts travelled.

use crate::{Record, Transaction};

#[derive(Clone, Copy)]
pub(crate) struct Notes<'a>(pub &'a Transaction);

impl<'a> Notes<'a> {
    /// The latest value noted.
    pub fn number(self, key: u8) -> Option<u64> {
        self.0.parts.iter().rev().find_map(|part| part.noted_number(key))
    }

    /// The latest text noted.
    pub fn text(self, key: u8) -> Option<&'a [u8]> {
        self.0.parts.iter().rev().find_map(|part| part.noted_text(key))
    }

    pub fn texts(self, key: u8) -> impl Iterator<Item = &'a [u8]> {
        self.0.parts.iter().flat_map(move |part| part.noted_texts(key))
    }

    /// Writes those of the numbers that were noted.
    pub fn write_numbers(self, record: &mut dyn Record, keys: &[(&'static str, u8)]) {
        for &(name, key) in keys {
            self.number(key).inspect(|&value| record.number(name, value));
        }
    }

    /// Writes those of the texts that were noted.
    pub fn write_texts(self, record: &mut dyn Record, keys: &[(&'static str, u8)]) {
        for &(name, key) in keys {
            self.text(key).inspect(|value| record.text(name, value));
        }
    }

    /// Writes an object of texts, if any of them was noted.
    pub fn write_object(
        self,
        record: &mut dyn Record,
        name: &'static str,
        keys: &[(&'static str, u8)],
    ) {
        if keys.iter().any(|&(_, key)| self.text(key).is_some()) {
            record.open_object(name);
            self.write_texts(record, keys);
            record.close();
        }
    }

    /// Writes an array of all the texts with a key, if there are any.
    pub fn write_array(self, record: &mut dyn Record, name: &'static str, key: u8) {
        if self.text(key).is_some() {
            record.open_array(name);
            self.texts(key).for_each(|text| record.text("", text));
            record.close();
        }
    }

    /// Writes a number by its name in `table`, or else in decimal.
    pub fn write_name(
        self,
        record: &mut dyn Record,
        name: &'static str,
        key: u8,
        table: &[(u32, &str)],
    ) {
        let Some(value) = self.number(key) else { return };
        match table.iter().find(|&&(known, _)| u64::from(known) == value) {
            Some((_, word)) => record.text(name, word.as_bytes()),
            None => record.text(name, itoa::Buffer::new().format(value).as_bytes()),
        }
    }
}
