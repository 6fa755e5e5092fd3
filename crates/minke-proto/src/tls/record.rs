//! The `tls` object of EVE records.

use std::borrow::Cow;

use minke_net::Direction::{self, ToClient, ToServer};

use super::hello::{SSL2, TLS13};
use super::{certificate, describe_ja3};
use crate::protocol::RecordSink;
use crate::{Part, Record, Transaction};

/// The keys of a part's notes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Note {
    Version,
    ServerName,
    Session,
    /// The client's hello has a session ticket, or asks for one.
    Ticket,
    Ja3Hash,
    Ja3String,
    Certificate,
    Subject,
    Issuer,
    Serial,
    Fingerprint,
    NotBefore,
    NotAfter,
}

type Keys = &'static [(&'static str, Note)];

const NAMES: Keys = &[("subject", Note::Subject), ("issuerdn", Note::Issuer)];
const IDENTITY: Keys = &[("serial", Note::Serial), ("fingerprint", Note::Fingerprint)];
const VALIDITY: Keys = &[("notbefore", Note::NotBefore), ("notafter", Note::NotAfter)];

/// A handshake is logged if it showed a certificate, or had a reason not to.
pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    if is_certified(transaction) || is_modern(transaction) || may_resume(transaction) {
        sink("tls", ToServer, &|record| describe(transaction, record));
    }
}

fn is_certified(transaction: &Transaction) -> bool {
    transaction.noted_text(Note::Certificate as u8, ToClient).is_some()
}

fn is_modern(transaction: &Transaction) -> bool {
    transaction.noted_number(Note::Version as u8, ToClient) >= Some(TLS13.into())
}

fn may_resume(transaction: &Transaction) -> bool {
    let session = |direction| transaction.noted_text(Note::Session as u8, direction);
    session(ToServer).is_some_and(|id| !id.is_empty() && Some(id) == session(ToClient))
        || transaction.noted_number(Note::Ticket as u8, ToServer).is_some()
}

fn is_resumed(transaction: &Transaction) -> bool {
    let answered = transaction.noted_text(Note::Session as u8, ToClient).is_some();
    answered && may_resume(transaction) && !is_certified(transaction) && !is_modern(transaction)
}

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    let text = |record: &mut dyn Record, key, note: Note, direction| {
        if let Some(value) = transaction.noted_text(note as u8, direction) {
            record.text(key, value);
        }
    };
    let server = Certificate::of(transaction, ToClient);
    let of_certificate = |record: &mut dyn Record, keys: Keys| {
        server.iter().for_each(|certificate| certificate.describe(record, keys));
    };

    record.open_object("tls");
    of_certificate(record, NAMES);
    if is_resumed(transaction) {
        record.flag("session_resumed", true);
    }
    of_certificate(record, IDENTITY);
    text(record, "sni", Note::ServerName, ToServer);
    describe_version(
        transaction.noted_number(Note::Version as u8, ToClient).map(|version| version as u16),
        record,
    );
    of_certificate(record, VALIDITY);
    for part in Direction::BOTH.into_iter().flat_map(|direction| transaction.side(direction)) {
        describe_ja3(part, record);
    }
    if let Some(client) = Certificate::of(transaction, ToServer) {
        record.open_object("client");
        for keys in [NAMES, IDENTITY, VALIDITY] {
            client.describe(record, keys);
        }
        record.close();
    }
    record.close();
}

/// The part that holds the texts of one side's certificate.
struct Certificate<'a>(Cow<'a, Part>);

impl<'a> Certificate<'a> {
    /// Makes the texts now if no rule or log had asked for them.
    fn of(transaction: &'a Transaction, direction: Direction) -> Option<Self> {
        transaction.side(direction).find_map(|part| {
            let der = part.noted_text(Note::Certificate as u8)?;
            if part.noted_text(Note::Subject as u8).is_some() {
                return Some(Self(Cow::Borrowed(part)));
            }
            let mut late = Part::BLANK;
            certificate::describe(&mut late, &certificate::parse(der).ok()?, der);
            Some(Self(Cow::Owned(late)))
        })
    }

    fn describe(&self, record: &mut dyn Record, keys: Keys) {
        for &(key, note) in keys {
            if let Some(value) = self.0.noted_text(note as u8) {
                record.text(key, value);
            }
        }
    }
}

fn describe_version(version: Option<u16>, record: &mut dyn Record) {
    let unusual;
    let name = match version {
        None => "UNDETERMINED",
        Some(SSL2) => "SSLv2",
        Some(0x0300) => "SSLv3",
        Some(0x0301) => "TLSv1",
        Some(0x0302) => "TLS 1.1",
        Some(0x0303) => "TLS 1.2",
        Some(TLS13) => "TLS 1.3",
        Some(version) => {
            unusual = match version.to_be_bytes() {
                [0x7f, draft] => format!("TLS 1.3 draft-{draft}"),
                [0xfb, draft] => format!("TLS 1.3 draft-{draft}-fb"),
                _ => format!("{version:#06x}"),
            };
            &unusual
        }
    };
    record.text("version", name.as_bytes());
}
