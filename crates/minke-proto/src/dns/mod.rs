//! DNS on UDP and TCP. Each message is a transaction of its own.

mod fields;
mod message;
mod mnemonics;
mod parser;
mod probe;
mod record;
mod sections;

use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::DNS,
    names: &["dns"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: true,
    probe: probe::probe,
    open: |opening| Box::new(parser::DnsParser::new(opening)),
    records: record::records,
    describe_for_alert: record::describe_for_alert,
};
