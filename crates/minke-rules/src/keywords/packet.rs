//! Keywords that test the IP, TCP and ICMP headers.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, refuse};
use crate::draft::Draft;
use crate::model::{BitMode, BitTest, Comparison, Condition, PacketNumber, VlanLayer};
use crate::values::{choose, comparison, find, negation, number, unquoted};

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["dsize"],
        argument: "COMPARISON",
        help: "Tests the size of the packet's payload.",
        parse: |draft, text| compare(draft, text, PacketNumber::PayloadSize, 16),
    },
    Keyword {
        names: &["ttl"],
        argument: "COMPARISON",
        help: "Tests the time to live, or the hop limit.",
        parse: |draft, text| compare(draft, text, PacketNumber::TimeToLive, 8),
    },
    Keyword {
        names: &["tos"],
        argument: "COMPARISON",
        help: "Tests IPv4's type of service, which may also be written in hex after `x`.",
        parse: tos,
    },
    Keyword {
        names: &["id"],
        argument: "COMPARISON",
        help: "Tests IPv4's identification.",
        parse: |draft, text| compare(draft, text, PacketNumber::IpId, 16),
    },
    Keyword {
        names: &["ip_proto"],
        argument: "[!]NAME|COMPARISON",
        help: "Tests the protocol that IP carries.",
        parse: ip_proto,
    },
    Keyword {
        names: &["ipopts"],
        argument: "NAME|any",
        help: "Tests that an IPv4 option is present.",
        parse: |draft, text| draft.require(Condition::IpOption(choose(text, IP_OPTIONS)?)),
    },
    Keyword {
        names: &["sameip"],
        argument: "",
        help: "Tests that the source and destination addresses are equal.",
        parse: |draft, _| draft.require(Condition::SameAddress),
    },
    Keyword {
        names: &["fragbits"],
        argument: "MDR[+*!]",
        help: "Tests the bits for more fragments, do not fragment and reserved.",
        parse: |draft, text| draft.require(Condition::FragmentBits(bits(text, FRAGMENT_BITS)?)),
    },
    Keyword {
        names: &["fragoffset"],
        argument: "COMPARISON",
        help: "Tests the fragment offset.",
        parse: |draft, text| compare(draft, text, PacketNumber::FragmentOffset, 16),
    },
    Keyword {
        names: &["flags", "tcp.flags"],
        argument: "FSRPAUEC0[+*!][,IGNORED]",
        help: "Tests TCP's flags: just these, these and more (`+`), any (`*`), or not all (`!`).",
        parse: flags,
    },
    Keyword {
        names: &["seq", "tcp.seq"],
        argument: "COMPARISON",
        help: "Tests TCP's sequence number.",
        parse: |draft, text| compare(draft, text, PacketNumber::TcpSequence, 32),
    },
    Keyword {
        names: &["ack", "tcp.ack"],
        argument: "COMPARISON",
        help: "Tests TCP's acknowledgement number.",
        parse: |draft, text| compare(draft, text, PacketNumber::TcpAcknowledgement, 32),
    },
    Keyword {
        names: &["window", "tcp.window"],
        argument: "COMPARISON",
        help: "Tests TCP's window, unscaled.",
        parse: |draft, text| compare(draft, text, PacketNumber::TcpWindow, 16),
    },
    Keyword {
        names: &["tcp.mss"],
        argument: "COMPARISON",
        help: "Tests TCP's maximum segment size option.",
        parse: |draft, text| compare(draft, text, PacketNumber::TcpMaximumSegment, 16),
    },
    Keyword {
        names: &["tcp.wscale"],
        argument: "COMPARISON",
        help: "Tests TCP's window scale option.",
        parse: |draft, text| compare(draft, text, PacketNumber::TcpWindowScale, 8),
    },
    Keyword {
        names: &["l3_proto"],
        argument: "ipv4|ipv6",
        help: "Tests the version of IP.",
        parse: |draft, text| {
            let versions = &[("ipv4", false), ("ip4", false), ("ipv6", true), ("ip6", true)];
            draft.require(Condition::IsIpv6(choose(text, versions)?))
        },
    },
    Keyword {
        names: &["vlan.id"],
        argument: "COMPARISON[,any|all|INDEX]",
        help: "Tests the ids of VLAN tags. Index 0 is the outermost, and -1 the innermost.",
        parse: vlan_id,
    },
    Keyword {
        names: &["vlan.layers"],
        argument: "COMPARISON",
        help: "Tests the number of VLAN tags.",
        parse: |draft, text| compare(draft, text, PacketNumber::VlanLayers, 2),
    },
    Keyword {
        names: &["itype"],
        argument: "COMPARISON",
        help: "Tests the ICMP type.",
        parse: |draft, text| compare(draft, text, PacketNumber::IcmpType, 8),
    },
    Keyword {
        names: &["icode"],
        argument: "COMPARISON",
        help: "Tests the ICMP code.",
        parse: |draft, text| compare(draft, text, PacketNumber::IcmpCode, 8),
    },
    Keyword {
        names: &["icmp_id"],
        argument: "COMPARISON",
        help: "Tests the identifier of an ICMP query.",
        parse: |draft, text| compare(draft, text, PacketNumber::IcmpId, 16),
    },
    Keyword {
        names: &["icmp_seq"],
        argument: "COMPARISON",
        help: "Tests the sequence number of an ICMP query.",
        parse: |draft, text| compare(draft, text, PacketNumber::IcmpSequence, 16),
    },
    Keyword {
        names: &["icmpv6.mtu"],
        argument: "COMPARISON",
        help: "Tests the MTU in an ICMPv6 Packet Too Big.",
        parse: |draft, text| compare(draft, text, PacketNumber::Icmpv6Mtu, 32),
    },
];

