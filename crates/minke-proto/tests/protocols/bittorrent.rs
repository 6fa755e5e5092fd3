use crate::harness::run;
use crate::ntp::{answer, ask};
use crate::segmentation;

const QUERY: &str = "d1:ad2:id20:aaaaaaaaaaaaaaaaaaaa4:porti6881ee1:q13:announce_peer1:t1:x1:y1:qe";

#[test]
fn each_message_is_logged() {
    let steps = [
        ask(QUERY),
        answer("d1:rd2:id1:b6:valuesl6:\x0a\0\0\x01\0\x50ee1:t1:x1:y1:re"),
        answer("d1:eli201e3:bade1:t1:x1:y1:ee"),
    ];
    let run = run(&steps);
    assert!(run.records[0].contains("request_type=announce_peer request{id=6161"));
    assert_eq!(
        run.records[1],
        "bittorrent_dht{transaction_id=78 response{id=62 values[{ip=10.0.0.1 port=80}]}}"
    );
    assert_eq!(run.records[2], "bittorrent_dht{transaction_id=78 error{num=201 msg=bad}}");
    segmentation::check(6881, &steps);
}

#[test]
fn broken_and_deep_messages_are_malformed() {
    let run = run(&[ask(QUERY), ask(&QUERY[..30]), ask("l".repeat(60_000))]);
    assert_eq!(run.events, ["malformed_packet"; 2]);
    assert_eq!(run.records.len(), 1);
}
