//! No input panics, and whatever loads keeps the promises of the typed rule.

use std::fs;

use minke_rules::model::{Located, Step};
use minke_rules::{Diagnostic, Dialect, RuleSet};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{load, loader};

const HEADER: &str = "alert tcp [10.0.0.0/8,!10.0.0.1,::/9] :80 -> $HOME_NET ![1:9,11]";

/// Options that depend on each other's order.
const SEARCHES: &str = r#"content:"a|00|"; content:!"b\;"; uricontent:"c"; nocase; distance:-1;
    within:n; offset:1; depth:9; startswith; fast_pattern:0,1; prefilter; rawbytes; http_uri;
    http_header; http.uri; file_data; pkt_data; tcp.hdr; dotprefix; base64_decode:bytes 4,relative;
    base64_data; pcre:"/a/R"; pcre:"/b/U"; bsize:>1kb; urilen:1<>9,raw; isdataat:!n,relative;
    byte_extract:1,0,n,align 2; byte_test:1,!&,n,0,relative; byte_jump:2,0,string,hex;
    byte_math:bytes 1,offset 0,oper /,rvalue n,result r; tls.subject:"a"; content:"d""#;

const OTHERS: &str = r#"msg:"a"; flow:to_server; flags:S+,12; tos:x1; ttl:1-9; flowbits:isset,a|b;
    xbits:set,a,track ip_src,expire 1; flowint:a,+,1; tag:host,1,bytes,src; stream_size:both,>,1;
    threshold:type both,track by_src,count 1,seconds 1; requires:version >= 7.0.1 < 8 | > 9;
    reference:url,a; metadata:a b, c; priority:1; app-layer-event:dns.malformed; tls.version:1.2"#;

const NEWER: &str = r#"http.uri; absent:or_else; xor:"0f"; pcrexform:"(a)"; from_base64:offset 1;
    entropy:offset 1,value 1.5-7; asn1:oversize_length 1,relative_offset -1; rpc:1,*,2;
    dataset:set,a,type string,memcap 1kb; datarep:a,>,1,type md5; vlan.id:1,-1; frame:dns.stream;
    pcre:"/(a)/i, flow:a"; flowvar:a,"b"; flow.pkts:either,>1; gunzip:max-size 1kb"#;

const SNORT3: &str = r#"content:"a;",nocase,depth 9; content:!"b",within n; service:http,irc;
    http_uri:path; http_header:field a,request; /* c */ raw_data; bufferlen:1<=>2,relative;
    byte_extract:1,0,n; isdataat:!n,relative; regex:"a",relative; ber_skip:0x01,optional;
    stream_size:>1,both; tag:host_src,bytes 1; flowbits:isnotset,a&b; rem:"a"; enable"#;

const DAMAGE: &[&[u8]] = &[
    b"",
    b";",
    b":",
    b",",
    b"\"",
    b"\\",
    b"|",
    b"!",
    b"(",
    b")",
    b"[",
    b"]",
    b"-",
    b" ",
    b"#",
    b"$",
    b"/",
    b"\\\n",
    b"\r",
    b"\\\r\n#",
    b"\xe9",
    b"\xc3\xa9",
    b"\xef\xbb\xbf",
    b"\xc2\xa0",
    b"0x",
    b"<>",
    b"4294967295",
    b"18446744073709551615",
];

fn options(list: &'static str) -> impl Strategy<Value = String> {
    let options = list.split("; ").flat_map(|part| part.split(";\n")).map(str::trim);
    prop::collection::vec(select(options.collect::<Vec<_>>()), 0..7)
        .prop_map(|chosen| chosen.iter().flat_map(|option| [option, "; "]).collect())
}

fn check(set: &RuleSet) {
    for diagnostic in &set.diagnostics {
        assert!(diagnostic.source_line.get(diagnostic.underline.clone()).is_some());
        assert!(!diagnostic.to_string().contains(char::is_control));
    }
    for rule in &set.rules {
        let mut stored = Vec::new();
        for inspection in &rule.inspections {
            assert!(!inspection.steps.is_empty());
            check_steps(&inspection.steps, &mut stored);
            for step in &inspection.steps {
                let place = Diagnostic::refusal(rule, step.span, String::new());
                assert!(!place.underline.is_empty());
            }
        }
    }
}

fn check_steps(steps: &[Located<Step>], stored: &mut Vec<u8>) {
    for step in steps {
        assert!(step.value.reads().all(|variable| stored.contains(&variable.0)));
        match &step.value {
            Step::Content(content) => assert!(!content.bytes.is_empty()),
            Step::ByteExtract(extract) => stored.push(extract.into.0),
            Step::ByteMath(math) => stored.push(math.into.0),
            Step::Base64(decode) => check_steps(&decode.steps, stored),
            _ => {}
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn options_come_in_any_order(searches in options(SEARCHES)) {
        let start = r#"byte_extract:1,0,n; content:"s"; base64_decode;"#;
        let set = load(&format!("{HEADER} ({start} {searches} sid:1;)"));
        prop_assert_eq!(set.rules.len() + set.refused, 1);
        check(&set);
    }

    #[test]
    fn damaged_rules_load_or_are_refused(
        body in prop_oneof![options(SEARCHES), options(OTHERS), options(NEWER), options(SNORT3)],
        edits in prop::collection::vec((any::<Index>(), 0..3_usize, select(DAMAGE)), 1..4),
    ) {
        let mut bytes = format!("{HEADER} ({body} sid:1;)").into_bytes();
        for (place, removed, inserted) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), inserted.iter().copied());
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let mut loader = loader();
        loader.load_classifications(file.path()).unwrap();
        loader.load_references(file.path()).unwrap();
        loader.load_thresholds(file.path()).unwrap();
        loader.load_path(file.path()).unwrap();
        loader.set_dialect(Some(Dialect::Snort3));
        loader.load_path(file.path()).unwrap();
        check(&loader.finish());
    }

    #[test]
    fn any_text_is_safe(characters in prop::collection::vec(any::<char>(), 0..40)) {
        let text = String::from_iter(characters);
        check(&load(&format!("{text}\n{HEADER} ({text})\n{HEADER} (ttl:{text}")));
    }
}
