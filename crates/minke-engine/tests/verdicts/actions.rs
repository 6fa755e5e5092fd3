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
