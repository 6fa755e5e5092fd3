//! Frames of every link type, tag and tunnel, sound and damaged. Payload bounds, field values and fault names
//! are those that Suricata 7.0.10 gave for the same packets, where it decodes them.

use minke_capture::{LinkType, Timestamp};
use minke_craft::{Datagram, TcpHeader, ethernet};
use minke_net::{
    Anomaly, ChecksumLayer, DefragConfig, Defragmenter, IpVersion, Packet, Transport, Undecoded,
    decode, decode_common, decode_datagram, decode_tunnel,
};
use proptest::prelude::*;

const DATA: &[u8] = b"0123456789abcdefghijklmnopqrstuv";

fn hex(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "");
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

fn after(header: &str, rest: &[u8]) -> Vec<u8> {
    [&hex(header), rest].concat()
}

fn v4(protocol: u8, payload: &[u8]) -> Datagram {
    Datagram::new("10.0.0.1", "10.0.0.2", protocol, payload)
}

fn v6(protocol: u8, payload: &[u8]) -> Datagram {
    Datagram::new("::1", "::2", protocol, payload)
}

fn tcp(options: &str) -> Datagram {
    Datagram::tcp(
        "10.0.0.1:1111",
        "10.0.0.2:80",
        &TcpHeader { sequence: 9, options: hex(options), ..TcpHeader::default() },
        DATA,
    )
}

fn udp(port: u16, payload: &[u8]) -> Datagram {
    Datagram::udp("10.0.0.1:1111", format!("10.0.0.2:{port}"), payload)
}

fn udp6() -> Datagram {
    Datagram::udp("[::1]:1111", "[::2]:80", DATA)
}

fn icmp(kind: u8, payload: &[u8]) -> Datagram {
    Datagram::icmp("10.0.0.1", "10.0.0.2", kind, 0, [0, 1, 0, 2], payload)
}

fn icmp6(kind: u8, payload: &[u8]) -> Datagram {
    Datagram::icmp("::1", "::2", kind, 0, [0, 1, 0, 2], payload)
}

fn raw(bytes: &[u8]) -> Packet {
    decode(LinkType::RAW, bytes).unwrap()
}

/// Frames whose innermost packet has [`DATA`] for port 80, each with that packet's VLANs.
fn wrapped() -> Vec<(LinkType, Vec<u8>, [u16; 3])> {
    let (ip, ip6, frame) = (tcp("").ip(), udp6().ip(), tcp("").frame());
    let zeros = |count| "00".repeat(count);
    let snap = "aaaa03 000000 0800";
    let links = [
        (LinkType::NULL, after("02000000", &ip)),
        (LinkType::LOOP, after("00000018", &ip6)),
        (LinkType::PPP, after("ff03 0021", &ip)),
        (LinkType::PPP, after("57", &ip6)),
        (LinkType::C_HDLC, after("0f00 0800", &ip)),
        (LinkType::LINUX_SLL, after(&format!("{} 0800", zeros(14)), &ip)),
        (LinkType::LINUX_SLL2, after(&format!("86dd {}", zeros(18)), &ip6)),
        (LinkType::NFLOG, after("02000000 0500 0a00 00000000 4c00 0900", &ip)),
        (LinkType::NFLOG, after("02000000 0005 000a 00000000 004c 0009", &ip)),
        (LinkType::IEEE802_11, after(&format!("0803 {} {snap}", zeros(28)), &ip)),
        (
            LinkType::IEEE802_11_RADIOTAP,
            after(&format!("0000 0800 00000000 8801 {} {snap}", zeros(26)), &ip),
        ),
        (LinkType::PPI, after("0000 0800 01000000", &frame)),
    ];
    let frames = [
        [frame.clone(), vec![0; 6]].concat(),
        ethernet(&[], 80, &after(snap, &ip)),
        ethernet(&[], 0x8864, &after("1100 0001 004a 0021", &ip)),
        ethernet(&[], 0x8847, &after("00010040 00011140", &ip6)),
        ethernet(&[], 0x8847, &after("00011140 00000000", &frame)),
        ethernet(&[], 0x8926, &after("00000000 0800", &ip)),
        ethernet(&[], 0x88e7, &after("00000001", &frame)),
        ethernet(&[], 0x8903, &after("0000", &frame)),
        ethernet(&[], 0x894f, &after("0002 0201 00000100", &ip)),
        v4(4, &v4(41, &v6(4, &ip).ip()).ip()).frame(),
        v6(
            0,
            &after(
                "3c00 0502 0000 0100 3300 0104 00000000 1101 0000 00000001 00000001",
                &udp6().payload,
            ),
        )
        .frame(),
        v6(44, &after("1100 0000 00000001", &udp6().payload)).frame(),
        Datagram { vlans: vec![9], ..v4(47, &after("b000 0800 00000000 00000001 00000002", &ip)) }
            .frame(),
        v4(47, &after("4000 0800 00000000 0800 0004 0a000001 00000000", &ip)).frame(),
        v4(47, &after("3081 880b 004a0001 00000001 00000001 0021", &ip)).frame(),
        v4(47, &after("0000 88be", &frame)).frame(),
        v4(47, &after(&format!("1000 22eb 00000001 2000 {} 01 {}", zeros(9), zeros(8)), &frame))
            .frame(),
        udp(4789, &after("08000000 00000100", &frame)).frame(),
        udp(6081, &after("0100 6558 00000100 00000000", &frame)).frame(),
        udp(3544, &after(&format!("0001 0100 {} 0000 {}", zeros(10), zeros(6)), &ip6)).frame(),
        udp(2152, &after("34ff 0050 00000001 0000 0085 01000000", &ip)).frame(),
    ];
    let tagged = [
        (ethernet(&[1, 2, 3, 4], 0x0800, &ip), [1, 2, 3]),
        (ethernet(&[], 0x88a8, &after("e005 8100 0006 0800", &ip)), [5, 6, 0]),
        (
            v4(47, &after("1000 88be 00000001 1007 0000 00000000", &ethernet(&[6], 0x0800, &ip)))
                .frame(),
            [7, 6, 0],
        ),
    ];
    let untagged = links.into_iter().chain(frames.map(|frame| (LinkType::ETHERNET, frame)));
    let tagged = tagged.map(|(frame, vlans)| (LinkType::ETHERNET, frame, vlans));
    untagged.map(|(link, frame)| (link, frame, [0; 3])).chain(tagged).collect()
}

