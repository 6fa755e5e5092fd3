//! SNMP 1, 2c and 3. Each datagram is a transaction.

mod packet;
mod record;

use minke_rules::ProtocolId;

use self::packet::{Packet, Security};
use crate::field::{NUMBER, STICKY, block_of, fields};
use crate::messages::{self, Grammar, Ledger, Message, Next, offer, record_each_message};
use crate::parser::{Sample, Verdict};
use crate::protocol::events;
use crate::{Context, Part, Protocol, ids};

pub(crate) const PROTOCOL: Protocol = Protocol {
    id: ids::SNMP,
    names: &["snmp"],
    events: EVENTS,
    fields: FIELDS,
    over_tcp: false,
    over_udp: true,
    probe,
    open: messages::open::<Snmp>,
    records: |transaction, sink| record_each_message(transaction, sink, "snmp", record::describe),
    describe_for_alert: record::describe,
};

fields! {
    block: block_of(ids::SNMP);

    /// The version: 1, 2 (for 2c) or 3.
    VERSION: ["snmp.version"], NUMBER, Both, Head;
    /// The community string of versions 1 and 2c.
    COMMUNITY: ["snmp.community"], STICKY, Both, Head;
    /// The user name of version 3's user-based security model.
    USER: ["snmp.usm"], STICKY, Both, Head;
    /// The operation, from 0 (get) to 8 (report), unless it is encrypted.
    OPERATION: ["snmp.pdu_type"], NUMBER, Both, Head;
}

events! {
    MalformedData = "malformed_data",
    UnknownSecurityModel = "unknown_security_model",
    VersionMismatch = "version_mismatch",
}

const PORTS: [u16; 2] = [161, 162];

fn probe(sample: &Sample<'_>) -> Verdict {
    let is_snmp = PORTS.into_iter().any(|port| sample.ports.contains(port))
        && packet::read_version(sample.bytes).is_some();
    if is_snmp { Verdict::Yes(sample.direction) } else { Verdict::No }
}

#[derive(Debug, Default)]
struct Snmp {
    first_version: Option<u8>,
}

impl Grammar for Snmp {
    type Pending = ();
    const PROTOCOL: ProtocolId = ids::SNMP;

    fn read(
        &mut self,
        context: &mut Context,
        ledger: &mut Ledger<()>,
        message: Message<'_>,
    ) -> Next {
        let packet = Packet::read(message.bytes).ok_or(Event::MalformedData);
        ledger.take_whole(context, message, packet, |context, part, packet| {
            self.fill(context, part, packet)
        })
    }
}

impl Snmp {
    fn fill(&mut self, context: &Context, part: &mut Part, packet: &Packet<'_>) {
        part.set_number(VERSION, packet.version.into());
        if *self.first_version.get_or_insert(packet.version) != packet.version {
            part.raise(Event::VersionMismatch);
        }
        match packet.security {
            Security::Community(community) => offer(context, part, COMMUNITY, community),
            Security::User(user) => offer(context, part, USER, user),
            Security::Unknown => part.raise(Event::UnknownSecurityModel),
        }
        if let Some(operation) = &packet.operation {
            part.set_number(OPERATION, operation.kind.into());
            if operation.details().is_none() {
                part.raise(Event::MalformedData);
            }
        }
    }
}
