//! NTP (RFC 5905). Each datagram is a transaction, and none is logged.

use minke_rules::ProtocolId;

use crate::field::{NUMBER, block_of, fields};
use crate::messages::{Grammar, Ledger, Message, Next};
use crate::parser::{Sample, Verdict};
use crate::protocol::events;
use crate::{Context, Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::NTP,
    names: &["ntp"],
    events: EVENTS,
    fields: FIELDS,
    over_tcp: false,
    over_udp: true,
    probe,
    open: crate::messages::open::<Ntp>,
    records: |_, _| {},
    describe_for_alert: |_, _, _| {},
};

fields! {
    block: block_of(ids::NTP);

    /// The version of the protocol, 3 or 4.
    VERSION: ["ntp.version"], NUMBER, Both, Head;
    /// The association mode: 3 for a client, 4 for a server.
    MODE: ["ntp.mode"], NUMBER, Both, Head;
    /// The sender's distance from a reference clock.
    STRATUM: ["ntp.stratum"], NUMBER, Both, Head;
}

events! {
    MalformedData = "malformed_data",
}

const PORT: u16 = 123;
const HEADER_SIZE: usize = 48;

struct Header {
    version: u8,
    mode: u8,
    stratum: u8,
}

impl Header {
    fn read(datagram: &[u8]) -> Option<Self> {
        let &[first, stratum, ..] = datagram.first_chunk::<HEADER_SIZE>()?;
        let version = first >> 3 & 7;
        matches!(version, 3 | 4).then_some(Self { version, mode: first & 7, stratum })
    }
}

fn probe(sample: &Sample<'_>) -> Verdict {
    let is_ntp = sample.ports.contains(PORT) && Header::read(sample.bytes).is_some();
    if is_ntp { Verdict::Yes(sample.direction) } else { Verdict::No }
}

#[derive(Debug, Default)]
struct Ntp;

impl Grammar for Ntp {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::NTP;

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        let mut part = ledger.begin(context, message.direction);
        match Header::read(message.bytes) {
            Some(Header { version, mode, stratum }) => {
                part.set_number(VERSION, version.into());
                part.set_number(MODE, mode.into());
                part.set_number(STRATUM, stratum.into());
            }
            None => part.raise(Event::MalformedData),
        }
        ledger.complete(context, part);
        Next::Message
    }
}
