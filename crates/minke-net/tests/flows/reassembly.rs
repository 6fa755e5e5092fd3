//! The reassembler against a map of bytes, and against segments that make no sense.

use std::collections::BTreeMap;

use minke_net::Direction::{ToClient, ToServer};
use minke_net::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::wire::{Event, Wire, fields};

fn is_inspected_alone(fate: Fate) -> bool {
    !matches!(fate, Fate::Empty | Fate::Reassembled | Fate::Retransmitted)
}

/// The slow twin: the first byte seen at each position, and how far they were read.
#[derive(Default)]
struct ByteMap {
    bytes: BTreeMap<u32, u8>,
    /// `None` for a byte that was given up.
    output: Vec<Option<u8>>,
    acknowledged: u32,
}

impl ByteMap {
    fn add(&mut self, position: u32, payload: &[u8]) {
        self.read(position.min(self.acknowledged));
        for (position, &byte) in (position..).zip(payload) {
            self.bytes.entry(position).or_insert(byte);
        }
        self.read(0);
    }

    fn acknowledge(&mut self, position: u32) {
        self.acknowledged = self.acknowledged.max(position);
        self.read(self.acknowledged.min(self.bytes.keys().next_back().map_or(0, |last| last + 1)));
    }

    fn read(&mut self, give_up_before: u32) {
        loop {
            let position = self.output.len() as u32;
            let byte = self.bytes.get(&position).copied();
            if byte.is_none() && position >= give_up_before {
                return;
            }
            self.output.push(byte);
        }
    }

    /// Whether the receiver might read a byte of this payload that the stream does not show.
    fn hides(&self, position: u32, payload: &[u8]) -> bool {
        (position..).zip(payload).any(|(position, byte)| match self.output.get(position as usize) {
            Some(None) => true,
            Some(Some(_)) if position < self.acknowledged => false,
            _ => self.bytes[&position] != *byte,
        })
    }
}

fn spread(events: &[(Direction, Event)]) -> Vec<Option<u8>> {
    let bytes = events.iter().flat_map(|(_, event)| match event {
        Event::Data(bytes) => bytes.iter().copied().map(Some).collect(),
        Event::Gap(length) => vec![None; *length as usize],
        Event::End => Vec::new(),
    });
    bytes.collect()
}

/// A connection whose client's data starts at `origin`, and whose server's at 1.
fn opened(config: StreamConfig, origin: u32) -> Wire {
    let mut wire = Wire::new(config);
    wire.play(&format!("> S {} 0; < SA 0 {origin}; > A {origin} 1", origin.wrapping_sub(1)));
    wire
}

/// Anywhere, but often just before the numbers wrap or change sign.
fn origins() -> impl Strategy<Value = u32> {
    prop_oneof![any::<u32>(), u32::MAX - 200..=u32::MAX, (1u32 << 31) - 200..1 << 31]
}

/// Numbers near zero and near each quarter of the circle, where comparisons turn over.
fn awkward_numbers() -> impl Strategy<Value = u32> {
    (prop_oneof![3 => Just(0u32), 1 => 0..4u32], -8..24i32)
        .prop_map(|(quarter, offset)| (quarter << 30).wrapping_add_signed(offset))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn overlapping_segments_agree_with_the_byte_map(
        origin in origins(),
        steps in vec((0..120u32, vec(0..2u8, 2..20), proptest::bool::weighted(0.15)), 1..40),
    ) {
        let mut wire = opened(StreamConfig::default(), origin);
        let mut twin = ByteMap::default();
        for (position, payload, is_acknowledgement) in steps {
            let number = origin.wrapping_add(position);
            if is_acknowledgement {
                wire.send(ToClient, fields("A", 1, number), &[], &[]);
                twin.acknowledge(position);
            } else {
                let fate = wire.send(ToServer, fields("A", number, 1), &[], &payload).fate;
                twin.add(position, &payload);
                prop_assert!(is_inspected_alone(fate) || !twin.hides(position, &payload));
            }
            prop_assert_eq!(&spread(&wire.events), &twin.output);
        }
        wire.finish();
        twin.acknowledge(u32::MAX);
        prop_assert_eq!(spread(&wire.events), twin.output);
    }

    #[test]
    fn shuffled_and_repeated_segments_come_out_as_they_were_cut(
        origin in origins(),
        segments in vec(vec(any::<u8>(), 1..30), 1..20),
        order in Just((0..40usize).collect::<Vec<_>>()).prop_shuffle(),
    ) {
        let mut wire = opened(StreamConfig::default(), origin);
        for index in order.into_iter().map(|index| index % segments.len()) {
            let position = segments[..index].iter().map(Vec::len).sum::<usize>() as u32;
            let flags = if index + 1 == segments.len() { "FA" } else { "A" };
            let segment = wire.send(ToServer, fields(flags, origin.wrapping_add(position), 1), &[], &segments[index]);
            prop_assert!(!is_inspected_alone(segment.fate));
        }
        let expected = segments.into_iter().map(Event::Data).chain([Event::End]);
        prop_assert_eq!(wire.events, expected.map(|event| (ToServer, event)).collect::<Vec<_>>());
    }

    #[test]
    fn nonsense_breaks_no_promise(
        (midstream, async_oneside, opens) in any::<(bool, bool, bool)>(),
        depth in prop_oneof![Just(0), 1..30u64],
        memory_cap in prop_oneof![Just(1usize << 20), 0..600usize],
        steps in vec(
            (any::<bool>(), prop_oneof![6 => Just(16u8), 1 => 0..32u8], awkward_numbers(), awkward_numbers(), vec(0..12u8, 0..12), 0..8usize),
            1..60,
        ),
    ) {
        let mut wire = Wire::new(StreamConfig { midstream, async_oneside, depth, memory_cap, ..StreamConfig::default() });
        if opens {
            wire.play("> S 0 0 ws=14; < SA 0 1 ws=14");
        }
        let mut ended = PerDirection([false; 2]);
        for (from_client, flags, sequence, acknowledgement, options, length) in steps {
            let flows = wire.table.counters().created;
            let fields = TcpFields { sequence, acknowledgement, window: u16::MAX, flags: TcpFlags(flags) };
            let segment = wire.send(if from_client { ToServer } else { ToClient }, fields, &options, &[7; 8][..length]);
            if wire.table.counters().created != flows {
                ended = PerDirection::default();
            }
            for (direction, event) in wire.events.drain(..) {
                prop_assert!(!ended[direction] && event != Event::Gap(0));
                prop_assert!(segment.established || !matches!(event, Event::Data(_)));
                ended[direction] = event == Event::End;
            }
            prop_assert!(wire.context.memory_used() <= memory_cap + 200);
        }
        wire.finish();
    }
}

#[test]
fn a_stream_is_followed_for_several_laps_of_the_numbers() {
    let mut wire = Wire::new(StreamConfig { depth: 0, ..StreamConfig::default() });
    wire.play("> S 0 0 ws=14; < SA 0 1 ws=14; > A 1 1");
    for step in 1..=40u32 {
        let number = (step << 29).wrapping_add(1);
        wire.play(&format!("< A 1 {number}; > A {} 1 b; > A {number} 1 a", number + 1));
        assert!(wire.delivered().ends_with("] >a >b"));
    }
    assert_eq!(wire.flow().tcp().unwrap().stream_size(ToServer), (40 << 29) + 3);
}
