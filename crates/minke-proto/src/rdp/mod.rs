//! RDP's connection sequence (MS-RDPBCGR, section 1.3.1.1), as far as it is in the clear. Each
//! message is a transaction.

mod packet;
mod parser;
mod record;

use crate::messages::{self, direction_by_port, record_each_message};
use crate::parser::{Sample, Verdict};
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::RDP,
    names: &["rdp"],
    events: &[],
    fields: &[],
    over_tcp: true,
    over_udp: false,
    probe,
    open: messages::open::<parser::Rdp>,
    records: |transaction, sink| record_each_message(transaction, sink, "rdp", record::describe),
    describe_for_alert: record::describe,
};

const PORT: u16 = 3389;

fn probe(sample: &Sample<'_>) -> Verdict {
    match (direction_by_port(sample, PORT), sample.bytes) {
        (Some(direction), [packet::TPKT_VERSION, 0, ..]) => Verdict::Yes(direction),
        (Some(_), [packet::TPKT_VERSION]) => Verdict::Undecided,
        _ => Verdict::No,
    }
}