/// Raw IP packets, each with the one fault in it, and whether it still has a transport header.
fn faulty() -> Vec<(Vec<u8>, &'static str, bool)> {
    let with_byte = |mut datagram: Datagram, at: usize, byte| {
        datagram.payload[at] = byte;
        datagram
    };
    let with_options = |options| Datagram { options: hex(options), ..tcp("") };
    let extended = |kind, header| v6(kind, &after(header, &udp6().payload));
    let cases = [
        (with_options("94040000"), "ipv4.opt_pad_required", true),
        (v4(6, &DATA[..10]), "tcp.pkt_too_small", false),
        (with_byte(tcp(""), 12, 0x40), "tcp.invalid_optlen", false),
        (with_byte(tcp(""), 12, 0xf0), "tcp.hlen_too_small", false),
        (tcp("02030501"), "tcp.opt_invalid_len", true),
        (tcp("63000000"), "tcp.opt_invalid_len", true),
        (tcp("04020402"), "tcp.opt_duplicate", true),
        (v4(17, &DATA[..4]), "udp.hlen_too_small", false),
        (with_byte(udp(80, DATA), 5, 100), "udp.pkt_too_small", false),
        (with_byte(udp(80, DATA), 5, 4), "udp.len_invalid", false),
        (v4(132, &DATA[..11]), "sctp.pkt_too_small", false),
        (v4(1, &[8, 0, 0, 0]), "icmpv4.pkt_too_small", false),
        (v4(47, &[0]), "gre.pkt_too_small", false),
        (v4(47, &hex("a001 880b")), "gre.version1_chksum", false),
        (v6(0, &hex("1109 0000")), "ipv6.trunc_exthdr", false),
        (icmp(40, DATA), "icmpv4.unknown_type", true),
        (icmp(3, DATA), "icmpv4.ipv4_unknown_ver", true),
        (icmp6(130, DATA), "icmpv6.mld_message_with_invalid_hl", true),
        (with_options("01010101 63040000"), "ipv4.opt_invalid", true),
        (with_options("01010101 94030000"), "ipv4.opt_invalid_len", true),
        (with_options("01010101 01010107"), "ipv4.opt_eol_required", true),
        (with_options("01010101 83030000"), "ipv4.opt_malformed", true),
        (with_options("94040000 94040000"), "ipv4.opt_duplicate", true),
        (extended(0, "1100 0104 00000000"), "ipv6.hopopts_only_padding", true),
        (extended(0, "1100 0109 00000000"), "ipv6.exthdr_invalid_optlen", true),
        (extended(60, "1100 6304 00000000"), "ipv6.dstopts_unknown_opt", true),
    ];
    cases.map(|(datagram, name, has_transport)| (datagram.ip(), name, has_transport)).into()
}

