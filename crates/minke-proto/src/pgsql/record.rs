//! The `pgsql` object of EVE records. Passwords are never written.

use minke_net::Direction::{ToClient, ToServer};

use super::parser::HEADER_SIZE;
use super::{CANCEL_REQUEST, GSS_REQUEST, TLS_REQUEST};
use crate::messages::{MESSAGE_NOTE, Notation, name_of};
use crate::protocol::RecordSink;
use crate::reader::Reader;
use crate::{Record, Transaction};

/// The server's demand that a request answers.
pub(super) const AUTHENTICATION_NOTE: u8 = MESSAGE_NOTE + 1;
/// Whether the server agreed to encrypt.
pub(super) const ENCRYPTION_NOTE: u8 = MESSAGE_NOTE + 2;
pub(super) const ROWS_NOTE: u8 = MESSAGE_NOTE + 3;
pub(super) const ROW_BYTES_NOTE: u8 = MESSAGE_NOTE + 4;

const SASL: u64 = 10;
const SASL_CONTINUE: u64 = 11;

const AUTHENTICATIONS: &[(u32, &str)] = &[
    (0, "authentication_ok"),
    (3, "authentication_cleartext_password"),
    (5, "authentication_md5_password"),
    (7, "authentication_gss"),
    (9, "authentication_sspi"),
    (10, "authentication_sasl"),
    (11, "authentication_sasl_continue"),
    (12, "authentication_sasl_final"),
];
const NOTICE_FIELDS: &[(u8, &str)] = &[
    (b'S', "severity_localizable"),
    (b'V', "severity_non_localizable"),
    (b'C', "code"),
    (b'M', "message"),
    (b'D', "detail"),
    (b'H', "hint"),
    (b'P', "position"),
    (b'W', "where"),
    (b's', "schema_name"),
    (b't', "table_name"),
    (b'c', "column_name"),
    (b'd', "data_type"),
    (b'n', "constraint_name"),
    (b'F', "file"),
    (b'L', "line"),
    (b'R', "routine"),
];
const PARAMETERS: &[(&[u8], &str)] = &[
    (b"database", "database"),
    (b"options", "options"),
    (b"replication", "replication"),
    (b"application_name", "application_name"),
    (b"client_encoding", "client_encoding"),
    (b"DateStyle", "date_style"),
    (b"IntervalStyle", "interval_style"),
    (b"TimeZone", "time_zone"),
    (b"integer_datetimes", "integer_datetimes"),
    (b"is_superuser", "is_superuser"),
    (b"server_encoding", "server_encoding"),
    (b"server_version", "server_version"),
    (b"session_authorization", "session_authorization"),
    (b"standard_conforming_strings", "standard_conforming_strings"),
];

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    if transaction.parts.iter().any(|part| part.noted_text(MESSAGE_NOTE).is_some()) {
        sink("pgsql", ToServer, &|record| describe(transaction, record));
    }
}

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    record.open_object("pgsql");
    record.number("tx_id", transaction.id + 1);
    if let Some(request) = transaction.noted_text(MESSAGE_NOTE, ToServer) {
        record.open_object("request");
        describe_request(request, transaction.noted_number(AUTHENTICATION_NOTE, ToServer), record);
        record.close();
    }
    if transaction.side(ToClient).next().is_some() {
        record.open_object("response");
        describe_response(transaction, record);
        record.close();
    }
    record.close();
}

fn strings(bytes: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    bytes.split(|&byte| byte == 0)
}

fn describe_request(message: &[u8], demand: Option<u64>, record: &mut dyn Record) -> Option<()> {
    let body = message.get(HEADER_SIZE..)?;
    match (message[0], demand) {
        (0, _) => describe_opening(Reader(&message[4..]), record)?,
        (b'Q', _) => record.text("simple_query", strings(body).next()?),
        (b'P', _) => record.text("prepared_query", strings(body).nth(1)?),
        (b'p', Some(SASL)) => {
            let mechanism = strings(body).next()?;
            record.text("sasl_authentication_mechanism", mechanism);
            record.text("sasl_param", Reader(body.get(mechanism.len() + 1..)?).counted::<4>()?);
        }
        (b'p', Some(SASL_CONTINUE)) => record.text("sasl_response", body),
        (b'p', _) => record.flag("password_redacted", true),
        (b'X', _) => record.text("message", b"termination_message"),
        (b'S', _) => record.text("message", b"sync"),
        _ => record.text("message", b"function_call"),
    }
    Some(())
}

