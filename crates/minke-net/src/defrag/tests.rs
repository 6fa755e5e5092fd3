use minke_capture::LinkType;
use minke_craft::Datagram as Crafted;
use proptest::prelude::*;

use super::*;
use crate::{OverlapPolicy, Transport, decode, decode_datagram};

const V4: [&str; 2] = ["10.0.0.1", "10.0.0.2"];
const V6: [&str; 2] = ["2001:db8::1", "2001:db8::2"];

fn datagram([source, destination]: [&str; 2], payload: &[u8]) -> Crafted {
    Crafted::new(source, destination, 253, payload)
}

fn add_frame(defragmenter: &mut Defragmenter, second: u64, frame: &[u8]) -> Option<Vec<u8>> {
    let packet = decode(LinkType::ETHERNET, frame).unwrap();
    let mut out = b"kept".to_vec();
    let is_whole =
        defragmenter.add(Timestamp::default().plus_seconds(second), &packet, frame, &mut out);
    let appended = out.strip_prefix(b"kept").unwrap();
    assert_eq!(is_whole, !appended.is_empty());
    is_whole.then(|| appended.to_vec())
}

fn add(defragmenter: &mut Defragmenter, second: u64, fragment: &Crafted) -> Option<Vec<u8>> {
    add_frame(defragmenter, second, &fragment.frame())
}

#[test]
fn restores_the_original_in_either_order() {
    for endpoints in [["10.0.0.1:1", "10.0.0.2:2"], ["[::1]:1", "[::2]:2"]] {
        let payload: Vec<u8> = (0..65_507).map(|index| (index % 251) as u8).collect();
        let whole =
            Crafted { vlans: vec![7], ..Crafted::udp(endpoints[0], endpoints[1], &payload) };
        let mut fragments = whole.fragments(1480);
        let mut defragmenter = Defragmenter::new(DefragConfig::default());
        for _ in 0..2 {
            let results: Vec<_> = fragments
                .iter()
                .filter_map(|fragment| add(&mut defragmenter, 0, fragment))
                .collect();
            assert_eq!(results, [whole.ip()]);
            let fragment = decode(LinkType::ETHERNET, &fragments[0].frame()).unwrap();
            let packet = decode_datagram(&fragment, &results[0]).unwrap();
            assert_eq!((packet.transport, packet.vlans), (Transport::Udp, [7, 0, 0]));
            assert!(packet.has_valid_checksums(&results[0]));
            fragments.reverse();
        }
        assert_eq!((defragmenter.counters().datagrams, defragmenter.memory()), (2, 0));
    }
}

#[test]
fn keeps_the_extension_headers_before_the_fragment_header() {
    let with_options = |next: u8, rest: &[u8]| {
        Crafted::new(V6[0], V6[1], 0, &[&[next, 0, 5, 2, 0, 0, 1, 0], rest].concat())
    };
    let mut defragmenter = Defragmenter::new(DefragConfig::default());
    let mut result = None;
    for fragment in datagram(V6, b"0123456789").fragments(8) {
        result = add(&mut defragmenter, 0, &with_options(44, &fragment.ip()[40..]));
    }
    assert_eq!(result, Some(with_options(253, b"0123456789").ip()));
}

/// The expected texts are what Suricata 7.0.10 gave with its shipped settings; a letter is eight bytes.
#[test]
fn settles_overlaps_as_suricata_does() {
    let cases = [
        (1..3, ".BAA..", ".BBA.."),
        (1..4, ".BAA..", ".BBB.."),
        (1..5, ".BBBB.", ".BBBB."),
        (2..3, "..AA..", "..AA.."),
        (2..4, "..AA..", "..AA.."),
        (2..5, "..AAB.", "..AAB."),
        (3..4, "..AA..", "..AA.."),
        (3..5, "..AAB.", "..AAB."),
    ];
    for (later, v4, v6) in cases {
        for (addresses, expected) in [(V4, v4), (V6, v6)] {
            let whole = datagram(addresses, &[b'.'; 48]);
            let mut defragmenter = Defragmenter::new(DefragConfig::default());
            add(&mut defragmenter, 0, &whole.fragment_at(16, &[b'A'; 16], true));
            add(
                &mut defragmenter,
                0,
                &whole.fragment_at(later.start * 8, &vec![b'B'; later.len() * 8], true),
            );
            assert!(
                defragmenter
                    .last_anomaly()
                    .is_some_and(|anomaly| anomaly.name().ends_with("frag_overlap"))
            );
            let result = whole
                .fragments(8)
                .iter()
                .find_map(|filler| add(&mut defragmenter, 0, filler))
                .unwrap();
            let letters: String = result[result.len() - 48..]
                .iter()
                .step_by(8)
                .map(|&byte| char::from(byte))
                .collect();
            assert_eq!(letters, expected, "{later:?} from {}", addresses[0]);
        }
    }
}

