//! BitTorrent's distributed hash table (BEP 5). Each datagram is a transaction.

mod bencode;
mod record;

use minke_rules::ProtocolId;

use self::bencode::Value;
use crate::messages::{self, Grammar, Ledger, MESSAGE_NOTE, Message, Next, record_each_message};
use crate::parser::{Sample, Verdict};
use crate::protocol::events;
use crate::{Context, Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::BITTORRENT,
    names: &["bittorrent-dht"],
    events: EVENTS,
    fields: &[],
    over_tcp: false,
    over_udp: true,
    probe,
    open: messages::open::<HashTable>,
    records: |transaction, sink| {
        record_each_message(transaction, sink, "bittorrent_dht", record::describe)
    },
    describe_for_alert: record::describe,
};

events! {
    MalformedPacket = "malformed_packet",
}

/// Keys are sorted, so a message can start in only a few ways.
const SIGNATURES: [&[u8]; 5] =
    [b"d1:ad2:id20:", b"d1:rd2:id20:", b"d2:ip6:", b"d2:ip18:", b"d1:eli"];

/// Any node may ask and answer.
fn probe(sample: &Sample<'_>) -> Verdict {
    let is_known = SIGNATURES.iter().any(|signature| sample.bytes.starts_with(signature));
    if is_known { Verdict::Yes(sample.direction) } else { Verdict::No }
}

enum Body<'a> {
    Query { method: &'a [u8], arguments: Value<'a> },
    Response(Value<'a>),
    Error(Value<'a>),
}

/// A message's dictionary, and what it holds.
fn read_message(datagram: &[u8]) -> Option<(Value<'_>, Body<'_>)> {
    let message = Value::read(datagram)?;
    message.text_at("t")?;
    let body = match message.text_at("y")? {
        b"q" => Body::Query { method: message.text_at("q")?, arguments: message.get("a")? },
        b"r" => Body::Response(message.get("r")?),
        b"e" => Body::Error(message.get("e")?),
        _ => return None,
    };
    Some((message, body))
}

#[derive(Debug, Default)]
struct HashTable;

impl Grammar for HashTable {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::BITTORRENT;

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        let mut part = ledger.begin(context, message.direction);
        match read_message(message.bytes) {
            Some(_) => part.note_bytes(MESSAGE_NOTE, message.bytes),
            None => part.raise(Event::MalformedPacket),
        }
        ledger.complete(context, part);
        Next::Message
    }
}
