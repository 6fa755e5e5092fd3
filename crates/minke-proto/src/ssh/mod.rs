//! The clear part of SSH: banners and the key exchange, which are the flow's one transaction.

mod fields;
mod hassh;
mod parser;
mod record;

use crate::smtp::dialogue::probe_openings;
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::SSH,
    names: &["ssh"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe: |sample| probe_openings(sample, &[("SSH-", sample.direction)]),
    open: |opening| Box::new(parser::SshParser::new(opening)),
    records: record::records,
    describe_for_alert: |transaction, _, record| record::describe(transaction, record),
};
