//! The `http` object of EVE records, as it is for HTTP/2.

use minke_net::Direction::{self, ToClient, ToServer};

use super::frame::{ERROR_CODES, SETTING_NAMES};
use crate::protocol::RecordSink;
use crate::text::decimal;
use crate::transaction::Note as Noted;
use crate::{Record, Transaction};

/// The keys of a part's notes. The first four make up the list of headers, in order.
#[derive(Clone, Copy, Debug)]
pub(super) enum Note {
    Name,
    Value,
    SizeUpdate,
    Unknown,
    Setting,
    Priority,
    ResetError,
    GoawayError,
    Stream,
}

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    let mut notes = transaction.parts.iter().flat_map(|part| &part.notes);
    // Pings and window updates are not worth a record.
    if notes.any(|&(key, _)| key < Note::Stream as u8) {
        sink("http", ToServer, &|record| describe(transaction, record));
    }
}

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    record.open_object("http");
    record.text("version", b"2");
    describe_headers(transaction, ToServer, "request_headers", record);
    describe_headers(transaction, ToClient, "response_headers", record);
    for (key, name) in
        [("http_method", ":method"), ("url", ":path"), ("http_user_agent", "user-agent")]
    {
        if let Some(value) = last_header(transaction, name) {
            record.text(key, value);
        }
    }
    for (key, name) in [("status", ":status"), ("length", "content-length")] {
        if let Some(value) = last_header(transaction, name).and_then(decimal) {
            record.number(key, value);
        }
    }
    record.open_object("http2");
    let stream = transaction.parts.iter().find_map(|part| part.noted_number(Note::Stream as u8));
    record.number("stream_id", stream.unwrap_or(0));
    for (key, direction) in [("request", ToServer), ("response", ToClient)] {
        record.open_object(key);
        describe_control(transaction, direction, record);
        record.close();
    }
    record.close();
    record.close();
}

fn last_header<'a>(transaction: &'a Transaction, wanted: &str) -> Option<&'a [u8]> {
    let headers = transaction.parts.iter().flat_map(|part| {
        part.noted_texts(Note::Name as u8).zip(part.noted_texts(Note::Value as u8))
    });
    let named = headers.filter(|(name, _)| name.eq_ignore_ascii_case(wanted.as_bytes()));
    named.last().map(|(_, value)| value)
}

fn describe_headers(
    transaction: &Transaction,
    direction: Direction,
    key: &'static str,
    record: &mut dyn Record,
) {
    let notes = transaction
        .side(direction)
        .flat_map(|part| part.notes.iter().map(move |&(key, noted)| (part, key, noted)));
    let mut items = notes.filter(|&(_, key, _)| key <= Note::Unknown as u8).peekable();
    if items.peek().is_none() {
        return;
    }
    record.open_array(key);
    for (part, key, noted) in items {
        if key != Note::Value as u8 {
            record.open_object("");
        }
        match noted {
            Noted::Text(start, end) => record.text(
                if key == Note::Name as u8 { "name" } else { "value" },
                &part.bytes[start as usize..end as usize],
            ),
            Noted::Number(size) if key == Note::SizeUpdate as u8 => {
                record.number("table_size_update", size);
            }
            Noted::Number(_) => record.text("error", b"HTTP2HeaderDecodeNotIndexed"),
        }
        if key != Note::Name as u8 {
            record.close();
        }
    }
    record.close();
}

fn describe_control(transaction: &Transaction, direction: Direction, record: &mut dyn Record) {
    let number = |note: Note| transaction.noted_number(note as u8, direction);
    if number(Note::Setting).is_some() {
        record.open_array("settings");
        for &(key, noted) in transaction.side(direction).flat_map(|part| &part.notes) {
            if let Noted::Number(setting) = noted
                && key == Note::Setting as u8
            {
                record.open_object("");
                record.text("settings_id", &spell(setting >> 32, SETTING_NAMES, false));
                record.number("settings_value", setting & 0xffff_ffff);
                record.close();
            }
        }
        record.close();
    }
    if let Some(code) = number(Note::ResetError) {
        record.text("error_code", &spell(code, ERROR_CODES, true));
    } else if let Some(code) = number(Note::GoawayError) {
        record.text("error_code", &spell(code, ERROR_CODES, false));
    }
    if let Some(weight) = number(Note::Priority) {
        record.number("priority", weight);
    }
}

/// Suricata writes `NO_ERROR` as `NOERROR` in some places, and as `NoError` in others.
fn spell(value: u64, names: &[(&str, u64)], in_camel_case: bool) -> Vec<u8> {
    let Some((name, _)) = names.iter().find(|&&(_, named)| named == value) else {
        return format!("unknown-{value}").into();
    };
    let letters = name.split('_').flat_map(|word| word.bytes().enumerate());
    letters
        .map(
            |(at, letter)| {
                if in_camel_case && at > 0 { letter.to_ascii_lowercase() } else { letter }
            },
        )
        .collect()
}
