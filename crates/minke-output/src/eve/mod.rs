//! Suricata's EVE format: one JSON record to a line, each with the same header.

mod alert;
mod crossing;
mod flow;
mod stats;
mod talkers;

use std::sync::Arc;

use minke_capture::{LinkType, Timestamp};
use minke_net::Direction;
use minke_proto::{Describe, Record, Transaction};

use crate::calendar::Calendar;
use crate::community_id::push_community_id;
use crate::json::Json;
use crate::names::{push_address, push_protocol};
use crate::sink::{Lines, Sink};
use crate::{Connection, EveConfig};

/// One worker's access to one EVE log.
#[derive(Debug)]
pub(crate) struct Eve {
    config: EveConfig,
    pub lines: Lines,
    calendar: Calendar,
    pub interfaces: Interfaces,
    /// Room to sort a rule's metadata in.
    metadata_order: Vec<usize>,
}

/// The names of a live sensor's interfaces, and the index of the one that records are now about.
#[derive(Debug)]
pub(crate) struct Interfaces {
    names: Vec<String>,
    pub present: usize,
}

impl Eve {
    pub fn new(config: &EveConfig, sink: &Arc<Sink>, interfaces: &[String]) -> Self {
        Self {
            config: config.clone(),
            lines: Lines::to(sink),
            calendar: Calendar::default(),
            interfaces: Interfaces { names: interfaces.to_vec(), present: 0 },
            metadata_order: Vec::new(),
        }
    }

    pub fn transaction(
        &mut self,
        time: Timestamp,
        sequence: Option<u64>,
        connection: &Connection,
        transaction: &Transaction,
        with_own_record: bool,
    ) {
        let mut write = |kind, direction, describe: Describe<'_>| {
            let connection = &match direction {
                Direction::ToServer => *connection,
                Direction::ToClient => connection.reversed(),
            };
            let header = Header { kind, time, sequence, connection };
            let mut json =
                header.begin(&mut self.lines, &mut self.calendar, &self.config, &self.interfaces);
            // As in Suricata: the others have the number inside their object, or none.
            if matches!(kind, "http" | "smtp" | "ftp" | "ftp_data" | "ssh" | "rdp" | "pgsql") {
                json.number("tx_id", transaction.id);
            }
            describe(&mut json);
            json.finish();
        };
        if with_own_record && self.config.protocols.contains(&transaction.protocol) {
            minke_proto::records(transaction, &mut write);
        }
        if self.config.anomalies {
            minke_proto::anomaly_records(transaction, &mut write);
        }
        if self.config.files {
            minke_proto::file_records(transaction, &mut write);
        }
    }

    /// Begins a record that is about no one connection, and opens the object named after its kind.
    fn begin_summary(&mut self, kind: &'static str, time: Timestamp) -> Json<'_> {
        let mut json = Json::begin(&mut self.lines.buffer);
        json.plain_with("timestamp", |out| self.calendar.push_iso(out, time));
        json.word("event_type", kind);
        if let Some(name) = &self.config.sensor_name {
            json.text("host", name.as_bytes());
        }
        json.open_object(kind);
        json
    }

    pub fn tagged_packet(
        &mut self,
        time: Timestamp,
        sequence: u64,
        connection: &Connection,
        link: LinkType,
        bytes: &[u8],
    ) {
        if self.config.tagged_packets {
            let header = Header { kind: "packet", time, sequence: Some(sequence), connection };
            let mut json =
                header.begin(&mut self.lines, &mut self.calendar, &self.config, &self.interfaces);
            describe_frame(&mut json, link, bytes);
            json.finish();
        }
    }
}

/// What every record about traffic starts with.
struct Header<'a> {
    kind: &'static str,
    time: Timestamp,
    sequence: Option<u64>,
    connection: &'a Connection,
}

impl Header<'_> {
    fn begin<'a>(
        &self,
        lines: &'a mut Lines,
        calendar: &mut Calendar,
        config: &EveConfig,
        interfaces: &Interfaces,
    ) -> Json<'a> {
        let connection = self.connection;
        let mut json = Json::begin(&mut lines.buffer);
        json.plain_with("timestamp", |out| calendar.push_iso(out, self.time));
        if let Some(id) = connection.flow_id {
            json.number("flow_id", id);
        }
        if let Some(name) = interfaces.names.get(interfaces.present) {
            json.text("in_iface", name.as_bytes());
        } else if let Some(sequence) = self.sequence {
            json.number("pcap_cnt", sequence);
        }
        json.word("event_type", self.kind);
        if connection.vlans != [0; 3] {
            json.open_array("vlan");
            for id in connection.vlans.into_iter().filter(|&id| id != 0) {
                json.number("", id.into());
            }
            json.close();
        }
        describe_endpoints(&mut json, connection);
        json.plain_with("proto", |out| push_protocol(out, connection.protocol, ""));
        if let Some((kind, code)) = connection.icmp {
            json.number("icmp_type", kind.into());
            json.number("icmp_code", code.into());
        }
        if self.sequence.is_some() {
            json.word("pkt_src", "wire/pcap");
        }
        if let (Some(seed), Some(_)) = (config.community_id_seed, connection.flow_id) {
            json.plain_with("community_id", |out| push_community_id(out, connection, seed));
        }
        if let Some(name) = &config.sensor_name {
            json.text("host", name.as_bytes());
        }
        json
    }
}

fn describe_endpoints(json: &mut Json, connection: &Connection) {
    for ((address, port), address_key, port_key) in [
        (connection.source, "src_ip", "src_port"),
        (connection.destination, "dest_ip", "dest_port"),
    ] {
        json.plain_with(address_key, |out| push_address(out, address, connection.version));
        if connection.has_ports() {
            json.number(port_key, port.into());
        }
    }
}

fn describe_frame(json: &mut Json, link: LinkType, bytes: &[u8]) {
    json.base64("packet", bytes);
    json.open_object("packet_info");
    json.number("linktype", link.0.into());
    json.close();
}
