//! The kernels, at every width, against the filters asked one position at a time.

use std::convert::Infallible;
use std::ops::ControlFlow;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::filters::{Filters, Hits};
use super::kernel::{BLOCK, Candidates, FilterBlock, Positions};
use crate::vector::{Cpu, Emulated, Kernel};
use crate::{InstructionSet, Pattern};

/// The short candidates, then the long ones.
type Found = (Vec<usize>, Vec<usize>);

fn one_by_one(filters: &Filters, input: &[u8], positions: usize) -> Found {
    let pair = |start: usize| {
        let second = input.get(start + 1).copied().unwrap_or(0);
        let pair = u16::from_le_bytes([input[start], second]);
        filters.pairs.as_ref().map_or(Hits { short: 0, long: 1 }, |pairs| pairs.test(pair))
    };
    let third =
        |start: usize| input[start..].first_chunk().is_some_and(|&w| filters.windows.test(w));
    (
        (0..positions).filter(|&start| pair(start).short != 0).collect(),
        (0..positions).filter(|&start| pair(start).long != 0 && third(start)).collect(),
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
    (listed(candidates.short), listed(candidates.long))
}

fn listed(mut positions: Positions) -> Vec<usize> {
    let mut list = Vec::new();
    let ControlFlow::<Infallible>::Continue(()) = positions.drain(|start| {
        list.push(start);
        ControlFlow::Continue(())
    });
    list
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
    let patterns = [b"abca".as_slice(), b"cabc", b"a", b"ab"].map(Pattern::new);
    let input = b"abcab".repeat(BLOCK);
    for filters in [Filters::new(&patterns), Filters::new(&patterns[..2])] {
        for length in (0..200).chain(BLOCK - 20..BLOCK + 20) {
            for unneeded in 0..5 {
                let positions = length.saturating_sub(unneeded).min(BLOCK);
                assert_kernels_agree(&filters, &input[..length], positions);
            }
        }
    }
}

#[test]
fn filters_reject_most_positions() {
    let words: Vec<_> = (0..1000_u32).map(|n| n.wrapping_mul(0x2545_f491).to_be_bytes()).collect();
    let filters = Filters::new(&words.iter().map(|word| Pattern::new(word)).collect::<Vec<_>>());
    let input: Vec<_> =
        (0..25_000_u32).flat_map(|n| n.wrapping_mul(0x85eb_ca6b).to_le_bytes()).collect();
    let (short, long) = one_by_one(&filters, &input, input.len());
    assert!(short.is_empty() && long.len() < input.len() / 200, "{} passed", long.len());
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
