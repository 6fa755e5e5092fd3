use minke_craft::{Datagram, dns};

use crate::story;
use crate::workspace::{Workspace, capture_of, exchange};

const EXAMPLE: &[u8] = include_bytes!("../../../../examples/example.pcap");

fn sids(frames: Vec<Vec<u8>>) -> Vec<u32> {
    let run = Workspace::new().with("x.pcap", capture_of(frames)).run("-r x.pcap");
    run.sids().into_iter().map(|sid| sid - 9_900_000).collect()
}

fn request(path: &str, header: &str) -> Vec<Vec<u8>> {
    let request = format!("GET {path} HTTP/1.1\r\nHost: example.com\r\n{header}\r\n\r\n");
    exchange(request.as_bytes(), b"HTTP/1.1 204 No Content\r\n\r\n")
}

fn response(content_type: &str, body: &str) -> Vec<Vec<u8>> {
    let head = format!("Content-Type: {content_type}\r\nContent-Length: {}", body.len());
    exchange(
        b"GET / HTTP/1.1\r\n\r\n",
        format!("HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}").as_bytes(),
    )
}

fn sent(text: &str) -> Vec<Vec<u8>> {
    exchange(text.as_bytes(), b"?\n")
}

fn query(label: &str, labels: usize) -> Vec<Vec<u8>> {
    let name = format!("{label}.").repeat(labels) + "example.com";
    vec![Datagram::udp("10.0.0.1:5000", "10.0.0.2:53", &dns::query(1, &name, dns::TXT)).frame()]
}

#[test]
fn the_example_is_what_its_generator_writes() {
    assert!(
        story::capture() == EXAMPLE,
        "cargo run --example make-example > examples/example.pcap"
    );
}

#[test]
fn the_example_shows_its_attacks() {
    let run = Workspace::new().with("example.pcap", EXAMPLE).run("-r example.pcap");
    let run = run.says("built-in rules").says("14 rules loaded\n");
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    assert_eq!(run.sids(), [1, 3, 5, 7, 9, 10, 11].map(|number| 9_900_000 + number));
}

#[test]
fn each_rule_fires_on_its_target_and_not_on_a_lookalike() {
    let program = "MZ....This program cannot be run";
    let key = |kind| format!("-----BEGIN {kind} KEY-----\n{}\n", "A".repeat(64));
    let prompt = "Microsoft Windows [Version 10.0.1]\r\n(c) Microsoft Corporation.";
    let cases = [
        (request("/", "X: ${JNDI:dns://example.com}"), request("/", "X: ${name}")),
        (request("/", "X: () { :; }; id"), request("/", "X: f() { }")),
        (request("/%2e%2e%2fetc/passwd", "X: y"), request("/../etc/motd", "X: y")),
        (request("/?id=1'%20UNION%20SELECT%201", "X: y"), request("/?q=union+select", "X: y")),
        (request("/app/.git/config", "X: y"), request("/.environment", "X: y")),
        (request("/", "User-Agent: sqlmap/1.7"), request("/sqlmap/", "User-Agent: curl/8")),
        (sent("uid=0(root) gid=0(root)\n"), sent("uid=7(lp) gid=0(root)\n")),
        (sent(prompt), response("text/plain", prompt)),
        (response("text/plain", "root:x:0:0:::\n"), response("text/plain", "See root:x:0:0:")),
        (response("image/png", program), response("application/octet-stream", program)),
        (query(&"a".repeat(60), 2), query("a", 70)),
        (sent(r#"{"id":1,"method":"mining.subscribe"}"#), sent(r#"see "mining.subscribe""#)),
        (request("/", "Authorization: Basic YTpi"), request("/", "Authorization: Digest a")),
        (sent(&key("RSA PRIVATE")), sent(&key("PUBLIC"))),
    ];
    for (number, (target, lookalike)) in (1..).zip(cases) {
        assert_eq!(sids(target), [number]);
        assert_eq!(sids(lookalike), [0; 0], "rule {number}");
    }
}
