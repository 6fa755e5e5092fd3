//! SMTP. A transaction lasts from its first command to the end of its message, or to `RSET`.

pub(crate) mod dialogue;
mod email;
mod envelope;
mod fields;
mod parser;
mod record;

use minke_net::Direction::{self, ToServer};

use crate::{Protocol, ids};

/// The server's greeting could as well be FTP's, so only the client tells.
const OPENINGS: &[(&str, Direction)] =
    &[("EHLO", ToServer), ("HELO", ToServer), ("QUIT", ToServer)];

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::SMTP,
    names: &["smtp"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe: |sample| dialogue::probe_openings(sample, OPENINGS),
    open: |opening| Box::new(parser::SmtpParser::new(opening)),
    records: record::records,
    describe_for_alert: |transaction, _, record| record::describe(transaction, record),
};
