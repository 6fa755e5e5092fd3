//! Scripted connections. In all of them the client's data starts at 101 and the server's at 501.

use minke_net::*;

use crate::wire::Wire;

const HANDSHAKE: &str = "> S 100 0; < SA 500 101; > A 101 501";

fn established(config: StreamConfig) -> Wire {
    let mut wire = Wire::new(config);
    wire.play(HANDSHAKE);
    wire
}

/// Plays `script` after a handshake, and checks the last segment's fate and all that was delivered.
#[track_caller]
fn check(script: &str, fate: Fate, delivered: &str) -> Wire {
    let mut wire = established(StreamConfig::default());
    assert_eq!((wire.play(script).fate, wire.delivered().as_str()), (fate, delivered));
    wire
}

#[test]
fn established_starts_after_the_third_packet_unless_it_has_data() {
    let mut wire = Wire::new(StreamConfig::default());
    assert!(!wire.play(HANDSHAKE).established);
    assert!(wire.play("< A 501 101").established);
    assert!(
        Wire::new(StreamConfig::default())
            .play("> S 100 0; < SA 500 101; > A 101 501 a")
            .established
    );
}

#[test]
fn unusual_openings_are_followed() {
    for opening in [
        "> S 100 0; < SA 500 101",
        "> S 100 0; > A 101 501; < A 501 101",
        "> S 100 0; < S 500 0; > SA 100 501; < SA 500 101",
        "> S 100 0; < A 500 101; < S 500 0; > SA 100 501; < A 501 101",
        "> S 50 0; > S 100 0; > S 70 0; < SA 500 101",
        "> S 100 0; < SA 500 101; > S 70 0",
        "> S 100 0; < SA 500 101; < SA 300 101",
        "> S 100 0; < SA 300 101; < SA 500 101",
        "> S 100 0; < SA 900 7777; < SA 500 101",
        "> S 100 0; > A 101 9999; < SA 500 101",
        "> S 100 0; < SA 500 101; > A 101 999999",
        "> S 100 0; < SA 500 101; > R 101 0",
        "> S 100 0; < RA 0 101; > S 100 0; < SA 500 101",
        "> S 100 0 declined; < SA 500 101",
    ] {
        let mut wire = Wire::new(StreamConfig::default());
        wire.play(opening);
        wire.play("> A 101 501 ask; < A 501 104 answer");
        assert_eq!(wire.delivered(), ">ask <answer", "{opening}");
        assert_eq!(wire.table.counters().created, 1, "{opening}");
    }
}

#[test]
fn early_data_is_inspected_alone_and_joins_the_stream() {
    for (early, rest) in [
        ("> S 100 0 ask", "< SA 500 104; < A 501 104 answer"),
        ("> S 100 0; > A 101 501; > A 101 501 ask", "< A 501 104 answer"),
    ] {
        let mut wire = Wire::new(StreamConfig::default());
        let segment = wire.play(early);
        assert_eq!((segment.established, segment.fate), (false, Fate::NoHandshake));
        assert!(wire.play(rest).established);
        assert_eq!(wire.delivered(), ">ask <answer");
    }
}

#[test]
fn a_connection_without_a_handshake_is_followed_only_when_asked() {
    let midstream = StreamConfig { midstream: true, ..StreamConfig::default() };
    let one_sided = StreamConfig { async_oneside: true, ..StreamConfig::default() };
    for (config, script, delivered) in [
        (midstream, "> A 101 501 ask; < A 501 104 answer", ">ask <answer"),
        (midstream, "< SA 500 101; > A 101 501 ask", ">ask"),
        (one_sided, "> S 100 0; > A 101 501 ask; > A 104 900000 again", ">ask >again"),
        (one_sided, "< SA 500 101; < A 501 104 answer", "<answer"),
    ] {
        let mut wire = Wire::new(config);
        assert_eq!(wire.play(script).fate, Fate::Reassembled);
        assert_eq!(wire.delivered(), delivered);

        let mut wire = Wire::new(StreamConfig::default());
        assert_eq!(wire.play(script).fate, Fate::NoHandshake);
        wire.finish();
        assert_eq!((wire.delivered().as_str(), wire.context.counters().no_handshake), ("", 1));
    }
}

