//! Alerts on keys that pass a rate.

use std::net::IpAddr;

use minke_capture::Timestamp;
use minke_net::{Address, IpVersion};
use minke_output::{Alert, Connection, Talker};
use minke_rules::model::Rule;

use super::By;
use crate::outbox::{Alerted, Outbox};

/// IANA reserves this number, and no one protocol is meant.
const NO_PROTOCOL: u8 = 255;

/// A rate that no key of one kind should pass, on average over a window.
#[derive(Clone, Debug)]
pub struct RateLimit {
    /// The kind.
    pub by: By,
    /// Packets a second.
    pub packets: Option<u64>,
    /// Bytes a second.
    pub bytes: Option<u64>,
    /// What the alert says.
    pub rule: Rule,
}

impl RateLimit {
    /// Only what is certainly its own counts, so a flood of other keys raises no false alert.
    pub(super) fn is_passed(&self, talker: &Talker, seconds: u64) -> bool {
        let passes = |rate: Option<u64>, sure: u64| {
            rate.is_some_and(|rate| sure > rate.saturating_mul(seconds))
        };
        passes(self.packets, talker.packets - talker.packets_error)
            || passes(self.bytes, talker.bytes - talker.bytes_error)
    }

    /// An address takes its place in the connection. Any other key follows the message.
    pub(super) fn raise(&self, talker: &Talker, time: Timestamp, outbox: &mut Outbox) {
        let mut rule = self.rule.clone();
        let (version, address) = match talker
            .key
            .parse()
            .ok()
            .filter(|_| matches!(self.by, By::Source | By::Destination))
        {
            Some(IpAddr::V4(address)) => (IpVersion::V4, address.to_bits().into()),
            Some(IpAddr::V6(address)) => (IpVersion::V6, address.to_bits()),
            None => {
                rule.info.message = format!("{}: {}", rule.info.message, talker.key).into();
                (IpVersion::V4, 0)
            }
        };
        let (source, destination) = ((Address(address), 0), Default::default());
        let sent = Connection {
            flow_id: None,
            version,
            protocol: NO_PROTOCOL,
            source,
            destination,
            icmp: None,
            vlans: [0; 3],
        };
        let alert = Alert {
            time,
            sequence: None,
            connection: if self.by == By::Destination { sent.reversed() } else { sent },
            direction: None,
            rule: &rule,
            action: rule.action,
            stored: &[],
            blocked: false,
            application: None,
            totals: None,
            transaction: None,
            payload: &[],
            from_stream: false,
            frame: None,
            tunnel: None,
            talker: Some(talker),
        };
        outbox.alert(&alert, None, &mut Alerted::default());
    }
}
