//! IKE 1 (RFC 2408, RFC 2409) and 2 (RFC 7296). Each datagram is a transaction.

mod fields;
mod names;
mod packet;
mod parser;
mod record;

use crate::messages::{self, record_each_message};
use crate::parser::{Sample, Verdict};
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::IKE,
    names: &["ike", "ikev2"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: false,
    over_udp: true,
    probe,
    open: messages::open::<parser::Ike>,
    records: |transaction, sink| record_each_message(transaction, sink, "ike", record::describe),
    describe_for_alert: record::describe,
};

const PORT: u16 = 500;

fn probe(sample: &Sample<'_>) -> Verdict {
    let is_ike = sample.ports.contains(PORT) && packet::Packet::read(sample.bytes).is_some();
    if is_ike { Verdict::Yes(sample.direction) } else { Verdict::No }
}
