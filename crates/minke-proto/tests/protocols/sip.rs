use minke_net::Direction::ToServer;

use crate::harness::{Step, client, run, server};
use crate::ntp::{answer, ask, on_port, verdicts};
use crate::segmentation;

const INVITE: &str = "INVITE sip:b@h SIP/2.0\r\nv: one\r\nVia: two\r\n more\r\nl: 3\r\n\r\nv=0";
const RINGING: &str = "SIP/2.0 180 Now Ringing\r\nTo: b\r\n\r\n";

#[test]
fn both_transports_give_the_same_fields_and_records() {
    let stream = run(&[client(INVITE), server(RINGING)]);
    assert_eq!(stream.fields, run(&[ask(INVITE), answer(RINGING)]).fields);
    assert_eq!(stream.text("sip.uri"), ["sip:b@h"]);
    assert_eq!(stream.text("sip.via"), ["one", "two\r\n more"]);
    assert_eq!(stream.text("sip_body"), ["v=0"]);
    assert_eq!(stream.text("sip.request.line"), ["INVITE sip:b@h SIP/2.0\r\n"]);
    assert_eq!(stream.text("sip.response.headers"), ["To: b\r\n"]);
    assert_eq!(
        stream.records[1],
        "sip{version=SIP/2.0 code=180 reason=Now Ringing response_line=SIP/2.0 180 Now Ringing}"
    );
}

#[test]
fn snort_tests_lists_of_methods_and_codes() {
    let run = run(&[ask(INVITE), answer(RINGING)]);
    for (keyword, argument, passes) in [
        ("sip_method", "ack, invite", true),
        ("sip_method", "!bye", true),
        ("sip_method", "!invite", false),
        ("sip_method", "ack,!bye", false),
        ("sip_stat_code", "4,180", true),
        ("sip_stat_code", "1", true),
        ("sip_stat_code", "4,100", false),
    ] {
        assert_eq!(verdicts(&run, keyword, argument), Ok(vec![passes]), "{argument}");
    }
    assert!(verdicts(&run, "sip_stat_code", "18").is_err());
}

#[test]
fn a_keep_alive_is_no_anomaly() {
    let run = on_port(5060, &[ask("\r\n\r\n"), ask("junk"), ask("BYE sip:b SIP/2.0\r\n")]);
    assert_eq!(run.events, ["invalid_data", "incomplete_data"]);
    assert_eq!(run.text("sip.method"), ["BYE"]);
}

#[test]
fn a_stream_recovers_from_gaps_and_long_bodies() {
    let long = format!("INFO sip:b SIP/2.0\r\nl: 200000\r\n\r\n{}", "x".repeat(200_000));
    let run = run(&[
        client(long),
        client("ACK"),
        Step::Gap(ToServer, 9),
        client("x\r\n"),
        client(INVITE),
    ]);
    assert_eq!(run.text("sip.method"), ["INFO", "INVITE"]);
    assert_eq!((run.counters.oversized_messages, run.counters.lost_place), (1, 1));
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(5060, &[client(INVITE), server(RINGING), client("\r\n"), client(INVITE)]);
    segmentation::check(5060, &[ask(INVITE), answer(RINGING)]);
}
