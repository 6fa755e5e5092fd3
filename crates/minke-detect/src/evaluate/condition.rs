//! Tests a rule's header and conditions.

use minke_net::{Address, ChecksumLayer, Direction, IpVersion, Packet, PerDirection, Transport};
use minke_proto::{Recognition, Transaction};
use minke_rules::FieldTest;
use minke_rules::model::{
    Buffer, Comparison, Condition, Endpoint, Era, FlowUnit, FlowintOperand, FlowintTest, Header,
    Hosts, PacketHeader, PacketNumber, Side, Sight, StreamSide, VlanLayer,
};

use super::Session;
use super::trial::Trial;
use crate::Tracer;

pub(super) fn header_holds(header: &Header, trial: &Trial, recognition: Recognition) -> bool {
    let from_client = header.sight == Sight::Transaction && trial.direction == Direction::ToClient;
    let ends = if from_client { trial.ends.reversed() } else { trial.ends };
    let any_port = match (header.services, recognition) {
        (Some(services), Recognition::Known(known)) if !services.contains(known) => return false,
        (services, recognition) => {
            services.is_some() && matches!(recognition, Recognition::Known(_))
        }
    };
    let is = |endpoint: &Endpoint, (address, port): (Address, u16)| {
        (any_port || endpoint.ports.contains(port))
            && endpoint.addresses.contains(address.to_ip(ends.version))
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
            Condition::StreamSize(side, comparison) => subject
                .flow
                .and_then(|flow| flow.stream_sizes)
                .is_some_and(|sizes| sides_pass(sizes, *side, comparison)),
            Condition::FlowCount(unit, side, comparison) => subject.flow.is_some_and(|flow| {
                sides_pass(
                    if *unit == FlowUnit::Packets { flow.packets } else { flow.bytes },
                    *side,
                    comparison,
                )
            }),
            Condition::PacketEvent(index) => subject.events.contains(*index),
            Condition::Checksum { header, valid } => on_packet(&|packet, bytes| {
                packet.checksum_is_valid(checksum_layer(*header, packet.version), bytes)
                    == Some(*valid)
            }),
            Condition::IsIpv6(wanted) => (trial.ends.version == IpVersion::V6) == *wanted,
            Condition::Vlan(layer, comparison) => {
                on_packet(&|packet, _| vlans_pass(packet, *layer, comparison))
            }
            Condition::RpcCall(wanted) => {
                on_packet(&|packet, bytes| is_rpc_call(packet, bytes, wanted))
            }
            Condition::Address(hosts, test) => {
                let passes = |side| test.0(trial.ends.ip(side));
                match hosts {
                    Hosts::One(side) => passes(*side),
                    Hosts::Either => passes(Side::Source) || passes(Side::Destination),
                    Hosts::Both => passes(Side::Source) && passes(Side::Destination),
                }
            }
            Condition::TextContains(variable, wanted) => self
                .flow
                .text(variable)
                .is_some_and(|text| memchr::memmem::find(text, wanted).is_some()),
            Condition::TransactionBit(name, set) => trial.bits.contains(&names.id(name)) == *set,
            Condition::FlowAge(comparison) => subject.flow.is_some_and(|flow| {
                comparison.holds(subject.time.seconds().saturating_sub(flow.started.seconds()))
            }),
            Condition::Protocol { protocols, negated, era } => {
                let original =
                    subject.flow.and_then(|flow| flow.original).filter(|_| *era == Era::Original);
                match original.map_or(subject.recognition(), Recognition::Known) {
                    Recognition::Pending => false,
                    Recognition::Failed => protocols.is_none() != *negated,
                    known => protocols.is_some_and(|protocols| known.is_in(protocols)) != *negated,
                }
            }
            Condition::ProtocolEvent(_, event) => on_transaction(&|transaction| {
                transaction.side(trial.direction).any(|part| part.events().contains(event))
            }),
            Condition::Field(field, comparison) => on_transaction(&|transaction| {
                transaction
                    .numbers(*field, trial.side_of(Buffer::Field(*field)))
                    .any(|value| comparison.holds(value))
            }),
            Condition::Custom(field, test) => on_transaction(&|transaction| match test {
                FieldTest::Number(test) => {
                    transaction.numbers(*field, trial.side_of(Buffer::Field(*field))).any(&**test)
                }
                FieldTest::Bytes(test) => {
                    transaction.buffers(*field, trial.side_of(Buffer::Field(*field))).any(&**test)
                }
            }),
            Condition::Flowbits { names: bits, set } => {
                subject.flow.is_some()
                    && bits.iter().any(|bit| self.flow.has_bit(names.id(bit)) == *set)
            }
            Condition::Xbit { bit, set } => {
                self.shared.wait().has_xbit(
                    names.id(&bit.name),
                    bit.host,
                    &trial.ends,
                    subject.time,
                ) == *set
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

    pub(super) fn value_of(&self, operand: &FlowintOperand) -> u32 {
        match operand {
            FlowintOperand::Number(number) => *number,
            FlowintOperand::Counter(name) => {
                self.flow.counter(self.database.names.id(name)).unwrap_or(0)
            }
        }
    }
}

fn sides_pass(counts: PerDirection<u64>, side: StreamSide, comparison: &Comparison) -> bool {
    let [client, server] = counts.0.map(|count| comparison.holds(count));
    match side {
        StreamSide::Client => client,
        StreamSide::Server => server,
        StreamSide::Both => client && server,
        StreamSide::Either => client || server,
    }
}

fn checksum_layer(header: PacketHeader, version: IpVersion) -> ChecksumLayer {
    match header {
        PacketHeader::Ipv4 | PacketHeader::Ipv6 => ChecksumLayer::Ipv4,
        PacketHeader::Tcp => ChecksumLayer::Tcp(version),
        PacketHeader::Udp => ChecksumLayer::Udp(version),
        PacketHeader::Icmpv4 | PacketHeader::Icmpv6 => ChecksumLayer::Icmp(version),
    }
}

fn vlans(packet: &Packet) -> &[u16] {
    &packet.vlans[..packet.vlans.iter().rposition(|&id| id != 0).map_or(0, |last| last + 1)]
}

fn vlans_pass(packet: &Packet, layer: VlanLayer, comparison: &Comparison) -> bool {
    let (ids, passes) = (vlans(packet), |&id: &u16| comparison.holds(id.into()));
    match layer {
        VlanLayer::Any => ids.iter().any(passes),
        VlanLayer::All => !ids.is_empty() && ids.iter().all(passes),
        VlanLayer::At(index @ 0..) => ids.get(index as usize).is_some_and(passes),
        VlanLayer::At(index) => ids.iter().nth_back(!index as usize).is_some_and(passes),
    }
}

/// RFC 5531: an id, the type 0, RPC's version, and then the three that rules name.
fn is_rpc_call(packet: &Packet, bytes: &[u8], wanted: &[Option<u32>; 3]) -> bool {
    let record_marks = usize::from(matches!(packet.transport, Transport::Tcp(_)));
    let words = packet.payload.of(bytes).as_chunks::<4>().0;
    let Some([_, [0, 0, 0, 0], _, named @ ..]) = words.get(record_marks..record_marks + 6) else {
        return false;
    };
    named
        .iter()
        .zip(wanted)
        .all(|(&word, wanted)| wanted.is_none_or(|wanted| wanted == u32::from_be_bytes(word)))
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
        (PacketNumber::TcpWindowScale, _) => packet.tcp_window_scale(bytes)?.into(),
        (PacketNumber::VlanLayers, _) => vlans(packet).len() as u64,
        (PacketNumber::IcmpType, Transport::Icmp { kind, .. }) => kind.into(),
        (PacketNumber::IcmpCode, Transport::Icmp { code, .. }) => code.into(),
        (PacketNumber::IcmpId, _) => packet.icmp_id(bytes)?.into(),
        (PacketNumber::IcmpSequence, _) => packet.icmp_sequence(bytes)?.into(),
        (PacketNumber::Icmpv6Mtu, _) => packet.icmpv6_mtu(bytes)?.into(),
        _ => return None,
    })
}
