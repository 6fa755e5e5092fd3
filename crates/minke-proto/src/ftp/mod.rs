//! FTP's control connection. A transaction is a command and its replies.

mod command;
mod fields;
mod parser;
mod record;

use minke_net::Direction::{self, ToClient, ToServer};

use crate::smtp::dialogue::probe_openings;
use crate::{Protocol, ids};

/// Most greetings could as well be SMTP's, but not vsftpd's.
const OPENINGS: &[(&str, Direction)] = &[
    ("USER ", ToServer),
    ("PASS ", ToServer),
    ("PORT ", ToServer),
    ("FEAT", ToServer),
    ("220 (", ToClient),
];

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::FTP,
    names: &["ftp"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe: |sample| probe_openings(sample, OPENINGS),
    open: |opening| Box::new(parser::FtpParser::new(opening)),
    records: record::records,
    describe_for_alert: |transaction, _, record| record::describe(transaction, record),
};
