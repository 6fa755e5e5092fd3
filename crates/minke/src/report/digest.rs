//! The first pass over a log: everything is counted, and some alerts are picked to be shown in full.

use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::net::IpAddr;

use serde::Serialize;

use super::record::{Alert, Record};
use super::talkers::Talkers;
use super::timeline::Timeline;

/// Past these, alerts are still counted, under "other rules" and "other hosts".
const MOST_RULES: usize = 10_000;
const MOST_GROUPS: usize = 10_000;
const MOST_KINDS: usize = 64;
const ALERTS_IN_FULL: usize = 3000;
const LONGEST_TEXT: usize = 500;
const LONGEST_RULE: usize = 8000;

#[derive(Debug, Default, Serialize)]
pub(super) struct Signature {
    pub gid: u32,
    pub sid: u32,
    message: String,
    category: String,
    severity: u8,
    /// The rule, if the log has it.
    pub text: String,
    count: u64,
    #[serde(skip)]
    groups: u64,
}

/// The alerts of one rule between two hosts.
#[derive(Debug, Serialize)]
pub(super) struct Group {
    rule: usize,
    hosts: [Option<IpAddr>; 2],
    count: u64,
    blocked: u64,
    /// Its place among its rule's groups.
    #[serde(skip)]
    place: u64,
}

/// An alert to show in full. Those of the lowest rank are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pick {
    rank: u64,
    pub line: u64,
    pub group: usize,
    pub flow: Option<u64>,
    pub second: Option<i64>,
}

#[derive(Debug, Default)]
pub(super) struct Digest {
    pub last_line: u64,
    pub records: u64,
    pub alerts: u64,
    pub broken: u64,
    pub first_broken: Option<u64>,
    pub kinds: BTreeMap<String, u64>,
    pub rules: Vec<Signature>,
    pub groups: Vec<Group>,
    pub picks: BinaryHeap<Pick>,
    pub timeline: Timeline,
    pub talkers: Talkers,
    pub last_stats: Option<String>,
    rule_indices: HashMap<Option<(u32, u32)>, usize>,
    group_indices: HashMap<(usize, [Option<IpAddr>; 2]), usize>,
}

impl Digest {
    pub(super) fn add(&mut self, number: u64, line: &[u8]) {
        self.last_line = number;
        // Suricata can write bytes that are not UTF-8.
        let line = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into);
        let record = serde_json::from_str::<Record>(&line).ok().filter(|record| {
            line.starts_with('{') && (record.event_type != "alert" || record.alert.is_some())
        });
        let Some(record) = record else {
            self.broken += 1;
            return self.first_broken = self.first_broken.or(Some(number));
        };
        self.records += 1;
        let has_room = self.kinds.len() < MOST_KINDS && record.event_type.len() < LONGEST_TEXT;
        match self.kinds.get_mut(&*record.event_type) {
            Some(count) => *count += 1,
            None => {
                *self
                    .kinds
                    .entry(if has_room { &record.event_type } else { "other" }.to_owned())
                    .or_default() += 1
            }
        }
        // Suricata dates these by the clock, even when it reads an old capture.
        if record.event_type == "stats" {
            return self.last_stats = Some(line.to_string());
        }
        let (hosts, second) = (record.hosts(), record.second());
        second.into_iter().for_each(|second| self.timeline.add(None, second));
        self.talkers.add(&record, hosts);
        if let Some(alert) = record.alert.as_ref().filter(|_| record.event_type == "alert") {
            let (group, rank) = self.count(alert, hosts);
            second.into_iter().for_each(|second| self.timeline.add(Some(group as u32), second));
            self.picks.push(Pick { rank, line: number, group, flow: record.flow_id, second });
            if self.picks.len() > ALERTS_IN_FULL {
                self.picks.pop();
            }
        }
    }

    /// Gives an alert's group and rank. Every rule's first alerts rank low, and so does every group's very first.
    fn count(&mut self, alert: &Alert, hosts: [Option<IpAddr>; 2]) -> (usize, u64) {
        let index = self.rule_of(alert);
        let is_crowded =
            self.groups.len() >= MOST_GROUPS && !self.group_indices.contains_key(&(index, hosts));
        let (hosts, rule) = (if is_crowded { [None; 2] } else { hosts }, &mut self.rules[index]);
        let place = *self.group_indices.entry((index, hosts)).or_insert_with(|| {
            self.groups.push(Group {
                rule: index,
                hosts,
                count: 0,
                blocked: 0,
                place: rule.groups,
            });
            rule.groups += 1;
            self.groups.len() - 1
        });
        let group = &mut self.groups[place];
        let rank = if group.count == 0 { group.place } else { rule.count };
        (self.alerts, rule.count, group.count) = (self.alerts + 1, rule.count + 1, group.count + 1);
        group.blocked += u64::from(alert.action == "blocked");
        (place, rank)
    }

    fn rule_of(&mut self, alert: &Alert) -> usize {
        let id = Some((alert.gid, alert.signature_id)).filter(|&id| {
            self.rules.len() < MOST_RULES || self.rule_indices.contains_key(&Some(id))
        });
        let cut = |text: &str, most| text[..text.floor_char_boundary(most)].to_owned();
        *self.rule_indices.entry(id).or_insert_with(|| {
            self.rules.push(match id {
                Some((gid, sid)) => Signature {
                    gid,
                    sid,
                    message: cut(&alert.signature, LONGEST_TEXT),
                    category: cut(&alert.category, LONGEST_TEXT),
                    severity: alert.severity,
                    text: cut(&alert.rule, LONGEST_RULE),
                    ..Signature::default()
                },
                None => Signature { message: "Other rules".into(), ..Signature::default() },
            });
            self.rules.len() - 1
        })
    }
}
