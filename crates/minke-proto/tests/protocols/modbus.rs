use minke_net::Direction::ToServer;
use minke_proto::Recognition;

use crate::harness::{Step, client, counted, server};
use crate::ntp::{on_port, verdicts};
use crate::segmentation;

const READ: &[u8] = b"\x03\0\x09\0\x02";
const WRITE: &[u8] = b"\x10\x01\xf3\0\x02\x04\0\x07\x01\0";

fn packet(id: u8, content: &[u8]) -> Vec<u8> {
    [vec![0, id, 0, 0], counted(2, &[&[10], content].concat())].concat()
}

fn exchange() -> [Step; 4] {
    [
        client(packet(1, READ)),
        client(packet(2, WRITE)),
        server(packet(2, &WRITE[..5])),
        server(packet(1, b"\x03\x04abcd")),
    ]
}

#[test]
fn responses_find_their_requests() {
    let run = on_port(502, &exchange());
    assert!(run.events.is_empty());
    assert!(run.records[0].contains("write{address=499 quantity=2"));
    assert!(run.records[1].ends_with(
        "access_type=READ | HOLDING category=PUBLIC_ASSIGNED error_flags=NONE read{data=abcd}}}"
    ));
    assert_eq!(on_port(503, &exchange()).recognition, Recognition::Failed);
}

#[test]
fn the_keyword_tests_units_functions_and_accesses() {
    let requests = [READ, WRITE, b"\x08\0\x04\0\0", b"\x0f\0\0\0\x02\x01\x02", b"\x5a"];
    let run = on_port(502, &requests.map(|content| client(packet(0, content))));
    for (argument, expected) in [
        ("unit 9<>11", &[0, 1, 2, 3, 4][..]),
        ("unit >10, function 3", &[]),
        ("function 8, subfunction 4", &[2]),
        ("function !public", &[4]),
        ("access write", &[1, 3]),
        ("access read holding, address 11", &[0]),
        ("access read, address <10", &[]),
        ("access write holding, address 501, value >200", &[1]),
        ("access write holding, address 500, value >200", &[]),
        ("access write coils, address 2, value 1", &[3]),
    ] {
        let verdicts = verdicts(&run, "modbus", argument).unwrap();
        assert_eq!(
            (0..5).filter(|&index| verdicts[index]).collect::<Vec<_>>(),
            expected,
            "{argument}"
        );
    }
    for argument in ["", "access write input", "access read, value 1", "function 3, address 1"] {
        assert!(verdicts(&run, "modbus", argument).is_err(), "{argument}");
    }
}

#[test]
fn anomalies_are_shown_to_both_directions() {
    for (step, event) in [
        (server(packet(9, b"\x03\x02ab")), "unsolicited_response"),
        (server(packet(1, b"\x03\x02ab")), "value_mismatch"),
        (server(packet(1, b"\x83\x63")), "invalid_exception_code"),
        (client(packet(2, b"\0")), "invalid_function_code"),
        (client(packet(2, b"\x03\0")), "invalid_length"),
        (client(packet(2, b"\x03\0\0\0\0")), "invalid_value"),
        (client(b"\0\0\0\x01\0\x02\0\x07"), "invalid_protocol_id"),
        (client(packet(2, READ).repeat(500)), "flooded"),
    ] {
        assert_eq!(on_port(502, &[client(packet(1, READ)), step]).events, [event; 2]);
    }
}

#[test]
fn a_header_is_found_after_a_gap() {
    let steps =
        [client(packet(1, READ)), Step::Gap(ToServer, 3), client("junk"), client(packet(2, WRITE))];
    assert_eq!(on_port(502, &steps).transactions("modbus"), [0, 1]);
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(502, &exchange());
}
