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

type LazyPrefilter = OnceLock<Option<Arc<Prefilter>>>;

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
    /// By lane: the general prefilter of all protocols that have no weak trigger of their own.
    common: [LazyPrefilter; LANES],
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
            common: Default::default(),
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
        let by_port = |side: Side, port: u16| {
            let slot = &self.by_port[self.port_classes.class_of(port)?][side as usize][lane];
            slot.get().unwrap_or_else(|| self.build_for_port(slot, lane, side, port)).as_deref()
        };
        let slot = &self.general[applications][lane];
        [
            slot.get().unwrap_or_else(|| self.build_general(slot, lane, recognition)).as_deref(),
            by_port(Side::Source, ends.source.1),
            by_port(Side::Destination, ends.destination.1),
        ]
    }

    /// Builds all but those by port, which are many and small.
    pub(crate) fn prepare(&self) {
        let known = minke_proto::protocols().iter().map(|protocol| Recognition::Known(protocol.id));
        for recognition in known.chain([Recognition::Pending, Recognition::Failed]) {
            for (protocol, direction) in
                [6, 17].into_iter().flat_map(|protocol| Direction::BOTH.map(|way| (protocol, way)))
            {
                self.for_payload(&Ends { protocol, ..Ends::UNKNOWN }, direction, recognition);
            }
        }
        self.fields.prepare(&self.workshop);
    }

    #[cold]
    fn build_general<'a>(
        &self,
        slot: &'a LazyPrefilter,
        lane: usize,
        recognition: Recognition,
    ) -> &'a Option<Arc<Prefilter>> {
        // Until the protocol is known, a stream's bytes may turn out to belong to any.
        let applies =
            |protocols| recognition == Recognition::Pending || recognition.is_in(protocols);
        let general = || self.in_lane(lane).filter(|raw| raw.ports.is_none());
        slot.get_or_init(|| {
            let is_own = |raw: &RawMember| raw.application.is_some_and(applies);
            if general().all(|raw| !is_own(raw) || raw.member.is_rare()) {
                // Other protocols' rare literals cost less than one more table in the cache.
                let members =
                    general().filter(|raw| raw.application.is_none() || raw.member.is_rare());
                return self.common[lane].get_or_init(|| self.build(members)).clone();
            }
            self.build(general().filter(|raw| raw.application.is_none_or(applies)))
        })
    }

    #[cold]
    fn build_for_port<'a>(
        &self,
        slot: &'a LazyPrefilter,
        lane: usize,
        side: Side,
        port: u16,
    ) -> &'a Option<Arc<Prefilter>> {
        let lists = |raw: &&RawMember| {
            raw.ports
                .as_ref()
                .is_some_and(|(listed, ports)| *listed == side && ports.contains(port))
        };
        slot.get_or_init(|| self.build(self.in_lane(lane).filter(lists)))
    }

    fn build<'a>(&self, raw: impl Iterator<Item = &'a RawMember>) -> Option<Arc<Prefilter>> {
        let members: Vec<&Member> = raw.map(|raw| &raw.member).collect();
        (!members.is_empty()).then(|| Arc::new(Prefilter::new(&members, &self.workshop)))
    }

    fn in_lane(&self, lane: usize) -> impl Iterator<Item = &RawMember> {
        let (carrier, direction) = (CARRIERS[lane / 2], Direction::BOTH[lane % 2]);
        self.raw.iter().filter(move |raw| {
            let needs = raw.member.needs;
            let excludes = |transport| needs.contains(transport) && transport != carrier;
            let needs_other = [Traits::ICMP, Traits::SCTP, Traits::RARE_PROTOCOL]
                .into_iter()
                .any(|other| needs.contains(other));
            needs.allows(direction)
                && !excludes(Traits::TCP)
                && !excludes(Traits::UDP)
                && (!needs_other || carrier == Traits::NONE)
        })
    }
}

fn add_raw(
    raw: &mut Vec<RawMember>,
    member: Member,
    application: Option<ProtocolSet>,
    header: &Header,
) {
    let is_rare = member.is_rare();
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
