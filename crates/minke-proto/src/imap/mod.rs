//! IMAP. Each message that is fetched or appended is a transaction, which holds its attachments.

mod literal;
mod parser;

use minke_net::Direction::{self, ToClient, ToServer};

use crate::smtp::dialogue::probe_openings;
use crate::{Protocol, file, ids};

const OPENINGS: &[(&str, Direction)] =
    &[("* OK ", ToClient), ("* PREAUTH ", ToClient), ("1 CAPABILITY", ToServer)];

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::IMAP,
    names: &["imap"],
    events: &[],
    fields: file::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe: |sample| probe_openings(sample, OPENINGS),
    open: |opening| Box::new(parser::ImapParser::new(opening)),
    records: |_, _| {},
    describe_for_alert: |_, _, _| {},
};
