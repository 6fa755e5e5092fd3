//! MQTT 3.1, 3.1.1 and 5. A transaction is a packet and its acknowledgements.

mod fields;
mod packet;
mod properties;
mod record;
mod session;

use minke_net::Direction::ToServer;

use self::packet::Kind;
use crate::framer::Length;
use crate::messages::{self, direction_by_port};
use crate::parser::{Sample, Verdict};
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::MQTT,
    names: &["mqtt"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: false,
    probe,
    open: messages::open::<session::Session>,
    records: record::records,
    describe_for_alert: |transaction, _, out| record::describe(transaction, out),
};

const PORT: u16 = 1883;
/// What the body of a `CONNECT` starts with.
const SIGNATURES: [&[u8]; 2] = [b"\0\x04MQTT", b"\0\x06MQIsdp"];

/// On its own port any sound header will do. Elsewhere the flow must start with a `CONNECT`.
fn probe(sample: &Sample<'_>) -> Verdict {
    let Some(&first) = sample.bytes.first() else { return Verdict::Undecided };
    let on_port = direction_by_port(sample, PORT);
    let is_connect = first == (Kind::Connect as u8) << 4;
    if !(is_connect || on_port.is_some() && packet::is_sound_first_byte(first)) {
        return Verdict::No;
    }
    let Some((_, body)) = packet::split_header(sample.bytes) else {
        let is_short = packet::measure(sample.bytes) == Length::Unknown;
        return if is_short { Verdict::Undecided } else { Verdict::No };
    };
    match on_port {
        Some(direction) => Verdict::Yes(direction),
        None if SIGNATURES.iter().any(|name| body.starts_with(name)) => Verdict::Yes(ToServer),
        None if SIGNATURES.iter().any(|name| name.starts_with(body)) => Verdict::Undecided,
        None => Verdict::No,
    }
}
