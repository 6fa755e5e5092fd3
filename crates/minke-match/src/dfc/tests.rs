//! The choices that the build makes. The tests of the whole matcher check what it finds.

use super::*;

fn found(dfc: &Dfc, haystack: &[u8]) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    let _ = dfc.try_for_each(haystack, &mut |hit| {
        found.push((hit.pattern, hit.start));
        ControlFlow::<()>::Continue(())
    });
    found.sort_unstable();
    found
}

#[test]
fn a_pattern_sets_a_bit_for_each_spelling() {
    let bits = |text: &str, caseless| {
        PairFilter::new().with([Pattern::new(text.as_bytes()).caseless(caseless)], 0).set_bits()
    };
    assert_eq!([bits("attack", false), bits("a1", true), bits("attack", true)], [1, 2, 4]);
    assert_eq!([bits("a", false), bits("a", true)], [256, 512]);
}

#[test]
fn a_class_enters_the_segment_that_adds_the_fewest_bits() {
    let patterns =
        ["==", "ab==", "cd==e", "fghi==jk", "lmno==pqr"].map(|text| Pattern::new(text.as_bytes()));
    let dfc = Dfc::new(&patterns);
    assert!(matches!(&dfc.initial, Initial::Pairs(filter) if filter.set_bits() == 1));
    assert_eq!(dfc.classes.four_to_seven.as_ref().unwrap().anchor, 2);
    assert_eq!(dfc.classes.eight_or_more.as_ref().unwrap().anchor, 4);
    assert_eq!(found(&dfc, b"==ab==lmno==pqr"), [(0, 0), (0, 4), (0, 10), (1, 2), (4, 6)]);
}

#[test]
fn filters_do_not_overlap_and_the_emptiest_comes_first() {
    let patterns =
        ["abAA==11", "cdAA==22", "efBB==33", "ghBB==33"].map(|text| Pattern::new(text.as_bytes()));
    let class = Dfc::new(&patterns).classes.eight_or_more.unwrap();
    let segments = class.segments.map(|segment| (segment.offset, segment.filter.set_bits()));
    assert_eq!(segments, [(4, 1), (2, 2), (6, 3), (0, 4)]);
}

#[test]
fn a_huge_set_has_a_filter_of_three_bytes() {
    let mut texts = ["q", "xy", "end", "whale"].map(String::from).to_vec();
    texts.extend((texts.len()..=HUGE_SET).map(|number| format!("<{number:06}>")));
    let patterns: Vec<_> =
        texts.iter().map(|text| Pattern::new(text.as_bytes()).caseless(true)).collect();
    let dfc = Dfc::new(&patterns);
    assert!(matches!(dfc.initial, Initial::Triples(_)));
    assert_eq!(
        found(&dfc, b"<000004>Whale<050001>Q<050000>xY"),
        [(0, 21), (1, 30), (3, 8), (4, 0), (50_000, 22)]
    );
    assert_eq!(found(&dfc, b"ENDq"), [(0, 3), (2, 0)]);
}
