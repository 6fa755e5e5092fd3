//! DNP3 (IEEE 1815) over TCP. Each application fragment is a transaction.

mod application;
mod fields;
mod link;
mod parser;
mod record;

use crate::messages::{self, direction_by_port, record_each_message};
use crate::parser::{Sample, Verdict};
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::DNP3,
    names: &["dnp3"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe,
    open: messages::open::<parser::Dnp3>,
    records: |transaction, sink| record_each_message(transaction, sink, "dnp3", record::describe),
    describe_for_alert: record::describe_for_alert,
};

const PORT: u16 = 20000;

fn probe(sample: &Sample<'_>) -> Verdict {
    match direction_by_port(sample, PORT) {
        Some(direction) if sample.bytes.starts_with(link::START) => Verdict::Yes(direction),
        Some(_) if link::START.starts_with(sample.bytes) => Verdict::Undecided,
        _ => Verdict::No,
    }
}