#[test]
fn reaches_the_innermost_packet() {
    for (index, (link, bytes, vlans)) in wrapped().into_iter().enumerate() {
        let mut packet =
            decode(link, &bytes).unwrap_or_else(|cause| panic!("case {index}: {cause:?}"));
        while packet.inner.is_some() {
            packet = decode_tunnel(&packet, &bytes)
                .unwrap_or_else(|cause| panic!("case {index}: {cause:?}"));
        }
        assert_eq!(
            (packet.destination_port, packet.payload.of(&bytes), packet.vlans),
            (80, DATA, vlans),
            "case {index}"
        );
        assert!(packet.has_valid_checksums(&bytes), "case {index}");
    }
}

#[test]
fn names_each_fault() {
    for (bytes, name, has_transport) in faulty() {
        let packet = raw(&bytes);
        assert_eq!(
            packet.anomalies.iter().collect::<Vec<_>>(),
            [Anomaly::from_name(name).unwrap()]
        );
        assert_eq!(
            (packet.transport != Transport::Other, packet.is_malformed()),
            (has_transport, !has_transport),
            "{name}"
        );
    }
}

#[test]
fn says_why_a_frame_gave_no_packet() {
    assert_eq!(decode(LinkType(147), DATA), Err(Undecoded::UnsupportedLinkType));
    let cases = [
        (ethernet(&[], 0x0806, DATA), Undecoded::NotIp),
        (vec![0; 13], Anomaly::EthernetPacketTooSmall.into()),
        (ethernet(&[], 0x0800, &udp6().ip()), Anomaly::Ipv4WrongIpVersion.into()),
        (
            Datagram { options: hex("07090000"), ..tcp("") }.frame(),
            Anomaly::Ipv4OptionInvalidLength.into(),
        ),
    ];
    for (frame, cause) in cases {
        assert_eq!(decode(LinkType::ETHERNET, &frame), Err(cause));
    }
}

#[test]
fn names_what_is_odd_below_ip() {
    let packet = udp(80, DATA).ip();
    let session = |rest: &str| format!("8864 1100 0001 0004 {rest}");
    for (header, rest, name) in [
        ("8100 0001 88cc".to_owned(), DATA, "vlan.unknown_type"),
        ("8926 00000000 88cc".to_owned(), DATA, "vntag.unknown_type"),
        (session("c021"), DATA, "ppp.unsup_proto"),
        (session("1234"), DATA, "ppp.wrong_type"),
        (session("0021"), b"E", "ppp.ip4_pkt_too_small"),
        (session("0057"), DATA, "ppp.ip6_pkt_too_small"),
        (session("002f"), b"E", "ppp.vju_pkt_too_small"),
        ("8863 1101 0000 0000".to_owned(), DATA, "pppoe.wrong_code"),
        ("8863 1109 0000 0008 0101 0009".to_owned(), DATA, "pppoe.malformed_tags"),
        ("8847 00063140".to_owned(), DATA, "mpls.unknown_payload_type"),
        ("8847 00001140".to_owned(), &packet, "mpls.bad_label_router_alert"),
        ("8847 00003140".to_owned(), &packet, "mpls.bad_label_implicit_null"),
        ("8847 00007140".to_owned(), &packet, "mpls.bad_label_reserved"),
        ("8926 00000000".repeat(14) + "0800", &packet, "too_many_layers"),
        ("86dd".to_owned(), &v6(4, b"E").ip(), "ipv6.ipv4_in_ipv6_too_small"),
        ("86dd".to_owned(), &v6(4, DATA).ip(), "ipv6.ipv4_in_ipv6_wrong_version"),
        ("86dd".to_owned(), &v6(41, DATA).ip(), "ipv6.ipv6_in_ipv6_too_small"),
        ("86dd".to_owned(), &v6(41, &packet).ip(), "ipv6.ipv6_in_ipv6_wrong_version"),
    ] {
        let found =
            match decode(LinkType::ETHERNET, &[&[0; 12], &after(&header, rest)[..]].concat()) {
                Ok(packet) => packet.anomalies.iter().next(),
                Err(undecoded) => undecoded.anomaly(),
            };
        assert_eq!(found.map(Anomaly::name), Some(name));
    }
}

#[test]
fn each_checksum_can_be_asked_for_alone() {
    let mut bytes = udp(80, DATA).ip();
    *bytes.last_mut().unwrap() ^= 1;
    let verdict = |layer| raw(&bytes).checksum_is_valid(layer, &bytes);
    assert_eq!(verdict(ChecksumLayer::Ipv4), Some(true));
    assert_eq!(verdict(ChecksumLayer::Udp(IpVersion::V4)), Some(false));
    assert_eq!(verdict(ChecksumLayer::Udp(IpVersion::V6)), None);
    assert_eq!(verdict(ChecksumLayer::Tcp(IpVersion::V4)), None);
}

