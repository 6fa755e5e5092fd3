use minke_craft::Side::{Client, Server};
use minke_craft::{ACK, Connection};
use minke_engine::Settings;
use proptest::prelude::*;

use crate::run::*;

#[test]
fn a_content_is_found_however_it_is_cut() {
    let rules = [
        r#"tcp (content:"a needle that is longer than any literal in a prefilter";"#,
        r#"tcp (content:"ed";"#,
    ];
    for size in 1..70 {
        let traffic = connection(|c| {
            c.segment_size(size)
                .send(Client, b"..a needle that is longer than any literal in a prefilter..")
        });
        assert_eq!(inspect(&rules, traffic).sids(), [1, 2], "segments of {size}");
    }
}

#[test]
fn a_forbidden_content_in_a_later_segment_prevents_the_alert() {
    let rules = [r#"tcp (content:"login"; content:!"token";"#];
    assert_eq!(
        inspect(&rules, connection(|c| c.segment_size(5).send(Client, b"login token"))).sids(),
        [0; 0]
    );
    assert_eq!(
        inspect(&rules, connection(|c| c.segment_size(5).send(Client, b"login taken"))).sids(),
        [1]
    );
}

#[test]
fn a_match_can_span_the_other_sides_reply() {
    let rules =
        [r#"tcp (content:"USER root"; content:"PASS"; distance:0;"#, r#"tcp (content:"SS toor";"#];
    let traffic = connection(|c| {
        c.send(Client, b"USER root\nPAS").send(Server, b"+OK\n").send(Client, b"S toor\n")
    });
    assert_eq!(inspect(&rules, traffic).sids(), [1, 2]);
}

#[test]
fn a_match_does_not_span_two_http_exchanges() {
    let rules = [
        r#"tcp (content:"/first"; content:"/second";"#,
        r#"tcp (content:"/second"; content:!"/first";"#,
    ];
    let reply = b"HTTP/1.1 204 No Content\r\n\r\n";
    let traffic = connection(|c| {
        c.send(Client, b"GET /first HTTP/1.1\r\n\r\n").send(Server, reply);
        c.send(Client, b"GET /second HTTP/1.1\r\n\r\n").send(Server, reply)
    });
    assert_eq!(inspect(&rules, traffic).sids(), [2]);
}

#[test]
fn a_reply_in_the_middle_of_a_pipelined_request_hides_nothing() {
    let traffic = connection(|c| {
        c.send(Client, b"GET / HTTP/1.1\r\n\r\nGET /etc/pas")
            .send(Server, b"HTTP/1.1 204 No Content\r\n\r\n");
        c.send(Client, b"swd HTTP/1.1\r\n\r\n")
    });
    assert_eq!(inspect(&[r#"tcp (content:"/etc/passwd";"#], traffic).sids(), [1]);
}

#[test]
fn anchors_count_from_segments_and_from_the_start_of_a_turn() {
    let rules = [
        r#"tcp (content:"HELO"; depth:4; content:"evil";"#,
        r#"tcp (content:"LO"; depth:2;"#,
        r#"tcp (content:"evil"; depth:4;"#,
        r#"tcp-pkt (content:"HELO";"#,
        r#"tcp (dsize:2; content:"HE";"#,
    ];
    let traffic = connection(|c| c.send(Client, b"HE").send(Client, b"LO evil"));
    assert_eq!(inspect(&rules, traffic).sids(), [1, 2, 5]);
}

#[test]
fn a_retransmission_does_not_alert_again_unless_its_bytes_differ() {
    let rules = [
        r#"tcp (content:"first";"#,
        r#"tcp (content:"first"; depth:5;"#,
        r#"tcp (content:"other";"#,
    ];
    let traffic = connection(|c| {
        c.segment(Client, 0, ACK, b"first")
            .segment(Client, 0, ACK, b"first")
            .segment(Client, 0, ACK, b"other")
    });
    assert_eq!(inspect(&rules, traffic).sids(), [1, 2, 3]);
}

#[test]
fn reordered_segments_are_joined_but_not_across_a_hole() {
    let rules =
        [r#"tcp (content:"abcdef";"#, r#"tcp (content:"defxyz";"#, r#"tcp (content:"xyz";"#];
    let traffic = connection(|c| {
        c.segment(Client, 3, ACK, b"def")
            .segment(Client, 0, ACK, b"abc")
            .segment(Client, 9, ACK, b"xyz")
    });
    assert_eq!(inspect(&rules, traffic).sids(), [1, 3]);
}

#[test]
fn what_waits_at_the_end_of_the_capture_is_judged_in_its_own_direction() {
    let mut connection = Connection::new(CLIENT, SERVER);
    connection.handshake().send(Server, b"last words");
    let outcome = inspect(
        &[r#"tcp (flow:established,to_client; content:"words";"#],
        pcap(connection.take_frames()),
    );
    assert_eq!(
        outcome.of_type("alert").map(|alert| &alert["src_ip"]).collect::<Vec<_>>(),
        ["192.0.2.1"]
    );
}

#[test]
fn payloads_are_still_inspected_past_the_depth() {
    let mut settings = Settings::default();
    settings.stream.depth = 2000;
    let traffic = connection(|c| c.send(Client, &[b'.'; 5000]).send(Client, b"needle"));
    assert_eq!(
        run(&database(&[r#"tcp (content:"needle";"#], ""), traffic, &settings, 256).sids(),
        [1]
    );
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn verdicts_depend_on_neither_segments_nor_batches(
        turns in prop::collection::vec(prop::collection::vec((0..4_usize, 0..3000_usize), 1..7), 1..4),
        segment_size in 7..3000_usize,
        batch_size in 1..20_usize,
    ) {
        let rules = database(&[
            r#"tcp (content:"alpha";"#,
            r#"tcp (content:"alpha"; content:"bravo"; distance:0;"#,
            r#"tcp (content:"bravo"; content:"charlie"; within:1500;"#,
            r#"tcp (content:"charlie"; content:!"delta";"#,
            r#"tcp (content:"delta"; isdataat:2000,relative;"#,
            r#"tcp (pcre:"/a\.{0,500}d/";"#,
        ], "");
        let sids = |segment_size, batch_size| {
            let traffic = connection(|c| {
                for (words, side) in turns.iter().zip([Client, Server].into_iter().cycle()) {
                    let word = |&(word, gap): &(usize, usize)| ["alpha", "bravo", "charlie", "delta"][word].to_owned() + &".".repeat(gap);
                    c.segment_size(segment_size).send(side, words.iter().map(word).collect::<String>().as_bytes());
                }
                c
            });
            run(&rules, traffic, &Settings::default(), batch_size).sids()
        };
        prop_assert_eq!(sids(segment_size, batch_size), sids(1460, 256));
    }
}
