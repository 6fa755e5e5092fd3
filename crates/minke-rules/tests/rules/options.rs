//! Conditions, effects and what an alert says.

use std::sync::Arc;

use minke_rules::model::*;
use minke_rules::{FieldId, ProtocolId, Severity};

use crate::{assert_refused, load, refusal, rule, underlined, whole_rule, with_options};

fn conditions(options: &str) -> Vec<Condition> {
    rule(options).conditions.into_iter().map(|condition| condition.value).collect()
}

fn effects(options: &str) -> Vec<Effect> {
    rule(options).effects.into_iter().map(|effect| effect.value).collect()
}

fn between(low: u64, high: u64) -> Comparison {
    Comparison { low, high, negated: false }
}

fn other_than(value: u64) -> Comparison {
    Comparison { low: value, high: value, negated: true }
}

#[test]
fn comparisons_become_inclusive_ranges() {
    for (option, number, expected) in [
        ("dsize:8<>20;", PacketNumber::PayloadSize, between(9, 19)),
        ("dsize: <= 1kb;", PacketNumber::PayloadSize, between(0, 1024)),
        ("ttl:9-11;", PacketNumber::TimeToLive, between(10, 10)),
        ("itype:>7;", PacketNumber::IcmpType, between(8, u64::MAX)),
        ("icode:<7;", PacketNumber::IcmpCode, between(0, 6)),
        ("window:!5;", PacketNumber::TcpWindow, other_than(5)),
        ("tos:!x10;", PacketNumber::TypeOfService, other_than(16)),
        ("ip_proto:!GRE;", PacketNumber::IpProtocol, other_than(47)),
        ("seq:4294967295;", PacketNumber::TcpSequence, between(0xffff_ffff, 0xffff_ffff)),
    ] {
        assert_eq!(conditions(option), [Condition::Packet(number, expected)], "{option}");
    }
}

#[test]
fn conditions_are_typed() {
    let bits = |bits, ignored, mode| BitTest { bits, ignored, mode };
    let flow = FlowTest { to_server: Some(false), established: Some(true), ..FlowTest::default() };
    for (option, expected) in [
        ("flow: established, from_server;", Condition::Flow(flow)),
        ("flow:stateless;", Condition::Flow(FlowTest::default())),
        ("flags:S,12;", Condition::TcpFlags(bits(0x02, 0xc0, BitMode::Exactly))),
        ("flags:AP+;", Condition::TcpFlags(bits(0x18, 0, BitMode::All))),
        ("tcp.flags:0;", Condition::TcpFlags(bits(0, 0, BitMode::Exactly))),
        ("fragbits:!D;", Condition::FragmentBits(bits(2, 0, BitMode::NotAll))),
        ("ipopts:lsrr;", Condition::IpOption(Some(131))),
        ("stream_size:both,!=,5;", Condition::StreamSize(StreamSide::Both, other_than(5))),
        (
            "app-layer-protocol:failed;",
            Condition::Protocol { protocols: None, negated: false, era: Era::Present },
        ),
        (
            "app-layer-protocol:!http1;",
            Condition::Protocol {
                protocols: Some([ProtocolId(0)].into_iter().collect()),
                negated: true,
                era: Era::Present,
            },
        ),
        ("app-layer-event:dns.z_flag_set;", Condition::ProtocolEvent(ProtocolId(1), 1)),
        ("tls.version:1.2;", Condition::Field(FieldId(7), between(0x303, 0x303))),
        (
            "flowint:a,>=,b;",
            Condition::Flowint(
                "a".into(),
                FlowintTest::Compare(Relation::GreaterOrEqual, FlowintOperand::Counter("b".into())),
            ),
        ),
        (
            "hostbits:isnotset,a,dst;",
            Condition::Xbit {
                bit: Xbit { name: "a".into(), host: Some(Side::Destination) },
                set: false,
            },
        ),
    ] {
        assert_eq!(conditions(option), [expected], "{option}");
    }
}

#[test]
fn flowbit_expressions_are_split() {
    let any_of = |names: &[&str]| Condition::Flowbits {
        names: names.iter().map(|&name| name.into()).collect(),
        set: true,
    };
    assert_eq!(conditions("flowbits:isset, a | b;"), [any_of(&["a", "b"])]);
    assert_eq!(conditions("flowbits:isset,a&b;"), [any_of(&["a"]), any_of(&["b"])]);
    let set = |name: &str| Effect::Flowbit(name.into(), BitChange::Set);
    assert_eq!(effects("flowbits:set,a&b,group;"), [set("a"), set("b")]);
}

