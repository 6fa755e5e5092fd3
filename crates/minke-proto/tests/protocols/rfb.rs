use crate::harness::{Step, client, counted, run, server};
use crate::segmentation;

fn handshake(version: &str, later: &[Step]) -> Vec<Step> {
    let greeting = format!("RFB {version}\n");
    [&[server(&greeting), client(&greeting)], later].concat()
}

fn with_password(result: u8) -> Vec<Step> {
    let init = [&[0, 8, 0, 6][..], &[0; 16], &counted(4, b"desk")].concat();
    handshake(
        "003.008",
        &[
            server([1, 2]),
            client([2]),
            server([7; 16]),
            client([9; 16]),
            server([0, 0, 0, result]),
            client([1]),
            server(init),
        ],
    )
}

#[test]
fn the_handshake_is_one_transaction() {
    let run = run(&with_password(0));
    assert_eq!(run.text("rfb.sectype"), ["2"]);
    assert_eq!(run.text("rfb.secresult"), ["0"]);
    assert_eq!(run.text("rfb.name"), ["desk"]);
    assert_eq!((run.records.len(), run.bytes("rfb.pdu").len()), (1, 9));
    assert!(
        run.records[0].contains(
            "security_result=OK} screen_shared=true framebuffer{width=8 height=6 name=desk"
        )
    );
}

#[test]
fn an_old_server_may_refuse_with_a_reason() {
    let run = run(&handshake("003.003", &[server([0; 4]), server(counted(4, b"busy"))]));
    assert!(run.records[0].ends_with("server_security_failure_reason=busy}"));
}

#[test]
fn anomalies_are_shown_to_both_directions() {
    for (steps, event) in [
        (with_password(9), "unknown_security_result"),
        (handshake("003.008", &[server([1, 30]), client([30])]), "unimplemented_security_type"),
        (handshake("003.008", &[client([2])]), "confused_state"),
        (handshake("abc.def", &[]), "malformed_message"),
    ] {
        assert_eq!(run(&steps).events, [event; 2]);
    }
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(5900, &with_password(0));
}
