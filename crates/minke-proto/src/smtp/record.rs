//! The `smtp` and `email` objects of EVE records.

use std::collections::HashSet;
use std::net::{Ipv4Addr, Ipv6Addr};

use minke_net::Direction::ToServer;

use crate::protocol::RecordSink;
use crate::{Record, Transaction};

/// The keys of the notes on parts.
#[derive(Clone, Copy, Debug)]
pub(super) enum Note {
    Begun,
    Helo,
    Sender,
    Recipient,
    Status,
    From,
    To,
    Cc,
    Attachment,
    Url,
}

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    if transaction.noted_number(Note::Begun as u8, ToServer).is_some() {
        sink("smtp", ToServer, &|record| {
            record.number("tx_id", transaction.id);
            describe(transaction, record);
        });
    }
}

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    let all =
        |note: Note| transaction.parts.iter().flat_map(move |part| part.noted_texts(note as u8));
    record.open_object("smtp");
    all(Note::Helo).take(1).for_each(|name| record.text("helo", name));
    all(Note::Sender).for_each(|address| record.text("mail_from", address));
    list(record, "rcpt_to", all(Note::Recipient));
    record.close();

    let Some(status) = all(Note::Status).last() else { return };
    record.open_object("email");
    record.text("status", status);
    all(Note::From).take(1).for_each(|address| record.text("from", address));
    list(record, "to", all(Note::To).flat_map(addresses));
    list(record, "cc", all(Note::Cc).flat_map(addresses));
    list(record, "attachment", all(Note::Attachment));
    let mut seen = HashSet::new();
    list(record, "url", all(Note::Url).filter(|&url| seen.insert(url)));
    if !seen.is_empty() {
        let urls = || seen.iter().filter_map(|url| str::from_utf8(url).ok());
        let host_is = |test: fn(&str) -> bool, ends: &[char]| {
            urls().any(|url| url.split(ends).next().is_some_and(test))
        };
        let is_ipv6 = |host: &str| host.trim_start_matches('[').parse::<Ipv6Addr>().is_ok();
        record.flag("has_ipv6_url", host_is(is_ipv6, &['/']));
        record.flag("has_ipv4_url", host_is(|host| host.parse::<Ipv4Addr>().is_ok(), &['/', ':']));
        record.flag("has_exe_url", urls().any(|url| url.ends_with(".exe")));
    }
    record.close();
}

/// Writes an array, unless it would be empty.
fn list<'a>(record: &mut dyn Record, key: &'static str, values: impl Iterator<Item = &'a [u8]>) {
    let mut values = values.peekable();
    if values.peek().is_some() {
        record.open_array(key);
        values.for_each(|value| record.text("", value));
        record.close();
    }
}

/// Splits a header at the commas that are not in quotes.
fn addresses(header: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut is_quoted = false;
    let separates = move |&byte: &u8| {
        is_quoted ^= byte == b'"';
        byte == b',' && !is_quoted
    };
    header.split(separates).map(<[u8]>::trim_ascii)
}
