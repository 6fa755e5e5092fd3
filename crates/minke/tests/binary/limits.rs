//! Each limit of `docs/limits.md` has a setting and a counter, and each host has a policy for overlaps.

use std::io::Read;

use minke_craft::Side::Client;
use minke_craft::{ACK, Connection, Datagram};

use crate::workspace::{Workspace, capture_of, exchange, web_frames};

fn connection(client: &str) -> Connection {
    let mut connection = Connection::new(client, "192.0.2.1:80");
    connection.handshake();
    connection
}

fn small_but_inflating() -> Vec<u8> {
    let mut response = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n".to_vec();
    flate2::read::GzEncoder::new(&[0; 1000][..], Default::default())
        .read_to_end(&mut response)
        .unwrap();
    response
}

#[test]
fn a_lowered_limit_is_counted_and_the_default_is_not_reached() {
    let response = |head: &str, body: &str| {
        let response =
            format!("HTTP/1.1 200 OK\r\n{head}Content-Length: {}\r\n\r\n{body}", body.len());
        exchange(b"GET / HTTP/1.1\r\n\r\n", response.as_bytes())
    };
    let holed = connection("10.0.0.1:1").segment(Client, 9, ACK, &[0; 2000]).take_frames();
    let udp = |port: u16| Datagram::udp(format!("10.0.0.1:{port}"), "10.0.0.2:9", &[0; 2000]);
    let http = "app-layer.protocols.http";
    for (setting, counter, frames) in [
        (
            "flow.memcap=1kb".into(),
            "/flow/memcap",
            Vec::from_iter((0..900).map(|port| udp(port).frame())),
        ),
        ("stream.reassembly.memcap=1kb".into(), "/tcp/segment_memcap_drop", holed.clone()),
        ("stream.reassembly.stream-memcap=1kb".into(), "/tcp/stream_memcap_reached", holed),
        ("stream.reassembly.depth=9".into(), "/tcp/stream_depth_reached", web_frames()),
        (
            "defrag.memcap=1kb".into(),
            "/defrag/max_frag_hits",
            udp(1).fragments(1200).iter().map(Datagram::frame).collect(),
        ),
        (
            "decoder.max-layers=1".into(),
            "/decoder/too_many_layers",
            vec![Datagram::new("10.0.0.1", "10.0.0.2", 4, &udp(1).ip()).frame()],
        ),
        ("pcap-file.max-record-size=1kb".into(), "/capture/damaged_files", vec![udp(1).frame()]),
        (
            format!("{http}.head-limit=1kb"),
            "/app_layer/oversized_messages",
            response(&"A: b\r\n".repeat(300), ""),
        ),
        (format!("{http}.memcap=1kb"), "/app_layer/memcap", response(&"A: b\r\n".repeat(300), "")),
        (
            format!("{http}.libhtp.default-config.response-body-limit=9"),
            "/app_layer/bodies_truncated",
            response("", "0123456789"),
        ),
        (
            format!("{http}.libhtp.default-config.response-body-limit=99"),
            "/app_layer/bodies_truncated",
            exchange(b"GET / HTTP/1.1\r\n\r\n", &small_but_inflating()),
        ),
        (
            format!("{http}.memcap=4kb"),
            "/app_layer/memcap",
            exchange(&b"GET / HTTP/1.1\r\n\r\n".repeat(60), b""),
        ),
        (
            "app-layer.max-tx=4".into(),
            "/app_layer/too_many_transactions",
            exchange(&b"GET / HTTP/1.1\r\n\r\n".repeat(9), b""),
        ),
        (
            "detect.regex-steps=1000".into(),
            "/detect/searches_abandoned",
            response("", "aaaaaaaaaaaacb"),
        ),
    ] {
        let rule =
            r#"alert http any any -> any any (file.data; content:"aa"; pcre:"/(a+)+\1b/"; sid:1;)"#;
        let count = |flags: &str| {
            let workspace =
                Workspace::new().with("a.pcap", capture_of(frames.clone())).with("a.rules", rule);
            workspace.run(&format!("-r a.pcap -S a.rules -l . {flags}")).exits(0);
            workspace.records("eve.json", "stats")[0]["stats"]
                .pointer(counter)
                .unwrap()
                .as_u64()
                .unwrap()
        };
        assert!(count("") == 0 && count(&format!("--set {setting}")) > 0, "{setting}");
    }
}

