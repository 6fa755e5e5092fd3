//! The `http` object of EVE records.

use minke_net::Direction::{ToClient, ToServer};

use super::ContentRange;
use crate::protocol::RecordSink;
use crate::{Part, Record, Stage, Transaction};

/// The keys of a part's notes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Note {
    Host,
    Port,
    Url,
    UserAgent,
    ForwardedFor,
    Referer,
    Method,
    Version,
    ContentType,
    ContentRange,
    Location,
    Status,
    Length,
}

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    let is_message = |part: &Part| {
        part.stage == Stage::Head
            || part.direction == ToServer
            || part.noted_number(Note::Length as u8).is_some()
    };
    // What follows a gap is inspected, but is not worth a record.
    if transaction.parts.iter().any(is_message) {
        sink("http", ToServer, &|record| describe(transaction, record));
    }
}

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    let text = |record: &mut dyn Record, key, note: Note, direction| {
        if let Some(value) = transaction.noted_text(note as u8, direction) {
            record.text(key, value);
        }
    };
    let number = |note: Note, direction| transaction.noted_number(note as u8, direction);
    record.open_object("http");
    text(record, "hostname", Note::Host, ToServer);
    if let Some(port) = number(Note::Port, ToServer) {
        record.number("http_port", port);
    }
    text(record, "url", Note::Url, ToServer);
    if let Some(agent) =
        transaction.noted_text(Note::UserAgent as u8, ToServer).filter(|agent| !agent.is_empty())
    {
        record.text("http_user_agent", agent);
    }
    text(record, "xff", Note::ForwardedFor, ToServer);
    if let Some(value) = transaction.noted_text(Note::ContentType as u8, ToClient) {
        let end = memchr::memchr(b';', value).unwrap_or(value.len());
        record.text("http_content_type", &value[..end]);
    }
    if let Some(value) = transaction.noted_text(Note::ContentRange as u8, ToClient) {
        describe_range(value, record);
    }
    text(record, "http_refer", Note::Referer, ToServer);
    text(record, "http_method", Note::Method, ToServer);
    text(record, "protocol", Note::Version, ToServer);
    if let Some(status) = number(Note::Status, ToClient) {
        record.number("status", status);
    }
    text(record, "redirect", Note::Location, ToClient);
    record.number("length", number(Note::Length, ToClient).unwrap_or(0));
    record.close();
}

fn describe_range(value: &[u8], record: &mut dyn Record) {
    let ContentRange { start, end, size, .. } = ContentRange::parse(value);
    record.open_object("content_range");
    record.text("raw", value);
    for (key, number) in [("start", start), ("end", end), ("size", size)] {
        if let Some(number) = number {
            record.number(key, number);
        }
    }
    record.close();
}
