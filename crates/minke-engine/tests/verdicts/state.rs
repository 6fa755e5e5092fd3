use std::time::Duration;

use minke_craft::Side::{Client, Server};
use minke_craft::{Datagram, Pcap};
use minke_engine::Settings;

use crate::run::*;

#[test]
fn a_flowbit_is_seen_by_later_rules_on_the_same_packet_whatever_their_order() {
    let rules = [
        r#"udp (flowbits:isset,b; content:"a";"#,
        "udp (flowbits:isset,a; flowbits:set,b;",
        r#"udp (content:"alpha"; flowbits:set,a; flowbits:noalert;"#,
        r#"udp (flowbits:isnotset,a; content:"a";"#,
    ];
    assert_eq!(inspect(&rules, datagrams(&[b"a", b"alpha"])).sids(), [1, 2, 4]);
}

#[test]
fn a_flowbit_from_the_request_stream_reaches_the_reply() {
    let rules = [
        r#"tcp (content:"ping"; flowbits:set,asked; noalert;"#,
        r#"tcp (flowbits:isset,asked; content:"pong"; depth:4;"#,
    ];
    assert_eq!(
        inspect(&rules, connection(|c| c.send(Client, b"ping").send(Server, b"pong"))).sids(),
        [2]
    );
    assert_eq!(
        inspect(&rules, connection(|c| c.send(Client, b"pang").send(Server, b"pong"))).sids(),
        [0; 0]
    );
}

#[test]
fn counters_count() {
    let rules = [
        r#"udp (content:"try"; flowint:tries,+,1; noalert;"#,
        r#"udp (content:"try"; flowint:tries,>,2;"#,
    ];
    assert_eq!(inspect(&rules, datagrams(&[b"try".as_slice(); 4])).sids(), [2, 2]);
}

#[test]
fn an_xbit_crosses_flows_until_it_expires() {
    let rules = [
        r#"udp (content:"set"; xbits:set,x,track ip_src,expire 10; noalert;"#,
        r#"udp (content:"use"; xbits:isset,x,track ip_src;"#,
    ];
    let frame = |source, payload: &[u8]| Datagram::udp(source, SERVER, payload).frame();
    let mut traffic = Pcap::new();
    traffic
        .push(frame("10.0.0.1:1", b"set"))
        .push(frame("10.0.0.2:2", b"use"))
        .push(frame("10.0.0.1:3", b"use"));
    traffic.wait(Duration::from_secs(11)).push(frame("10.0.0.1:4", b"use"));
    assert_eq!(
        inspect(&rules, traffic)
            .of_type("alert")
            .map(|alert| &alert["src_port"])
            .collect::<Vec<_>>(),
        [3]
    );
}

fn two_bursts_of_five() -> Pcap {
    let burst = || vec![Datagram::udp(CLIENT, SERVER, b"x").frame(); 5];
    let mut traffic = Pcap::new();
    traffic.extend(burst()).wait(Duration::from_secs(20)).extend(burst());
    traffic
}

#[test]
fn each_kind_of_threshold_counts_its_own_way() {
    for (option, alerting) in [
        ("threshold:type limit,", vec![1, 2, 6, 7]),
        ("threshold:type threshold,", vec![2, 4, 7, 9]),
        ("threshold:type both,", vec![2, 7]),
        ("detection_filter:", vec![3, 4, 5, 8, 9, 10]),
    ] {
        let outcome = inspect(
            &[&format!(r#"udp (content:"x"; {option} track by_src, count 2, seconds 10;"#)],
            two_bursts_of_five(),
        );
        assert_eq!(
            outcome
                .of_type("alert")
                .map(|alert| alert["pcap_cnt"].as_u64().unwrap())
                .collect::<Vec<_>>(),
            alerting,
            "{option}"
        );
    }
}

#[test]
fn a_threshold_file_suppresses_and_overrides() {
    let rule = r#"udp (content:"x"; threshold:type limit, track by_src, count 2, seconds 60;"#;
    let file = "suppress gen_id 1, sig_id 1, track by_src, ip 10.0.0.0/8\n\
                suppress gen_id 1, sig_id 2, track by_dst, ip 10.0.0.0/8\n\
                threshold gen_id 1, sig_id 3, type limit, track by_rule, count 1, seconds 60\n";
    assert_eq!(
        run(&database(&[rule; 3], file), two_bursts_of_five(), &Settings::default(), 256).sids(),
        [2, 2, 3]
    );
}

#[test]
fn a_tag_logs_the_packets_that_follow() {
    let outcome = inspect(
        &[r#"udp (content:"go"; tag:session,2,packets;"#],
        datagrams(&[b"a", b"go", b"b", b"c", b"d"]),
    );
    assert_eq!(
        outcome.of_type("packet").map(|packet| &packet["pcap_cnt"]).collect::<Vec<_>>(),
        [3, 4]
    );
}