#[test]
fn a_reversed_flow_keeps_its_streams() {
    let mut wire = Wire::new(StreamConfig { midstream: true, ..StreamConfig::default() });
    wire.play("< A 501 101 one; < A 507 101 three");
    wire.flow().reverse();
    wire.play("< A 504 101 two");
    assert_eq!(wire.delivered(), ">one <two <three");
    assert_eq!((wire.flow().server().1, wire.flow().packets().0), (80, [0, 3]));
    assert!(wire.flow().tcp().unwrap().is_midstream());
}

#[test]
fn a_retransmission_is_harmless_only_if_it_is_the_same_or_too_late() {
    check("> A 101 501 good; > A 101 501 good", Fate::Retransmitted, ">good");
    check("> A 101 501 go; > A 103 501 od; > A 101 501 good", Fate::Retransmitted, ">go >od");
    check("> A 101 501 go; > A 101 501 good", Fate::Reassembled, ">go >od");
    check("> A 101 501 good; < A 501 105; > A 101 501 evil", Fate::Retransmitted, ">good");
    check("> A 101 501 good; > A 104 501 x", Fate::Retransmitted, ">good");
    check("> A 101 501 good; > A 101 501 evil", Fate::Conflicting, ">good");
    check("> A 101 501 good; > A 102 501 evil", Fate::Conflicting, ">good >l");
    check("> A 102 501 good; > A 102 501 good", Fate::Retransmitted, "");
    check("> A 102 501 good; > A 101 501 _evil!", Fate::Conflicting, ">_ >good >!");
}

#[test]
fn a_hole_is_given_up_when_it_is_acknowledged_and_something_waits() {
    check("> A 105 501 b; < A 501 101", Fate::Empty, "");
    check("> A 105 501 b; < A 501 106 c", Fate::Reassembled, ">[4] >b <c");
    check("< A 501 105 c", Fate::Reassembled, ">[4] <c");
    check("< A 501 105; > A 105 501 b", Fate::Reassembled, ">[4] >b");
    check("< A 501 105; > A 101 501 late", Fate::Reassembled, ">late");
    check("< A 501 105 c; > A 101 501 late", Fate::Conflicting, ">[4] <c");
    check("> FA 101 501 missing=3 a; < A 501 106", Fate::Empty, ">a >[3] >$");
    check("> FA 105 501; < A 501 106", Fate::Empty, ">[4] >$");

    let mut wire = check("> A 105 501 b; > FA 108 501 c", Fate::Reassembled, "");
    wire.finish();
    assert_eq!(wire.delivered(), ">[4] >b >[2] >c >$");
    assert_eq!((wire.context.counters().gaps, wire.context.counters().gap_bytes), (2, 6));
}

#[test]
fn segments_that_the_receiver_would_drop_stay_out_of_the_stream() {
    for invalid in [
        "> A 900000 501 bad",
        "> A 101 900000 bad",
        "> P 101 0 bad",
        "> R 102 0 bad",
        "> S 100 0 bad",
    ] {
        let mut wire = check(invalid, Fate::Rejected, "");
        wire.play("> A 101 501 good");
        assert_eq!(wire.delivered(), ">good", "{invalid}");
    }
    check(
        "> A 101 501 ts=9 a; > A 102 501 ts=5 old; > A 102 501 ts=9 b",
        Fate::Reassembled,
        ">a >b",
    );
    check("> A 102 501 ts=9 b; > A 101 501 ts=5 a", Fate::Reassembled, ">a >b");
    check("> FA 900000 501; > A 101 501 a", Fate::Reassembled, ">a");
}

#[test]
fn windows_are_scaled_only_if_both_sides_agree() {
    for (answer, fate) in
        [("< SA 500 101 ws=7", Fate::Reassembled), ("< SA 500 101", Fate::Rejected)]
    {
        let mut wire = Wire::new(StreamConfig::default());
        assert_eq!(
            wire.play(&format!("> S 100 0 ws=7; {answer}; > A 101 501; < A 900000 101 far")).fate,
            fate
        );
    }
}

