//! Actions, protocols, lists and variables.

use minke_rules::model::*;
use minke_rules::{ProtocolId, Variables};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{load, loader_with, refusal, underlined, whole_rule};

fn source(addresses: &str, ports: &str) -> Endpoint {
    whole_rule(&format!("alert tcp {addresses} {ports} -> any any (sid:1;)")).header.source
}

#[test]
fn actions_and_protocols_have_several_spellings() {
    for (start, action, alerts, protocol) in [
        ("PASS IP", Action::Pass, false, HeaderProtocol::Ip),
        ("rejectboth tcp-pkt", Action::Reject(Hosts::Both), true, HeaderProtocol::TcpPacket),
        ("sdrop ip6", Action::Drop, false, HeaderProtocol::Ipv6),
        (
            "alert\tdns",
            Action::Alert,
            true,
            HeaderProtocol::Application([ProtocolId(1)].into_iter().collect()),
        ),
    ] {
        let rule = whole_rule(&format!("{start} any any <> any any (sid:1;)"));
        assert_eq!((rule.action, rule.alerts, rule.header.protocol), (action, alerts, protocol));
        assert!(rule.header.either_way);
    }
}

#[test]
fn address_lists_become_ranges() {
    for (list, v4, has_negation) in [
        ("0.0.1.77/24", &[(256, 511)][..], false),
        ("0.0.1.0/255.255.255.252", &[(256, 259)], false),
        ("[0.0.0.9, 0.0.0.1-0.0.0.8]", &[(1, 9)], false),
        ("[0.0.0.0/30,[!0.0.0.2]]", &[(0, 1), (3, 3)], true),
        ("0.0.0.0/0", &[(0, u32::MAX)], false),
    ] {
        let expected = AddressSet { v4: v4.to_vec(), v6: Vec::new(), has_negation };
        assert_eq!(*source(list, "any").addresses, expected, "{list}");
    }
    assert_eq!(source("[::10/126,::1]", "any").addresses.v6, [(1, 1), (16, 19)]);
    let outside = source("$EXTERNAL_NET", "any").addresses;
    let holds = |address: &str| outside.contains(address.parse().unwrap());
    assert!(holds("8.8.8.8") && holds("::1") && !holds("172.31.0.1") && outside.has_negation);
    assert_eq!(source("!$EXTERNAL_NET", "any").addresses.v4, source("$HOME_NET", "0").addresses.v4);
}

#[test]
fn port_lists_become_ranges() {
    for (list, ranges) in [
        ("1024:", &[(1024, 65535)][..]),
        ("[:9,!5]", &[(0, 4), (6, 9)]),
        ("![445,80]", &[(0, 79), (81, 444), (446, 65535)]),
        ("$FILE_DATA_PORTS", &[(80, 80), (110, 110), (143, 143)]),
    ] {
        assert_eq!(source("any", list).ports.ranges, ranges, "{list}");
    }
}

#[test]
fn a_broken_header_is_underlined() {
    for (header, word, reason) in [
        ("alret tcp any any -> any any", "alret", "action"),
        ("alert smtp any any -> any any", "smtp", "protocol"),
        ("alert tcp any any <- any any", "<-", "`->`"),
        ("alert tcp !any any -> any any", "!any", "no address"),
        ("alert tcp 1.2.3 any -> any any", "1.2.3", "IP address"),
        ("alert tcp ::/129 any -> any any", "::/129", "0 to 128"),
        ("alert tcp $HOME any -> any any", "$HOME", "not defined"),
        ("alert tcp any [80,!80] -> any any", "[80,!80]", "no port"),
        ("alert tcp any [] -> any any", "[]", "empty"),
        ("alert tcp any 9:8 -> any any", "9:8", "backwards"),
        ("alert tcp any any -> any 65536", "65536", "a port"),
        ("alert tcp any any -> any any any", "any", "`(`"),
        ("alert tcp any any -> any", "alert tcp any any -> any", "destination port"),
    ] {
        let error = refusal(&format!("{header} (sid:1;)"));
        assert_eq!(underlined(&error), word);
        assert!(error.message.contains(reason), "{header}: {}", error.message);
    }
}

#[test]
fn a_home_net_of_any_keeps_the_rules() {
    let mut variables = Variables::default();
    variables.set_address("HOME_NET", "any");
    let mut loader = loader_with(variables);
    loader.load_text("a", "alert tcp $EXTERNAL_NET any -> $HOME_NET any (sid:1;)");
    loader.load_text("b", "alert tcp [$AIM_SERVERS] any -> $HOME_NET any (sid:2;)");
    let set = loader.finish();
    assert_eq!((set.rules.len(), set.diagnostics.len()), (2, 1));
    let outside = &set.rules[0].header.source.addresses;
    assert!(outside.is_any() && !outside.has_negation);
}

#[test]
fn bad_variables_are_named() {
    let mut variables = Variables::default();
    assert_eq!(variables.check(), Ok(()));
    variables.set_address("HOME_NET", "10.0.0/8");
    assert_eq!(variables.check().unwrap_err().name, "HOME_NET");
    variables.set_address("HOME_NET", "[$EXTERNAL_NET]");
    let cycle = variables.addresses("$HOME_NET").unwrap_err().to_string();
    assert!(cycle.ends_with("$HOME_NET -> $EXTERNAL_NET -> $HOME_NET"), "{cycle}");
}

#[test]
fn lists_cannot_grow_without_bound() {
    let mut variables = Variables::default();
    variables.set_port("P0", "1");
    for level in 1..30 {
        variables.set_port(&format!("P{level}"), &format!("$P{0},$P{0}", level - 1));
    }
    assert!(variables.ports("P29").unwrap_err().reason.contains("members"));
    for deep in ["[".repeat(9000) + "1" + &"]".repeat(9000), "!".repeat(9000) + "1"] {
        assert!(
            refusal(&format!("alert tcp any {deep} -> any 1 (sid:1;)")).message.contains("nest")
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_list_holds_its_members_less_the_negated_ones(
        members in prop::collection::vec((any::<bool>(), -12_i16..12, -12_i16..12), 1..6),
    ) {
        // Ports near zero on either side, so that both ends of the range are met.
        let range = |a: i16, b: i16| (a as u16).min(b as u16)..=(a as u16).max(b as u16);
        let members: Vec<_> = members.iter().map(|&(not, a, b)| (not, range(a, b))).collect();
        let words: Vec<_> = members
            .iter()
            .map(|(not, ports)| format!("{}{}:{}", ["", "!"][*not as usize], ports.start(), ports.end()))
            .collect();
        let set = load(&format!("alert tcp any [{}] -> any any (sid:1;)", words.join(",")));
        let ports = set.rules.first().map(|rule| rule.header.source.ports.clone()).unwrap_or_default();
        prop_assert!(ports.ranges.windows(2).all(|pair| pair[0].1 + 1 < pair[1].0));
        for port in (-14_i16..14).map(|port| port as u16) {
            let named = |negated| members.iter().any(|(not, it)| *not == negated && it.contains(&port));
            let expected = (named(false) || members.iter().all(|(not, _)| *not)) && !named(true);
            prop_assert_eq!(ports.contains(port), expected, "port {}", port);
        }
    }
}
