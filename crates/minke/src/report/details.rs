//! The second pass over a log: the alerts that were picked, and the other records of their connections.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;

use memchr::memmem::Finder;
use serde::Serialize;
use serde_json::Value;

use super::digest::Digest;
use super::log;

const RECORDS_FOR_A_CONNECTION: usize = 20;
/// The page's room for the connections' records.
const BYTES_FOR_CONNECTIONS: usize = 8 << 20;
/// A record is trimmed to this size. 4 KB of payload, in base64, stays whole.
const LONGEST_RECORD: usize = 16 << 10;
const LONGEST_TEXT: usize = 5464;

#[derive(Debug, Default, Serialize)]
pub(super) struct Details {
    alerts: Vec<Shown>,
    /// By flow id, as text, since JavaScript would round a large number.
    connections: BTreeMap<String, Connection>,
}

/// Records stay text until they are looked at, so that the page opens quickly.
#[derive(Debug, Serialize)]
struct Shown {
    group: usize,
    second: Option<i64>,
    flow: Option<String>,
    record: String,
}

#[derive(Debug, Default, Serialize)]
struct Connection {
    records: Vec<String>,
    omitted: u64,
}

pub(super) fn collect(path: &Path, digest: &Digest) -> io::Result<Details> {
    let picks: HashMap<u64, _> = digest.picks.iter().map(|pick| (pick.line, pick)).collect();
    let mut connections: HashMap<u64, Connection> =
        digest.picks.iter().filter_map(|pick| Some((pick.flow?, Connection::default()))).collect();
    let (mut alerts, mut room, key) =
        (Vec::new(), BYTES_FOR_CONNECTIONS, Finder::new(b"\"flow_id\""));
    let is_alert = |line: &[u8]| memchr::memmem::find(line, b"\"signature_id\"").is_some();
    log::each_line(path, if picks.is_empty() { 0 } else { digest.last_line }, |number, line| {
        if let Some(pick) = picks.get(&number) {
            let flow = pick.flow.map(|id| id.to_string());
            alerts.extend(trimmed(line).map(|record| Shown {
                group: pick.group,
                second: pick.second,
                flow,
                record,
            }));
        } else if let Some(connection) = number_after(&key, line)
            .and_then(|id| connections.get_mut(&id))
            .filter(|_| !is_alert(line))
        {
            let has_room = connection.records.len() < RECORDS_FOR_A_CONNECTION && room > 0;
            match has_room.then(|| trimmed(line)) {
                Some(record) => connection
                    .records
                    .extend(record.inspect(|record| room = room.saturating_sub(record.len()))),
                None => connection.omitted += 1,
            }
        }
    })?;
    Ok(Details {
        alerts,
        connections: connections
            .into_iter()
            .map(|(id, connection)| (id.to_string(), connection))
            .collect(),
    })
}

/// Inside a string, the key's quotes would be escaped.
fn number_after(key: &Finder, line: &[u8]) -> Option<u64> {
    let rest = line[key.find(line)? + key.needle().len()..]
        .trim_ascii_start()
        .strip_prefix(b":")?
        .trim_ascii_start();
    str::from_utf8(&rest[..rest.iter().position(|byte| !byte.is_ascii_digit())?]).ok()?.parse().ok()
}

/// The record, with its long texts and lists cut short if it is large. `None` if it is broken.
fn trimmed(line: &[u8]) -> Option<String> {
    let line = String::from_utf8_lossy(line);
    let mut record = serde_json::from_str::<Value>(&line).ok().filter(Value::is_object)?;
    let (mut text, mut longest) = (line.into_owned(), LONGEST_TEXT);
    while text.len() > LONGEST_RECORD {
        shorten(&mut record, longest);
        record["shortened"] = true.into();
        (text, longest) = (record.to_string(), longest / 2);
    }
    Some(text)
}

fn shorten(value: &mut Value, longest: usize) {
    match value {
        // A multiple of four keeps base64 whole.
        Value::String(text) => text.truncate(text.floor_char_boundary(longest / 4 * 4)),
        Value::Array(items) => {
            items.truncate(longest / 16);
            items.iter_mut().for_each(|item| shorten(item, longest));
        }
        Value::Object(members) => {
            let mut kept = 0..longest / 16;
            members.retain(|key, _| key.len() <= longest && kept.next().is_some());
            members.values_mut().for_each(|member| shorten(member, longest));
        }
        _ => {}
    }
}
