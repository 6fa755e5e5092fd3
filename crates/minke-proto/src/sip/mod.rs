//! SIP (RFC 3261) on UDP and TCP. Each request and each response is a transaction.

mod fields;
mod message;
mod parser;
mod record;

use minke_net::Direction::{ToClient, ToServer};

use self::message::StartLine;
use crate::messages::record_each_message;
use crate::parser::{Sample, Transport, Verdict};
use crate::{Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::SIP,
    names: &["sip"],
    events: fields::EVENTS,
    fields: fields::FIELDS,
    over_tcp: true,
    over_udp: true,
    probe,
    open: |opening| Box::new(parser::SipParser::new(&opening)),
    records: |transaction, sink| record_each_message(transaction, sink, "sip", record::describe),
    describe_for_alert: record::describe,
};

const PORT: u16 = 5060;
const LONGEST_METHOD: usize = 16;

fn probe(sample: &Sample<'_>) -> Verdict {
    let bytes = sample.bytes;
    if sample.transport == Transport::Datagram && sample.ports.contains(PORT) {
        let (line, _) = message::split_line(bytes.trim_ascii_start());
        return match StartLine::read(line) {
            Some(StartLine::Request { .. }) => Verdict::Yes(ToServer),
            Some(StartLine::Response { .. }) => Verdict::Yes(ToClient),
            None if line.is_empty() => Verdict::Yes(sample.direction),
            None => Verdict::No,
        };
    }
    let method = bytes.iter().take(LONGEST_METHOD).take_while(|byte| byte.is_ascii_uppercase());
    let (method, rest) = bytes.split_at(method.count());
    let (sequels, direction): (&[&[u8]], _) = match method {
        b"" => return Verdict::No,
        b"SIP" => (&[b"/2.0 "], ToClient),
        _ => (&[b" sip:", b" sips:", b" tel:"], ToServer),
    };
    if sequels.iter().any(|sequel| rest.starts_with(sequel)) {
        Verdict::Yes(direction)
    } else if sequels.iter().any(|sequel| sequel.starts_with(rest)) {
        Verdict::Undecided
    } else {
        Verdict::No
    }
}