#[test]
fn keeps_datagrams_apart() {
    let [first, last] = datagram(V4, &[0; 16]).fragments(8).try_into().unwrap();
    let tagged = Crafted { vlans: vec![1], ..last.clone() };
    let mut defragmenter = Defragmenter::new(DefragConfig::default());
    add(&mut defragmenter, 0, &first);
    for stranger in
        [&Crafted { id: 2, ..last.clone() }, &Crafted { protocol: 6, ..last.clone() }, &tagged]
    {
        assert_eq!(add(&mut defragmenter, 0, stranger), None);
    }
    assert!(add(&mut defragmenter, 0, &last).is_some());

    let mut defragmenter =
        Defragmenter::new(DefragConfig { use_vlans: false, ..DefragConfig::default() });
    add(&mut defragmenter, 0, &first);
    assert!(add(&mut defragmenter, 0, &tagged).is_some());
}

#[test]
fn times_out_from_the_latest_fragment() {
    let fragments = datagram(V4, &[0; 24]).fragments(8);
    for (seconds, timed_out) in [([0, 60, 120], 0), ([0, 60, 121], 2), ([500, 3, 4], 0)] {
        let mut defragmenter = Defragmenter::new(DefragConfig::default());
        let result = fragments
            .iter()
            .zip(seconds)
            .find_map(|(fragment, second)| add(&mut defragmenter, second, fragment));
        assert_eq!(
            (result.is_some(), defragmenter.counters().timed_out),
            (timed_out == 0, timed_out)
        );
    }
}

#[test]
fn a_flood_stays_within_each_cap_and_new_datagrams_still_complete() {
    let default = DefragConfig::default();
    for config in [
        DefragConfig { memory_cap: 20_000, ..default },
        DefragConfig { max_datagrams: 50, ..default },
        DefragConfig { max_fragments: 50, ..default },
    ] {
        let mut defragmenter = Defragmenter::new(config);
        for id in 2..1002 {
            add(
                &mut defragmenter,
                0,
                &Crafted { id, ..datagram(V4, &[]) }.fragment_at(65_000, &[0; 8], true),
            );
            assert!(defragmenter.memory() <= config.memory_cap.min(45_000));
        }
        assert!(
            datagram(V4, &[0; 16]).fragments(8).iter().any(|fragment| add(
                &mut defragmenter,
                0,
                fragment
            )
            .is_some())
        );
        defragmenter.finish();
        let counters = defragmenter.counters();
        assert!(counters.evicted > 900 && counters.unfinished > 0, "{counters:?}");
        assert_eq!(counters.never_completed(), 1000);
    }
}

#[test]
fn one_datagram_that_is_sent_again_and_again_pushes_out_no_other() {
    let mut policies = HostPolicies::default();
    let linux = OverlapPolicy::NAMED.iter().find(|(name, _)| *name == "linux").unwrap().1;
    policies.set(V4[1].parse().unwrap(), 32, linux);
    let config = DefragConfig { memory_cap: 1 << 20, max_fragments: 50, ..DefragConfig::default() };
    let mut defragmenter = Defragmenter::new(config).with_policies(policies);
    let [first, last] = datagram(V4, &[0; 16]).fragments(8).try_into().unwrap();
    add(&mut defragmenter, 0, &first);
    let repeated = |byte| Crafted { id: 2, ..datagram(V4, &[byte; 16_000]) };
    for byte in 0..=255 {
        add(&mut defragmenter, 0, &repeated(byte).fragments(8000)[0]);
    }
    assert_eq!(
        add(&mut defragmenter, 0, &repeated(255).fragments(8000)[1]),
        Some(repeated(255).ip())
    );
    assert!(add(&mut defragmenter, 0, &last).is_some());
}

