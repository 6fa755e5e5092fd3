//! Scripts to packets, and packets to a capture file.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::Duration;

use minke_craft::{ACK, Connection, Datagram, PSH, Pcap, SYN, Side, TcpHeader};
use minke_rules::model::{BitMode, BitTest, Comparison, Condition, PacketNumber};

use crate::demand::{Demand, Transport};
use crate::protocols::Turn;

const SEGMENT_BYTES: usize = 1460;
/// The shortest Ethernet frame, without its checksum.
const SHORTEST_FRAME: usize = 60;

/// A capture file that is written as it grows.
pub(crate) struct Capture<W> {
    pcap: Pcap,
    out: W,
    pub(crate) packets: u64,
}

impl<W: Write> Capture<W> {
    pub(crate) fn new(out: W, tick: Duration) -> Self {
        let mut pcap = Pcap::new();
        pcap.tick = tick;
        Self { pcap, out, packets: 0 }
    }

    pub(crate) fn write(&mut self, datagrams: &[Datagram]) -> io::Result<()> {
        for datagram in datagrams {
            let mut frame = datagram.frame();
            frame.resize(frame.len().max(SHORTEST_FRAME), 0);
            self.pcap.push(frame);
            self.packets += 1;
        }
        self.out.write_all(&self.pcap.take_bytes())
    }

    pub(crate) fn finish(mut self) -> io::Result<u64> {
        self.write(&[])?;
        self.out.flush().map(|()| self.packets)
    }
}

/// The packets of a connection. Those of `own` from the rule's sender pass its header tests.
pub(crate) fn datagrams(
    demand: &Demand,
    ends: [SocketAddr; 2],
    earlier: &[Turn],
    own: &[Turn],
) -> Vec<Datagram> {
    let plain = earlier.iter().map(|turn| (turn, Tests(&[])));
    let tests =
        |turn: &Turn| Tests(if turn.from == demand.sender { &demand.header_tests } else { &[] });
    let turns = plain.chain(own.iter().map(|turn| (turn, tests(turn))));
    let datagram = |(turn, tests): (&Turn, Tests)| {
        let [source, destination] = [turn.from, turn.from.peer()].map(|side| ends[side as usize]);
        let (from, to) = (source.ip(), destination.ip());
        tests.finish(match demand.transport {
            Transport::Icmp => {
                let echo = if from.is_ipv4() { 8 } else { 128 };
                let kind = tests.number(PacketNumber::IcmpType, echo) as u8;
                let code = tests.number(PacketNumber::IcmpCode, 0) as u8;
                let id = tests.number(PacketNumber::IcmpId, 1) as u32;
                let rest = id << 16 | tests.number(PacketNumber::IcmpSequence, 1) as u32;
                let rest = tests.number(PacketNumber::Icmpv6Mtu, rest.into()) as u32;
                Datagram::icmp(from, to, kind, code, rest.to_be_bytes(), &turn.bytes)
            }
            Transport::Other(protocol) => Datagram::new(from, to, protocol, &turn.bytes),
            _ => Datagram::udp(source, destination, &turn.bytes),
        })
    };
    match demand.transport {
        Transport::Tcp => over_tcp(demand, ends, turns),
        _ => turns.map(datagram).collect(),
    }
}

fn over_tcp<'a>(
    demand: &Demand,
    [client, server]: [SocketAddr; 2],
    turns: impl Iterator<Item = (&'a Turn, Tests<'a>)>,
) -> Vec<Datagram> {
    let flags = Tests(&demand.header_tests).tcp_flags();
    let is_probe = demand.established == Some(false)
        || (demand.established.is_none() && flags & (SYN | ACK) != ACK);
    let mut connection = Connection::new(client, server);
    connection.segment_size(if demand.in_one_packet { u16::MAX.into() } else { SEGMENT_BYTES });
    if !is_probe {
        connection.handshake();
    } else if demand.sender == Side::Server {
        connection.segment(Side::Client, -1, SYN, &[]);
    }
    let mut datagrams = Vec::new();
    for (Turn { from, bytes }, tests) in turns {
        if tests.0.is_empty() && !is_probe {
            // Suricata looks at acknowledged bytes when their sender's next packet comes.
            connection.send(*from, bytes).acknowledge(*from);
            continue;
        }
        let offset = connection.sent(*from);
        let header = tests.tcp_header(connection.header(*from, offset, tests.tcp_flags()));
        datagrams.extend(connection.take_datagrams());
        let tested = connection.inject(*from, &header, bytes).take_datagrams();
        datagrams.extend(tested.into_iter().map(|datagram| tests.finish(datagram)));
        connection.segment(*from, offset, ACK, bytes).take_datagrams();
    }
    if !is_probe {
        connection.close();
    }
    datagrams.extend(connection.take_datagrams());
    datagrams
}

