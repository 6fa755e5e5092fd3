//! DCERPC on TCP and UDP, and for SMB's named pipes. A transaction is a call and its answer.

mod association;
mod calls;
mod datagram;
mod fields;
mod grammar;
mod record;
mod stream;
mod wire;

use crate::parser::Transport;
use crate::{Protocol, ids};

pub(crate) use association::Association;
pub(crate) use calls::Host;
pub use fields::BIG_ENDIAN;
pub(crate) use fields::CALL_FIELDS;
pub(crate) use record::describe_in_smb;
pub(crate) use wire::is_plausible_header;

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::DCERPC,
    names: &["dcerpc"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: true,
    probe: |sample| match sample.transport {
        Transport::Stream => stream::probe(sample),
        Transport::Datagram => datagram::probe(sample),
    },
    open: |opening| match opening.transport {
        Transport::Stream => Box::new(stream::StreamParser::new(opening)),
        Transport::Datagram => Box::new(datagram::DatagramParser::new(opening)),
    },
    records: record::records,
    describe_for_alert: record::describe_for_alert,
};
