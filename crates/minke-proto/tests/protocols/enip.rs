use minke_net::Direction::ToServer;

use crate::harness::{Step, client, server};
use crate::ntp::{answer, on_port, verdicts};
use crate::segmentation;

const PORT: u16 = 44818;

fn message(command: u8, payload: &[u8]) -> Vec<u8> {
    [&[command, 0, payload.len() as u8][..], &[0; 21], payload].concat()
}

fn unconnected(cip: &[u8]) -> Vec<u8> {
    message(0x6f, &[&[0; 6][..], &[2, 0, 0, 0, 0, 0, 0xb2, 0, cip.len() as u8, 0], cip].concat())
}

fn bundle(inner: &[u8]) -> Vec<u8> {
    [b"\x0a\x02\x20\x02\x24\x01\x01\0\x04\0", inner].concat()
}

const SET: &[u8] = b"\x10\x04\x21\0\xf6\0\x24\x01\x30\x06";

fn exchange() -> [Step; 2] {
    [client(unconnected(&bundle(SET))), server(unconnected(b"\x90\0\x05\x01\x07\0"))]
}

#[test]
fn calls_are_found_inside_calls() {
    let run = on_port(PORT, &exchange());
    assert_eq!(run.text("enip_command"), ["111", "111"]);
    assert_eq!(run.text("enip.cip_class"), ["2", "246"]);
    assert_eq!(run.text("enip.cip_extendedstatus"), ["7"]);
    for (argument, passes) in
        [("16", true), ("16,246,6", true), ("16,246,!6", false), ("16,2", false)]
    {
        assert_eq!(verdicts(&run, "cip_service", argument), Ok(vec![false, passes, false]));
    }
}

#[test]
fn an_identity_is_read() {
    let identity =
        [&[1, 0][..], &[0; 16], b"\x01\0\x0c\0\x3a\0\x04\x03\x30\0\x09\0\0\0\x03plc\x03"].concat();
    let payload = [&[1, 0, 0x0c, 0, identity.len() as u8, 0], &identity[..]].concat();
    let run = on_port(PORT, &[answer(message(0x63, &payload))]);
    assert_eq!(run.text("enip.revision"), ["1027"]);
    assert_eq!(run.text("enip.product_name"), ["plc"]);
    assert_eq!(run.text("enip.state"), ["3"]);
}

#[test]
fn nesting_is_limited() {
    let deep = (0..5).fold(SET.to_vec(), |inner, _| bundle(&inner));
    assert_eq!(on_port(PORT, &[client(unconnected(&deep))]).events, ["invalid_pdu"]);
}

#[test]
fn a_header_is_found_after_a_gap() {
    let steps = [
        client(message(4, b"")),
        Step::Gap(ToServer, 5),
        client([0xee; 30]),
        client(unconnected(SET)),
    ];
    assert_eq!(on_port(PORT, &steps).text("enip_command"), ["4", "111"]);
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(PORT, &[exchange(), exchange()].concat());
}
