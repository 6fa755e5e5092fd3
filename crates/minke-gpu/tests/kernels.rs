//! The real kernels beside the CPU's matchers. They need an OpenCL device, so they run only with `--ignored`.

use minke_gpu::{
    Device, DeviceError, FilterMemory, Found, Kernel, Lane, Literal, Search, Session, Transfer,
    Tuning, devices,
};
use minke_match::{Matcher, Pattern};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use regex_automata::{Anchored, Input, meta};

type Set = Vec<(Vec<u8>, bool)>;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn open(tuning: Tuning) -> Device {
    Device::open(&devices().unwrap()[0], &tuning, None).unwrap()
}

/// Every value of every setting, for a kernel.
fn tunings(kernel: Kernel) -> [Tuning; 3] {
    let usual = Tuning { kernel, ..Tuning::default() };
    [
        usual,
        Tuning {
            item_bytes: 1,
            vector_loads: false,
            filter_memory: FilterMemory::Local,
            filter_bits: 10,
            group_size: 8,
            ..usual
        },
        Tuning {
            item_bytes: 21,
            transfer: Some(Transfer::Copied),
            filter_memory: FilterMemory::Image,
            filter_bits: 14,
            ..usual
        },
    ]
}

/// Few bytes, so that literals overlap. `@` and a backtick differ as a letter's cases do.
fn text(lengths: std::ops::Range<usize>) -> impl Strategy<Value = Vec<u8>> {
    vec(prop::sample::select(&b"aaaAAb@`\0\xff"[..]), lengths)
}

/// Each search names a set and a buffer.
fn compare(device: &Device, sets: &[Set], searches: &[(usize, &[u8])]) -> u64 {
    let session = Session::new(device).unwrap();
    let add = |set: &Set| {
        session
            .add_literals(&Vec::from_iter(
                set.iter().map(|(bytes, caseless)| Literal { bytes, caseless: *caseless }),
            ))
            .unwrap()
    };
    let build = |set: &Set| {
        Matcher::new(set.iter().map(|(bytes, caseless)| Pattern::new(bytes).caseless(*caseless)))
            .unwrap()
    };
    let (tables, matchers) =
        (Vec::from_iter(sets.iter().map(add)), Vec::from_iter(sets.iter().map(build)));
    let (mut lane, mut found, mut expected) =
        (Lane::new(&session).unwrap(), Vec::new(), Vec::new());
    lane.find(
        &Vec::from_iter(searches.iter().map(|&(set, bytes)| Search { table: tables[set], bytes })),
        &mut found,
    )
    .unwrap();
    for (&(set, bytes), search) in searches.iter().zip(0..) {
        matchers[set].for_each(bytes, |hit| {
            expected.push(Found { search, literal: hit.pattern() as u32, end: hit.end() as u32 })
        });
    }
    found.sort();
    expected.sort();
    assert!(found == expected, "{} found for {}", found.len(), expected.len());
    lane.times.overflows
}

#[test]
#[ignore = "needs OpenCL"]
fn every_kernel_and_setting_finds_what_the_cpu_does_in_mixed_batches() {
    for tuning in Kernel::NAMED.into_iter().flat_map(|(_, kernel)| tunings(kernel)) {
        let device = open(tuning);
        let sets = vec(vec((prop_oneof![text(1..6), text(4..11)], any::<bool>()), 1..12), 3);
        proptest!(seeded(60), |(sets in sets, buffers in vec((text(0..200), vec(0..3_usize, 1..3)), 0..8))| {
            let planted = Vec::from_iter(sets.iter().flatten().flat_map(|(bytes, _)| bytes.clone()));
            let searches = buffers.iter().flat_map(|(bytes, sets)| sets.iter().map(|&set| (set, &bytes[..])));
            compare(&device, &sets, &Vec::from_iter(searches.chain((0..3).map(|set| (set, &planted[..])))));
        });
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn long_literals_wide_states_and_overflowing_lists_lose_nothing() {
    let long = Vec::from_iter((0..70_000_u32).map(|nth| (nth.wrapping_mul(nth) >> 7) as u8));
    let (haystack, flood) = ([&long[..60_000], &long, b"x"].concat(), vec![b'a'; 50_000]);
    for (_, kernel) in Kernel::NAMED {
        let sets = [
            vec![(long.clone(), false), (long[9..].to_vec(), true)],
            vec![(b"a".to_vec(), false), (b"AA".to_vec(), true)],
        ];
        assert_eq!(compare(&open(tunings(kernel)[0]), &sets, &[(0, &haystack), (1, &flood)]), 1);
    }
}

#[test]
#[ignore = "needs OpenCL"]
fn regexes_match_as_on_the_cpu_unless_they_explode() {
    let device = open(Tuning::default());
    let session = Session::new(&device).unwrap();
    let parse = |pattern: &str| {
        regex_syntax::ParserBuilder::new()
            .unicode(false)
            .utf8(false)
            .build()
            .parse(pattern)
            .unwrap()
    };
    assert_eq!(
        session.add_regex(&parse("a[ab]{14}$"), false),
        Err(DeviceError::TooLarge("a regex is"))
    );
    let atoms = prop::sample::select(
        &[
            "a", "(?i:a)", "b", ".", "[^a]", r"\xff", "^", "$", r"\b", "(a|b@)", "a*", "(ab)+",
            "b?", ".{2,4}", "|",
        ][..],
    );
    let lane = std::cell::RefCell::new(Lane::new(&session).unwrap());
    proptest!(seeded(100), |(regexes in vec((vec(atoms, 0..6), any::<bool>()), 1..4), buffers in vec(text(0..12), 1..20))| {
        let (mut searches, mut expected) = (Vec::new(), Vec::new());
        for (atoms, is_anchored) in regexes {
            let (regex, anchoring) = (parse(&atoms.concat()), if is_anchored { Anchored::Yes } else { Anchored::No });
            let twin = meta::Builder::new().configure(meta::Config::new().utf8_empty(false)).build_from_hir(&regex).unwrap();
            let table = session.add_regex(&regex, is_anchored).unwrap();
            searches.extend(buffers.iter().map(|bytes| Search { table, bytes }));
            expected.extend(buffers.iter().map(|bytes| twin.is_match(Input::new(bytes).anchored(anchoring))));
        }
        prop_assert_eq!(lane.borrow_mut().are_matches(&searches).unwrap(), expected);
    });
}
