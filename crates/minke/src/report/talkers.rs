//! The hosts that sent and received the most.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::IpAddr;

use serde::Serialize;

use super::record::Record;

/// When this many are known, the quieter half is forgotten.
const MOST_HOSTS: usize = 400_000;
const HOSTS_SHOWN: usize = 12;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Talk {
    sent: u64,
    received: u64,
    flows: u64,
    alerts: u64,
    records: u64,
}

#[derive(Debug, Default)]
pub(super) struct Talkers {
    hosts: HashMap<IpAddr, Talk>,
    /// Whether hosts have been forgotten, so that counts may be too low.
    pub is_rough: bool,
}

impl Talkers {
    pub(super) fn add(&mut self, record: &Record, hosts: [Option<IpAddr>; 2]) {
        // An alert has its flow's counts so far, which the flow's own record repeats.
        let flow = record.flow.filter(|_| record.event_type == "flow");
        let bytes = flow.map_or([0; 2], |flow| [flow.bytes_toserver, flow.bytes_toclient]);
        for (side, host) in
            hosts.into_iter().enumerate().filter_map(|(side, host)| Some((side, host?)))
        {
            let talk = self.hosts.entry(host).or_default();
            (talk.sent, talk.received) = (
                talk.sent.saturating_add(bytes[side]),
                talk.received.saturating_add(bytes[1 - side]),
            );
            talk.flows += u64::from(flow.is_some());
            talk.alerts += u64::from(record.event_type == "alert");
            talk.records += 1;
        }
        if self.hosts.len() >= MOST_HOSTS {
            (self.hosts, self.is_rough) = (HashMap::from_iter(self.loudest(MOST_HOSTS / 2)), true);
        }
    }

    pub(super) fn top(&self) -> Vec<(IpAddr, Talk)> {
        self.loudest(HOSTS_SHOWN)
    }

    fn loudest(&self, count: usize) -> Vec<(IpAddr, Talk)> {
        let mut all = Vec::from_iter(self.hosts.iter().map(|(&host, &talk)| (host, talk)));
        all.sort_unstable_by_key(|&(host, talk)| {
            (Reverse((talk.sent.saturating_add(talk.received), talk.records)), host)
        });
        all.truncate(count);
        all
    }
}
