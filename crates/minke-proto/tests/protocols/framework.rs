use std::collections::HashSet;

use minke_net::Direction::ToServer;
use minke_proto::*;
use minke_rules::FieldSyntax;

use crate::harness::{Setup, Step, client, run, server};
use crate::http::{GET, OK};
use crate::tls;

#[test]
fn ids_lead_back_to_their_declarations_and_names_are_unique() {
    let vocabulary = vocabulary();
    let mut names = HashSet::new();
    for word in &vocabulary.fields {
        assert_eq!(field(word.id).id, word.id);
        assert!(word.keyword.names.iter().all(|name| names.insert(*name)));
    }
    for word in &vocabulary.fields {
        if let FieldSyntax::Contains { buffer, .. } = word.keyword.syntax {
            assert!(names.contains(buffer));
        }
    }
    assert!(vocabulary.protocols.iter().all(|word| protocol(word.id).id == word.id));
}

#[test]
fn a_conversation_is_small_and_movable() {
    fn size_of_movable<T: Send>() -> usize {
        size_of::<T>()
    }
    assert!(size_of_movable::<Conversation>() <= 32);
}

#[test]
fn a_response_reveals_a_request_with_an_unknown_method() {
    let run = run(&[client("FETCH /a HTTP/1.1\r\nHost: h\r\n\r\n"), server(OK)]);
    assert_eq!(run.text("http.method"), ["FETCH"]);
    assert_eq!(run.transactions("http.stat_code"), [0]);
}

#[test]
fn recognition_fails_once_both_sides_are_strange() {
    let run = run(&[
        server("Welcome to the mainframe\r\n"),
        client("Let me in, if you please\r\n"),
        client(GET),
    ]);
    assert_eq!((run.recognition, run.counters.unrecognized), (Recognition::Failed, 1));
    assert!(run.fields.is_empty());
}

#[test]
fn only_a_guessed_client_is_overturned() {
    let steps = [client(OK)];
    let guessed = Setup { midstream: true, ..Setup::default() }.run(&steps);
    assert_eq!(guessed.signals[0], "Reversed");
    assert_eq!(guessed.text("http.stat_code"), ["200"]);
    assert_eq!(run(&steps).recognition, Recognition::Failed);
}

#[test]
fn a_missed_start_is_made_up_for_by_the_other_side() {
    let run = run(&[Step::Gap(ToServer, 9), client("\r\n\r\n"), server(OK), client(GET)]);
    assert_eq!(run.text("http.uri"), ["/"]);
}

#[test]
fn a_disabled_protocol_is_not_recognised() {
    let mut setup = Setup::default();
    setup.config.enabled.remove(ids::HTTP);
    assert_eq!(setup.run(&[client(GET), server(OK)]).recognition, Recognition::Failed);
}

pub const CONNECT: &str = "CONNECT Example.org:443 HTTP/1.1\r\nHost: example.org:443\r\n\r\n";

#[test]
fn a_tunnel_is_recognised_anew_even_if_the_client_does_not_wait() {
    let hello = client(tls::client_hello());
    let opened = server("HTTP/1.1 200 Open\r\n\r\n");
    for steps in
        [[client(CONNECT), opened.clone(), hello.clone()], [client(CONNECT), hello, opened]]
    {
        let run = run(&steps);
        assert_eq!(run.text("http.host"), ["example.org"]);
        assert_eq!(run.text("tls.sni"), ["Example.org"]);
        assert_eq!(run.recognition, Recognition::Known(ids::TLS));
    }
}

#[test]
fn transactions_are_numbered_on_through_a_tunnel_or_a_refusal() {
    for answer in [OK, "HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n"] {
        let run = run(&[client(CONNECT), client(GET), server(answer), server(OK)]);
        assert_eq!(run.transactions("http.method"), [0, 1]);
        assert_eq!(run.transactions("http.stat_code"), [0, 1]);
    }
}

#[test]
fn an_upgrade_to_an_unknown_protocol_stays_http_but_is_not_parsed() {
    let run =
        run(&[client(GET), server("HTTP/1.1 101 S\r\nUpgrade: websocket\r\n\r\n"), client(GET)]);
    assert_eq!((run.recognition, run.records.len()), (Recognition::Known(ids::HTTP), 1));
}

#[test]
fn without_memory_what_has_come_is_still_inspected() {
    let mut setup = Setup::default();
    setup.config.memory_limit = 0;
    let run = setup.run(&[
        client(GET),
        server("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nabc"),
        server("def"),
        client(GET),
    ]);
    assert_eq!(run.text("file.data"), ["abc"]);
    assert_eq!((run.counters.memory_refusals > 0, run.records.len()), (true, 2));
}
