//! EtherNet/IP, and the CIP inside it. Each message is a transaction, and none is logged.

mod cip;
mod encapsulation;
mod fields;

use crate::messages::{self, direction_by_port};
use crate::parser::{Sample, Verdict};
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::ENIP,
    names: &["enip", "cip"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: true,
    probe,
    open: messages::open::<encapsulation::Enip>,
    records: |_, _| {},
    describe_for_alert: |_, _, _| {},
};

const PORT: u16 = 44818;

fn probe(sample: &Sample<'_>) -> Verdict {
    let Some(direction) = direction_by_port(sample, PORT) else { return Verdict::No };
    match encapsulation::Header::read(sample.bytes) {
        Some(header) if header.is_ordinary() => Verdict::Yes(direction),
        Some(_) => Verdict::No,
        None => Verdict::Undecided,
    }
}
