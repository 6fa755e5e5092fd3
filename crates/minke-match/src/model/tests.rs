//! Predicted rates against counted ones, and the equations against sums made by hand.

use super::random::Random;
use super::*;

const INPUT_BYTES: usize = 1 << 18;

/// Allows 5% for the model, and four standard deviations for the sample.
#[track_caller]
fn assert_close(predicted: f64, counted: f64, samples: usize) {
    let allowed = 0.05 * predicted + 4.0 * (predicted / samples as f64).sqrt();
    assert!((predicted - counted).abs() <= allowed, "predicted {predicted}, counted {counted}");
}

fn assert_rates_hold(patterns: &[Pattern], input: &[u8]) {
    let frequencies = Frequencies::of(input);
    let dfc = Dfc::new(patterns);
    let (predicted, counted) = (dfc.predict_rates(&frequencies), dfc.count_rates(input));
    assert_close(predicted.initial, counted.initial, input.len());
    for (predicted, counted) in predicted.classes.iter().zip(counted.classes) {
        assert_close(predicted.unwrap_or(0.0), counted.unwrap_or(0.0), input.len());
    }
    let lookups = counted.classes.iter().flatten().sum::<f64>() * input.len() as f64;
    assert_eq!(lookups.round() as usize, dfc.count_candidates(input));

    let patch = Patch::new(patterns, Cpu::check(InstructionSet::detect()).unwrap());
    let predicted = patch.predict_rates(patterns, &frequencies);
    let counted = patch.count_rates(input);
    assert_close(predicted.first, counted.first, input.len());
    assert_close(predicted.second, counted.second, input.len());
    assert_close(predicted.second_any_lane, counted.second_any_lane, input.len() / patch.step());
    assert_close(predicted.third, counted.third, input.len());
    assert_close(predicted.third_alone, counted.third_alone, input.len());
    // The rates leave out the last positions, which have no whole window.
    let candidates = (counted.first + counted.third) * (input.len() - (WINDOW - 1)) as f64;
    assert!((candidates.round() as usize).abs_diff(patch.count_candidates(input)) < WINDOW);
}

fn exact(strings: &[Vec<u8>]) -> Vec<Pattern<'_>> {
    strings.iter().map(|string| Pattern::new(string)).collect()
}

#[test]
fn rates_hold_on_random_bytes() {
    // The last set is large enough for DFC's initial filter of three bytes.
    for (count, lengths) in [(300, 1..51), (10_000, 4..51), (50_001, 2..12)] {
        let strings = Random(3).strings(count, lengths);
        assert_rates_hold(&exact(&strings), &random_input(INPUT_BYTES));
    }
}

#[test]
fn rates_hold_on_skewed_text_in_either_case() {
    let text = |bytes: Vec<u8>| -> Vec<u8> {
        let letters = b"eeeettaaoinshrdlETAO /.1";
        bytes.iter().map(|&byte| letters[usize::from(byte) % letters.len()]).collect()
    };
    let strings: Vec<_> = Random(4).strings(200, 2..12).into_iter().map(text).collect();
    let with_case = |(index, pattern): (usize, _)| Pattern::caseless(pattern, index % 2 == 0);
    let patterns: Vec<_> = exact(&strings).into_iter().enumerate().map(with_case).collect();
    assert_rates_hold(&patterns, &text(random_input(INPUT_BYTES)));
}

#[test]
fn the_papers_rates_hold_for_random_patterns() {
    let mut strings = Random(5).strings(8000, 2..10);
    strings.push(vec![7]);
    let (patterns, input) = (exact(&strings), random_input(INPUT_BYTES));
    let counted = Patch::new(&patterns, Cpu::Portable).count_rates(&input);
    let case = Case { patterns: &patterns, input: &input, frequencies: Frequencies::of(&input) };
    let (first, second) = case.paper_rates();
    assert_close(first, counted.first, input.len());
    assert_close(second, counted.second, input.len());
}

#[test]
fn a_design_pays_for_the_steps_that_it_has() {
    let costs = PatchCosts {
        pairs: 1.0,
        third: 4.0,
        third_alone: 3.0,
        verify_short: 16.0,
        verify_long: 64.0,
        unfiltered: 5.0,
    };
    let rates = PatchRates {
        first: 0.125,
        second: 0.25,
        second_any_lane: 0.5,
        third: 0.0625,
        third_alone: 0.125,
    };
    let times: Vec<_> =
        WITH_SHORT_PATTERNS.iter().map(|&(_, kept)| costs.time(kept, true, &rates)).collect();
    assert_eq!(times, [9.0, 14.0, 14.0, 19.0, 16.0]);

    let costs = DfcCosts { initial: 1.0, classes: 8.0, verify_short: 16.0, verify_long: 32.0 };
    let rates = DfcRates { initial: 0.5, classes: [None, Some(0.125), None, Some(0.25)] };
    assert_eq!((costs.time(&rates), costs.time_without_class_filters(&rates)), (15.0, 25.0));
}
