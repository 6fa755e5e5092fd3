//! Interleaved TCP connections with packets of one size, some of which fire a rule.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use minke_craft::{ACK, Connection, PSH, Side};
use minke_rules::model::{Action, Condition, HeaderProtocol, Rule};

use crate::attempt::Attempt;
use crate::demand::{Demand, Need, PAYLOAD, Transport, exactly};
use crate::endpoints::Room;
use crate::random::Random;
use crate::wire::Capture;

/// The bytes of a frame that are not payload: Ethernet with its checksum, IPv4 and TCP.
const OVERHEAD: usize = 18 + 20 + 20;
const TICK: Duration = Duration::from_micros(1);
const PACKETS_FOR_EACH_ACK: u64 = 8;
const TRIES: usize = 8;
/// Engines search a stream in stretches of about this size, and alert once for each rule in one.
const STRETCH_BYTES: usize = 2560;
/// The most packets in a stretch that can each raise an alert under Suricata's cap of 15.
const MAX_PACKETS_IN_A_STRETCH: usize = 8;
/// The rules that a connection must be able to take in turn, so that no stretch has one twice.
const RULES_FOR_A_STREAM: usize = 3 * MAX_PACKETS_IN_A_STRETCH;

/// What load to make.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// The size of each data packet's frame with its checksum, from 64 to 1,518.
    pub frame_bytes: u16,
    /// The number of connections, at least 1. All are open from the start to the end.
    pub flows: u32,
    /// The number of data packets.
    pub packets: u64,
    /// The share of data packets that fire a rule, from 0 to 1.
    pub matching: f64,
    /// The seed of all random choices.
    pub seed: u64,
}

/// Packets were to match, but no rule can be fired by one packet of the size.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "no rule can be fired by {0} bytes of raw TCP payload; \
     load traffic uses `tcp` rules without protocol buffers, thresholds or flowbit tests"
)]
pub struct NoRuleFits(usize);

/// Load traffic that is ready to be written.
pub struct LoadTraffic {
    load: Load,
    groups: Vec<Group>,
}

/// Payloads that fire rules with the same header.
struct Group {
    room: Room,
    sender: Side,
    payloads: Vec<Vec<u8>>,
}

struct Flow<'a> {
    connection: Connection,
    group: &'a Group,
    next_payload: usize,
    packets: u64,
}

impl LoadTraffic {
    /// Makes a payload for each rule that one packet can fire.
    pub fn new(load: Load, rules: &[Rule]) -> Result<Self, NoRuleFits> {
        let size = usize::from(load.frame_bytes) - OVERHEAD;
        let groups = match load.matching {
            0.0 => vec![Group { room: Room::web(), sender: Side::Client, payloads: Vec::new() }],
            _ => groups(rules, size, load.seed),
        };
        if groups.is_empty() { Err(NoRuleFits(size)) } else { Ok(Self { load, groups }) }
    }

    /// How many rules the matching packets are drawn from.
    pub fn rules(&self) -> usize {
        self.groups.iter().map(|group| group.payloads.len()).sum()
    }

