//! Which prefilters a buffer needs.
//!
//! A protocol's buffer has one for each direction. A raw payload has a general one, for its
//! transport, direction and application protocol, which holds every rule with a rare literal,
//! whatever its ports: one table that stays in the cache beats many exact ones. Rules with weak
//! triggers would fire all over other ports' traffic, so those go in small prefilters by port.
//! Each prefilter is built when traffic first needs it.

use std::sync::{Arc, OnceLock};

use minke_match::Algorithm;
use minke_net::Direction;
use minke_proto::Recognition;
use minke_rules::model::{Header, PortSet, Rule, Side};
use minke_rules::{ProtocolSet, map_shares};

use super::addresses::AddressIndex;
use super::fields::{FieldGroups, FieldKey};
use super::ports::{self, PortClasses};
use super::trigger::{self, Trigger};
use super::{Member, Prefilter, Workshop};
use crate::Ends;
use crate::compile::{CompiledRule, Habitat, RuleId, Scope, Traits};
use crate::transform::Pipeline;

type LazyPrefilter = OnceLock<Option<Box<Prefilter>>>;

/// TCP, UDP, and all else.
const CARRIERS: [Traits; 3] = [Traits::TCP, Traits::UDP, Traits::NONE];
const LANES: usize = CARRIERS.len() * Direction::BOTH.len();

#[derive(Debug)]
struct RawMember {
    member: Member,
    application: Option<ProtocolSet>,
    /// The port list that it is grouped by.
    ports: Option<(Side, Arc<PortSet>)>,
}

#[derive(Debug)]
pub(crate) struct Groups {
    workshop: Workshop,
    raw: Vec<RawMember>,
    port_classes: PortClasses,
    /// By [`Recognition`], then lane.
    general: Box<[[LazyPrefilter; LANES]]>,
    /// By port class, then side, then lane.
    by_port: Box<[[[LazyPrefilter; LANES]; 2]]>,
    fields: FieldGroups,
    pub(crate) addresses: AddressIndex,
}

impl Groups {
    /// Chooses each rule's trigger, and its place. `compiled` and `habitats` go with `rules`.
    pub(crate) fn new(
        rules: &[Rule],
        compiled: &mut [CompiledRule],
        habitats: &[Option<Habitat>],
        algorithm: Algorithm,
    ) -> Self {
        let triggers = map_shares(rules, |first, share| {
            (first..first + share.len())
                .map(|index| trigger::choose(&rules[index], &compiled[index]))
                .collect::<Vec<_>>()
        });
        let (mut fields, mut addresses) = (FieldGroups::default(), AddressIndex::default());
        let mut raw = Vec::new();
        for (index, (target, trigger)) in triggers.into_iter().flatten().enumerate() {
            let (id, rule, compiled) = (RuleId(index as u32), &rules[index], &mut compiled[index]);
            let &mut CompiledRule { needs, needs_bits, sets_bits, application, .. } = compiled;
            let member = Member { rule: id, trigger, needs, needs_bits, sets_bits };
            if let Some(habitat) = &habitats[index] {
                fields.add(habitat, target, member);
                if let Some(trigger) = trigger::witness(rule) {
                    compiled.has_witness = true;
                    let member = Member {
                        rule: id,
                        trigger,
                        needs: Traits::TCP,
                        needs_bits: 0,
                        sets_bits: 0,
                    };
                    raw.push(RawMember { member, application: None, ports: None });
                }
                continue;
            }
            let has_no_trigger =
                matches!(member.trigger, Trigger::Always) && compiled.scope == Scope::Packet;
            if !(has_no_trigger && addresses.add(id, &rule.header)) {
                add_raw(&mut raw, member, application, &rule.header);
            }
        }
        let port_classes =
            PortClasses::new(raw.iter().filter_map(|raw| Some(&raw.ports.as_ref()?.1)));
        Self {
            general: (0..minke_proto::protocols().len() + 2).map(|_| Default::default()).collect(),
            by_port: (0..port_classes.len()).map(|_| Default::default()).collect(),
            workshop: Workshop { algorithm, built: Default::default() },
            raw,
            port_classes,
            fields,
            addresses,
        }
    }

    #[inline]
    pub(crate) fn for_field(&self, key: FieldKey) -> impl Iterator<Item = &(Pipeline, Prefilter)> {
        self.fields.get(key, &self.workshop)
    }

    #[inline]
    pub(crate) fn for_payload(
        &self,
        ends: &Ends,
        direction: Direction,
        recognition: Recognition,
    ) -> [Option<&Prefilter>; 3] {
        let carrier = match ends.protocol {
            6 => 0,
            17 => 1,
            _ => 2,
        };
        let lane = carrier * Direction::BOTH.len() + direction as usize;
        let applications = match recognition {
            Recognition::Pending => 0,
            Recognition::Failed => 1,
            Recognition::Known(protocol) => 2 + usize::from(protocol.0),
        };
        // Until the protocol is known, a stream's bytes may turn out to belong to any.
        let general = self.get(&self.general[applications][lane], carrier, direction, |raw| {
            let applies =
                |protocols| recognition == Recognition::Pending || recognition.is_in(protocols);
            raw.ports.is_none() && raw.application.is_none_or(applies)
        });
        let by_port = |side: Side, port: u16| {
            let slot = &self.by_port[self.port_classes.class_of(port)][side as usize][lane];
            self.get(slot, carrier, direction, |raw| {
                raw.ports
                    .as_ref()
                    .is_some_and(|(listed, ports)| *listed == side && ports.contains(port))
            })
        };
        [
            general,
            by_port(Side::Source, ends.source.1),
            by_port(Side::Destination, ends.destination.1),
        ]
    }

    #[inline]
    fn get<'a>(
        &self,
        slot: &'a LazyPrefilter,
        carrier: usize,
        direction: Direction,
        belongs: impl Fn(&RawMember) -> bool,
    ) -> Option<&'a Prefilter> {
        let build = || {
            let fits = |needs: Traits| {
                let excludes =
                    |transport| needs.contains(transport) && transport != CARRIERS[carrier];
                let needs_other = [Traits::ICMP, Traits::SCTP, Traits::RARE_PROTOCOL]
                    .into_iter()
                    .any(|other| needs.contains(other));
                needs.allows(direction)
                    && !excludes(Traits::TCP)
                    && !excludes(Traits::UDP)
                    && (!needs_other || CARRIERS[carrier] == Traits::NONE)
            };
            let raw = self.raw.iter().filter(|raw| fits(raw.member.needs) && belongs(raw));
            let members: Vec<&Member> = raw.map(|raw| &raw.member).collect();
            (!members.is_empty()).then(|| Box::new(Prefilter::new(&members, &self.workshop)))
        };
        slot.get_or_init(build).as_deref()
    }
}

fn add_raw(
    raw: &mut Vec<RawMember>,
    member: Member,
    application: Option<ProtocolSet>,
    header: &Header,
) {
    let is_rare = matches!(&member.trigger, Trigger::Scan(literal) if !literal.is_weak);
    let ports =
        [(Side::Destination, &header.destination.ports), (Side::Source, &header.source.ports)]
            .into_iter()
            .find(|(_, ports)| !is_rare && !header.either_way && ports::is_narrow(ports))
            .map(|(side, ports)| (side, Arc::clone(ports)));
    if ports.is_some() && header.services.is_some_and(|services| !services.is_empty()) {
        // On its services, the rule applies to every port.
        raw.push(RawMember { member: member.clone(), application: header.services, ports: None });
    }
    raw.push(RawMember { member, application, ports });
}