#[test]
fn a_tunnel_port_alone_makes_no_tunnel() {
    for port in [2152, 3544, 4789, 6081] {
        assert_eq!(raw(&udp(port, &after("6000 0100 0001", &[0; 60])).ip()).inner, None);
    }
}

#[test]
fn payloads_start_where_rules_expect() {
    let cases: [(Datagram, &[u8]); 10] = [
        (icmp(8, DATA), DATA),
        (icmp(13, DATA), &DATA[12..]),
        (icmp6(128, DATA), DATA),
        (icmp6(135, DATA), &after("0001 0002", DATA)),
        (v4(132, DATA), &DATA[12..]),
        (v4(50, DATA), &DATA[8..]),
        (v4(2, DATA), b""),
        (v4(17, &after("0001 0002 000a 0000", DATA)), b"01"),
        (tcp("").fragments(40).remove(0), b""),
        (udp6().fragments(16).remove(1), b""),
    ];
    for (datagram, payload) in cases {
        assert_eq!(raw(&datagram.ip()).payload.of(&datagram.ip()), payload, "{datagram:?}");
    }
}

#[test]
fn a_packet_cut_short_keeps_the_bytes_that_are_there() {
    for (datagram, cut, missing) in [(tcp(""), 5, 5), (udp6(), 5, 5), (tcp("020405b4"), 34, 32)] {
        let whole = datagram.ip();
        let bytes = &whole[..whole.len() - cut];
        let packet = raw(bytes);
        assert_eq!(
            (packet.destination_port, packet.payload.of(bytes)),
            (80, &DATA[..32 - missing])
        );
        assert_eq!(usize::from(packet.missing), missing);
        assert!(
            packet.is_cut_short() && !packet.is_malformed() && packet.has_valid_checksums(bytes)
        );
    }
}

#[test]
fn an_offloaded_packet_is_as_long_as_its_frame() {
    for [source, destination] in [["10.0.0.1:1", "10.0.0.2:2"], ["[::1]:1", "[::2]:2"]] {
        let bytes = Datagram::tcp(source, destination, &TcpHeader::default(), &[7; 80_000]).ip();
        assert_eq!(raw(&bytes).payload.len(), 80_000);
        assert!(raw(&bytes).has_valid_checksums(&bytes));
    }
}

#[test]
fn reads_the_fields_of_rule_keywords() {
    let options = hex("01 070304");
    let bytes = &Datagram {
        type_of_service: 8,
        id: 77,
        dont_fragment: true,
        options,
        ..tcp("01 020405b4")
    }
    .ip();
    let packet = raw(bytes);
    assert_eq!(
        (packet.time_to_live(bytes), packet.type_of_service(bytes), packet.ip_id(bytes)),
        (64, Some(8), Some(77))
    );
    assert_eq!(
        (packet.fragment_bits(bytes), packet.tcp_maximum_segment(bytes)),
        (Some(2), Some(1460))
    );
    assert_eq!(
        [None, Some(1), Some(7), Some(131)].map(|kind| packet.has_ip_option(bytes, kind)),
        [true, true, true, false]
    );

    let bytes = &udp6().ip();
    let packet = raw(bytes);
    assert_eq!(
        (packet.time_to_live(bytes), packet.ip_id(bytes), packet.fragment_offset(bytes)),
        (64, None, None)
    );
    for (datagram, offset) in [(tcp(""), 2), (udp6(), 16)] {
        let bytes = &datagram.fragment_at(16, DATA, true).ip();
        assert_eq!(raw(bytes).fragment_offset(bytes), Some(offset));
    }

    let (query, too_big) = ((Some(1), Some(2), None), (None, None, Some(65_538)));
    for (datagram, fields) in [
        (icmp(8, DATA), query),
        (icmp6(129, DATA), query),
        (icmp6(2, DATA), too_big),
        (icmp(2, DATA), (None, None, None)),
    ] {
        let (bytes, packet) = (&datagram.ip(), raw(&datagram.ip()));
        assert_eq!(
            (packet.icmp_id(bytes), packet.icmp_sequence(bytes), packet.icmpv6_mtu(bytes)),
            fields
        );
    }
}

