//! `minke generate`, with minke itself as the judge of what it writes.

use std::collections::BTreeSet;
use std::io::Read;

use serde_json::Value;

use crate::workspace::Workspace;

/// Rules without their `alert`, their `sid` and their last parenthesis.
pub const RULES: &[&str] = &[
    r#"tcp $HOME_NET any -> $EXTERNAL_NET 81 (content:"ab"; offset:3; depth:4; content:"cd"; distance:2; within:5; dsize:20;"#,
    r#"tcp any 82 -> any any (flow:established,to_client; content:"id="; pcre:"/^\/(?P<n>[a-f]{3})\d+\?id=(?P=n)$/";"#,
    r#"tcp any any -> any 83 (content:"MZ"; byte_jump:4,58,relative,little; content:"PE"; distance:-64; within:2;"#,
    r#"udp any any -> any 84 (byte_extract:1,0,size; byte_test:2,>,size,1; content:"end"; offset:3; isdataat:!1,relative;"#,
    r#"udp any any -> any 85 (content:"data="; base64_decode:relative; base64_data; content:"secret";"#,
    r#"udp any any -> any 86 (content:"knock"; threshold:type both, track by_src, count 5, seconds 9;"#,
    r#"tcp any any -> any 87 (flags:SF; ttl:7;"#,
    r#"icmp any any -> any any (itype:13; icode:2; content:"time";"#,
    r#"ipv6 any any -> any any (content:"six";"#,
    r#"ip 203.0.113.8/30 any -> $HOME_NET any ("#,
    r#"http any any -> any any (http.method; content:"PUT"; http.uri; content:"/a b/../c"; endswith; http.request_body; content:"x=1"; bsize:9;"#,
    r#"http any any -> any any (http.user_agent; content:" bot "; http.header_names; content:"|0d0a|User-Agent|0d0a|Host|0d0a0d0a|"; bsize:22;"#,
    r#"http any any -> any any (http.start; content:".ps1 HTTP/1.0|0d0a|Cookie: "; http.cookie; pcre:"/^\d{4}$/";"#,
    r#"http any any -> any any (flow:to_client; flowbits:isset,asked; http.stat_code; content:"404"; file.data; content:"<evil>";"#,
    r#"http any any -> any any (http.host; dotprefix; content:".ask.test"; endswith; flowbits:set,asked;"#,
    r#"http any any -> any any (flow:to_client; file.data; content:"<script"; content:"unescape("; distance:0;"#,
    r#"tcp any any -> any 88 (flow:to_server; content:"open"; content:"sesame"; distance:4; within:30;"#,
    r#"http any any -> any any (flow:to_client; http.stat_code; content:"101"; file.data; content:"tunnel";"#,
    r#"dns any any -> any any (dns.query; content:".bad.test"; nocase; endswith;"#,
    r#"tls any any -> any any (tls.sni; content:"bad.test"; bsize:8;"#,
    r#"tls any any -> any any (flow:to_client; tls.cert_subject; content:"O=Bad, CN=x"; tls.cert_serial; content:"00:ED";"#,
    r#"ftp any any -> any any (flow:to_server; content:"SITE EXEC";"#,
    r#"smtp any any -> any any (flow:to_server; file.data; content:"|00|macro";"#,
    r#"ssh any any -> any any (flow:to_server; ssh.software; content:"scanner";"#,
];

pub fn with_rules(rules: &[&str]) -> Workspace {
    let lines = (1..).zip(rules).map(|(sid, rule)| format!("alert {rule} sid:{sid};)\n"));
    Workspace::new().with("a.rules", lines.collect::<String>())
}

