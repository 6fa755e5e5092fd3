//! DHCP (RFC 2131). Each datagram is a transaction, and acknowledgements are logged.

mod packet;
mod record;

use minke_rules::ProtocolId;

use self::packet::{LEASE_TIME, Packet, REBINDING_TIME, RENEWAL_TIME};
use crate::field::{NUMBER, block_of, fields};
use crate::messages::{self, Grammar, Ledger, Message, Next};
use crate::parser::{Sample, Verdict};
use crate::protocol::events;
use crate::{Context, Part, Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::DHCP,
    names: &["dhcp"],
    events: EVENTS,
    fields: FIELDS,
    over_tcp: false,
    over_udp: true,
    probe,
    open: messages::open::<Dhcp>,
    records: record::records,
    describe_for_alert: record::describe,
};

fields! {
    block: block_of(ids::DHCP);

    /// How long the address is lent, in seconds.
    LEASE: ["dhcp.leasetime"], NUMBER, Both, Head;
    /// When the client should ask any server to extend the lease, in seconds.
    REBINDING: ["dhcp.rebinding_time"], NUMBER, Both, Head;
    /// When the client should ask its server to extend the lease, in seconds.
    RENEWAL: ["dhcp.renewal_time"], NUMBER, Both, Head;
}

events! {
    TruncatedOptions = "truncated_options",
    MalformedOptions = "malformed_options",
}

const PORTS: [u16; 2] = [67, 68];

fn probe(sample: &Sample<'_>) -> Verdict {
    let is_dhcp = PORTS.into_iter().any(|port| sample.ports.contains(port))
        && Packet::read(sample.bytes).is_some();
    if is_dhcp { Verdict::Yes(sample.direction) } else { Verdict::No }
}

#[derive(Debug, Default)]
struct Dhcp;

impl Grammar for Dhcp {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::DHCP;

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        let packet = Packet::read(message.bytes).ok_or(Event::TruncatedOptions);
        ledger.take_whole(context, message, packet, |_, part, packet| read_options(part, packet))
    }
}

fn read_options(part: &mut Part, packet: &Packet<'_>) {
    let mut options = packet.options();
    for (code, value) in &mut options {
        let field = match code {
            LEASE_TIME => LEASE,
            RENEWAL_TIME => RENEWAL,
            REBINDING_TIME => REBINDING,
            _ => continue,
        };
        match value.try_into() {
            Ok(seconds) => part.set_number(field, u32::from_be_bytes(seconds).into()),
            Err(_) => part.raise(Event::MalformedOptions),
        }
    }
    if !options.is_at_end_marker() {
        part.raise(Event::TruncatedOptions);
    }
}
