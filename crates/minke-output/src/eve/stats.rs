//! The `stats` record.

use minke_capture::Timestamp;
use minke_proto::Record;

use super::Eve;
use crate::json::Json;

impl Eve {
    pub fn stats(&mut self, time: Timestamp, uptime: u64, counters: &[(&'static str, u64)]) {
        if !self.config.stats {
            return;
        }
        let mut json = self.begin_summary("stats", time);
        json.number("uptime", uptime);
        let mut sorted = counters.to_vec();
        sorted.sort_by(|left, right| left.0.split('.').cmp(right.0.split('.')));
        describe_counters(&mut json, &sorted);
        json.finish();
    }
}

/// Nests sorted counters by the dots in their names.
fn describe_counters(json: &mut Json, counters: &[(&'static str, u64)]) {
    let group_of = |name: &'static str| Some(name.split_once('.')?.0);
    for members in counters.chunk_by(|left, right| group_of(left.0) == group_of(right.0)) {
        let Some(group) = group_of(members[0].0) else {
            members.iter().for_each(|&(name, value)| json.number(name, value));
            continue;
        };
        let inner = members.iter().map(|&(name, value)| (&name[group.len() + 1..], value));
        json.open_object(group);
        describe_counters(json, &inner.collect::<Vec<_>>());
        json.close();
    }
}
