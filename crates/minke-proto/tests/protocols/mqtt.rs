use minke_net::Direction::ToServer;

use crate::harness::{Step, client, counted, run, server};
use crate::ntp::{on_port, verdicts};
use crate::segmentation;

fn packet(first: u8, body: &[u8]) -> Vec<u8> {
    [&[first][..], &counted(1, body)].concat()
}

fn connect() -> Step {
    client(packet(
        0x10,
        b"\0\x04MQTT\x05\xc6\0\x3c\x03\x21\0\x14\0\x02id\0\0\x01w\0\x03bye\0\x01u\0\x01p",
    ))
}

fn session(later: &[Step]) -> Vec<Step> {
    [&[connect(), server(packet(0x20, b"\x01\0\0"))], later].concat()
}

fn exchange() -> Vec<Step> {
    session(&[
        client(packet(0x82, b"\0\x01\0\0\x01a\x01\0\x01b\0")),
        client(packet(0x35, b"\0\x01t\0\x02\0hello")),
        server(packet(0x90, b"\0\x01\0\x01\x87")),
        server(packet(0x50, b"\0\x02")),
        client(packet(0x62, b"\0\x02")),
        server(packet(0x70, b"\0\x02")),
    ])
}

#[test]
fn acknowledgements_join_their_transactions() {
    let run = run(&exchange());
    assert_eq!(run.transactions("mqtt.type"), [0, 0, 1, 2, 1, 2, 2, 2]);
    assert_eq!(run.text("mqtt.connect.willmessage"), ["bye"]);
    assert_eq!(run.text("mqtt.connect.password"), ["p"]);
    assert_eq!(run.text("mqtt.subscribe.topic"), ["a", "b"]);
    assert_eq!(run.text("mqtt.publish.message"), ["hello"]);
    assert_eq!(verdicts(&run, "mqtt.connect.flags", "will,!will_retain"), Ok(vec![true]));
    assert!(verdicts(&run, "mqtt.flags", "dup,!dup").is_err());
    assert!(run.records[0].contains("will{topic=w message=bye} properties{receive_maximum=20}"));
    assert!(run.records[1].ends_with("message_id=1 qos_granted[1 135]}}"));
    assert!(run.events.is_empty());
}

#[test]
fn anomalies_are_named() {
    for (steps, event) in [
        (vec![server(packet(0x20, b"\0\0"))], "missing_connect"),
        (vec![connect(), client(packet(0xc0, b""))], "unintroduced_message"),
        (session(&[connect()]), "double_connect"),
        (session(&[server(packet(0x40, b"\0\x09"))]), "missing_publish"),
        (session(&[server(packet(0x90, b"\0\x09"))]), "missing_subscribe"),
        (session(&[server(packet(0xb0, b"\0\x09"))]), "missing_unsubscribe"),
        (session(&[client(packet(0x36, b"\0\x01t\0\x01"))]), "invalid_qos_level"),
        (session(&[client(packet(0x32, b"\0\x01t"))]), "missing_msg_id"),
        (session(&[client(packet(0, b""))]), "unassigned_msg_type"),
        (session(&[client(packet(0x82, b"\0"))]), "malformed_traffic"),
        (session(&[client([0xff; 5])]), "malformed_traffic"),
        (session(&[client(packet(0x32, b"\0\x01t\0\x01").repeat(501))]), "too_many_transactions"),
    ] {
        assert_eq!(on_port(1883, &steps).events, [event]);
    }
}

#[test]
fn the_front_of_a_long_message_is_inspected() {
    let long = [&b"\x30\x84\x80\x80\x01\0\x01t\0"[..], &vec![b'x'; 2 << 20]].concat();
    let run = run(&session(&[client(long), client(packet(0xc0, b""))]));
    assert_eq!(run.bytes("mqtt.publish.message")[0].len(), (1 << 20) - 9);
    assert_eq!((run.counters.oversized_messages, run.counters.transactions), (1, 3));
}

#[test]
fn a_gap_excuses_a_missing_request() {
    let run = run(&session(&[Step::Gap(ToServer, 7), server(packet(0x40, b"\0\x09"))]));
    assert_eq!((run.events.len(), run.counters.transactions), (0, 2));
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(1883, &exchange());
}