#[test]
fn an_icmp_error_quotes_its_packet() {
    for (error, protocol) in [
        (icmp(3, &tcp("").ip()[..28]), 6),
        (icmp(11, &udp(80, DATA).ip()[..28]), 17),
        (icmp6(1, &udp6().ip()), 17),
    ] {
        let quoted = raw(&error.ip()).quoted(&error.ip()).unwrap();
        assert_eq!(
            (quoted.protocol, quoted.source_port, quoted.destination_port),
            (protocol, 1111, 80)
        );
    }
    let echo = icmp(8, &tcp("").ip()).ip();
    assert_eq!(raw(&echo).quoted(&echo), None);
}

#[test]
fn checksums_notice_any_changed_byte() {
    for length in 0..9 {
        for (datagram, from) in [
            (tcp(""), 12),
            (udp(80, &DATA[..length]), 28),
            (icmp(8, &DATA[..length]), 12),
            (icmp6(128, &DATA[..length]), 8),
        ] {
            let mut bytes = datagram.ip();
            assert!(raw(&bytes).has_valid_checksums(&bytes));
            for at in from..bytes.len() {
                bytes[at] ^= 1;
                assert!(!raw(&bytes).has_valid_checksums(&bytes), "byte {at} of {datagram:?}");
                bytes[at] ^= 1;
            }
        }
    }
}

#[test]
fn checksums_cover_the_end_of_a_source_route() {
    let by_way_of =
        |hop: &str, datagram| Datagram { destination: hop.parse().unwrap(), ..datagram };
    let routing = format!("1102 0401 00000000 {}02", "00".repeat(15));
    for datagram in [
        by_way_of("10.9.9.9", Datagram { options: hex("830704 0a000002"), ..tcp("") }),
        by_way_of("::9", v6(43, &after(&routing, &udp6().payload))),
    ] {
        assert!(raw(&datagram.ip()).has_valid_checksums(&datagram.ip()));
    }
}

/// Asks a packet everything, and follows it into whatever it holds.
fn examine(packet: Packet, bytes: &[u8], defragmenter: &mut Defragmenter) {
    let Packet { network_header, transport_header, payload, .. } = packet;
    let bounds = [
        network_header.start,
        network_header.end,
        transport_header.start,
        transport_header.end,
        payload.end,
    ];
    assert!(bounds.is_sorted() && (network_header.end..=payload.end).contains(&payload.start));
    assert!(payload.end as usize <= bytes.len());
    std::hint::black_box((
        (
            packet.time_to_live(bytes),
            packet.type_of_service(bytes),
            packet.ip_id(bytes),
            packet.fragment_bits(bytes),
        ),
        (
            packet.fragment_offset(bytes),
            packet.has_ip_option(bytes, Some(7)),
            packet.tcp_maximum_segment(bytes),
        ),
        (
            packet.icmp_id(bytes),
            packet.icmp_sequence(bytes),
            packet.icmpv6_mtu(bytes),
            packet.has_valid_checksums(bytes),
        ),
    ));
    for inner in [decode_tunnel(&packet, bytes).ok(), packet.quoted(bytes)].into_iter().flatten() {
        assert!(
            inner.network_header.start >= network_header.end && inner.payload.end <= payload.end
        );
        examine(inner, bytes, defragmenter);
    }
    let mut datagram = Vec::new();
    if defragmenter.add(Timestamp::default(), &packet, bytes, &mut datagram) {
        examine(decode_datagram(&packet, &datagram).unwrap(), &datagram, defragmenter);
    }
}

#[test]
fn no_damage_panics() {
    let mut seeds: Vec<_> = wrapped().into_iter().map(|(link, frame, _)| (link, frame)).collect();
    seeds.extend(faulty().into_iter().map(|(bytes, ..)| (LinkType::RAW, bytes)));
    let more = [
        vec![icmp(3, &tcp("").ip()), icmp6(1, &udp6().ip())],
        tcp("").fragments(24),
        udp6().fragments(16),
    ];
    seeds.extend(more.concat().iter().map(|datagram| (LinkType::RAW, datagram.ip())));

    let defragmenter = std::cell::RefCell::new(Defragmenter::new(DefragConfig::default()));
    let config = ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(2000)
    };
    let edits = prop::collection::vec((0..100usize, prop_oneof![any::<u8>(), 0..9u8]), 0..6);
    proptest!(config, |((link, mut bytes) in prop::sample::select(seeds), edits in edits)| {
        for (at, byte) in edits {
            let at = at % bytes.len();
            bytes[at] = byte;
        }
        for length in 0..=bytes.len() {
            let decoded = decode(link, &bytes[..length]).ok();
            prop_assert!(decode_common(link, &bytes[..length]).is_none_or(|packet| Some(packet) == decoded));
            if let Some(packet) = decoded {
                examine(packet, &bytes[..length], &mut defragmenter.borrow_mut());
            }
        }
    });
}
