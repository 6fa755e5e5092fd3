//! The `mqtt` object of EVE records, which has a member for each packet of the transaction.

use super::packet::{
    self, Body, CONNECT_FLAG_NAMES, Connect, Content, Filters, HEADER_FLAG_NAMES, KINDS, Kind,
};
use super::properties;
use crate::messages::MESSAGE_NOTE;
use crate::protocol::RecordSink;
use crate::{Part, Record, Transaction};

/// The key under which a part notes the version that its packet is read by.
pub(super) const VERSION_NOTE: u8 = MESSAGE_NOTE + 1;

pub(super) fn records(transaction: &Transaction, sink: RecordSink<'_>) {
    if let Some(first) =
        transaction.parts.iter().find(|part| part.noted_text(MESSAGE_NOTE).is_some())
    {
        sink("mqtt", first.direction, &|record| describe(transaction, record));
    }
}

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    record.open_object("mqtt");
    for part in &transaction.parts {
        describe_packet(part, record);
    }
    record.close();
}

fn describe_packet(part: &Part, record: &mut dyn Record) -> Option<()> {
    let (header, bytes) = packet::split_header(part.noted_text(MESSAGE_NOTE)?)?;
    let body = Body::read(header, bytes, part.noted_number(VERSION_NOTE)? as u8);
    record.open_object(KINDS[header.kind as usize].1);
    record.number("qos", header.quality().into());
    describe_flags(HEADER_FLAG_NAMES, header.flags, record);
    if bytes.len() < header.length as usize {
        record.flag("truncated", true);
        record.number("skipped_length", u64::from(header.length) - bytes.len() as u64);
    }
    if let Some(body) = body {
        if let Some(id) = body.message_id {
            record.number("message_id", id.into());
        }
        describe_content(header.kind, &body.content, record);
        properties::describe(body.properties, record);
    }
    record.close();
    Some(())
}

fn describe_flags(names: &[(&'static str, u8)], flags: u8, record: &mut dyn Record) {
    names.iter().for_each(|&(key, bit)| record.flag(key, flags & bit != 0));
}

fn describe_content(kind: Kind, content: &Content<'_>, record: &mut dyn Record) {
    match *content {
        Content::Connect(ref connect) => describe_connect(connect, record),
        Content::ConnectAck { session_present, code } => {
            record.flag("session_present", session_present);
            record.number("return_code", code.into());
        }
        Content::Publish { topic, message } => {
            record.text("topic", topic);
            record.text("message", message);
        }
        Content::Filters(filters) => describe_filters(filters, record),
        Content::Codes([]) | Content::Reason(None) => {}
        Content::Codes(codes) => {
            record.open_array(if kind == Kind::SubscribeAck {
                "qos_granted"
            } else {
                "reason_codes"
            });
            codes.iter().for_each(|&code| record.number("", code.into()));
            record.close();
        }
        Content::Reason(Some(code)) => record.number("reason_code", code.into()),
    }
}

fn describe_connect(connect: &Connect<'_>, record: &mut dyn Record) {
    record.text("protocol_string", connect.protocol_name);
    record.number("protocol_version", connect.version.into());
    record.text("client_id", connect.client_id);
    record.open_object("flags");
    describe_flags(CONNECT_FLAG_NAMES, connect.flags, record);
    record.close();
    for (key, value) in [("username", connect.user_name), ("password", connect.password)] {
        value.into_iter().for_each(|value| record.text(key, value));
    }
    if let Some(will) = &connect.will {
        record.open_object("will");
        record.text("topic", will.topic);
        record.text("message", will.message);
        properties::describe(will.properties, record);
        record.close();
    }
}

fn describe_filters(filters: Filters<'_>, record: &mut dyn Record) {
    record.open_array("topics");
    for (topic, options) in filters {
        if filters.have_options {
            record.open_object("");
            record.text("topic", topic);
            record.number("qos", (options & 3).into());
            record.close();
        } else {
            record.text("", topic);
        }
    }
    record.close();
}
