//! Tests a rule's header and conditions, and applies its effects.

use minke_net::{Address, Direction, Packet, Transport};
use minke_proto::{Recognition, Transaction};
use minke_rules::FieldTest;
use minke_rules::model::{
    Condition, CounterChange, Effect, Endpoint, FlowintOperand, FlowintTest, Header, PacketNumber,
    StreamSide,
};

use super::Session;
use super::tag::Allowance;
use super::trial::Trial;
use crate::{Ends, Tracer};

pub(super) fn header_holds(header: &Header, ends: &Ends) -> bool {
    let is = |endpoint: &Endpoint, (address, port): (Address, u16)| {
        endpoint.ports.contains(port) && endpoint.addresses.contains(address.to_ip(ends.version))
    };
    (is(&header.source, ends.source) && is(&header.destination, ends.destination))
        || (header.either_way
            && is(&header.source, ends.destination)
            && is(&header.destination, ends.source))
}

impl<T: Tracer> Session<'_, '_, T> {
    pub(super) fn holds(&mut self, condition: &Condition, trial: &Trial) -> bool {
        let (subject, names) = (self.subject, &self.database.names);
        let on_packet = |test: &dyn Fn(&Packet, &[u8]) -> bool| {
            subject.packet.is_some_and(|(packet, bytes)| test(packet, bytes))
        };
        let on_transaction =
            |test: &dyn Fn(&Transaction) -> bool| trial.transaction.is_some_and(test);
        match condition {
            // The rule's traits and scope say all of it.
            Condition::Flow(_) => true,
            Condition::Packet(number, comparison) => on_packet(&|packet, bytes| {
                packet_number(*number, packet, bytes).is_some_and(|value| comparison.holds(value))
            }),
            Condition::TcpFlags(test) => on_packet(
                &|packet, _| matches!(packet.transport, Transport::Tcp(tcp) if test.holds(tcp.flags.0)),
            ),
            Condition::FragmentBits(test) => on_packet(&|packet, bytes| {
                packet.fragment_bits(bytes).is_some_and(|bits| test.holds(bits))
            }),
            Condition::IpOption(option) => {
                on_packet(&|packet, bytes| packet.has_ip_option(bytes, *option))
            }
            Condition::SameAddress => trial.ends.source.0 == trial.ends.destination.0,
            Condition::StreamSize(side, comparison) => {
                subject.flow.and_then(|flow| flow.stream_sizes).is_some_and(|sizes| {
                    let [client, server] =
                        Direction::BOTH.map(|direction| comparison.holds(sizes[direction]));
                    match side {
                        StreamSide::Client => client,
                        StreamSide::Server => server,
                        StreamSide::Both => client && server,
                        StreamSide::Either => client || server,
                    }
                })
            }
            Condition::FlowAge(comparison) => subject.flow.is_some_and(|flow| {
                comparison.holds(subject.time.seconds().saturating_sub(flow.started.seconds()))
            }),
            Condition::Protocol { protocol, negated } => match subject.recognition() {
                Recognition::Pending => false,
                Recognition::Failed => protocol.is_none() != *negated,
                Recognition::Known(known) => (*protocol == Some(known)) != *negated,
            },
            Condition::ProtocolEvent(_, event) => on_transaction(&|transaction| {
                transaction.side(trial.direction).any(|part| part.events().contains(event))
            }),
            Condition::Field(field, comparison) => on_transaction(&|transaction| {
                transaction.numbers(*field, trial.direction).any(|value| comparison.holds(value))
            }),
            Condition::Custom(field, test) => on_transaction(&|transaction| match test {
                FieldTest::Number(test) => {
                    transaction.numbers(*field, trial.direction).any(&**test)
                }
                FieldTest::Bytes(test) => transaction.buffers(*field, trial.direction).any(&**test),
            }),
            Condition::Flowbits { names: bits, set } => {
                subject.flow.is_some()
                    && bits.iter().any(|bit| self.flow.has_bit(names.id(bit)) == *set)
            }
            Condition::Xbit { bit, set } => {
                self.shared.has_xbit(names.id(&bit.name), bit.host, &trial.ends, subject.time)
                    == *set
            }
            Condition::Flowint(name, test) => match (test, self.flow.counter(names.id(name))) {
                (FlowintTest::IsSet(set), value) => {
                    subject.flow.is_some() && value.is_some() == *set
                }
                (FlowintTest::Compare(relation, operand), Some(value)) => {
                    relation.holds(value.into(), self.value_of(operand).into())
                }
                (FlowintTest::Compare(..), None) => false,
            },
        }
    }