fn manifest(workspace: &Workspace) -> Vec<Value> {
    workspace.text("a.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn bytes(workspace: &Workspace, name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    workspace.open(name).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn each_hit_fires_its_rule_and_no_near_miss_does() {
    let workspace = with_rules(RULES);
    for seed in 0..4 {
        workspace
            .run(&format!("generate rules a.rules -w a.pcap --manifest a.jsonl --seed {seed}"))
            .exits(0);
        workspace.run(&format!("-r a.pcap -S a.rules -k all -l {seed}")).exits(0);
        let alerts = workspace.records(&format!("{seed}/eve.json"), "alert");
        let fired = |entry: &&Value| {
            alerts.iter().any(|alert| {
                alert["alert"]["signature_id"] == entry["sid"]
                    && [&alert["src_ip"], &alert["dest_ip"]].iter().any(|host| {
                        let parse = |text: &Value| text.as_str()?.parse::<std::net::IpAddr>().ok();
                        parse(host) == parse(&entry["server_ip"])
                    })
            })
        };
        let manifest = manifest(&workspace);
        let of_kind = |kind| manifest.iter().filter(move |entry| entry["kind"] == kind);
        let sid = |entry: &Value| entry["sid"].as_u64().unwrap();
        let all = BTreeSet::from_iter(1..=RULES.len() as u64);
        assert_eq!(BTreeSet::from_iter(of_kind("hit").filter(fired).map(sid)), all);
        assert_eq!(BTreeSet::from_iter(of_kind("near_miss").map(sid)), all);
        assert_eq!(of_kind("near_miss").find(fired), None);
    }
}

#[test]
fn a_rule_without_traffic_is_listed_with_the_reason() {
    let workspace = with_rules(&[
        r#"tcp any any -> any any (content:"a"; flowbits:noalert;"#,
        r#"tcp any any -> any any (content:"ab"; content:!"a";"#,
        r#"tcp any any -> any any (content:"a"; flowbits:isset,own; flowbits:set,own;"#,
        r#"tls any any -> any any (ja3.hash; content:"00";"#,
        r#"udp any any -> any any (pcre:"/(?:a|bc?){900}/"; isdataat:65500;"#,
    ]);
    workspace
        .run("generate rules a.rules -w a.pcap --manifest a.jsonl")
        .exits(0)
        .says("nothing for 5");
    let mut manifest = manifest(&workspace);
    manifest.sort_by_key(|entry| entry["sid"].as_u64());
    let reasons = ["never alerts", "no bytes", "sets the bit", "`ja3.hash`", "no bytes"];
    for (entry, reason) in manifest.iter().zip(reasons) {
        assert!(entry["reason"].as_str().unwrap().contains(reason), "{entry}");
    }
}

#[test]
fn the_seed_alone_decides_the_capture() {
    let workspace = with_rules(RULES);
    for job in ["rules a.rules", "load a.rules --matching 50 --packets 100 --flows 5"] {
        let [first, again, other] = [1, 1, 2].map(|seed| {
            workspace.run(&format!("generate {job} -w a.pcap --seed {seed}")).exits(0);
            bytes(&workspace, "a.pcap")
        });
        assert!(first == again && first != other);
    }
}

#[test]
fn load_has_the_size_and_the_share_of_matches_that_were_asked_for() {
    let workspace = with_rules(&[r#"tcp-pkt any any -> any 80 (content:"evil!";"#]);
    for (size, matching) in [(64, 100), (1518, 25), (300, 0)] {
        let flags = format!("--size {size} --matching {matching} --flows 7 --bytes {}", size * 200);
        workspace.run(&format!("generate load a.rules -w a.pcap {flags}")).exits(0);
        let run = workspace.run("-r a.pcap -S a.rules -k all").says("7 flows");
        assert_eq!(run.sids().len(), 2 * matching);

        let capture = bytes(&workspace, "a.pcap");
        let (mut rest, mut data_packets) = (&capture[24..], 0);
        while let Some((header, after)) = rest.split_first_chunk::<16>() {
            let frame;
            (frame, rest) = after.split_at(u16::from_le_bytes([header[8], header[9]]).into());
            if frame[47] & minke_craft::PSH != 0 {
                assert_eq!(frame.len() + 4, size);
                data_packets += 1;
            }
        }
        assert_eq!(data_packets, 200);
    }
}

#[test]
fn impossible_requests_are_refused() {
    let workspace = Workspace::new();
    workspace
        .run("generate load web.rules --matching 1 -w a.pcap")
        .exits(1)
        .says("no rule can be fired");
    assert!(workspace.open("a.pcap").is_none());
    workspace
        .run("generate rules web.rules -w absent/a.pcap")
        .exits(1)
        .says("cannot create absent/a.pcap");
    for flags in
        ["--size 63", "--size 1519", "--flows 0", "--matching 5", "web.rules --matching 101"]
    {
        workspace.run(&format!("generate load -w a.pcap {flags}")).exits(2);
    }
}