#[test]
fn refuses_fragments_that_fit_no_datagram() {
    let mut defragmenter = Defragmenter::new(DefragConfig::default());
    add(&mut defragmenter, 0, &datagram(V4, &[]).fragment_at(65_528, &[0; 100], false));
    assert_eq!(defragmenter.last_anomaly(), Some(Anomaly::Ipv4FragmentPacketTooLarge));
    add(&mut defragmenter, 0, &datagram(V6, &[]).fragment_at(65_528, &[0; 8], false));
    assert_eq!(defragmenter.last_anomaly(), Some(Anomaly::Ipv6FragmentPacketTooLarge));
    add(&mut defragmenter, 0, &datagram(V4, &[]).fragment_at(8, &[], false));
    add_frame(
        &mut defragmenter,
        0,
        &datagram(V4, &[]).fragment_at(8, &[0; 80], false).frame()[..60],
    );
    assert_eq!((defragmenter.counters().invalid, defragmenter.memory()), (4, 0));

    // Each fits alone, but not the first one's options with the last one's data.
    let [first, last] = datagram(V4, &[0; 65_515]).fragments(40_000).try_into().unwrap();
    add(&mut defragmenter, 0, &Crafted { options: vec![1; 4], ..first });
    assert_eq!(add(&mut defragmenter, 0, &last), None);
    assert_eq!(defragmenter.counters().invalid, 6);
}

/// The slow twin: each byte remembers its value and the bounds of the fragment that it came from.
#[derive(Default)]
struct ByteByByte {
    bytes: BTreeMap<usize, (u8, usize, usize)>,
    last: Option<(usize, usize)>,
}

impl ByteByByte {
    fn add(
        &mut self,
        start: usize,
        data: &[u8],
        more: bool,
        policy: OverlapPolicy,
    ) -> Option<Vec<u8>> {
        let end = start + data.len();
        for (position, &byte) in (start..).zip(data) {
            let wins = self.bytes.get(&position).is_none_or(|&(_, old_start, old_end)| {
                policy.fragments.prefers(&(start..end), &(old_start..old_end))
            });
            if wins {
                self.bytes.insert(position, (byte, start, end));
            }
        }
        if !more && self.last.is_none_or(|(last_start, _)| start < last_start) {
            self.last = Some((start, end));
        }
        let (last_start, last_end) = self.last?;
        let length = self
            .bytes
            .values()
            .filter(|owner| owner.1 < last_start)
            .map(|owner| owner.2)
            .fold(last_end, usize::max);
        let whole = (0..length)
            .map(|position| Some(self.bytes.get(&position)?.0))
            .collect::<Option<_>>()?;
        *self = Self::default();
        Some(whole)
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn agrees_with_its_slow_twin(
        fragments in prop::collection::vec((0..2usize, 0..8usize, prop::collection::vec(any::<u8>(), 1..40), prop::bool::weighted(0.8)), 1..60),
        named in prop::array::uniform2(prop::sample::select(OverlapPolicy::NAMED)),
    ) {
        let (mut policies, kinds) = (HostPolicies::default(), [(V4, named[0].1), (V6, named[1].1)]);
        kinds.iter().for_each(|&([_, receiver], policy)| policies.set(receiver.parse().unwrap(), 24, policy));
        let mut defragmenter = Defragmenter::new(DefragConfig::default()).with_policies(policies);
        let mut twins = kinds.map(|kind| (kind, ByteByByte::default()));
        for (version, block, data, more) in fragments {
            let ((addresses, policy), twin) = &mut twins[version];
            let more = more || block == 0;
            let expected = twin.add(block * 8, &data, more, *policy).map(|whole| datagram(*addresses, &whole).ip());
            prop_assert_eq!(add(&mut defragmenter, 0, &datagram(*addresses, &[]).fragment_at(block * 8, &data, more)), expected);
        }
        defragmenter.finish();
        let counters = defragmenter.counters();
        prop_assert_eq!(counters.fragments, counters.reassembled + counters.never_completed());
        prop_assert_eq!(defragmenter.memory(), 0);
    }
}