    pub(super) fn apply(&mut self, effect: &Effect, ends: &Ends) {
        let (names, now) = (&self.database.names, self.subject.time);
        match effect {
            Effect::Flowbit(name, change) => self.flow.change_bit(names.id(name), *change),
            Effect::Xbit { bit, change, expire_seconds } => {
                let life = (now, now.plus_seconds((*expire_seconds).into()));
                self.shared.change_xbit((names.id(&bit.name), bit.host), *change, ends, life);
            }
            Effect::Flowint(name, change, operand) => {
                let (name, operand) = (names.id(name), self.value_of(operand));
                let value = self.flow.counter(name).unwrap_or(0);
                let value = match change {
                    CounterChange::Assign => operand,
                    CounterChange::Add => value.wrapping_add(operand),
                    CounterChange::Subtract => value.wrapping_sub(operand),
                };
                self.flow.set_counter(name, value);
            }
            Effect::Tag(tag) => match tag.host {
                Some(host) => self.shared.tag_host(host, Allowance::new(*tag, now), ends, now),
                None => self.flow.notes().tag = Some(Allowance::new(*tag, now)),
            },
            // It waits for the verdict, so that other rules still see this packet.
            Effect::Bypass => {}
        }
    }

    fn value_of(&self, operand: &FlowintOperand) -> u32 {
        match operand {
            FlowintOperand::Number(number) => *number,
            FlowintOperand::Counter(name) => {
                self.flow.counter(self.database.names.id(name)).unwrap_or(0)
            }
        }
    }
}

fn packet_number(number: PacketNumber, packet: &Packet, bytes: &[u8]) -> Option<u64> {
    Some(match (number, packet.transport) {
        (PacketNumber::PayloadSize, _) => packet.payload.len() as u64,
        (PacketNumber::TimeToLive, _) => packet.time_to_live(bytes).into(),
        (PacketNumber::TypeOfService, _) => packet.type_of_service(bytes)?.into(),
        (PacketNumber::IpId, _) => packet.ip_id(bytes)?.into(),
        (PacketNumber::IpProtocol, _) => packet.protocol.into(),
        (PacketNumber::FragmentOffset, _) => packet.fragment_offset(bytes)?.into(),
        (PacketNumber::TcpSequence, Transport::Tcp(tcp)) => tcp.sequence.into(),
        (PacketNumber::TcpAcknowledgement, Transport::Tcp(tcp)) => tcp.acknowledgement.into(),
        (PacketNumber::TcpWindow, Transport::Tcp(tcp)) => tcp.window.into(),
        (PacketNumber::TcpMaximumSegment, _) => packet.tcp_maximum_segment(bytes)?.into(),
        (PacketNumber::IcmpType, Transport::Icmp { kind, .. }) => kind.into(),
        (PacketNumber::IcmpCode, Transport::Icmp { code, .. }) => code.into(),
        (PacketNumber::IcmpId, _) => packet.icmp_id(bytes)?.into(),
        (PacketNumber::IcmpSequence, _) => packet.icmp_sequence(bytes)?.into(),
        (PacketNumber::Icmpv6Mtu, _) => packet.icmpv6_mtu(bytes)?.into(),
        _ => return None,
    })
}
