//! Modbus over TCP. A transaction is a request and the response with the same identifier.

mod keyword;
mod packet;
mod parser;
mod record;

use minke_net::Direction::ToServer;

use crate::field::{block_of, fields};
use crate::messages::{self, direction_by_port};
use crate::parser::{Sample, Verdict};
use crate::protocol::events;
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::MODBUS,
    names: &["modbus"],
    events: EVENTS,
    fields: FIELDS,
    over_tcp: true,
    over_udp: false,
    probe,
    open: messages::open::<parser::Modbus>,
    records: |transaction, sink| {
        sink("modbus", ToServer, &|out| record::describe(transaction, out))
    },
    describe_for_alert: |transaction, _, out| record::describe(transaction, out),
};

fields! {
    block: block_of(ids::MODBUS);

    /// Tests a request's unit, and its function or the data that it accesses. Addresses start at 1.
    REQUEST: ["modbus"], keyword::SYNTAX, ToServer, Head;
}

events! {
    UnsolicitedResponse = "unsolicited_response",
    InvalidFunctionCode = "invalid_function_code",
    InvalidLength = "invalid_length",
    InvalidValue = "invalid_value",
    InvalidExceptionCode = "invalid_exception_code",
    ValueMismatch = "value_mismatch",
    Flooded = "flooded",
    InvalidProtocolId = "invalid_protocol_id",
}

const PORT: u16 = 502;

fn probe(sample: &Sample<'_>) -> Verdict {
    let Some(direction) = direction_by_port(sample, PORT) else { return Verdict::No };
    match packet::Packet::read(sample.bytes) {
        Some(packet) if packet.is_ordinary() => Verdict::Yes(direction),
        Some(_) => Verdict::No,
        None => Verdict::Undecided,
    }
}
