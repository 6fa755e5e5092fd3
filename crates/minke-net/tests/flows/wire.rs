//! Decoded packets, and one connection to send them through.

use minke_capture::{Frame, LinkType, Timestamp};
use minke_craft::Datagram;
use minke_net::*;

pub fn frame(sequence: u64, second: u64) -> Frame {
    let time = Timestamp::default().plus_seconds(second);
    Frame { sequence, time, link: LinkType::ETHERNET, start: 0, length: 60, wire_length: 100 }
}

pub fn udp(source: (u8, u16), destination: (u8, u16)) -> Packet {
    let [source, destination] =
        [source, destination].map(|(host, port)| format!("10.0.0.{host}:{port}"));
    decode(LinkType::ETHERNET, &Datagram::udp(source, destination, b"").frame()).unwrap()
}

/// Flags by their letters, such as "SA".
pub fn fields(flags: &str, sequence: u32, acknowledgement: u32) -> TcpFields {
    let flags = flags.chars().map(|letter| 1 << "FSRPA".find(letter).unwrap()).sum();
    TcpFields { sequence, acknowledgement, window: 8192, flags: TcpFlags(flags) }
}

/// A [`Delivery`] that owns its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Data(Vec<u8>),
    Gap(u64),
    End,
}

/// Packets between one pair of ports. Directions are those of the wire, whoever the table thinks is the client.
pub struct Wire {
    pub table: FlowTable<()>,
    pub context: StreamContext,
    pub events: Vec<(Direction, Event)>,
    pub second: u64,
    pub latest: Option<FlowIndex>,
    /// How many bytes the capture cuts off the next payload.
    missing: u16,
}

impl Wire {
    pub fn new(config: StreamConfig) -> Self {
        let syn_ack_names_client = config.midstream || config.async_oneside;
        let table = FlowTable::new(FlowConfig { syn_ack_names_client, ..FlowConfig::default() });
        Self {
            table,
            context: StreamContext::new(config),
            events: Vec::new(),
            second: 1000,
            latest: None,
            missing: 0,
        }
    }

    pub fn send(
        &mut self,
        direction: Direction,
        fields: TcpFields,
        options: &[u8],
        payload: &[u8],
    ) -> Segment {
        let ends = PerDirection([(1, 40000), (2, 80)]);
        let bytes = [&[0; 20], options, payload].concat();
        let header_end = 20 + options.len() as u32;
        let packet = Packet {
            protocol: 6,
            missing: std::mem::take(&mut self.missing),
            transport: Transport::Tcp(fields),
            transport_header: Extent { start: 0, end: header_end },
            payload: Extent { start: header_end, end: bytes.len() as u32 },
            ..udp(ends[direction], ends[direction.opposite()])
        };
        let (index, direction) = self.table.touch(&packet, &frame(1, self.second)).unwrap();
        self.latest = Some(index);
        self.table.get_mut(index).0.track_tcp(
            &mut self.context,
            direction,
            &packet,
            &bytes,
            |delivery| {
                if let Delivery::Data { bytes: delivered, whole_payload, .. } = delivery {
                    assert!(!delivered.is_empty());
                    assert_eq!(whole_payload, std::ptr::eq(delivered, packet.payload.of(&bytes)));
                }
                self.events.push(owned(delivery));
            },
        )
    }

    /// Sends segments such as `> SA 100 501 ts=7 ws=2 payload`, separated by `;`. Returns the last one's result.
    pub fn play(&mut self, script: &str) -> Segment {
        let results = script.split(';').map(|line| {
            let words: Vec<&str> = line.split_whitespace().collect();
            let direction = if words[0] == ">" { Direction::ToServer } else { Direction::ToClient };
            let mut window = 8192;
            let (mut options, mut payload, mut missing) = (Vec::new(), "", 0);
            for word in &words[4..] {
                match word.split_once('=') {
                    Some(("ws", shift)) => options.extend([1, 3, 3, shift.parse().unwrap()]),
                    Some(("window", size)) => window = size.parse().unwrap(),
                    Some(("missing", length)) => missing = length.parse().unwrap(),
                    Some(("ts", time)) => {
                        options.extend([1, 1, 8, 10, 0, 0, 0, time.parse().unwrap(), 0, 0, 0, 0])
                    }
                    _ => payload = word,
                }
            }
            let fields = fields(words[1], words[2].parse().unwrap(), words[3].parse().unwrap());
            self.missing = missing;
            self.send(direction, TcpFields { window, ..fields }, &options, payload.as_bytes())
        });
        results.reduce(|_, latest| latest).unwrap()
    }

    pub fn flow(&mut self) -> &mut Flow {
        self.table.get_mut(self.latest.unwrap()).0
    }

    /// What was delivered since the last call, such as `>abc >[4] <def >$` for data, a gap and an end.
    pub fn delivered(&mut self) -> String {
        let words = self.events.drain(..).map(|(direction, event)| {
            let arrow = if direction == Direction::ToServer { '>' } else { '<' };
            match event {
                Event::Data(bytes) => format!("{arrow}{}", bytes.escape_ascii()),
                Event::Gap(length) => format!("{arrow}[{length}]"),
                Event::End => format!("{arrow}$"),
            }
        });
        words.collect::<Vec<_>>().join(" ")
    }

    /// Ends and flushes every flow.
    pub fn finish(&mut self) {
        self.table.retire_all();
        while let Some(index) = self.table.pop_retired() {
            let (mut flow, ()) = self.table.release(index);
            flow.flush_tcp(&mut self.context, |delivery| self.events.push(owned(delivery)));
        }
        assert_eq!(self.context.memory_used(), 0);
    }
}

fn owned(delivery: Delivery) -> (Direction, Event) {
    match delivery {
        Delivery::Data { direction, bytes, .. } => (direction, Event::Data(bytes.to_vec())),
        Delivery::Gap { direction, length } => (direction, Event::Gap(length)),
        Delivery::End { direction } => (direction, Event::End),
    }
}
