//! Keywords that test for the faults that decoders and parsers find.

use super::Keyword;
use crate::diagnostic::{Fault, Parsed, Quoted};
use crate::draft::Draft;
use crate::model::{Condition, PacketHeader};
use crate::values::choose;

macro_rules! checksum {
    ($layer:literal, $header:ident, $is_ipv6:literal, $what:literal) => {
        Keyword {
            names: &[concat!($layer, "-csum")],
            argument: "valid|invalid",
            help: concat!("Tests the checksum of ", $what, "."),
            parse: |draft, text| checksum(draft, PacketHeader::$header, $is_ipv6, text),
        }
    };
}

pub(super) const KEYWORDS: &[Keyword] = &[
    Keyword {
        names: &["decode-event"],
        argument: "LAYER.EVENT",
        help: "Tests for a fault in the packet's headers.",
        parse: |draft, name| packet_event(draft, &format!("decoder.{name}")),
    },
    Keyword {
        names: &["stream-event"],
        argument: "EVENT",
        help: "Tests for a segment that does not fit its TCP connection.",
        parse: |draft, name| packet_event(draft, &format!("stream.{name}")),
    },
    Keyword {
        names: &["engine-event"],
        argument: "decoder.LAYER.EVENT|stream.EVENT",
        help: "Tests for an event of either kind.",
        parse: packet_event,
    },
    Keyword {
        names: &["app-layer-event"],
        argument: "PROTOCOL.EVENT|applayer_EVENT",
        help: "Tests for an anomaly that a protocol's parser, or its recognition, reported.",
        parse: application_event,
    },
    checksum!("ipv4", Ipv4, false, "the IPv4 header"),
    checksum!("tcpv4", Tcp, false, "TCP over IPv4"),
    checksum!("tcpv6", Tcp, true, "TCP over IPv6"),
    checksum!("udpv4", Udp, false, "UDP over IPv4"),
    checksum!("udpv6", Udp, true, "UDP over IPv6"),
    checksum!("icmpv4", Icmpv4, false, "ICMPv4"),
    checksum!("icmpv6", Icmpv6, true, "ICMPv6"),
];

fn packet_event(draft: &mut Draft<'_>, name: &str) -> Parsed {
    let index = draft.lexicon.packet_event(name)?;
    draft.require(Condition::PacketEvent(index))
}

fn application_event(draft: &mut Draft<'_>, text: &str) -> Parsed {
    let Some((protocol, name)) = text.split_once('.') else { return packet_event(draft, text) };
    let protocol = draft.lexicon.protocol(protocol)?;
    match protocol.events.iter().position(|event| event.eq_ignore_ascii_case(name)) {
        Some(index) => draft.require(Condition::ProtocolEvent(protocol.id, index as u16)),
        None => Err(Fault::new(format!("the event {} is unknown or not supported", Quoted(text)))
            .suggest(name, protocol.events.iter().copied())),
    }
}

fn checksum(draft: &mut Draft<'_>, header: PacketHeader, is_ipv6: bool, text: &str) -> Parsed {
    let valid = choose(text, &[("valid", true), ("invalid", false)])?;
    draft.require(Condition::IsIpv6(is_ipv6))?;
    draft.require(Condition::Checksum { header, valid })
}