/// A test that only flags pass which fail `test`.
pub(crate) fn failing(test: BitTest) -> Option<BitTest> {
    let bits = (0..8).map(|bit| test.bits ^ 1 << bit).find(|&bits| !test.holds(bits))?;
    Some(BitTest { bits, ignored: 0, mode: BitMode::Exactly })
}

/// Tests of a packet's headers, and values that pass them.
#[derive(Clone, Copy)]
struct Tests<'a>(&'a [Condition]);

impl Tests<'_> {
    fn number(self, wanted: PacketNumber, usual: u64) -> u64 {
        let tests = self.0.iter().filter_map(|test| match test {
            Condition::Packet(number, test) if *number == wanted => Some(test),
            _ => None,
        });
        let near =
            |test: &Comparison| [test.low, test.high.wrapping_add(1), test.low.saturating_sub(1)];
        let mut values = [usual].into_iter().chain(tests.clone().flat_map(near));
        values.find(|&value| tests.clone().all(|test| test.holds(value))).unwrap_or(usual)
    }

    fn tcp_flags(self) -> u8 {
        let test = self.0.iter().find_map(|test| match test {
            Condition::TcpFlags(test) => Some(test),
            _ => None,
        });
        test.map_or(PSH | ACK, |test| passing(test, PSH | ACK))
    }

    fn tcp_header(self, usual: TcpHeader) -> TcpHeader {
        let [high, low] = (self.number(PacketNumber::TcpMaximumSegment, 1460) as u16).to_be_bytes();
        TcpHeader {
            sequence: self.number(PacketNumber::TcpSequence, usual.sequence.into()) as u32,
            acknowledgement: self
                .number(PacketNumber::TcpAcknowledgement, usual.acknowledgement.into())
                as u32,
            window: self.number(PacketNumber::TcpWindow, usual.window.into()) as u16,
            options: if usual.flags & SYN == 0 { Vec::new() } else { vec![2, 4, high, low] },
            ..usual
        }
    }

    /// Sets the fields of the IP header.
    fn finish(self, mut datagram: Datagram) -> Datagram {
        datagram.time_to_live = self.number(PacketNumber::TimeToLive, 64) as u8;
        datagram.type_of_service = self.number(PacketNumber::TypeOfService, 0) as u8;
        datagram.id = self.number(PacketNumber::IpId, 1) as u32;
        let offset = (self.number(PacketNumber::FragmentOffset, 0) as usize & 0x1fff) * 8;
        let mut more = false;
        for test in self.0 {
            match test {
                Condition::FragmentBits(test) => {
                    let bits = passing(test, 0);
                    (more, datagram.dont_fragment) = (bits & 1 != 0, bits & 2 != 0);
                }
                // Eight bytes suit the options that list addresses or times; the others have four.
                Condition::IpOption(Some(kind @ (0 | 1))) => datagram.options = vec![*kind],
                Condition::IpOption(Some(136)) => datagram.options = vec![136, 4, 0, 1],
                Condition::IpOption(kind) => {
                    datagram.options = vec![kind.unwrap_or(7), 8, 5, 0, 0, 0, 0, 0]
                }
                _ => {}
            }
        }
        datagram.fragment = (more || offset > 0).then_some((offset, more));
        datagram
    }
}

fn passing(test: &BitTest, usual: u8) -> u8 {
    [usual, test.bits]
        .into_iter()
        .chain(0..=u8::MAX)
        .find(|&bits| test.holds(bits))
        .unwrap_or(usual)
}
