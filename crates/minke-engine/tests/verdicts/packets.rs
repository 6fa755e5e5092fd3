use minke_craft::Datagram;
use minke_craft::Side::{Client, Server};

use crate::run::*;

#[track_caller]
fn check(payload: &[u8], matching: &[&str], failing: &[&str]) {
    let rules: Vec<String> =
        matching.iter().chain(failing).map(|options| format!("udp ({options}")).collect();
    let sids =
        inspect(&rules.iter().map(String::as_str).collect::<Vec<_>>(), datagrams(&[payload]))
            .sids();
    assert_eq!(sids, (1..=matching.len() as u64).collect::<Vec<_>>());
}

#[test]
fn isdataat_is_an_index_from_the_start_and_a_count_from_the_cursor() {
    check(
        b"abcd",
        &[
            "isdataat:3;",
            "isdataat:!4;",
            r#"content:"b"; isdataat:2,relative;"#,
            r#"content:"d"; isdataat:!1,relative;"#,
        ],
        &["isdataat:4;", r#"content:"b"; isdataat:3,relative;"#],
    );
}

#[test]
fn numbers_are_read_tested_and_followed() {
    check(
        b"\x02\x00..key=0x1f;\x03abcZ",
        &[
            "byte_test:2,=,2,0,little;",
            "byte_test:2,=,1,0,bitmask 0x0600;",
            r#"content:"="; byte_test:4,=,31,0,relative,string,hex;"#,
            r#"byte_jump:1,0,post_offset 1; content:"key"; within:3;"#,
            r#"content:"|3b|"; byte_extract:1,0,size,relative; content:"Z"; distance:size; within:1;"#,
            r#"byte_math:bytes 1,offset 0,oper *,rvalue 2,result at; content:"key"; offset:at; depth:3;"#,
        ],
        &[
            "byte_test:2,=,2,0;",
            "byte_test:4,!=,0,100;",
            r#"byte_jump:1,4; content:"Z"; distance:0;"#,
        ],
    );
}

#[test]
fn regexes_move_the_cursor_and_are_retried() {
    check(
        b"id=1&id=22;x\n",
        &[
            r#"pcre:"/id=\d+/"; content:"|3b|"; within:1;"#,
            r#"content:"id="; pcre:"/^(\d)\1/R";"#,
            r#"pcre:"/x$/";"#,
        ],
        &[r#"pcre:"/x$/E";"#, r#"pcre:"/d=/A";"#, r#"content:"id"; pcre:!"/^=/R";"#],
    );
}

#[test]
fn base64_data_is_searched() {
    let decode = r#"content:"Basic "; base64_decode:relative; base64_data;"#;
    check(
        b"Basic YWRtaW46YWRtaW4=\r\n",
        &[&format!(r#"{decode} content:"admin:"; depth:6;"#)],
        &[&format!(r#"{decode} content:"YWRt";"#)],
    );
}

#[test]
fn an_address_rule_fires_once_each_way_and_a_negated_one_on_every_packet() {
    let rules = [
        "alert ip 10.0.0.1 any <> any any (",
        "alert udp !192.0.2.1 any -> any any (",
        "alert udp 10.0.0.1 any -> any any (dsize:1;",
    ];
    let there = || Datagram::udp(CLIENT, SERVER, b"a").frame();
    let back = || Datagram::udp(SERVER, CLIENT, b"b").frame();
    assert_eq!(
        inspect(&rules, pcap([there(), back(), there(), back()])).sids(),
        [1, 1, 2, 2, 3, 3]
    );
}

#[test]
fn tcp_header_keywords_see_each_packet() {
    let rules = [
        "tcp (flags:S;",
        "tcp (flags:F+;",
        "tcp (flow:not_established; flags:SA;",
        "tcp (stream_size:client,=,4; dsize:2;",
    ];
    assert_eq!(
        inspect(&rules, connection(|c| c.send(Client, b"abc").send(Server, b"de"))).sids(),
        [1, 2, 2, 3, 4]
    );
}

#[test]
fn fragments_are_inspected_as_their_datagram() {
    let fragments = Datagram::udp(CLIENT, SERVER, b"a needle across three fragments").fragments(16);
    let rules = [r#"udp (content:"needle across three";"#, "ip (fragbits:M;"];
    assert_eq!(
        inspect(&rules, pcap(fragments.iter().rev().map(Datagram::frame))).sids(),
        [1, 2, 2]
    );
}
