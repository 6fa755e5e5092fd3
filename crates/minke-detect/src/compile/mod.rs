//! Turns a rule into the few words that reject most traffic without reading the rule itself.

mod regexes;
mod scope;
mod traits;

use std::sync::OnceLock;

use minke_rules::model::{
    Action, BitChange, Buffer, Condition, Effect, FlowintOperand, FlowintTest, HeaderProtocol,
    PacketNumber, Rule, Span, Step,
};
use minke_rules::{FieldId, ProtocolSet};

pub(crate) use self::regexes::RegexChecker;
pub(crate) use self::scope::{Habitat, Scope, field_in, fields, habitat, looks_back};
pub(crate) use self::traits::Traits;
use crate::names::Names;
use crate::search::Program;

/// The part of a rule that cannot be run, and why.
pub(crate) type Refusal = (Span, String);

/// A rule's place in the order in which rules are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RuleId(pub(crate) u32);

#[derive(Debug)]
pub(crate) struct CompiledRule {
    pub(crate) needs: Traits,
    pub(crate) scope: Scope,
    /// The protocols that the header names.
    pub(crate) application: Option<ProtocolSet>,
    /// Whether stored state can change its verdict on the same bytes.
    pub(crate) reads_state: bool,
    /// A summary of the fields that it reads: a part without any of them cannot change its verdict.
    pub(crate) reads_fields: u64,
    /// Whether it is a rule on transactions whose raw literal the stream's prefilters look out for.
    pub(crate) has_witness: bool,
    /// Whether it has xbits to test last, since that may mean waiting for other workers.
    pub(crate) defers_xbits: bool,
    /// Summaries of the flowbits that it needs, and that it may set.
    pub(crate) needs_bits: u64,
    pub(crate) sets_bits: u64,
    pub(crate) program: OnceLock<Program>,
}

/// Compiles rules, sharing what they have in common.
#[derive(Default)]
pub(crate) struct Compiler {
    pub(crate) names: Names,
}

impl Compiler {
    pub(crate) fn compile(
        &mut self,
        rule: &Rule,
    ) -> Result<(CompiledRule, Option<Habitat>), Refusal> {
        let needs = needed_traits(rule);
        let habitat = scope::habitat(rule, needs)?;
        let compiled = CompiledRule {
            needs,
            scope: match &habitat {
                Some(habitat) => Scope::Transaction(habitat.stage),
                None => scope::of_raw_rule(rule),
            },
            application: match rule.header.protocol {
                HeaderProtocol::Application(protocol) => Some(protocol),
                _ => None,
            },
            reads_state: reads_state(rule),
            reads_fields: fields_summary(rule),
            has_witness: false,
            defers_xbits: defers_xbits(rule),
            needs_bits: rule
                .conditions
                .iter()
                .fold(0, |bits, test| bits | self.name_condition(&test.value)),
            sets_bits: rule
                .effects
                .iter()
                .fold(0, |bits, effect| bits | self.name_effect(&effect.value)),
            program: OnceLock::new(),
        };
        Ok((compiled, habitat))
    }

    /// Gives ids to a condition's names, and summarises the flowbit that it needs.
    fn name_condition(&mut self, condition: &Condition) -> u64 {
        match condition {
            Condition::Flowbits { names, set } => {
                let bits = names.iter().fold(0, |bits, name| bits | self.names.add(name).summary());
                return if *set && names.len() == 1 { bits } else { 0 };
            }
            Condition::Xbit { bit, .. } => drop(self.names.add(&bit.name)),
            Condition::TransactionBit(name, _) => drop(self.names.add(name)),
            Condition::Flowint(name, test) => {
                self.names.add(name);
                if let FlowintTest::Compare(_, FlowintOperand::Counter(other)) = test {
                    self.names.add(other);
                }
            }
            _ => {}
        }
        0
    }

    /// Gives ids to an effect's names, and summarises the flowbit that it may set.
    fn name_effect(&mut self, effect: &Effect) -> u64 {
        match effect {
            Effect::Flowbit(name, change) => {
                let bit = self.names.add(name).summary();
                return if *change == BitChange::Unset { 0 } else { bit };
            }
            Effect::Xbit { bit, .. } => drop(self.names.add(&bit.name)),
            Effect::Flowint(name, _, operand) => {
                self.names.add(name);
                if let FlowintOperand::Counter(other) = operand {
                    self.names.add(other);
                }
            }
            Effect::TransactionBit(name) => drop(self.names.add(name)),
            _ => {}
        }
        0
    }
}

/// A field's bit in a one-word summary of a set of fields.
pub(crate) const fn field_bit(field: FieldId) -> u64 {
    1 << (field.0 % 64)
}