/// The type bytes of IPv4 options, from IANA's registry.
const IP_OPTIONS: &[(&str, Option<u8>)] = &[
    ("eol", Some(0)),
    ("nop", Some(1)),
    ("rr", Some(7)),
    ("ts", Some(68)),
    ("sec", Some(130)),
    ("lsrr", Some(131)),
    ("lsrre", Some(132)),
    ("esec", Some(133)),
    ("satid", Some(136)),
    ("ssrr", Some(137)),
    ("any", None),
];

/// Built in, so that a rule does not depend on the host's `/etc/protocols`.
const IP_PROTOCOLS: &[(&str, u64)] = &[
    ("ip", 0),
    ("hopopt", 0),
    ("icmp", 1),
    ("igmp", 2),
    ("ggp", 3),
    ("ipencap", 4),
    ("st", 5),
    ("tcp", 6),
    ("egp", 8),
    ("igp", 9),
    ("pup", 12),
    ("udp", 17),
    ("rdp", 27),
    ("dccp", 33),
    ("ipv6", 41),
    ("ipv6-route", 43),
    ("ipv6-frag", 44),
    ("rsvp", 46),
    ("gre", 47),
    ("esp", 50),
    ("ah", 51),
    ("ipv6-icmp", 58),
    ("ipv6-nonxt", 59),
    ("ipv6-opts", 60),
    ("eigrp", 88),
    ("ospf", 89),
    ("ipip", 94),
    ("etherip", 97),
    ("encap", 98),
    ("pim", 103),
    ("ipcomp", 108),
    ("vrrp", 112),
    ("l2tp", 115),
    ("isis", 124),
    ("sctp", 132),
    ("udplite", 136),
    ("mpls-in-ip", 137),
];

/// The letter of each bit, from the lowest. `1` and `2` are the old names of CWR and ECE.
const TCP_FLAGS: &[&str] = &["F", "S", "R", "P", "A", "U", "E2", "C1"];
const FRAGMENT_BITS: &[&str] = &["M", "D", "R"];

fn compare(draft: &mut Draft<'_>, text: &str, number: PacketNumber, width: u32) -> Parsed {
    draft.require(Condition::Packet(number, comparison(unquoted(text), (1 << width) - 1)?))
}

fn vlan_id(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (test, layer) = text.split_once(',').unwrap_or((text, "any"));
    let layer = match layer.trim() {
        "any" => VlanLayer::Any,
        "all" => VlanLayer::All,
        index => VlanLayer::At(number(index, -3..=2)?),
    };
    draft.require(Condition::Vlan(layer, comparison(test.trim(), 4095)?))
}

fn tos(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let text = text.to_ascii_lowercase().replace("0x", "x").replace('x', "0x");
    compare(draft, &text, PacketNumber::TypeOfService, 8)
}

fn ip_proto(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (negated, name) = negation(text);
    let test = match find(name, IP_PROTOCOLS) {
        Some(number) => Comparison { low: number, high: number, negated },
        None => comparison(text, 255)?,
    };
    draft.require(Condition::Packet(PacketNumber::IpProtocol, test))
}

fn flags(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let (wanted, ignored) = text.split_once(',').unwrap_or((text, "0"));
    let BitTest { bits: ignored, mode: BitMode::Exactly, .. } = bits(ignored, TCP_FLAGS)? else {
        return Err(Fault::expected("only flags after the comma", ignored));
    };
    draft.require(Condition::TcpFlags(BitTest { ignored, ..bits(wanted, TCP_FLAGS)? }))
}

fn bits(text: &str, letters: &[&str]) -> Parsed<BitTest> {
    let (mut bits, mut mode) = (None, None);
    for character in text.chars().filter(|character| !character.is_whitespace()) {
        let letter = character.to_ascii_uppercase();
        let earlier_mode = match (letter, letters.iter().position(|names| names.contains(letter))) {
            ('+', _) => mode.replace(BitMode::All),
            ('*', _) => mode.replace(BitMode::Any),
            ('!', _) => mode.replace(BitMode::NotAll),
            ('0', bit) | (_, bit @ Some(_)) => {
                *bits.get_or_insert(0) |= bit.map_or(0, |bit| 1 << bit);
                None
            }
            _ => refuse!("`{character}` is not one of the flags `{}`", letters.concat()),
        };
        if earlier_mode.is_some() {
            refuse!("only one of `+`, `*` and `!` may be given");
        }
    }
    let bits = bits.ok_or_else(|| Fault::expected("a flag", text))?;
    Ok(BitTest { bits, ignored: 0, mode: mode.unwrap_or(BitMode::Exactly) })
}
