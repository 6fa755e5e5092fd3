//! The `bittorrent_dht` object of EVE records.

use std::net::IpAddr;

use minke_net::Direction;

use super::bencode::Value;
use super::{Body, read_message};
use crate::messages::{MESSAGE_NOTE, Notation};
use crate::{Record, Transaction};

const NODE_ID_SIZE: usize = 20;
/// The keys of the lists of nodes, and the size of an address and port in each.
const NODE_LISTS: [(&str, usize); 2] = [("nodes", 6), ("nodes6", 18)];

pub(super) fn describe(transaction: &Transaction, direction: Direction, record: &mut dyn Record) {
    let Some((message, body)) =
        transaction.noted_text(MESSAGE_NOTE, direction).and_then(read_message)
    else {
        return;
    };
    record.open_object("bittorrent_dht");
    for (key, name) in [("transaction_id", "t"), ("client_version", "v")] {
        message.text_at(name).into_iter().for_each(|bytes| record.hex(key, bytes, b""));
    }
    match body {
        Body::Query { method, arguments } => {
            record.text("request_type", method);
            record.open_object("request");
            describe_arguments(arguments, record);
        }
        Body::Response(results) => {
            record.open_object("response");
            describe_arguments(results, record);
            describe_contacts(results, record);
        }
        Body::Error(error) => {
            let mut members = error.members();
            record.open_object("error");
            members
                .next()
                .and_then(Value::number)
                .into_iter()
                .for_each(|code| record.number("num", code));
            members
                .next()
                .and_then(Value::text)
                .into_iter()
                .for_each(|text| record.text("msg", text));
        }
    }
    record.close();
    record.close();
}

fn describe_arguments(arguments: Value<'_>, record: &mut dyn Record) {
    for key in ["id", "target", "info_hash", "token"] {
        arguments.text_at(key).into_iter().for_each(|bytes| record.hex(key, bytes, b""));
    }
    for key in ["implied_port", "port"] {
        arguments
            .get(key)
            .and_then(Value::number)
            .into_iter()
            .for_each(|value| record.number(key, value));
    }
}

fn describe_contacts(results: Value<'_>, record: &mut dyn Record) {
    for (key, size) in NODE_LISTS {
        let Some(nodes) = results.text_at(key) else { continue };
        record.open_array(key);
        for node in nodes.chunks_exact(NODE_ID_SIZE + size) {
            record.open_object("");
            record.hex("id", &node[..NODE_ID_SIZE], b"");
            describe_endpoint(&node[NODE_ID_SIZE..], record);
            record.close();
        }
        record.close();
    }
    if let Some(peers) = results.get("values") {
        record.open_array("values");
        for peer in peers.members().filter_map(Value::text) {
            record.open_object("");
            describe_endpoint(peer, record);
            record.close();
        }
        record.close();
    }
}

fn describe_endpoint(endpoint: &[u8], record: &mut dyn Record) -> Option<()> {
    let (address, &port) = endpoint.split_last_chunk()?;
    let short = <[u8; 4]>::try_from(address).map(IpAddr::from);
    record.display("ip", short.or(<[u8; 16]>::try_from(address).map(IpAddr::from)).ok()?);
    record.number("port", u16::from_be_bytes(port).into());
    Some(())
}
