//! Kerberos 5 between clients and the key distribution centre. Each message is a transaction.

mod fields;
mod message;
mod names;
mod parser;
mod record;

use crate::{Protocol, ids};

pub(crate) use message::Ticket;

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::KERBEROS,
    names: &["krb5"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: true,
    probe: parser::probe,
    open: |opening| Box::new(parser::KerberosParser::new(opening)),
    records: record::records,
    describe_for_alert: record::describe_for_alert,
};
