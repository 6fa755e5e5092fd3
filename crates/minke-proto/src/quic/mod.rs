//! The opening of a QUIC connection, as far as anyone can decrypt it. Each packet of it is a transaction.

mod crypto_stream;
mod fields;
mod google;
mod header;
mod parser;
mod protection;
mod record;

use crate::parser::{Sample, Verdict};
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::QUIC,
    names: &["quic"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: false,
    over_udp: true,
    probe,
    open: |opening| Box::new(parser::QuicParser::new(opening)),
    records: record::records,
    describe_for_alert: |transaction, _, record| record::describe(transaction, record),
};

/// A short header has no signature at all, so the port must tell.
fn probe(sample: &Sample<'_>) -> Verdict {
    const PORTS: [u16; 2] = [443, 80];
    let is_quic = PORTS.contains(&sample.ports.server)
        && (header::is_short(sample.bytes) || header::Packet::read(sample.bytes).is_some());
    if is_quic { Verdict::Yes(sample.direction) } else { Verdict::No }
}