fn describe_opening(mut reader: Reader<'_>, record: &mut dyn Record) -> Option<()> {
    match reader.u32()? {
        TLS_REQUEST => record.text("message", b"SSL Request"),
        GSS_REQUEST => record.text("message", b"GSSENC Request"),
        CANCEL_REQUEST => {
            record.text("message", b"cancel_request");
            describe_key(reader, record)?;
        }
        version => {
            record.display(
                "protocol_version",
                format_args!("{}.{}", version >> 16, version & 0xffff),
            );
            let pairs = strings(reader.0).step_by(2).zip(strings(reader.0).skip(1).step_by(2));
            let pairs = pairs.take_while(|(name, _)| !name.is_empty());
            record.open_object("startup_parameters");
            if let Some((_, user)) = pairs.clone().find(|(name, _)| name == b"user") {
                record.text("user", user);
            }
            describe_parameters(
                "optional_parameters",
                pairs.filter(|(name, _)| name != b"user"),
                record,
            );
            record.close();
        }
    }
    Some(())
}

fn describe_key(mut reader: Reader<'_>, record: &mut dyn Record) -> Option<()> {
    record.number("process_id", reader.u32()?.into());
    record.number("secret_key", reader.u32()?.into());
    Some(())
}

fn describe_parameters<'a>(
    key: &'static str,
    pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>,
    record: &mut dyn Record,
) {
    let mut pairs = pairs.peekable();
    if pairs.peek().is_none() {
        return;
    }
    record.open_array(key);
    for (name, value) in pairs {
        record.open_object("");
        if let Some(key) = name_of(PARAMETERS, name) {
            record.text(key, value);
        } else {
            record.text("name", name);
            record.text("value", value);
        }
        record.close();
    }
    record.close();
}

/// The body of each message of one type.
fn bodies(transaction: &Transaction, kind: u8) -> impl Iterator<Item = &[u8]> {
    let messages = transaction.side(ToClient).filter_map(|part| part.noted_text(MESSAGE_NOTE));
    messages
        .filter(move |message| message.starts_with(&[kind]))
        .filter_map(|message| message.get(HEADER_SIZE..))
}

/// A key is written once, for the last message that has it.
fn describe_response(transaction: &Transaction, record: &mut dyn Record) {
    let last = |kind| bodies(transaction, kind).last();
    if let Some(is_accepted) = transaction.noted_number(ENCRYPTION_NOTE, ToClient) {
        record.flag("ssl_accepted", is_accepted != 0);
    }
    if let Some(notice) = last(b'E').or(last(b'N')) {
        for &(code, key) in NOTICE_FIELDS {
            if let Some(value) = strings(notice).find_map(|field| field.strip_prefix(&[code])) {
                record.text(key, value);
            }
        }
    } else if let Some(demand) = last(b'R').and_then(|body| Reader(body).u32()) {
        record.named("message", AUTHENTICATIONS, demand);
    }
    let statuses = bodies(transaction, b'S');
    let pairs = statuses.filter_map(|body| strings(body).zip(strings(body).skip(1)).next());
    describe_parameters("parameter_status", pairs, record);
    last(b'K').and_then(|body| describe_key(Reader(body), record));
    if let Some(notification) = last(b'A').and_then(|body| body.get(4..)) {
        let entries = ["channel_name", "payload"].into_iter().zip(strings(notification));
        entries.for_each(|(key, value)| record.text(key, value));
    }
    if let Some(count) = last(b'T').and_then(|body| Reader(body).u16()) {
        record.number("field_count", count.into());
    }
    for (key, note) in [("data_rows", ROWS_NOTE), ("data_size", ROW_BYTES_NOTE)] {
        transaction
            .noted_number(note, ToClient)
            .into_iter()
            .for_each(|value| record.number(key, value));
    }
    if let Some(tag) = last(b'C').and_then(|body| strings(body).next()) {
        record.text("command_completed", tag);
    }
}