#[test]
fn effects_have_their_defaults() {
    let xbit = |host, expire_seconds| Effect::Xbit {
        bit: Xbit { name: "a".into(), host },
        change: BitChange::Set,
        expire_seconds,
    };
    let tag = |host, count, unit| Effect::Tag(Tag { host, count, unit });
    for (option, expected) in [
        ("xbits:set,a,track ip_pair;", xbit(None, 30)),
        ("xbits:set,a,track ip_dst,expire 9;", xbit(Some(Side::Destination), 9)),
        ("hostbits:set,a;", xbit(Some(Side::Source), 300)),
        (
            "flowint:a,+,1;",
            Effect::Flowint("a".into(), CounterChange::Add, FlowintOperand::Number(1)),
        ),
        ("tag:host;", tag(Some(Side::Destination), 256, TagUnit::Packets)),
        ("tag:session,9,seconds;", tag(None, 9, TagUnit::Seconds)),
        ("bypass;", Effect::Bypass),
    ] {
        assert_eq!(effects(option), [expected], "{option}");
    }
    assert!(rule("").alerts && !rule("noalert;").alerts && !rule("flowbits:noalert;").alerts);
}

#[test]
fn thresholds_take_their_arguments_in_any_order() {
    let read = |option| rule(option).threshold.unwrap().value;
    let both = Threshold { kind: ThresholdKind::Both, track: Track::Pair, count: 7, seconds: 60 };
    assert_eq!(read("threshold: count 7, seconds 60, type both, track by_both;"), both);
    let pair = "threshold:type threshold,track by_src,count 1,seconds 9; \
                threshold:type both,track by_both,count 7,seconds 60;";
    assert_eq!(read(pair), both);
    assert_refused(&[(&pair.replace("count 1", "count 2"), "only one")]);
    let filter = Threshold { kind: ThresholdKind::DetectionFilter, ..both };
    assert_eq!(read("detection_filter:track by_both,count 7,seconds 60;"), filter);
}

#[test]
fn the_description_is_complete() {
    let info = rule(
        r#"msg:"a \"b\"\; (c\\d)"; classtype:misc-activity; classtype:Trojan-Activity; gid:3; rev:4;
        reference:url,example.com/a_(b); reference:CVE,2021-1; target:dest_ip; target:dest_ip;
        metadata:tag a b, lonely; metadata: created_at 2020;"#
            .replace('\n', "")
            .as_str(),
    )
    .info;
    let expected = RuleInfo {
        gid: 3,
        sid: 1,
        rev: 4,
        message: r#"a "b"; (c\d)"#.into(),
        category: Some("A Network Trojan was detected".into()),
        priority: 1,
        metadata: vec![
            ("tag".into(), "a b".into()).into(),
            ("created_at".into(), "2020".into()).into(),
        ],
        references: vec![
            "http://example.com/a_(b)".into(),
            "http://cve.mitre.org/cgi-bin/cvename.cgi?name=2021-1".into(),
        ],
        target: Some(Side::Destination),
    };
    assert_eq!(info, expected);
    assert_eq!(rule("priority:9; classtype:trojan-activity;").info.priority, 9);
    assert_eq!(rule("").info, RuleInfo { gid: 1, sid: 1, priority: 3, ..RuleInfo::default() });
}

#[test]
fn rules_share_what_they_repeat() {
    let line = |sid| format!("alert tcp $HOME_NET any -> any 80 (metadata:a b; sid:{sid};)\n");
    let [first, second] = &load(&(line(1) + &line(2))).rules[..] else { panic!() };
    assert!(Arc::ptr_eq(&first.header.source.addresses, &second.header.source.addresses));
    assert!(Arc::ptr_eq(&first.header.destination.ports, &second.header.destination.ports));
    assert!(Arc::ptr_eq(&first.info.metadata[0], &second.info.metadata[0]));
}

