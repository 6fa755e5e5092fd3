use minke_craft::Side::Client;
use minke_engine::Settings;

use crate::run::*;

#[test]
fn a_packet_rule_passes_only_its_packet() {
    let rules = [r#"udp (content:"bad";"#, r#"pass udp any any -> any any (content:"trusted";"#];
    let outcome = inspect(&rules, datagrams(&[b"bad but trusted", b"bad"]));
    assert_eq!(outcome.of_type("alert").map(|alert| &alert["pcap_cnt"]).collect::<Vec<_>>(), [2]);
}

#[test]
fn an_application_rule_passes_the_rest_of_its_flow_which_is_still_logged() {
    let rules = [
        r#"http (http.uri; content:"/bad";"#,
        r#"pass http any any -> any any (http.host; content:"trusted";"#,
    ];
    let traffic = connection(|c| {
        c.send(Client, b"GET /bad HTTP/1.1\r\nHost: trusted\r\n\r\n")
            .send(Client, b"GET /bad HTTP/1.1\r\n\r\n")
    });
    let outcome = inspect(&rules, traffic);
    assert_eq!((outcome.sids().len(), outcome.of_type("http").count()), (0, 2));
}

#[test]
fn drop_blocks_only_inline_and_then_from_the_matching_segment_on() {
    let rules = database(&[r#"drop tcp any any -> any any (content:"exploit";"#], "");
    for (inline, action, blocked) in [(false, "allowed", 0), (true, "blocked", 5)] {
        let traffic = connection(|c| c.send(Client, b"expl").send(Client, b"oit"));
        let outcome = run(&rules, traffic, &Settings { inline, ..Settings::default() }, 256);
        assert_eq!(
            outcome.of_type("alert").map(|alert| &alert["alert"]["action"]).collect::<Vec<_>>(),
            [action]
        );
        assert_eq!(outcome.of_type("stats").next().unwrap()["stats"]["ips"]["blocked"], blocked);
    }
}

#[test]
fn a_rate_filter_changes_the_action_until_its_timeout() {
    let filter = "rate_filter gen_id 1, sig_id 1, track by_src, count 2, seconds 60, new_action drop, timeout 10";
    let mut traffic = minke_craft::Pcap::new();
    for pause in [0, 1, 1, 1, 20] {
        traffic
            .wait(std::time::Duration::from_secs(pause))
            .push(minke_craft::Datagram::udp(CLIENT, SERVER, b"x").frame());
    }
    let settings = Settings { inline: true, ..Settings::default() };
    let outcome = run(&database(&[r#"udp (content:"x";"#], filter), traffic, &settings, 256);
    let actions: Vec<_> = outcome.of_type("alert").map(|alert| &alert["alert"]["action"]).collect();
    assert_eq!(actions, ["allowed", "allowed", "blocked", "blocked", "allowed"]);
}

#[test]
fn alerts_come_in_the_order_of_their_actions_and_end_at_a_pass() {
    let rule = |action: &str, content: &str| {
        format!(r#"{action} udp any any -> any any (content:"{content}"; alert;"#)
    };
    let rules = [rule("alert", "x"), rule("reject", "x"), rule("drop", "x"), rule("pass", "ok")];
    let settings = Settings { inline: true, ..Settings::default() };
    let outcome = run(&database(&rules, ""), datagrams(&[b"x", b"x ok"]), &settings, 256);
    let sids: Vec<_> =
        outcome.of_type("alert").map(|alert| &alert["alert"]["signature_id"]).collect();
    assert_eq!(sids, [3, 2, 1, 4]);
}

#[test]
fn backoff_alerts_ever_more_seldom() {
    let rule = r#"udp (content:"x"; threshold:type backoff, track by_flow, count 2, multiplier 3;"#;
    let outcome = inspect(&[rule], datagrams(&[b"x".as_slice(); 20]));
    assert_eq!(
        outcome.of_type("alert").map(|alert| &alert["pcap_cnt"]).collect::<Vec<_>>(),
        [2, 6, 18]
    );
}

#[test]
fn config_drops_only_the_protocols_record() {
    let rule = r#"config http any any -> any any (http.uri; content:"/"; config:logging disable, type tx, scope tx;"#;
    let outcome =
        inspect(&[rule], exchange(b"GET / HTTP/1.0\r\n\r\n", b"HTTP/1.0 200 OK\r\n\r\nfile"));
    assert_eq!(["alert", "http", "fileinfo"].map(|kind| outcome.of_type(kind).count()), [0, 0, 1]);
}
