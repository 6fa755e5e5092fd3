//! What an inline sensor drops without a rule.

use minke_craft::{ACK, Connection, Side};
use minke_engine::{Guard, Settings};
use proptest::prelude::*;

use crate::run::{CLIENT, SERVER, database, pcap, run, seeded};

/// The counts of drops for a rewrite, an invalid segment, a missing handshake and a memory cap.
fn drops(connection: &mut Connection, guard: Guard, memory_cap: usize) -> [u64; 4] {
    let mut settings = Settings { inline: true, guard: Some(guard), ..Settings::default() };
    settings.stream.memory_cap = memory_cap;
    let outcome = run(
        &database(&["tcp (content:\"whale\";"], ""),
        pcap(connection.take_frames()),
        &settings,
        256,
    );
    let reasons = &outcome.of_type("stats").next().unwrap()["stats"]["ips"]["drop_reason"];
    ["stream_rewrite", "stream_error", "stream_midstream", "memcap"]
        .map(|name| reasons[name].as_u64().unwrap())
}

#[test]
fn only_a_retransmission_with_other_bytes_is_dropped() {
    let cuts = prop::collection::vec((0..60_usize, 1..20_usize), 1..12);
    proptest!(seeded(100), |(cuts in cuts, changed in prop::option::of(0..20_usize))| {
        let text: Vec<u8> = (0..80).collect();
        let mut connection = Connection::new(CLIENT, SERVER);
        connection.handshake();
        for &(start, length) in &cuts {
            connection.segment(Side::Client, start as i64, ACK, &text[start..start + length]);
        }
        let (start, mut last) = (30, text[30..50].to_vec());
        changed.into_iter().for_each(|at| last[at] ^= 0xff);
        connection.segment(Side::Client, start as i64, ACK, &last);
        let was_sent = |at: usize| cuts.iter().any(|&(from, length)| (from..from + length).contains(&(start + at)));
        prop_assert_eq!(drops(&mut connection, Guard::FailOpen, 1 << 20), [changed.is_some_and(was_sent).into(), 0, 0, 0]);
    });
}

#[test]
fn the_policy_decides_about_what_cannot_be_inspected() {
    for (guard, dropped) in [(Guard::FailClosed, 1), (Guard::FailOpen, 0)] {
        let mut connection = Connection::new(CLIENT, SERVER);
        assert_eq!(
            drops(connection.segment(Side::Client, 0, ACK, b"data"), guard, 1 << 20),
            [0, 0, dropped, 0]
        );
        let mut connection = Connection::new(CLIENT, SERVER);
        assert_eq!(
            drops(connection.handshake().segment(Side::Client, 10, ACK, &[0; 1000]), guard, 100),
            [0, 0, 0, dropped]
        );
        let mut connection = Connection::new(CLIENT, SERVER);
        assert_eq!(
            drops(
                connection.handshake().segment(Side::Client, 1 << 30, ACK, b"far"),
                guard,
                1 << 20
            ),
            [0, 1, 0, 0]
        );
    }
}
