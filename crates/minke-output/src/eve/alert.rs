//! The `alert` record.

use minke_net::Direction;
use minke_proto::Record;
use minke_rules::model::{RuleInfo, Side, Stored};

use super::flow::describe_totals;
use super::talkers::describe_talker;
use super::{Eve, Header, describe_endpoints, describe_frame};
use crate::json::Json;
use crate::names::{push_address, push_protocol};
use crate::{Alert, AlertFields, Connection};

impl Eve {
    pub fn alert(&mut self, alert: &Alert) {
        let Some(fields) = self.config.alerts else { return };
        let Alert { time, sequence, ref connection, .. } = *alert;
        let header = Header { kind: "alert", time, sequence, connection };
        let mut json =
            header.begin(&mut self.lines, &mut self.calendar, &self.config, &self.interfaces);

        if let Some(transaction) = alert.transaction.filter(|transaction| !transaction.is_frame()) {
            json.number("tx_id", transaction.id);
        }
        describe_stored(&mut json, alert.stored);
        describe_rule(&mut json, alert, fields, &mut self.metadata_order);
        alert.talker.into_iter().for_each(|talker| describe_talker(&mut json, talker));
        if let Some(tunnel) = &alert.tunnel {
            json.open_object("tunnel");
            describe_endpoints(&mut json, tunnel);
            json.plain_with("proto", |out| push_protocol(out, tunnel.protocol, ""));
            json.close();
        }
        if let Some(transaction) = alert.transaction.filter(|_| fields.transaction) {
            minke_proto::describe_for_alert(transaction, alert.side(), &mut json);
            minke_proto::describe_files(transaction, alert.side(), &mut json);
        }
        if let Some(application) = alert.application {
            json.word("app_proto", application);
        }
        let from_client = match alert.direction {
            Some(Direction::ToServer) => {
                json.word("direction", "to_server");
                *connection
            }
            Some(Direction::ToClient) => {
                json.word("direction", "to_client");
                connection.reversed()
            }
            None => *connection,
        };
        if let Some(totals) = alert.totals.filter(|_| fields.flow) {
            json.open_object("flow");
            describe_totals(&mut json, &mut self.calendar, &totals);
            describe_endpoints(&mut json, &from_client);
            json.close();
        }
        describe_payload(&mut json, alert, fields);
        if let Some((link, bytes)) = alert.frame.filter(|_| fields.packet) {
            describe_frame(&mut json, link, bytes);
        }
        json.finish();
    }
}

fn describe_stored(json: &mut Json, stored: &[Stored]) {
    if stored.is_empty() {
        return;
    }
    json.open_object("metadata");
    for key in ["flowbits", "flowints", "flowvars", "pktvars"] {
        let belongs = |entry: &&Stored| match entry {
            Stored::Bit(_) => key == "flowbits",
            Stored::Counter(..) => key == "flowints",
            Stored::Text(.., lasts) => key == if *lasts { "flowvars" } else { "pktvars" },
        };
        if !stored.iter().any(|entry| belongs(&entry)) {
            continue;
        }
        if key == "flowints" {
            json.open_object(key)
        } else {
            json.open_array(key)
        }
        for entry in stored.iter().filter(belongs) {
            match *entry {
                Stored::Bit(name) => json.text("", name.as_bytes()),
                Stored::Counter(name, value) => json.number_named(name, value.into()),
                Stored::Text(name, text, _) => {
                    json.open_object("");
                    json.text_named(name, text);
                    json.close();
                }
            }
        }
        json.close();
    }
    json.close();
}

fn describe_rule(json: &mut Json, alert: &Alert, fields: AlertFields, order: &mut Vec<usize>) {
    let info = &alert.rule.info;
    json.open_object("alert");
    json.word("action", if alert.blocked { "blocked" } else { "allowed" });
    json.number("gid", info.gid.into());
    json.number("signature_id", info.sid.into());
    json.number("rev", info.rev.into());
    json.text("signature", info.message.as_bytes());
    json.text("category", info.category.as_deref().unwrap_or_default().as_bytes());
    json.number("severity", info.priority.into());
    match info.target {
        Some(Side::Destination) => describe_attack(json, &alert.connection),
        Some(Side::Source) => describe_attack(json, &alert.connection.reversed()),
        None => {}
    }
    if fields.references && !info.references.is_empty() {
        json.open_array("references");
        for reference in &info.references {
            json.text("", reference.as_bytes());
        }
        json.close();
    }
    if fields.rule_metadata && !info.metadata.is_empty() {
        describe_metadata(json, info, order);
    }
    if fields.rule_text {
        json.text("rule", alert.rule.origin.text.trim().as_bytes());
    }
    json.close();
}

/// `attack` runs from the attacker to the victim.
fn describe_attack(json: &mut Json, attack: &Connection) {
    for (key, (address, port)) in [("source", attack.source), ("target", attack.destination)] {
        json.open_object(key);
        json.plain_with("ip", |out| push_address(out, address, attack.version));
        if attack.has_ports() {
            json.number("port", port.into());
        }
        json.close();
    }
}

/// Each key once, with an array of its values.
fn describe_metadata(json: &mut Json, info: &RuleInfo, order: &mut Vec<usize>) {
    let key = |index: usize| &*info.metadata[index].0;
    order.clear();
    order.extend(0..info.metadata.len());
    order.sort_unstable_by_key(|&index| (key(index), index));
    json.open_object("metadata");
    for group in order.chunk_by(|&left, &right| key(left) == key(right)) {
        json.open_array_named(key(group[0]));
        for &index in group {
            json.text("", info.metadata[index].1.as_bytes());
        }
        json.close();
    }
    json.close();
}

fn describe_payload(json: &mut Json, alert: &Alert, fields: AlertFields) {
    let limit = if alert.from_stream { fields.payload_limit } else { usize::MAX };
    let payload = &alert.payload[..alert.payload.len().min(limit)];
    if fields.payload {
        json.base64("payload", payload);
    }
    if fields.payload_printable {
        json.printable("payload_printable", payload);
    }
    if fields.payload || fields.payload_printable {
        json.number("stream", alert.from_stream.into());
    }
}
