//! Connections that other connections have announced, until they open.

use std::collections::HashMap;

use minke_capture::Timestamp;
use minke_net::{Address, Flow};
use minke_proto::Announcement;

/// How long an announcement waits for its connection.
const PATIENCE_SECONDS: u64 = 30;
/// The most that wait at once in a shard.
const CAPACITY: usize = 1 << 10;

/// Two hosts in order, and a port of either.
type Key = (Address, Address, u16);

#[derive(Debug, Default)]
pub(crate) struct Announced(HashMap<Key, (Announcement, Timestamp)>);

impl Announced {
    pub(super) fn add(&mut self, flow: &Flow, announcement: Announcement) {
        let now = flow.last_seen();
        if self.0.len() >= CAPACITY {
            self.forget_older_half();
        }
        let expires = now.plus_seconds(PATIENCE_SECONDS);
        self.0.insert(key(flow, announcement.port), (announcement, expires));
    }

    pub(super) fn take(&mut self, flow: &Flow) -> Option<Announcement> {
        if self.0.is_empty() {
            return None;
        }
        let ports = [flow.server().1, flow.client().1];
        let (announcement, expires) =
            ports.into_iter().find_map(|port| self.0.remove(&key(flow, port)))?;
        (flow.last_seen() <= expires).then_some(announcement)
    }

    fn forget_older_half(&mut self) {
        let mut expiries: Vec<Timestamp> = self.0.values().map(|&(_, expires)| expires).collect();
        let median = *expiries.select_nth_unstable(CAPACITY / 2).1;
        self.0.retain(|_, (_, expires)| *expires > median);
    }
}

fn key(flow: &Flow, port: u16) -> Key {
    let (client, server) = (flow.client().0, flow.server().0);
    (client.min(server), client.max(server), port)
}