fn fields_summary(rule: &Rule) -> u64 {
    let reads_more = rule.inspections.iter().any(|inspection| inspection.buffer == Buffer::Payload)
        || rule.conditions.iter().any(|test| matches!(test.value, Condition::ProtocolEvent(..)));
    if reads_more {
        u64::MAX
    } else {
        fields(rule).fold(0, |bits, (field, ..)| bits | field_bit(field))
    }
}

fn needed_traits(rule: &Rule) -> Traits {
    let header = &rule.header;
    let has_ports = !header.source.ports.is_any() || !header.destination.ports.is_any();
    let reads_payload =
        rule.inspections.iter().any(|inspection| inspection.buffer == Buffer::Payload);
    let mut needs = Traits::needed_by_protocol(header.protocol)
        | Traits::PORTS.when(has_ports)
        | Traits::DECODED.when(
            !rule.conditions.iter().any(|test| matches!(test.value, Condition::PacketEvent(_))),
        )
        | Traits::PAYLOAD.when(reads_payload)
        | Traits::FIRST.when(is_address_only(rule))
        | Traits::JUST_RECOGNIZED.when(is_protocol_only(rule));
    for condition in &rule.conditions {
        needs |= match condition.value {
            Condition::Flow(test) => Traits::needed_by_flow(test),
            Condition::TcpFlags(test) => Traits::needed_by_flags(test),
            Condition::Packet(PacketNumber::PayloadSize, size) => {
                Traits::PAYLOAD.when(size.negated || !size.holds(0))
            }
            Condition::Packet(PacketNumber::IcmpType | PacketNumber::IcmpCode, _) => Traits::ICMP,
            Condition::Packet(PacketNumber::IpProtocol, protocol) => {
                Traits::RARE_PROTOCOL.when(!protocol.holds(6) && !protocol.holds(17))
            }
            Condition::StreamSize(..) => Traits::TCP,
            Condition::PacketEvent(_) => Traits::EVENTFUL,
            Condition::RpcCall(_) => Traits::PAYLOAD,
            _ => Traits::NONE,
        };
    }
    // A rule that asks nothing of the payload loses no match by starting one packet later.
    let needs_only_protocol = matches!(header.protocol, HeaderProtocol::Application(_))
        && !needs.contains(Traits::PAYLOAD)
        && !needs.contains(Traits::JUST_RECOGNIZED);
    needs | Traits::SETTLED.when(needs_only_protocol)
}

/// Such a rule fires once for each direction of a flow, and not on every packet.
fn is_address_only(rule: &Rule) -> bool {
    let header = &rule.header;
    rule.inspections.is_empty()
        && rule.conditions.iter().all(|test| matches!(test.value, Condition::Address(..)))
        && !matches!(header.protocol, HeaderProtocol::Application(_))
        && !header.source.addresses.has_negation
        && !header.destination.addresses.has_negation
}

/// Such a rule fires once for each direction of a flow, when its protocol is settled.
fn is_protocol_only(rule: &Rule) -> bool {
    let conditions = || rule.conditions.iter().map(|condition| &condition.value);
    rule.inspections.is_empty()
        && conditions().any(|condition| matches!(condition, Condition::Protocol { .. }))
        && conditions()
            .all(|condition| matches!(condition, Condition::Protocol { .. } | Condition::Flow(_)))
}

/// A rule that changes a dataset as it searches must know of its xbits before.
fn defers_xbits(rule: &Rule) -> bool {
    let mut lookups = rule.inspections.iter().flat_map(|inspection| inspection.lookups());
    rule.conditions.iter().any(|test| matches!(test.value, Condition::Xbit { .. }))
        && !lookups.any(|lookup| lookup.writes())
}

pub(crate) fn reads_state(rule: &Rule) -> bool {
    rule.conditions.iter().any(|condition| {
        matches!(
            condition.value,
            Condition::Flowbits { .. }
                | Condition::Xbit { .. }
                | Condition::Flowint(..)
                | Condition::TextContains(..)
                | Condition::TransactionBit(..)
        )
    })
}

pub(crate) fn writes_state(rule: &Rule) -> bool {
    let mut steps = rule.inspections.iter().flat_map(|inspection| &inspection.steps);
    steps.any(|step| matches!(&step.value, Step::Regex(regex) if !regex.captures.is_empty()))
        || rule.effects.iter().any(|effect| {
            matches!(
                effect.value,
                Effect::Flowbit(..)
                    | Effect::Xbit { .. }
                    | Effect::Flowint(..)
                    | Effect::TransactionBit(_)
            )
        })
}

/// Rules are tried by action, then so that state is written before it is read, then by priority.
pub(crate) fn rank(rule: &Rule, action_order: &[&str]) -> impl Ord + use<> {
    let action =
        action_order.iter().chain(&Action::NAMES).position(|&name| name == rule.action.name());
    let state = match (writes_state(rule), reads_state(rule)) {
        (true, false) => 0,
        (true, true) => 1,
        (false, true) => 2,
        (false, false) => 3,
    };
    (action, state, rule.info.priority, rule.info.sid)
}
