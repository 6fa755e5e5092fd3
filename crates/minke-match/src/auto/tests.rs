//! What the public interface cannot force: each vector width, and each place for a hand-over.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::output::Found;
use super::*;

type Literal = (Vec<u8>, bool);

fn patterns(literals: &[Literal]) -> Vec<Pattern<'_>> {
    literals.iter().map(|(bytes, caseless)| Pattern::new(bytes).caseless(*caseless)).collect()
}

fn naive(literals: &[Literal], haystack: &[u8]) -> Vec<(u32, usize)> {
    let mut found = Vec::new();
    for (index, (bytes, caseless)) in (0..).zip(literals) {
        for (start, window) in haystack.windows(bytes.len()).enumerate() {
            if window == bytes || *caseless && window.eq_ignore_ascii_case(bytes) {
                found.push((index, start));
            }
        }
    }
    found
}

/// Gives a block to the filters for each `None` of `turns`, and the automaton a credit for each `Some`.
fn search_in_turns(
    simd: impl Simd,
    auto: &Auto,
    haystack: &[u8],
    turns: &[Option<usize>],
) -> Vec<(u32, usize)> {
    let mut all = Vec::new();
    let mut sink = |origin: usize, found: &[Found]| {
        all.extend(
            found.iter().map(|it| (it.pattern, origin.wrapping_add_signed(it.start as isize))),
        );
        Ok(())
    };
    let mut found = StackList::new();
    let mut output = Output::new(&mut found, &mut sink);
    let (mut start, mut turns) = (0, turns.iter().cycle());
    while start < haystack.len() {
        if let Some(&Some(credit)) = turns.next() {
            let fallback = auto.fallback.as_ref().unwrap();
            start =
                fallback.search(haystack, start, credit, &auto.literals, &mut output).ok().unwrap();
        } else {
            let mut passed = Passed::new();
            auto.first_round(simd, &haystack[start..], &mut passed);
            output.origin = start;
            auto.examine(Block { haystack, start }, &passed, &mut output).ok().unwrap();
            start += BLOCK;
        }
    }
    all.sort_unstable();
    all
}

/// Stretches of a few bytes, so that there are runs, and pairs that differ only in the case bit.
fn stretches(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<u8>> {
    let length = prop_oneof![8 => 1..3_usize, 4 => 3..12_usize, 1 => 90..280_usize];
    vec((select(&b"aAb\0 "[..]), length), count)
        .prop_map(|runs| runs.into_iter().flat_map(|(byte, length)| vec![byte; length]).collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_width_and_any_hand_over_finds_each_match_once(
        literals in vec((stretches(1..4), any::<bool>()), 1..30),
        pieces in vec((any::<Index>(), stretches(0..3)), 0..90),
        turns in vec(proptest::option::of(1..2000_usize), 1..6),
    ) {
        let haystack: Vec<u8> =
            pieces.iter().flat_map(|(which, gap)| [&which.get(&literals).0[..], gap].concat()).collect();
        let (patterns, expected) = (patterns(&literals), naive(&literals, &haystack));
        for auto in [Auto::for_any(&patterns, Cpu::Portable), Auto::for_few(Few::new(&patterns), &patterns, Cpu::Portable)] {
            prop_assert_eq!(&search_in_turns(Emulated::<4>, &auto, &haystack, &turns), &expected);
            prop_assert_eq!(&search_in_turns(Emulated::<8>, &auto, &haystack, &[Some(1)]), &expected);
            prop_assert_eq!(&search_in_turns(Emulated::<16>, &auto, &haystack, &[None]), &expected);
        }
    }
}

#[test]
fn samples_in_a_run_do_not_pass_the_sieve() {
    let literals = [&b"\x01\0\0\0\0\0\0\0\0"[..], b"\0\0\0\0\0\0\0\0\n", b"\n\0\0\0", b"\0\0\0\0"];
    let auto = Auto::new(&literals.map(Pattern::new), Cpu::Portable);
    assert_eq!(auto.count_candidates(&[0; 1000]), 1, "only the start of the run");
}

#[test]
fn the_automaton_is_tried_less_often_when_it_does_not_help() {
    let blocks_until_overdrawn = |account: &mut Account| {
        (1..).find(|_| {
            account.charge_block(3 * BLOCK, 0);
            account.overdraft(0).is_some()
        })
    };
    let mut account = Account::new();
    let waits = [BLOCK, BLOCK, BLOCK, 100 * BLOCK, 0].map(|automaton_bytes| {
        let wait = blocks_until_overdrawn(&mut account).unwrap();
        account.settle(automaton_bytes);
        wait
    });
    assert_eq!(waits, [2, 3, 5, 9, 5]);
}

#[test]
fn ruinous_input_goes_to_the_automaton_however_patient_the_account_is() {
    let mut account = Account::new();
    (0..20).for_each(|_| account.settle(0));
    account.charge_block(100 * BLOCK, 0);
    assert!(account.overdraft(0).is_some_and(|credit| credit > 75 * BLOCK));
}

#[test]
fn only_small_sets_with_rare_bytes_do_without_the_sieve() {
    let is_few = |literals: &[&[u8]]| {
        Few::if_suitable(&literals.iter().map(|bytes| Pattern::new(bytes)).collect::<Vec<_>>())
            .is_some()
    };
    assert!(is_few(&[b"xmrig", b"\x7fELF", b"${jndi:"]));
    assert!(!is_few(&[b"xmrig", b"e"]));
    assert!(!is_few(&[b"xmrig", b"\0\0\0\0"]));
    assert!(!is_few(&[&b"xmrig"[..]; 100]));
}

#[test]
fn several_banks_of_nibbles_lose_no_pair() {
    let literals: Vec<Literal> = (0..80_u8)
        .map(|nth| (vec![nth.wrapping_mul(37), 0x80 | nth.wrapping_mul(11)], false))
        .collect();
    let auto = Auto::for_any(&patterns(&literals), Cpu::Portable);
    assert!(matches!(auto.tiny.as_ref().unwrap().filter, tiny_filter::TinyFilter::Nibbles(_)));
    let every_pair: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        search_in_turns(Emulated::<16>, &auto, &every_pair, &[None]),
        naive(&literals, &every_pair)
    );
}

#[test]
fn text_is_found_in_binary_input_of_any_density() {
    let config = ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let text = ("[a-cB/0]{4,11}".prop_map(String::into_bytes), any::<bool>());
    let pieces = (1..200_usize).prop_flat_map(|most| {
        vec((any::<Index>(), any::<bool>(), vec(any::<u8>(), 0..most)), 0..60)
    });
    proptest!(config, |(literals in vec(text, 1..30), pieces in pieces)| {
        let cased = |bytes: &[u8], is_upper| if is_upper { bytes.to_ascii_uppercase() } else { bytes.to_vec() };
        let haystack = Vec::from_iter(pieces.into_iter().flat_map(|(which, is_upper, gap)| [gap, cased(&which.get(&literals).0, is_upper)].concat()));
        let auto = Auto::for_any(&patterns(&literals), Cpu::Portable);
        prop_assert_eq!(search_in_turns(Emulated::<16>, &auto, &haystack, &[None]), naive(&literals, &haystack));
    });
}
