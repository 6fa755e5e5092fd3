use minke_rules::model::{Buffer, Content, Inspection, Located, Operand, Span, Step};
use proptest::prelude::*;

use super::*;
use crate::testing::seeded;
use crate::trace::Untraced;

fn search(steps: &[Step], bytes: &[u8]) -> (bool, u64) {
    let steps = steps.iter().map(|step| Located { value: step.clone(), span: Span::default() });
    let inspection = Inspection {
        buffer: Buffer::Payload,
        transforms: vec![],
        steps: steps.collect(),
        span: Span::default(),
    };
    let mut searcher = Searcher::default();
    let found = searcher.matches(&Program::new(&[inspection]).searches[0], bytes, &mut Untraced);
    (found, searcher.abandoned)
}

fn content(bytes: &[u8], relative: bool, skip: Option<i64>, reach: Option<i64>) -> Content {
    Content {
        bytes: bytes.into(),
        caseless: false,
        negated: false,
        relative,
        skip: skip.map(Operand::Number),
        reach: reach.map(Operand::Number),
        at_end: false,
        fast_pattern: None,
    }
}

/// Tries every occurrence of every content.
fn exhaustive(contents: &[Content], bytes: &[u8], cursor: i64) -> bool {
    let Some((content, rest)) = contents.split_first() else { return true };
    let number = |operand| match operand {
        Operand::Number(number) => number,
        Operand::Variable(_) => unreachable!(),
    };
    let low = content.skip.map_or(0, number) + if content.relative { cursor } else { 0 };
    let high = content.reach.map_or(i64::MAX, |reach| low + number(reach));
    let length = content.bytes.len();
    let mut ends = bytes.windows(length).enumerate().filter_map(|(start, window)| {
        let equal = *window == *content.bytes
            || (content.caseless && window.eq_ignore_ascii_case(&content.bytes));
        let end = start + length;
        let placed =
            low <= start as i64 && end as i64 <= high && (!content.at_end || end == bytes.len());
        (equal && placed).then_some(end as i64)
    });
    if content.negated {
        ends.next().is_none() && exhaustive(rest, bytes, cursor)
    } else {
        ends.any(|end| exhaustive(rest, bytes, end))
    }
}

fn text(length: std::ops::Range<usize>) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(prop::sample::select(b"aaabbA".to_vec()), length)
}

fn contents() -> impl Strategy<Value = Content> {
    let (option, rare) = (prop::option::of, || prop::bool::weighted(0.15));
    (
        text(1..3),
        prop::bool::weighted(0.8),
        option(-4..5_i64),
        option(1..7_i64),
        rare(),
        rare(),
        rare(),
    )
        .prop_map(|(bytes, relative, skip, reach, caseless, negated, at_end)| Content {
            caseless,
            negated,
            at_end,
            ..content(&bytes, relative, skip, reach)
        })
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn pruning_loses_no_match(contents in prop::collection::vec(contents(), 1..6), bytes in text(0..24)) {
        let steps: Vec<Step> = contents.iter().cloned().map(Step::Content).collect();
        prop_assert_eq!(search(&steps, &bytes), (exhaustive(&contents, &bytes, 0), 0));
    }
}

#[test]
fn a_match_behind_many_decoys_is_found() {
    let mut steps = vec![Step::Content(content(b"a", false, None, None))];
    steps.extend((0..8).map(|_| Step::Content(content(b"a", true, None, Some(50)))));
    steps.push(Step::Content(content(b"b", true, None, Some(1))));
    let mut bytes = vec![b'a'; 50_000];
    assert_eq!(search(&steps, &bytes), (false, 0));
    bytes.push(b'b');
    assert_eq!(search(&steps, &bytes), (true, 0));
}

#[test]
fn a_quadratic_search_is_abandoned_and_counted() {
    let absent = Content { negated: true, ..content(b"b", true, Some(0), None) };
    let steps = [Step::Content(content(b"a", false, None, None)), Step::Content(absent)];
    let mut bytes = vec![b'a'; 100_000];
    bytes.push(b'b');
    assert_eq!(search(&steps, &bytes), (false, 1));
}
