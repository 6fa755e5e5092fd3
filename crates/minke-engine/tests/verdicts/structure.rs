use minke_craft::Side::{Client, Server};
use minke_rules::Dialect::Suricata;

use crate::run::*;

#[test]
fn entropy_counts_bits_for_each_byte() {
    assert_alerts(
        Suricata,
        datagrams(&[b"aaaaabcdefgh"]),
        &[
            ("udp (entropy:bytes 4, value 0;", 1),
            ("udp (entropy:offset 4, value 3;", 1),
            ("udp (entropy:offset 4, value 2.9-3.1;", 1),
            ("udp (entropy:value >3;", 0),
        ],
    );
}

#[test]
fn asn1_finds_faults_in_nested_elements() {
    let [bits, real] = [b"xx\x30\x03\x03\x01\x09".as_slice(), b"xx\x30\x80\x09\x82\x01\x01\x03"];
    assert_alerts(
        Suricata,
        datagrams(&[bits, real, b"xx\x30\x04\x03\x02\x07\x80"]),
        &[
            ("udp (asn1:bitstring_overflow, absolute_offset 2;", 1),
            (r#"udp (content:"xx"; asn1:double_overflow, relative_offset 0;"#, 1),
            ("udp (asn1:oversize_length 256, absolute_offset 2;", 1),
            ("udp (asn1:oversize_length 257, absolute_offset 2;", 0),
        ],
    );
}

#[test]
fn only_a_foreign_address_is_a_bounce() {
    let port = |address: &str| {
        let command = format!("PORT {address},4,1\r\n");
        connection(|c| c.send(Server, b"220 hi\r\n").send(Client, command.as_bytes()))
    };
    let rule = r#"tcp (content:"PORT"; ftpbounce;"#;
    assert_alerts(Suricata, port("10,0,0,1"), &[(rule, 0)]);
    assert_alerts(Suricata, port("10,0,0,2"), &[(rule, 1)]);
}

#[test]
fn rpc_names_a_call() {
    let call = |kind: u32| [7, kind, 2, 100_000, 2, 3].map(u32::to_be_bytes).concat();
    assert_alerts(
        Suricata,
        datagrams(&[&call(0), &call(1), &call(0)[..20]]),
        &[("udp (rpc:100000;", 1), ("udp (rpc:100000,*,3;", 1), ("udp (rpc:100000,3;", 0)],
    );
}

#[test]
fn flows_and_addresses_can_be_tested() {
    assert_alerts(
        Suricata,
        datagrams(&[b"a", b"b", b"c"]),
        &[
            ("udp (flow.pkts_toserver:>=2;", 2),
            ("udp (flow.pkts:toclient,>0;", 0),
            ("udp (flow.bytes:either,>0;", 3),
            (r#"udp (ip.src; content:"|0a 00 00 01|"; bsize:4;"#, 3),
            (r#"udp (ip.dst; content:"|0a|";"#, 0),
            ("udp (l3_proto:ipv6; dsize:1;", 0),
            ("udp (vlan.layers:0;", 3),
            ("udp (vlan.id:>0,all;", 0),
        ],
    );
}

#[test]
fn captured_text_is_kept_tested_and_logged() {
    let rules = [
        r#"udp (pcre:"/user=(\w+) (?P<pkt_tail>.*)/, flow:user"; flowbits:set,seen; flowint:count,=,4;"#,
        r#"udp (content:"go"; flowvar:user,"roo";"#,
        r#"udp (content:"go"; pktvar:tail,"x";"#,
    ];
    let outcome = inspect(&rules, datagrams(&[b"user=root x", b"go"]));
    assert_eq!(outcome.sids(), [1, 2]);
    let expected = serde_json::json!({
        "flowbits": ["seen"], "flowints": {"count": 4}, "flowvars": [{"user": "root"}], "pktvars": [{"tail": "x"}],
    });
    assert_eq!(outcome.of_type("alert").next().unwrap()["metadata"], expected);
}
