//! The kernels, at every width, against the filters asked one position at a time.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::filters::Filters;
use super::kernel::{BLOCK, Candidates, FilterBlock};
use crate::vector::{Cpu, Emulated, Kernel};
use crate::{InstructionSet, Pattern};

/// The short candidates, then the long ones.
type Found = (Vec<usize>, Vec<usize>);

fn one_by_one(filters: &Filters, input: &[u8], positions: usize) -> Found {
    let test = |start: usize| {
        let window = std::array::from_fn(|i| input.get(start + i).copied().unwrap_or(0));
        filters.test(u32::from_le_bytes(window))
    };
    (
        (0..positions).filter(|&start| test(start).short != 0).collect(),
        (0..positions).filter(|&start| test(start).long != 0).collect(),
    )
}

fn by_kernel(
    filters: &Filters,
    input: &[u8],
    positions: usize,
    run: impl Fn(FilterBlock),
) -> Found {
    let mut candidates = Candidates::default();
    run(FilterBlock { filters, input, positions, candidates: &mut candidates });
    let mut found = Found::default();
    candidates.short.drain(|start| found.0.push(start));
    candidates.long.drain(|start| found.1.push(start));
    found
}

fn assert_kernels_agree(filters: &Filters, input: &[u8], positions: usize) {
    let expected = one_by_one(filters, input, positions);
    let check = |name: &str, run: &dyn Fn(FilterBlock)| {
        let found = by_kernel(filters, input, positions, run);
        assert_eq!(found, expected, "{name}, {positions} positions of {}", input.len());
    };
    check("4 lanes", &|kernel| kernel.run_vector(Emulated::<4>));
    check("16 lanes", &|kernel| kernel.run_vector(Emulated::<16>));
    for cpu in InstructionSet::ALL.iter().copied().filter_map(Cpu::check) {
        check(&cpu.instruction_set().to_string(), &|kernel| cpu.run(kernel));
    }
}

#[test]
fn kernels_agree_at_every_length() {
    let filters = Filters::new(&[b"a".as_slice(), b"ab", b"abca", b"cabc"].map(Pattern::new));
    let input = b"abcab".repeat(BLOCK);
    for length in (0..200).chain(BLOCK - 20..BLOCK + 20) {
        for unneeded in 0..5 {
            assert_kernels_agree(
                &filters,
                &input[..length],
                length.saturating_sub(unneeded).min(BLOCK),
            );
        }
    }
}

#[test]
fn filters_reject_most_positions() {
    let words: Vec<_> = (0..1000_u32).map(|n| n.wrapping_mul(0x2545_f491).to_be_bytes()).collect();
    let filters = Filters::new(&words.iter().map(|word| Pattern::new(word)).collect::<Vec<_>>());
    let passed = (0..100_000_u32).map(|n| filters.test(n.wrapping_mul(0x85eb_ca6b)));
    assert!(passed.filter(|hits| hits.short | hits.long != 0).count() < 100);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn kernels_agree_on_random_input(
        patterns in vec((vec(select(&b"aAb\0\xff"[..]), 1..7), any::<bool>()), 0..20),
        input in vec(select(&b"aAbB\0\xff"[..]), 0..BLOCK + 40),
        unneeded in 0..40_usize,
    ) {
        let patterns: Vec<_> =
            patterns.iter().map(|(bytes, caseless)| Pattern::new(bytes).caseless(*caseless)).collect();
        let positions = input.len().saturating_sub(unneeded).min(BLOCK);
        assert_kernels_agree(&Filters::new(&patterns), &input, positions);
    }
}