    /// Writes the capture, and gives the number of packets, those without data included.
    pub fn write(&self, out: impl Write) -> io::Result<u64> {
        let mut random = Random::new(self.load.seed, u64::MAX);
        let mut capture = Capture::new(out, TICK);
        // A group has flows in proportion to its rules.
        let tickets = self.groups.iter().flat_map(|group| vec![group; group.payloads.len().max(1)]);
        let tickets: Vec<&Group> = tickets.collect();
        let mut flows = Vec::new();
        for number in 0..u64::from(self.load.flows) {
            let group = tickets[random.below(tickets.len())];
            let Some([client, server]) = group.room.pick(number, number) else { continue };
            let mut connection = Connection::new(client, server);
            connection.initial_sequences(random.next() as u32, random.next() as u32);
            capture.write(&connection.handshake().take_datagrams())?;
            let next_payload = random.below(group.payloads.len());
            flows.push(Flow { connection, group, next_payload, packets: 0 });
        }

        let mut noise = vec![0; usize::from(self.load.frame_bytes) - OVERHEAD];
        let mut matched = 0;
        for sent in 1..=self.load.packets {
            let index = random.below(flows.len());
            let flow = &mut flows[index];
            if matched < (sent as f64 * self.load.matching).round() as u64 {
                let payloads = &flow.group.payloads;
                flow.next_payload = (flow.next_payload + 1) % payloads.len();
                flow.send(&payloads[flow.next_payload]);
                matched += 1;
            } else {
                random.fill(&mut noise);
                flow.send(&noise);
            }
            capture.write(&flow.connection.take_datagrams())?;
        }
        for flow in &mut flows {
            let connection = flow.connection.acknowledge(flow.group.sender.peer());
            capture.write(&connection.close().take_datagrams())?;
        }
        capture.finish()
    }
}

impl Flow<'_> {
    fn send(&mut self, payload: &[u8]) {
        let sender = self.group.sender;
        self.connection.segment(sender, self.connection.sent(sender), PSH | ACK, payload);
        self.packets += 1;
        if self.packets.is_multiple_of(PACKETS_FOR_EACH_ACK) {
            self.connection.acknowledge(sender.peer());
        }
    }
}

fn groups(rules: &[Rule], size: usize, seed: u64) -> Vec<Group> {
    // For each header, the payloads of rules that are tried on the stream, then on each packet.
    let mut by_header: BTreeMap<(Room, bool), [Vec<Vec<u8>>; 2]> = BTreeMap::new();
    for mut demand in rules.iter().filter_map(|rule| Demand::of(rule).ok()).filter(fires_alone) {
        let (room, kind) = (Room::of(&demand), usize::from(demand.in_one_packet));
        demand.needs.push(Need::size(PAYLOAD, exactly(size)));
        let mut attempt = Attempt::new(Random::new(seed, demand.rule.info.sid.into()));
        let is_ipv4 = room.pick(0, 0).is_some_and(|[client, _]| client.is_ipv4());
        if let Some(mut script) = attempt.search(TRIES, &demand, |_, _| false).filter(|_| is_ipv4) {
            let payloads = by_header.entry((room, demand.sender == Side::Client)).or_default();
            payloads[kind].push(script.turns.remove(0).bytes);
        }
    }
    let suits_a_stream = |[on_stream, on_packets]: &[Vec<_>; 2]| {
        size * MAX_PACKETS_IN_A_STRETCH >= STRETCH_BYTES
            && on_stream.len() + on_packets.len() >= RULES_FOR_A_STREAM
    };
    let has_choice = by_header.values().any(|kinds| suits_a_stream(kinds) || !kinds[1].is_empty());
    let mut random = Random::new(seed, 0);
    let groups = by_header.into_iter().map(|((room, from_client), kinds)| {
        let first_kind = usize::from(has_choice && !suits_a_stream(&kinds));
        let mut payloads = kinds[first_kind..].concat();
        random.shuffle(&mut payloads);
        Group { room, sender: if from_client { Side::Client } else { Side::Server }, payloads }
    });
    groups.filter(|group| !group.payloads.is_empty()).collect()
}

/// Whether one segment fires the rule, wherever it comes in a connection.
fn fires_alone(demand: &Demand) -> bool {
    let rule = demand.rule;
    let is_stateless = rule.conditions.iter().all(|condition| match condition.value {
        Condition::Flow(test) => test.established != Some(false) && test.stream != Some(true),
        Condition::Packet(..) => demand.header_tests.is_empty(),
        _ => false,
    });
    is_stateless
        && rule.alerts
        && rule.action != Action::Pass
        && rule.threshold.is_none()
        && rule.header.protocol != HeaderProtocol::TcpStream
        && demand.transport == Transport::Tcp
        && demand.application.is_none()
        && !rule.inspections.is_empty()
}