#[test]
fn a_rule_past_a_limit_is_refused() {
    let rule = |depth, options: &str| {
        format!(
            "alert tcp {}1.2.3.4{} any -> any any ({options} sid:1;)",
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    for (text, reason, remedy) in [
        (rule(70, ""), "nest more than 64 deep", "detect.max-rule-nesting=99"),
        (rule(1, &" ".repeat(1 << 20)), "longer than 1048576 bytes", "detect.max-rule-size=2mb"),
    ] {
        let workspace = Workspace::new().with("a.rules", text);
        workspace.run("-T -S a.rules").exits(1).says(reason);
        workspace.run(&format!("-T -S a.rules --set {remedy}")).exits(0);
    }
    let steps = |count| {
        Workspace::new().with(
            "a.rules",
            format!(
                "alert tcp any any -> any any (content:\"/\"; {} sid:1;)",
                "isdataat:1,relative; ".repeat(count)
            ),
        )
    };
    assert_eq!(steps(998).run("-r web.pcap -S a.rules").sids(), [1, 1]);
    steps(999).run("-T -S a.rules").exits(1).says("more than 1000 options");
}

/// Each would take minutes if its line were searched again for every piece.
#[test]
fn a_line_of_very_many_pieces_is_read_once() {
    for (piece, blanks) in [("x; ", 0), ("\\x;", 0), (";", 1 << 20)] {
        let (options, end) = (piece.repeat(400_000), " ".repeat(blanks));
        let rule = format!("alert tcp any any -> any any ({options} sid:1;){end}");
        let workspace = Workspace::new().with("a.rules", rule);
        workspace.run("-T -S a.rules --set detect.max-rule-size=1kb").exits(1).says("longer than");
    }
    let empty_rules = Workspace::new().with("a.rules", "()".repeat(200_000));
    empty_rules.run("-T -S a.rules").exits(1).says("a.rules:1");
}

#[test]
fn one_rule_draws_at_most_twenty_warnings() {
    let names = Vec::from_iter((1..=30).map(|nth| format!("bit{nth}"))).join("|");
    let rule = format!("alert tcp any any -> any any (flowbits:isset,{names}; sid:1;)");
    let run = Workspace::new().with("a.rules", rule).run("check -v a.rules");
    assert_eq!((run.stdout.clone() + &run.stderr).matches("never set").count(), 20);
}

#[test]
fn a_greedy_connection_leaves_room_for_a_modest_one() {
    let mut frames = Vec::new();
    for port in 1..20 {
        let mut greedy = connection(&format!("10.0.0.2:{port}"));
        (0..60).for_each(|nth| _ = greedy.segment(Client, 1 + nth * 1000, ACK, &[0; 1000]));
        frames.extend(greedy.take_frames());
    }
    let request = [b"GET /secret HTTP/1.1\r\nA: ", &[b'b'; 20_000][..], b"\r\n\r\n"].concat();
    frames.extend(
        connection("10.0.0.1:1")
            .segment(Client, 7, ACK, &request[7..])
            .segment(Client, 0, ACK, &request[..7])
            .take_frames(),
    );
    let run = Workspace::new()
        .with("a.pcap", capture_of(frames))
        .run("-r a.pcap -S web.rules --set stream.reassembly.memcap=1070kb");
    assert_eq!(run.says("too much memory").sids(), [1]);
}

#[test]
fn an_overlap_is_settled_as_its_receiver_would_and_raises_an_event() {
    let mut client = connection("10.0.0.1:1");
    client
        .segment(Client, 5, ACK, b"public")
        .segment(Client, 5, ACK, b"secret HTTP/1.1\r\n\r\n")
        .segment(Client, 0, ACK, b"GET /");
    let event =
        "alert tcp any any -> any any (stream-event:reassembly_overlap_different_data; sid:2;)";
    let workspace = Workspace::new()
        .with("a.pcap", capture_of(client.close().take_frames()))
        .with("event.rules", event);
    let run =
        |flags: &str| workspace.run(&format!("-r a.pcap -S web.rules -S event.rules {flags}"));
    assert_eq!(run("").sids(), [2]);
    assert_eq!(run("--set host-os-policy.linux=192.0.2.0/24").sids(), [1, 2]);
    assert_eq!(run("--set host-os-policy.linux=10.0.0.0/8,::/0").sids(), [2]);
    assert_eq!(
        run("--set host-os-policy.bsd=192.0.2.1 --set host-os-policy.linux=192.0.2.0/24").sids(),
        [2]
    );
    assert_eq!(run("--set host-os-policy.linux=192.0.2.0/24 --simulate-ips").sids(), [2]);
    run("--set host-os-policy.linux=10.0.0.0/33").exits(1).says("10.0.0.0/33");
    run("--set host-os-policy.plan9=10.0.0.1").exits(1).says("is not one of windows");
}
