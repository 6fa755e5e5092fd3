//! Tries one rule, from its cheapest test to its dearest.

use std::ops::Range;

use minke_net::{Direction, IpVersion, Packet, Transport};
use minke_proto::Transaction;
use minke_rules::model::{Buffer, PacketHeader};

use super::condition::header_holds;
use super::{Evidence, Match, Session};
use crate::compile::{RuleId, Traits};
use crate::search::Program;
use crate::{Ends, Tracer};

/// What rules are tried on.
pub(super) struct Trial<'a> {
    pub(super) direction: Direction,
    pub(super) ends: Ends,
    pub(super) traits: Traits,
    pub(super) transaction: Option<&'a Transaction>,
}

impl<T: Tracer> Session<'_, '_, T> {
    /// Whether everything but the rule's inspections holds.
    pub(super) fn admits(&mut self, id: RuleId, trial: &Trial) -> bool {
        let (rule, compiled) = (self.database.rule(id), self.database.compiled(id));
        self.scratch.tracer.rule(rule);
        if !trial.traits.contains(compiled.needs) || compiled.needs_bits & !self.flow.bits != 0 {
            return false;
        }
        let is_spoken =
            |protocols| trial.transaction.is_some() || self.subject.recognition().is_in(protocols);
        let concerned =
            compiled.application.is_none_or(is_spoken) && header_holds(&rule.header, &trial.ends);
        self.scratch.tracer.test(rule.header.span, concerned);
        concerned
            && rule.conditions.iter().all(|condition| {
                let held = self.holds(&condition.value, trial);
                self.scratch.tracer.test(condition.span, held);
                held
            })
    }

    /// Whether the rule's inspections match. Any of `payloads` may serve as the raw payload.
    pub(super) fn finds(&mut self, id: RuleId, trial: &Trial, payloads: &[&[u8]]) -> bool {
        let build = || Program::new(&self.database.rule(id).inspections);
        let program = self.database.compiled(id).program.get_or_init(build);
        let scratch = &mut *self.scratch;
        scratch.rules_tried += 1;
        program.searches.iter().all(|search| {
            let mut matches =
                |bytes: &[u8]| scratch.searcher.matches(search, bytes, &mut scratch.tracer);
            let found = match search.buffer {
                Buffer::Payload => {
                    payloads.iter().any(|payload| !payload.is_empty() && matches(payload))
                }
                Buffer::Header(header) => self
                    .subject
                    .packet
                    .and_then(|(packet, bytes)| header_bytes(header, packet, bytes))
                    .is_some_and(matches),
                Buffer::Field(field) => trial.transaction.is_some_and(|transaction| {
                    transaction.buffers(field, trial.direction).any(matches)
                }),
            };
            scratch.tracer.test(search.span, found);
            found
        })
    }

    /// Keeps stream bytes until the alert is reported, by when their window may be gone.
    pub(super) fn keep_evidence(&mut self, bytes: &[u8]) -> Range<usize> {
        let start = self.scratch.stream_evidence.len();
        self.scratch.stream_evidence.extend_from_slice(bytes);
        start..self.scratch.stream_evidence.len()
    }

    /// Applies a matched rule's effects at once, for the rules after it, and queues its alert.
    pub(super) fn fire(&mut self, id: RuleId, trial: &Trial, evidence: Evidence) {
        for effect in &self.database.rule(id).effects {
            self.apply(&effect.value, &trial.ends);
        }
        self.scratch.matches.push(Match { rule: id, direction: trial.direction, evidence });
    }
}

fn header_bytes<'a>(header: PacketHeader, packet: &Packet, bytes: &'a [u8]) -> Option<&'a [u8]> {
    match (header, packet.version, packet.transport) {
        (PacketHeader::Ipv4, IpVersion::V4, _) | (PacketHeader::Ipv6, IpVersion::V6, _) => {
            Some(packet.network_header.of(bytes))
        }
        (PacketHeader::Tcp, _, Transport::Tcp(_))
        | (PacketHeader::Udp, _, Transport::Udp)
        | (PacketHeader::Icmpv4, IpVersion::V4, Transport::Icmp { .. })
        | (PacketHeader::Icmpv6, IpVersion::V6, Transport::Icmp { .. }) => {
            Some(packet.transport_header.of(bytes))
        }
        _ => None,
    }
}