#[test]
fn an_unknown_classtype_warns_once() {
    let line = |sid| format!("alert tcp any any -> any any (classtype:misc-atack; sid:{sid};)\n");
    let set = load(&(line(1) + &line(2)));
    let [warning] = &set.diagnostics[..] else { panic!("{:?}", set.diagnostics) };
    assert_eq!((set.rules.len(), set.refused, warning.severity), (2, 0, Severity::Warning));
    assert_eq!(warning.help.as_deref(), Some("did you mean `misc-attack`?"));
}

#[test]
fn the_higher_revision_of_a_sid_wins() {
    let line = |options| format!("alert tcp any any -> any any (sid:1; {options})\n");
    let set = load(&["rev:1;", "rev:3;", "rev:3;", "rev:2;", "gid:2;"].map(line).concat());
    assert_eq!(set.rules.iter().map(|rule| rule.origin.line).collect::<Vec<_>>(), [2, 5]);
    assert_eq!(set.diagnostics.iter().map(|error| error.line).collect::<Vec<_>>(), [1, 3, 4]);
    assert_eq!(set.refused, 3);
}

#[test]
fn requirements_are_checked_before_anything_else() {
    for met in ["version >= 7 < 8", "version >= 9 | >=7.0.3 <7.0.11", "feature ja3, keyword sid"] {
        assert_eq!(load(&with_options(&format!("requires: {met};"))).refused, 0, "{met}");
    }
    assert_refused(&[
        ("requires: version > 7.0.10;", "requires `version > 7.0.10`"),
        ("requires: feature lua;", "requires `feature lua`"),
        ("requires: version 7;", "a bound"),
    ]);
    let error = refusal("alert new any any => any any (novel:1; requires: version >= 8; sid:5;)");
    assert_eq!((underlined(&error), error.sid), ("requires: version >= 8", Some(5)));
}

#[test]
fn an_unknown_keyword_suggests_the_nearest() {
    for (wrong, right) in
        [("contnet", "content"), ("http.url", "http.uri"), ("flowbit", "flowbits")]
    {
        let error = refusal(&with_options(&format!("{wrong}:1;")));
        assert_eq!(error.help, Some(format!("did you mean `{right}`?")));
    }
    assert_eq!(refusal(&with_options("quxquuz:isset,a;")).help, None);
}

#[test]
fn snort_3_is_named() {
    assert_refused(&[
        (r#"http_uri; content:"a",depth 4,nocase;"#, "Snort 3"),
        (r#"content:"a"; service:http;"#, "Snort 3"),
    ]);
    assert!(refusal("alert http (sid:1;)").message.contains("Snort 3"));
}

#[test]
fn punctuation_is_forgiven_where_the_meaning_is_clear() {
    for ending in ["(sid:1)", "( sid : 1 ;; )", "(sid:1;) # why", "(base64_decode:;sid:1;)"] {
        assert_eq!(whole_rule(&format!("alert tcp any any -> any any{ending}")).info.sid, 1);
    }
    for (ending, reason) in [
        ("(rev:1;)", "no `sid`"),
        ("(sid:0;)", "from 1"),
        ("(sid:1;", "no closing `)`"),
        ("(sid:1;) alert", "end of the line"),
        ("", "no options"),
    ] {
        let message = refusal(&format!("alert tcp any any -> any any {ending}")).message;
        assert!(message.contains(reason), "{ending}: {message}");
    }
}

#[test]
fn broken_options_are_refused() {
    assert_refused(&[
        ("sid:2;", "twice"),
        ("ttl;", "needs a value"),
        ("ttl:256;", "0 to 255"),
        ("dsize:5<>6;", "between 5 and 6"),
        ("dsize:<0;", "below 0"),
        ("dsize:>65535;", "above 65535"),
        ("flow:to_server,to_client;", "contradicts"),
        ("flow:stateless,established;", "contradicts"),
        ("flags:SX;", "`X`"),
        ("flowbits:set;", "a name"),
        ("flowbits:set,a|b;", "`|`"),
        ("flowbits:isset,any,group;", "groups"),
        ("xbits:set,a;", "`track` is missing"),
        ("threshold:type limit,track by_src,count 1;", "`seconds` is missing"),
        ("threshold:type limit,track by_src,count 0,seconds 1;", "from 1"),
        ("target:src_ip; target:dest_ip;", "both sides"),
        ("app-layer-protocol:smb;", "`smb`"),
        ("app-layer-event:dns.other;", "`dns.other`"),
        ("tls.version:1.9;", "`1.2`"),
    ]);
}
