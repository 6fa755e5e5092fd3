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
use crate::{Effort, Ends, Subject, Tracer};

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

    /// Whether any instance of a buffer `matches`.
    #[inline]
    pub(super) fn any_of(
        &self,
        buffer: Buffer,
        (subject, payloads): (&Subject, &[&[u8]]),
        mut matches: impl FnMut(&[u8]) -> bool,
    ) -> bool {
        match buffer {
            Buffer::Payload => {
                payloads.iter().any(|payload| !payload.is_empty() && matches(payload))
            }
            Buffer::Header(header) => subject
                .packet
                .and_then(|(packet, bytes)| header_bytes(header, packet, bytes))
                .is_some_and(matches),
            Buffer::Address(side) => match self.ends.ip(side) {
                IpAddr::V4(address) => matches(&address.octets()),
                IpAddr::V6(address) => matches(&address.octets()),
            },
            Buffer::Field(field) | Buffer::Request(field) => {
                self.transaction.is_some_and(|transaction| {
                    transaction.buffers(field, self.side_of(buffer)).any(matches)
                })
            }
        }
    }
}

impl<T: Tracer> Session<'_, '_, T> {
    /// Whether everything but the rule's inspections holds.
    pub(super) fn admits(&mut self, id: RuleId, trial: &Trial) -> bool {
        self.scratch.tracer.begin();
        let (rule, compiled) = (self.database.rule(id), self.database.compiled(id));
        let recognition = || self.recognition_for(trial);
        let admitted = trial.traits.contains(compiled.needs)
            && compiled.needs_bits & !self.flow.bits == 0
            && compiled.application.is_none_or(|protocols| recognition().is_in(protocols))
            && header_holds(&rule.header, trial, recognition())
            && self.all_hold(id, trial, |condition| !compiled.defers_xbits || !is_xbit(condition));
        self.scratch.tracer.end(id.0 as usize, Effort::Check);
        admitted
    }

    pub(super) fn recognition_for(&self, trial: &Trial) -> Recognition {
        trial.transaction.map_or(self.subject.recognition(), |transaction| {
            Recognition::Known(transaction.protocol)
        })
    }

    fn all_hold(&mut self, id: RuleId, trial: &Trial, is_due: impl Fn(&Condition) -> bool) -> bool {
        let mut due = self.database.rule(id).conditions.iter().filter(|test| is_due(&test.value));
        due.all(|condition| self.holds(&condition.value, trial))
    }

    /// Whether the rest of an admitted rule matches. Any of `payloads` may serve as the raw payload.
    pub(super) fn finds(&mut self, id: RuleId, trial: &Trial, payloads: &[&[u8]]) -> bool {
        self.inspections_match(id, trial, payloads)
            && (!self.database.compiled(id).defers_xbits || self.all_hold(id, trial, is_xbit))
    }

    fn inspections_match(&mut self, id: RuleId, trial: &Trial, payloads: &[&[u8]]) -> bool {
        let (database, program) = (self.database, self.database.program(id));
        self.scratch.tracer.begin();
        self.scratch.rules_tried += 1;
        self.begin_searches(trial);
        let Scratch { searcher, workspace, tracer, .. } = &mut *self.scratch;
        let found = program.searches.iter().all(|search| {
            let mut is_present = false;
            let matches = |bytes: &[u8]| {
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
            trial.any_of(search.buffer, (self.subject, payloads), matches)
                || (search.when_absent && !is_present)
        });
        tracer.end(id.0 as usize, Effort::Search);
        found
    }

    pub(super) fn begin_searches(&mut self, trial: &Trial) {
        let sender = (trial.ends.version == IpVersion::V4)
            .then(|| Ipv4Addr::from_bits(trial.ends.source.0.0 as u32));
        let is_set = |(transaction, field): (&Transaction, _)| {
            transaction.numbers(field, trial.direction).any(|flag| flag != 0)
        };
        self.scratch
            .searcher
            .begin(sender, trial.transaction.zip(self.database.dce_order).is_some_and(is_set));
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
