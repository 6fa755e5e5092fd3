use crate::harness::counted;
use crate::ntp::{answer, ask, on_port};
use crate::segmentation;

fn element(identifier: u8, pieces: &[&[u8]]) -> Vec<u8> {
    [vec![identifier], counted(1, &pieces.concat())].concat()
}

const VARIABLES: &[u8] = b"\x30\x09\x30\x07\x06\x03\x2b\x81\x00\x05\0";

fn response() -> Vec<u8> {
    let operation = element(0xa2, &[b"\x02\x01\x07\x02\x01\x02\x02\x01\x01", VARIABLES]);
    element(0x30, &[b"\x02\x01\x01\x04\x06public", &operation])
}

fn encrypted(model: u8) -> Vec<u8> {
    let header = element(0x30, &[b"\x02\x01\x01\x02\x01\x7f\x04\x01\x03\x02\x01", &[model]]);
    let user = element(0x30, &[b"\x04\0\x02\x01\0\x02\x01\0\x04\x05admin\x04\0\x04\0"]);
    element(0x30, &[b"\x02\x01\x03", &header, &element(4, &[&user]), b"\x04\x02xx"])
}

#[test]
fn every_version_is_read() {
    let trap = element(
        0xa4,
        &[b"\x06\x01\x2b\x40\x04\x0a\0\0\x01\x02\x01\x02\x02\x01\0\x43\x01\0", VARIABLES],
    );
    let trap = element(0x30, &[b"\x02\x01\0\x04\x01c", &trap]);
    let steps = [answer(response()), ask(trap), ask(encrypted(3))];
    let run = on_port(161, &steps);
    assert_eq!(run.text("snmp.version"), ["2", "1", "3"]);
    assert_eq!(run.text("snmp.pdu_type"), ["2", "4"]);
    assert_eq!(run.text("snmp.community"), ["public", "c"]);
    assert_eq!(run.text("snmp.usm"), ["admin"]);
    assert_eq!(run.events, ["version_mismatch"; 2]);
    assert_eq!(
        run.records[0],
        "snmp{version=2 pdu_type=response error=NoSuchName vars[1.3.128] community=public}"
    );
    assert!(run.records[1].contains("trap_type=linkDown trap_oid=1.3 trap_address=10.0.0.1"));
    segmentation::check(161, &steps);
}

#[test]
fn anomalies_are_named() {
    let run = on_port(161, &[ask(encrypted(4)), ask(&response()[..9])]);
    assert_eq!(run.events, ["unknown_security_model", "malformed_data"]);
}
