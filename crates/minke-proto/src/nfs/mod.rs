//! NFS 2, 3 and 4 over ONC RPC, on TCP and UDP.
//!
//! `parser` cuts out messages and `rpc` reads their headers. `version3` and `version4` decode
//! arguments and results into what they mean for the `Session`.

mod fields;
mod files;
mod parser;
mod record;
mod rpc;
mod session;
mod version3;
mod version4;

use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::NFS,
    names: &["nfs"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: true,
    probe: parser::probe,
    open: |opening| Box::new(parser::NfsParser::new(opening)),
    records: record::records,
    describe_for_alert: record::describe_for_alert,
};
