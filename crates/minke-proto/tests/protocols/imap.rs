use minke_net::Direction::ToClient;
use minke_proto::{Recognition, ids};

use crate::harness::{Step, client, run, server};
use crate::smtp::MESSAGE;
use crate::{segmentation, tls};

fn literal(bytes: &str) -> String {
    format!("{{{}}}\r\n{bytes}", bytes.len())
}

fn session(rest: &[Step]) -> Vec<Step> {
    [&[server("* OK ready\r\n")], rest].concat()
}

fn fetch_and_append() -> Vec<Step> {
    let message = literal(MESSAGE);
    session(&[
        client("a FETCH 1 (ENVELOPE BODY[])\r\n"),
        server(format!("* 1 FETCH (ENVELOPE ({message}) BODY[] {message})\r\na OK\r\n")),
        client("b APPEND none {99}\r\n"),
        server("b NO such mailbox\r\n"),
        client(format!("c append sent {message}\r\n")),
    ])
}

#[test]
fn only_messages_give_attachments() {
    let run = run(&fetch_and_append());
    assert_eq!(run.text("file.data"), ["hello"; 2]);
    assert!(run.records.is_empty());
}

#[test]
fn ranges_are_joined() {
    let (front, back) = MESSAGE.split_at(MESSAGE.len() - 12);
    let range =
        |origin, bytes| server(format!("* 1 FETCH (BODY[]<{origin}> {})\r\n", literal(bytes)));
    let run = run(&session(&[range(0, front), range(front.len(), back)]));
    assert_eq!(run.text("file.data"), ["hello"]);
}

#[test]
fn a_gap_in_a_literal_is_passed_over() {
    let front = server(format!("* 1 FETCH (RFC822 {{{}}}\r\n", MESSAGE.len()));
    let run = run(&session(&[front, Step::Gap(ToClient, 5), server(&MESSAGE[5..])]));
    assert_eq!(run.text("file.data"), ["hello"]);
    assert_eq!(run.counters.lost_place, 0);
}

#[test]
fn tls_takes_over_if_the_server_agrees() {
    for (answer, protocol) in [("a OK\r\n", ids::TLS), ("a BAD\r\n", ids::IMAP)] {
        let upgrade = session(&[client("a STARTTLS\r\n"), server(answer)]);
        let run = run(&[upgrade, tls::handshake()].concat());
        assert_eq!(run.recognition, Recognition::Known(protocol));
    }
}

#[test]
fn cutting_changes_nothing() {
    segmentation::check(143, &fetch_and_append());
}
