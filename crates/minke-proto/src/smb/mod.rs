//! SMB 1, 2 and 3 over NetBIOS sessions, with the files and the DCERPC calls that they carry.
//!
//! `parser` cuts the streams into commands. `version1` and `version2` decode those, and tell an
//! `Exchange` what they mean, which keeps the `Session` and its `Handles` up to date.

mod exchange;
mod fields;
mod frames;
mod handles;
mod header;
mod names;
mod parser;
mod probe;
mod record;
mod recording;
mod security;
mod session;
mod version1;
mod version2;

use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::SMB,
    names: &["smb", "dcerpc"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe: probe::probe,
    open: |opening| Box::new(parser::SmbParser::new(opening)),
    records: record::records,
    describe_for_alert: record::describe_for_alert,
};
