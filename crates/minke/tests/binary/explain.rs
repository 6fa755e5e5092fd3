//! `minke explain`: each stage, and each remedy.

use minke_craft::{Connection, Side};
use serde_json::{Value, json};

use crate::workspace::{Run, Workspace, capture_of, exchange, web_frames};

const ANY: &str = "any any -> any any";

fn explain(space: &Workspace, flags: &str) -> Value {
    serde_json::from_str(
        &space.run(&format!("explain 1 -r web.pcap -S web.rules --json {flags}")).exits(0).stdout,
    )
    .unwrap()
}

fn with_rules(rules: &str) -> Workspace {
    Workspace::new().with("web.rules", rules.replace("ANY", ANY))
}

/// Checks the stage and the underlined text, and that the one remedy is of this kind and has these words.
#[track_caller]
fn assert_remedy(answer: &Value, [stage, option]: [&str; 2], [kind, words]: [&str; 2]) {
    assert_eq!(answer["fired"], false);
    assert_eq!([&answer["stage"], &answer["remedies"][0]["kind"]], [stage, kind], "{answer:#}");
    assert_eq!(answer["option"]["text"].as_str().unwrap_or_default(), option);
    assert!(answer["remedies"][0]["text"].as_str().unwrap().contains(words), "{answer:#}");
}

#[test]
fn each_stage_is_named_with_the_text_that_failed() {
    for (rule, stage, option) in [
        ("alert tcp ANY (contnet:\"a\"; sid:1;)", "load", Some("contnet:\"a\"")),
        ("# alert tcp ANY (sid: 1;)", "load", Some("#")),
        ("alert udp ANY (content:\"secret\"; sid:1;)", "header", Some("udp")),
        (
            "alert tcp any any -> [1.1.1.1, 2.2.2.2] any (content:\"secret\"; sid:1;)",
            "header",
            Some("[1.1.1.1, 2.2.2.2]"),
        ),
        ("alert tcp any any -> any 81 (content:\"absent\"; sid:1;)", "header", Some("81")),
        (
            "alert tcp ANY (flow:not_established; content:\"secret\"; sid:1;)",
            "flow",
            Some("flow:not_established"),
        ),
        ("alert tls ANY (tls.sni; content:\"example\"; sid:1;)", "protocol", Some("tls")),
        ("alert http ANY (http.cookie; content:\"a\"; sid:1;)", "buffer", Some("http.cookie")),
        (
            "alert http ANY (http.uri; content:\"/s\"; content:!\"ret\"; sid:1;)",
            "option",
            Some("content:!\"ret\""),
        ),
        ("alert tcp ANY (content:\"secret\"; ttl:3; sid:1;)", "option", Some("ttl:3")),
        (
            "alert tcp ANY (content:\"secret\"; detection_filter:track by_src, count 5, seconds 9; sid:1;)",
            "threshold",
            Some("detection_filter:track by_src, count 5, seconds 9"),
        ),
        ("alert tcp ANY (content:\"secret\"; noalert; sid:1;)", "alert", None),
    ] {
        let answer = explain(&with_rules(rule), "");
        assert_eq!(
            json!([answer["fired"], answer["stage"], answer["option"]["text"]]),
            json!([false, stage, option]),
            "{rule}"
        );
    }
    let answer = explain(&Workspace::new(), "");
    assert_eq!(
        json!([
            answer["fired"],
            answer["stage"],
            answer["alerts"],
            answer["connection"]["pcap_cnt"]
        ]),
        json!([true, "alert", 1, 4])
    );
    assert_eq!(
        answer["buffers"],
        json!([{"name": "http.uri", "base64": "L3NlY3JldA==", "matched": [[0, 7]], "sought": null}])
    );
}

#[test]
fn home_net_is_blamed_on_the_connection_that_was_meant() {
    let mut benign = Connection::new("172.16.0.1:5000", "192.0.2.1:80");
    benign.handshake().send(Side::Client, b"GET /secre HTTP/1.1\r\n\r\n").close();
    let space = with_rules("alert http $HOME_NET any -> $EXTERNAL_NET any (flow:to_server; http.uri; content:\"/secret\"; sid:1;)")
        .with("web.pcap", capture_of([benign.take_frames(), web_frames()].concat()));
    let answer = explain(&space, "--home-net 172.16.0.0/12");
    assert_remedy(&answer, ["header", "$HOME_NET"], ["addresses", "`--home-net 10.0.0.1`"]);
    assert_eq!(explain(&space, "--home-net 10.0.0.1")["fired"], true);
}

#[test]
fn a_missing_handshake() {
    let space = Workspace::new().with("web.pcap", capture_of(web_frames().split_off(3)));
    let answer = explain(&space, "");
    assert_remedy(
        &answer,
        ["flow", "alert http any any -> any any"],
        ["handshake", "stream.midstream=true` the rule fires"],
    );
}

