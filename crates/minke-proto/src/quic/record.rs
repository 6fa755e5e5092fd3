//! The `quic` object of EVE records.

use super::header::{VERSION_2, google_number};
use crate::protocol::RecordSink;
use crate::tls::{self, Hello, codes, extension};
use crate::{Part, Record, Transaction};

/// The keys of a part's notes. They follow those of TLS, under which JA3 is noted.
#[derive(Clone, Copy, Debug)]
pub(super) enum Note {
    Version = 64,
    ServerName,
    UserAgent,
    CyuHash,
    CyuString,
    Hello,
}

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    for part in &transaction.parts {
        sink("quic", part.direction, &|record| describe_packet(part, record));
    }
}

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    transaction.parts.iter().for_each(|part| describe_packet(part, record));
}

fn describe_packet(part: &Part, record: &mut dyn Record) {
    let noted = |note: Note| part.noted_text(note as u8);
    record.open_object("quic");
    match part.noted_number(Note::Version as u8).unwrap_or_default() as u32 {
        VERSION_2 => record.text("version", b"v2"),
        version if google_number(version).is_some() => {
            record.text("version", &version.to_be_bytes())
        }
        version => record.text("version", format!("{version:x}").as_bytes()),
    }
    for (key, note) in [("sni", Note::ServerName), ("ua", Note::UserAgent)] {
        noted(note).into_iter().for_each(|value| record.text(key, value));
    }
    if let Some((hash, text)) = noted(Note::CyuHash).zip(noted(Note::CyuString)) {
        record.open_array("cyu");
        record.open_object("");
        record.text("hash", hash);
        record.text("string", text);
        record.close();
        record.close();
    }
    tls::describe_ja3(part, record);
    if let Some(hello) = noted(Note::Hello).and_then(|message| Hello::read(part.direction, message))
    {
        describe_extensions(&hello, record);
    }
    record.close();
}

fn describe_extensions(hello: &Hello<'_>, record: &mut dyn Record) {
    // A repeated extension would repeat the values of the first, as often as the sender likes.
    let mut unlisted = u64::MAX;
    record.open_array("extensions");
    for (kind, _) in hello.extensions() {
        record.open_object("");
        extension_name(kind).into_iter().for_each(|name| record.text("name", name.as_bytes()));
        record.number("type", kind.into());
        let bit = 1u64.checked_shl(kind.into()).unwrap_or(0);
        if unlisted & bit != 0 {
            unlisted &= !bit;
            describe_values(hello, kind, record);
        }
        record.close();
    }
    record.close();
}

fn describe_values(hello: &Hello<'_>, kind: u16, record: &mut dyn Record) {
    match kind {
        extension::SERVER_NAME => list(record, hello.server_name().into_iter()),
        extension::APPLICATION_PROTOCOLS => list(record, hello.protocols()),
        extension::SIGNATURE_ALGORITHMS => {
            list(record, codes(hello.list::<2>(kind)).map(|code| code.to_string()));
        }
        extension::SUPPORTED_VERSIONS => list(record, hello.versions().map(version_name)),
        _ => {}
    }
}

fn list(record: &mut dyn Record, values: impl Iterator<Item = impl AsRef<[u8]>>) {
    let mut values = values.peekable();
    if values.peek().is_some() {
        record.open_array("values");
        values.for_each(|value| record.text("", value.as_ref()));
        record.close();
    }
}

fn version_name(version: u16) -> String {
    match version.to_be_bytes() {
        [3, minor @ 1..=4] => format!("Tls1{}", minor - 1),
        _ => format!("{version:#06x}"),
    }
}

/// IANA's names of the extensions that TLS 1.3 clients send.
fn extension_name(kind: u16) -> Option<&'static str> {
    Some(match kind {
        0 => "server_name",
        1 => "max_fragment_length",
        5 => "status_request",
        10 => "supported_groups",
        11 => "ec_point_formats",
        13 => "signature_algorithms",
        14 => "use_srtp",
        15 => "heartbeat",
        16 => "alpn",
        18 => "signed_certificate_timestamp",
        19 => "client_certificate_type",
        20 => "server_certificate_type",
        21 => "padding",
        22 => "encrypt_then_mac",
        23 => "extended_master_secret",
        27 => "compress_certificate",
        28 => "record_size_limit",
        34 => "delegated_credentials",
        35 => "session_ticket",
        41 => "pre_shared_key",
        42 => "early_data",
        43 => "supported_versions",
        44 => "cookie",
        45 => "psk_key_exchange_modes",
        47 => "certificate_authorities",
        49 => "post_handshake_auth",
        50 => "signature_algorithms_cert",
        51 => "key_share",
        57 => "quic_transport_parameters",
        0xff01 => "renegotiation_info",
        _ => return None,
    })
}
