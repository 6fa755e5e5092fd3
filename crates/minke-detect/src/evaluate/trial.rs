//! Tries one rule, from its cheapest test to its dearest.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::Range;

use minke_net::{Direction, IpVersion, Packet, Transport};
use minke_proto::{Recognition, Sides, Transaction};
use minke_rules::model::{Buffer, Condition, PacketHeader};

use super::condition::header_holds;
use super::datasets::DatasetChanges;
use super::{Evidence, Match, Scratch, Session};
use crate::compile::{RuleId, Traits, field_in};
use crate::names::NameId;
use crate::search::Program;
use crate::{Ends, Tracer};

/// What rules are tried on.
pub(super) struct Trial<'a> {
    pub(super) direction: Direction,
    pub(super) ends: Ends,
    pub(super) traits: Traits,
    pub(super) transaction: Option<&'a Transaction>,
    /// The transaction's bits.
    pub(super) bits: &'a [NameId],
}

impl Trial<'_> {
    /// The direction that a field is read from: a rule on a response may name its request's.
    pub(super) fn side_of(&self, buffer: Buffer) -> Direction {
        match (self.direction, field_in(buffer)) {
            (Direction::ToClient, Some((_, Sides::ToServer))) => Direction::ToServer,
            (direction, _) => direction,
        }
    }
}

impl<T: Tracer> Session<'_, '_, T> {
    /// Whether everything but the rule's inspections holds.
    pub(super) fn admits(&mut self, id: RuleId, trial: &Trial) -> bool {
        let (rule, compiled) = (self.database.rule(id), self.database.compiled(id));
        self.scratch.tracer.rule(rule);
        if !trial.traits.contains(compiled.needs) || compiled.needs_bits & !self.flow.bits != 0 {
            return false;
        }
        let recognition = trial.transaction.map_or(self.subject.recognition(), |transaction| {
            Recognition::Known(transaction.protocol)
        });
        let is_spoken = |protocols| recognition.is_in(protocols);
        let concerned = compiled.application.is_none_or(is_spoken)
            && header_holds(&rule.header, trial, recognition);
        self.scratch.tracer.test(rule.header.span, concerned);
        concerned
            && self.all_hold(id, trial, |condition| !compiled.defers_xbits || !is_xbit(condition))
    }

    fn all_hold(&mut self, id: RuleId, trial: &Trial, is_due: impl Fn(&Condition) -> bool) -> bool {
        self.database.rule(id).conditions.iter().filter(|test| is_due(&test.value)).all(
            |condition| {
                let held = self.holds(&condition.value, trial);
                self.scratch.tracer.test(condition.span, held);
                held
            },
        )
    }

    /// Whether the rest of an admitted rule matches. Any of `payloads` may serve as the raw payload.
    pub(super) fn finds(&mut self, id: RuleId, trial: &Trial, payloads: &[&[u8]]) -> bool {
        self.inspections_match(id, trial, payloads)
            && (!self.database.compiled(id).defers_xbits || self.all_hold(id, trial, is_xbit))
    }

    fn inspections_match(&mut self, id: RuleId, trial: &Trial, payloads: &[&[u8]]) -> bool {
        let build = || Program::new(&self.database.rule(id).inspections);
        let program = self.database.compiled(id).program.get_or_init(build);
        let (database, Scratch { searcher, workspace, tracer, rules_tried, .. }) =
            (self.database, &mut *self.scratch);
        *rules_tried += 1;
        let sender = (trial.ends.version == IpVersion::V4)
            .then(|| Ipv4Addr::from_bits(trial.ends.source.0.0 as u32));
        let is_set = |(transaction, field): (&Transaction, _)| {
            transaction.numbers(field, trial.direction).any(|flag| flag != 0)
        };
        searcher.begin(sender, trial.transaction.zip(database.dce_order).is_some_and(is_set));
        program.searches.iter().all(|search| {
            let mut is_present = false;
            let mut matches = |bytes: &[u8]| {
                let Some(bytes) = search.pipeline.run(bytes, workspace) else { return false };
                is_present = true;
                let mut lookups = search.lookups.iter();
                search.when_present
                    && searcher.matches(search, bytes, tracer)
                    && lookups.all(|&lookup| {
                        let unchanged = &mut DatasetChanges::default();
                        let may_differ = database.changed_datasets[lookup.dataset as usize];
                        let changes =
                            if may_differ { &mut self.shared.wait().datasets } else { unchanged };
                        changes.run(&database.datasets, lookup, bytes)
                    })
            };
            let found = match search.buffer {
                Buffer::Payload => {
                    payloads.iter().any(|payload| !payload.is_empty() && matches(payload))
                }
                Buffer::Header(header) => self
                    .subject
                    .packet
                    .and_then(|(packet, bytes)| header_bytes(header, packet, bytes))
                    .is_some_and(matches),
                Buffer::Address(side) => match trial.ends.ip(side) {
                    IpAddr::V4(address) => matches(&address.octets()),
                    IpAddr::V6(address) => matches(&address.octets()),
                },
                Buffer::Field(field) | Buffer::Request(field) => {
                    trial.transaction.is_some_and(|transaction| {
                        transaction.buffers(field, trial.side_of(search.buffer)).any(matches)
                    })
                }
            };
            let found = found || (search.when_absent && !is_present);
            tracer.test(search.span, found);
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
        for (variable, text) in self.scratch.searcher.captured.drain(..) {
            self.flow.set_text(variable, text);
        }
        for effect in &self.database.rule(id).effects {
            self.apply(&effect.value, &trial.ends);
        }
        self.scratch.matches.push(Match { rule: id, direction: trial.direction, evidence });
    }
}

fn is_xbit(condition: &Condition) -> bool {
    matches!(condition, Condition::Xbit { .. })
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
