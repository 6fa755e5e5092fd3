//! The clear part of a TLS or SSL handshake, which is the flow's one transaction.

mod certificate;
mod fields;
mod fingerprint;
mod frames;
mod handshake;
mod hello;
mod keywords;
mod outbox;
mod parser;
mod record;
mod wire;

pub(crate) use fields::{FINGERPRINTS, JA3, JA4_HASH};
pub(crate) use fingerprint::describe_ja3;
pub(crate) use hello::{Hello, codes, extension};
pub(crate) use wire::{CLIENT_HELLO, SERVER_HELLO};

use minke_net::Direction::{ToClient, ToServer};

use crate::parser::{Sample, Verdict};
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::TLS,
    names: &["tls", "ssl"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe,
    open: |opening| Box::new(parser::TlsParser::new(opening)),
    records: record::records,
    describe_for_alert: |transaction, _, record| record::describe(transaction, record),
};

fn probe(sample: &Sample<'_>) -> Verdict {
    use wire::{ALERT, APPLICATION_DATA, HANDSHAKE};
    match *sample.bytes {
        [HANDSHAKE, 3, 0..=4, _, _, CLIENT_HELLO, ..] => Verdict::Yes(ToServer),
        [HANDSHAKE, 3, 0..=4, _, _, SERVER_HELLO, ..] => Verdict::Yes(ToClient),
        [HANDSHAKE, 3, 0..=4, _, _, _, ..] => Verdict::Yes(sample.direction),
        // Ciphertext does not tell who is the client, and cannot open a connection.
        [ALERT | APPLICATION_DATA, 3, 0..=4, ..] if sample.unsure => Verdict::Yes(sample.direction),
        [ALERT | APPLICATION_DATA, 3, 0..=4, ..] => Verdict::Yes(ToClient),
        [ALERT..=APPLICATION_DATA] | [ALERT..=APPLICATION_DATA, 3] | [HANDSHAKE, 3, 0..=4, ..] => {
            Verdict::Undecided
        }
        // The hello of SSLv2, which may offer a later version.
        [0x80..=0xff, _, CLIENT_HELLO, 0, 2, ..] | [0x80..=0x83, _, CLIENT_HELLO, 3, 0..=3, ..] => {
            Verdict::Yes(ToServer)
        }
        [0x80..=0xff]
        | [0x80..=0xff, _]
        | [0x80..=0xff, _, CLIENT_HELLO]
        | [0x80..=0xff, _, CLIENT_HELLO, 0 | 3] => Verdict::Undecided,
        _ => Verdict::No,
    }
}
