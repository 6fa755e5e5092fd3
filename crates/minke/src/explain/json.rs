//! An explanation, for programs.

use base64::prelude::{BASE64_STANDARD, Engine};
use minke_detect::{Attempt, Searched, buffer_name};
use minke_net::Direction;
use minke_output::iso_time;
use serde_json::{Value, json};

use super::{Explanation, Remedy, name_of, reasons};
use crate::summary::with_remedy;

pub(super) fn describe(explanation: &Explanation) -> Value {
    let Explanation { origin, attempt, .. } = explanation;
    let culprit = explanation.culprit.map(|span| {
        json!({"text": origin.text.get(span.start as usize..span.end as usize), "start": span.start, "end": span.end})
    });
    let remedy =
        |Remedy { kind, text, fires }: &Remedy| json!({"kind": kind, "text": text, "fires": fires});
    json!({
        "sid": explanation.sid,
        "fired": explanation.alerts > 0,
        "stage": name_of(explanation.stage),
        "alerts": explanation.alerts,
        "matches": explanation.matches,
        "reason": explanation.reason,
        "rule": {"file": &*origin.file, "line": origin.line, "text": &*origin.text},
        "option": culprit,
        "connection": attempt.as_ref().map(connection),
        "buffers": Value::from_iter(attempt.iter().flat_map(|attempt| &attempt.searched).map(buffer)),
        "remedies": Value::from_iter(explanation.remedies.iter().map(remedy)),
        "notes": Value::from_iter(explanation.notices.iter().map(with_remedy)),
    })
}

/// With the names that EVE uses.
fn connection(attempt: &Attempt) -> Value {
    let [source, destination] = reasons::sockets_of(&attempt.ends);
    json!({
        "timestamp": iso_time(attempt.time),
        "pcap_cnt": attempt.frame,
        "proto": reasons::transport_of(&attempt.ends),
        "src_ip": source.ip().to_string(), "src_port": source.port(),
        "dest_ip": destination.ip().to_string(), "dest_port": destination.port(),
        "app_proto": reasons::protocol_of(attempt),
        "direction": attempt.direction.map(|way| if way == Direction::ToServer { "to_server" } else { "to_client" }),
    })
}

fn buffer(searched: &Searched) -> Value {
    let found = searched.found.iter().filter(|(_, range)| !range.is_empty());
    json!({
        "name": buffer_name(searched.buffer),
        "base64": BASE64_STANDARD.encode(&searched.bytes),
        "matched": Value::from_iter(found.map(|(_, range)| json!([range.start, range.end]))),
        "sought": searched.sought.as_ref().map(|(_, range)| [range.start, range.end]),
    })
}
