//! Whatever trigger a rule gets, it must fire exactly when its plain meaning says.

use minke_craft::Datagram;
use minke_engine::Settings;
use proptest::prelude::*;

use crate::run::*;

#[derive(Clone, Debug)]
struct Spec {
    bytes: Vec<u8>,
    caseless: bool,
    /// The offset, and the slack beyond the content's length.
    place: Option<(usize, usize)>,
    at_end: bool,
    size: Option<usize>,
    port: Option<u16>,
}

impl Spec {
    fn text(&self) -> String {
        let port = self.port.map_or("any".to_owned(), |port| port.to_string());
        let hex: String = self.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        let options = [
            self.caseless.then(|| "nocase;".to_owned()),
            self.place.map(|(offset, slack)| {
                format!("offset:{offset}; depth:{};", self.bytes.len() + slack)
            }),
            self.at_end.then(|| "endswith;".to_owned()),
            self.size.map(|size| format!("dsize:{size};")),
        ];
        format!(
            "alert udp any any -> any {port} (content:\"|{hex}|\"; {}",
            options.into_iter().flatten().collect::<String>()
        )
    }

    fn matches(&self, port: u16, payload: &[u8]) -> bool {
        let is_here = |(start, window): (usize, &[u8])| {
            (window == self.bytes || (self.caseless && window.eq_ignore_ascii_case(&self.bytes)))
                && self
                    .place
                    .is_none_or(|(offset, slack)| (offset..=offset + slack).contains(&start))
                && (!self.at_end || start + window.len() == payload.len())
        };
        self.port.is_none_or(|wanted| wanted == port)
            && self.size.is_none_or(|size| size == payload.len())
            && payload.windows(self.bytes.len()).enumerate().any(is_here)
    }
}

fn bytes(length: std::ops::Range<usize>) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(prop::sample::select(b"qqqQ\xe7\xe7\0".to_vec()), length)
}

fn specs() -> impl Strategy<Value = Spec> {
    use prop::option::weighted;
    let place = weighted(0.5, (0..18_usize, 0..16_usize));
    (
        bytes(1..12),
        any::<bool>(),
        place,
        any::<bool>(),
        weighted(0.2, 14..20_usize),
        weighted(0.4, 7000..7003_u16),
    )
        .prop_map(|(bytes, caseless, place, at_end, size, port)| Spec {
            bytes,
            caseless,
            at_end: at_end && place.is_none(),
            place: place.filter(|_| size.is_none()),
            size,
            port,
        })
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn triggers_lose_no_match(
        specs in prop::collection::vec(specs(), 40),
        packets in prop::collection::vec((7000..7004_u16, bytes(1..40)), 40),
    ) {
        let rules = database(&specs.iter().map(Spec::text).collect::<Vec<_>>(), "");
        let frames = packets.iter().map(|(port, payload)| Datagram::udp(CLIENT, format!("192.0.2.1:{port}"), payload).frame());
        let expected = specs.iter().zip(1..).flat_map(|(spec, sid)| {
            packets.iter().filter(|(port, payload)| spec.matches(*port, payload)).map(move |_| sid)
        });
        prop_assert_eq!(run(&rules, pcap(frames), &Settings::default(), 256).sids(), expected.collect::<Vec<u64>>());
    }

    #[test]
    fn the_address_index_loses_no_rule(
        ranges in prop::collection::vec((0..1200_u32, 0..600_u32), 20),
        hosts in prop::collection::btree_set(0..1800_u32, 30),
    ) {
        let address = |offset: u32| std::net::Ipv4Addr::from_bits(0xc612_fe00 + offset);
        let rule = |&(first, length): &(u32, u32)| format!("alert ip any any -> {}-{} any (", address(first), address(first + length));
        let rules = database(&ranges.iter().map(rule).collect::<Vec<_>>(), "");
        let frames = hosts.iter().map(|&host| Datagram::udp(CLIENT, format!("{}:9", address(host)), b"").frame());
        let expected = ranges.iter().zip(1..).flat_map(|(&(first, length), sid)| hosts.range(first..=first + length).map(move |_| sid));
        prop_assert_eq!(run(&rules, pcap(frames), &Settings::default(), 256).sids(), expected.collect::<Vec<u64>>());
    }
}
