//! The list of protocols, and the lookups that it answers.

use minke_net::Direction;
use minke_rules::{FieldId, FieldWord, ProtocolId, ProtocolWord, Vocabulary};

use crate::field::{BLOCK_SIZE, block_of};
use crate::{Describe, Field, PacketEvents, Part, Protocol, Record, Transaction};

macro_rules! register {
    ($($id:ident: $module:ident,)*) => {
        /// The id of each protocol.
        pub mod ids {
            use minke_rules::ProtocolId;

            #[allow(non_camel_case_types)]
            enum Position {
                $($module),*
            }

            $(
                #[doc = concat!("`", stringify!($module), "`.")]
                pub const $id: ProtocolId = ProtocolId(Position::$module as u8);
            )*
        }

        static PROTOCOLS: &[Protocol] = &[$(crate::$module::PROTOCOL),*];
    };
}

// Protocols are probed in this order, so those with the plainest signatures come first.
register! {
    HTTP: http,
    HTTP2: http2,
    TLS: tls,
    SSH: ssh,
    SMB: smb,
    DCERPC: dcerpc,
    SMTP: smtp,
    FTP: ftp,
    FTP_DATA: ftp_data,
    IMAP: imap,
    POP3: pop3,
    RFB: rfb,
    SIP: sip,
    MQTT: mqtt,
    MODBUS: modbus,
    ENIP: enip,
    DNP3: dnp3,
    PGSQL: pgsql,
    RDP: rdp,
    TELNET: telnet,
    DNS: dns,
    QUIC: quic,
    KERBEROS: kerberos,
    NFS: nfs,
    SNMP: snmp,
    DHCP: dhcp,
    IKE: ike,
    NTP: ntp,
    TFTP: tftp,
    BITTORRENT: bittorrent,
}

/// Every protocol, indexed by its id.
pub fn protocols() -> &'static [Protocol] {
    PROTOCOLS
}

/// The protocol with an id from this crate.
pub fn protocol(id: ProtocolId) -> &'static Protocol {
    &PROTOCOLS[usize::from(id.0)]
}

/// The protocol with this name or spelling.
pub fn protocol_named(name: &str) -> Option<&'static Protocol> {
    let covered = PROTOCOLS.iter().filter(|protocol| protocol.names.contains(&name));
    covered.min_by_key(|protocol| protocol.names[0] != name)
}

/// The field with an id from this crate.
pub fn field(id: FieldId) -> &'static Field {
    let table = match usize::from(id.0 / BLOCK_SIZE).checked_sub(1) {
        Some(owner) => PROTOCOLS[owner].fields,
        None => crate::file::FIELDS,
    };
    &table[usize::from(id.0 % BLOCK_SIZE)]
}

/// The field that rules call `name`.
pub fn field_named(name: &str) -> Option<&'static Field> {
    let mut fields = PROTOCOLS.iter().flat_map(|protocol| protocol.fields);
    fields.find(|field| field.keyword.names[0] == name)
}

/// The words that the protocols add to the rule language.
pub fn vocabulary() -> Vocabulary {
    let owned = PROTOCOLS.iter().flat_map(|protocol| {
        protocol.fields.iter().filter(|field| field.id.0 / BLOCK_SIZE == block_of(protocol.id))
    });
    Vocabulary {
        protocols: PROTOCOLS
            .iter()
            .map(|&Protocol { id, names, events, .. }| ProtocolWord { id, names, events })
            .collect(),
        fields: owned
            .chain(crate::file::FIELDS)
            .map(|&Field { id, keyword, .. }| FieldWord { id, keyword })
            .collect(),
        packet_events: PacketEvents::names().collect(),
        unreachable_events: minke_net::UNREACHABLE_EVENTS,
    }
}

/// Gives `sink` the event type, direction and content of each log record of a finished transaction.
pub fn records(
    transaction: &Transaction,
    mut sink: impl FnMut(&'static str, Direction, Describe<'_>),
) {
    if !transaction.is_frame() {
        (protocol(transaction.protocol).records)(transaction, &mut sink);
    }
}

/// Gives `sink` an `anomaly` record for each event of a transaction.
pub fn anomaly_records(
    transaction: &Transaction,
    mut sink: impl FnMut(&'static str, Direction, Describe<'_>),
) {
    let Protocol { names, events, .. } = protocol(transaction.protocol);
    for part in &transaction.parts {
        for &event in part.events() {
            sink("anomaly", part.direction, &|record| {
                record.number("tx_id", transaction.id);
                record.open_object("anomaly");
                record.text("app_proto", names[0].as_bytes());
                record.text("type", b"applayer");
                record.text("event", events[usize::from(event)].as_bytes());
                record.text("layer", b"proto_parser");
                record.close();
            });
        }
    }
}

/// Writes the protocol's top-level keys of an alert raised in `direction`.
pub fn describe_for_alert(
    transaction: &Transaction,
    direction: Direction,
    record: &mut dyn Record,
) {
    if !transaction.is_frame() {
        return (protocol(transaction.protocol).describe_for_alert)(transaction, direction, record);
    }
    for (id, bytes) in transaction.parts.iter().flat_map(Part::buffers) {
        let name = field(id).keyword.names[0];
        record.open_object("frame");
        record.text("type", name.split_once('.').map_or(name, |(_, kind)| kind).as_bytes());
        record.number("length", bytes.len() as u64);
        record.close();
    }
}
