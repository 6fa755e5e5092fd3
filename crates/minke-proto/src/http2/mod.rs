//! HTTP/2 in the clear (RFC 9113), by prior knowledge or after an upgrade.

mod block;
mod control;
mod fields;
mod frame;
mod head;
mod hpack;
mod parser;
mod record;
mod streams;
mod upgrade;

use minke_net::Direction;
pub(crate) use upgrade::restate;

use crate::parser::{Sample, Verdict};
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::HTTP2,
    names: &["http2", "http"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe,
    open: |opening| Box::new(parser::Http2Parser::new(&opening)),
    records: record::records,
    describe_for_alert: |transaction, _, record| record::describe(transaction, record),
};

/// What a client sends before its first frame.
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

/// A client starts with the preface, and a server with its settings.
fn probe(sample: &Sample<'_>) -> Verdict {
    let (template, direction): (&[u8], _) = match *sample.bytes {
        [b'P', ..] => (&PREFACE[..b"PRI * HTTP/2.0\r\n".len()], Direction::ToServer),
        [0, 0, length, ..] if length % 6 != 0 => return Verdict::No,
        [0, 0, length, ..] => {
            (&[0, 0, length, frame::SETTINGS, 0, 0, 0, 0, 0], Direction::ToClient)
        }
        [0] | [0, 0] => return Verdict::Undecided,
        _ => return Verdict::No,
    };
    if sample.bytes.starts_with(template) {
        Verdict::Yes(direction)
    } else if template.starts_with(sample.bytes) {
        Verdict::Undecided
    } else {
        Verdict::No
    }
}