#[test]
fn tracking_recovers_after_losing_more_than_a_window() {
    let script = "> A 900101 900501; < A 900501 900101; > A 900101 900501 a; < A 900501 900102 b";
    check(script, Fate::Reassembled, "<[900000] >[900000] >a <b");
}

#[test]
fn data_after_the_end_is_inspected_alone() {
    check("> A 105 501 b; < R 501 0; > A 106 501 more", Fate::Rejected, ">[4] >b >$ <$");
    check("> RA 101 501 why", Fate::Rejected, ">$ <$");
    check("> FA 101 501 a; > A 102 501 more", Fate::Rejected, ">a >$");
    check("> FA 101 501 ask; < A 501 105 b; > FA 101 501 ask", Fate::Retransmitted, ">ask >$ <b");
}

#[test]
fn closing_states_have_the_names_that_suricata_logs() {
    for (script, tcp, flow) in [
        ("> FA 101 501; < A 501 102", "close_wait", "established"),
        ("> FA 101 501; < FA 501 102", "last_ack", "closed"),
        ("> FA 101 501; < FA 501 102; > A 102 502", "closed", "closed"),
        ("< FA 501 101", "fin_wait1", "established"),
        ("< FA 501 101; > A 101 502", "fin_wait2", "established"),
        ("< FA 501 101; > FA 101 502", "time_wait", "closed"),
        ("> R 101 0", "closed", "closed"),
        ("> R 1000 0", "established", "established"),
    ] {
        let mut wire = established(StreamConfig::default());
        wire.play(script);
        let record = wire.flow();
        assert_eq!(
            (record.tcp().unwrap().state_name(), record.state().name()),
            (tcp, flow),
            "{script}"
        );
    }
}

#[test]
fn a_new_connection_on_old_ports_is_a_new_flow() {
    for before in [
        "> A 1 1; < A 1 1".to_owned(),
        "> S 1 0; < SA 1 2; > A 2 2".to_owned(),
        "> S 1 0; < SA 1 2; > FA 2 2".to_owned(),
        "> S 1 0; < RA 0 2".to_owned(),
        format!("{HANDSHAKE}; > A 101 501 old; < R 501 0"),
    ] {
        let mut wire = Wire::new(StreamConfig::default());
        wire.play(&before);
        wire.delivered();
        wire.play(&format!("{HANDSHAKE}; > A 101 501 new"));
        assert_eq!(
            (wire.delivered().as_str(), wire.table.counters().reused),
            (">new", 1),
            "{before}"
        );
    }
    check("> S 9000 0; > A 101 501 same", Fate::Reassembled, ">same");
}

#[test]
fn depth_ends_a_stream_after_the_segment_that_reaches_it() {
    let mut wire = established(StreamConfig { depth: 5, ..StreamConfig::default() });
    assert_eq!(wire.play("> A 107 501 ghi").fate, Fate::PastDepth);
    assert_eq!(wire.play("> A 104 501 def; > A 101 501 abc").fate, Fate::Reassembled);
    assert_eq!(wire.play("> A 110 501 jkl").fate, Fate::PastDepth);
    assert_eq!(wire.delivered(), ">abc >def >$");
    let session = wire.flow().tcp().unwrap();
    assert_eq!(Direction::BOTH.map(|direction| session.stream_size(direction)), [13, 1]);
}

#[test]
fn a_memory_cap_turns_the_first_hole_into_a_gap() {
    let own = StreamConfig { stream_memory_cap: 100, ..StreamConfig::default() };
    let shared = StreamConfig { memory_cap: 100, ..StreamConfig::default() };
    for (config, hits) in [(own, (1, 0)), (shared, (0, 1))] {
        let mut wire = established(config);
        wire.play("> A 103 501 a; > A 105 501 b");
        assert_eq!(wire.delivered(), ">[2] >a");
        let counters = wire.context.counters();
        assert_eq!((counters.stream_memory_cap_hits, counters.memory_cap_hits), hits);
    }
}

#[test]
fn a_connection_is_swept_by_the_time_out_of_its_latest_state() {
    let mut wire = established(StreamConfig::default());
    wire.play("> R 101 0");
    wire.table.sweep(wire.second + 70);
    assert_eq!(wire.table.pop_retired(), wire.latest);
}