#[test]
fn limits_on_depth() {
    let answer = explain(&with_rules("alert tcp ANY (content:\"secret\"; depth:8; sid:1;)"), "");
    assert_remedy(&answer, ["option", "content:\"secret\"; depth:8"], ["position", "`depth`"]);
    assert_eq!(answer["buffers"][0]["sought"], json!([0, 8]));

    let response =
        [b"HTTP/1.0 200 OK\r\n\r\n".to_vec(), vec![b'.'; 20_000], b"treasure".to_vec()].concat();
    let space = with_rules("alert http ANY (file.data; content:\"treasure\"; sid:1;)")
        .with("web.pcap", capture_of(exchange(b"GET / HTTP/1.0\r\n\r\n", &response)));
    let option = ["option", "content:\"treasure\""];
    assert_remedy(
        &explain(&space, "--set stream.reassembly.depth=5kb"),
        option,
        ["stream_depth", "stream.reassembly.depth=0"],
    );
    let limit = "--set app-layer.protocols.http.libhtp.default-config.response-body-limit=5kb";
    assert_remedy(&explain(&space, limit), option, ["body_limit", "response-body-limit"]);
}

#[test]
fn case_port_and_direction() {
    for (options, stage, option, kind) in [
        ("any (http.uri; content:\"/SECRET\";", "option", "content:\"/SECRET\"", "case"),
        ("any (pcre:\"/SECRET/\";", "option", "pcre:\"/SECRET/\"", "case"),
        ("8080 (content:\"secret\";", "header", "8080", "ports"),
        ("any (flow:to_client; content:\"secret\";", "option", "content:\"secret\"", "direction"),
    ] {
        let answer =
            explain(&with_rules(&format!("alert http any any -> any {options} sid:1;)")), "");
        assert_remedy(&answer, [stage, option], [kind, "fires at packet 4"]);
    }
}

#[test]
fn a_raw_against_a_normalised_buffer() {
    let capture = capture_of(exchange(b"GET /a/../%73ecret HTTP/1.0\r\n\r\n", b""));
    for (buffer, content, advice) in [
        ("http.uri;", "/../", "raw http.uri.raw"),
        ("http.uri.raw;", "/secret", "normalised http.uri"),
        ("", "/secret", "normalised http.uri"),
    ] {
        let space = with_rules(&format!("alert http ANY ({buffer} content:\"{content}\"; sid:1;)"))
            .with("web.pcap", &capture);
        assert_remedy(
            &explain(&space, ""),
            ["option", &format!("content:\"{content}\"")],
            ["buffer", advice],
        );
    }
}

#[test]
fn a_flowbit_that_nothing_set() {
    let (rule, option) = (
        "alert tcp ANY (flowbits:isset,in; content:\"secret\"; sid:1;)\n",
        ["option", "flowbits:isset,in"],
    );
    assert_remedy(&explain(&with_rules(rule), ""), option, ["flowbit", "No loaded rule sets"]);
    let setter = "alert tcp ANY (content:\"login\"; flowbits:set,in; sid:7;)";
    assert_remedy(
        &explain(&with_rules(&format!("{rule}{setter}")), ""),
        option,
        ["flowbit", "`minke explain 7`"],
    );
}

#[test]
fn a_pass_rule_on_the_packet_or_on_its_flow() {
    for pass in ["pass http ANY (http.method; content:\"GET\"; sid:9;)", "pass ip ANY (sid:9;)"] {
        let answer = explain(
            &with_rules(&format!("{pass}\nalert http ANY (http.uri; content:\"/secret\"; sid:1;)")),
            "",
        );
        assert_remedy(&answer, ["alert", ""], ["pass", "`pass` rule with sid 9 (web.rules:1)"]);
    }
}

#[test]
fn the_text_marks_the_option_and_the_bytes_and_stays_text() {
    let space = with_rules("alert http ANY (msg:\"\x1b[2J\"; http.uri; content:\"/\"; content:\"x\"; within:2; sid:1;)")
        .with("web.pcap", capture_of(exchange(b"GET /a\x1b[2Jsecret-page HTTP/1.0\r\n\r\n", b"")));
    let mut command = space.command("explain 1 -r - -S web.rules");
    let text = Run::of(command.stdin(space.open("web.pcap").unwrap())).exits(0).stdout;
    let under = |line: &str| {
        text.lines().skip_while(|shown| !shown.contains(line)).take(2).collect::<Vec<_>>()
    };
    assert_eq!(
        under("secret-page"),
        [r"      0  /a\x1b[2Jsecret-page", "         =~~~~~"],
        "{text}"
    );
    let rule = under("within:2");
    assert_eq!(&rule[0][rule[1].find('^').unwrap()..rule[1].len()], "content:\"x\"; within:2");
    assert!(!text.contains('\x1b'));
}

#[test]
fn an_unknown_sid_names_the_nearest() {
    let space = with_rules(&String::from_iter(
        [5, 98, 101, 103, 900].map(|sid| format!("alert ip ANY (sid:{sid};)\n")),
    ));
    space.run("explain 100 -r web.pcap -S web.rules").exits(1).says("the nearest are 101, 98, 103");
    space.run("explain whale -r web.pcap").exits(2);
}

#[test]
fn the_readme_shows_what_it_prints() {
    let command = "explain 1001 -r examples/example.pcap -S examples/mistaken.rules";
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let text = Run::of(Workspace::new().command(command).current_dir(root)).exits(0).stdout;
    assert!(
        include_str!("../../../../README.md").contains(&format!("$ minke {command}\n{text}```")),
        "{text}"
    );
}
