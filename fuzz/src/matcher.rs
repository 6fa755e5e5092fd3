//! The matcher beside its naive twin.

use minke_match::{Algorithm, InstructionSet, Matcher, Pattern, Stream};

/// Four choices, then patterns on a line each, an empty line, and the haystack.
pub(crate) fn matcher(input: &[u8]) {
    let Some((&[algorithm, set, cases, cut], rest)) = input.split_first_chunk() else { return };
    let (lines, haystack) = rest.split_at(memchr::memmem::find(rest, b"\n\n").unwrap_or(0));
    let lines = lines.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    let literals = Vec::from_iter(
        lines.enumerate().map(|(index, line)| (line, cases >> (index % 8) & 1 == 1)),
    );
    let mut expected = Vec::new();
    for (index, &(bytes, is_caseless)) in literals.iter().enumerate() {
        let is_hit = |(_, window): &(usize, &[u8])| {
            *window == bytes || is_caseless && window.eq_ignore_ascii_case(bytes)
        };
        expected.extend(
            haystack
                .windows(bytes.len())
                .enumerate()
                .filter(is_hit)
                .map(|(start, _)| (index, start)),
        );
    }

    let sets = Vec::from_iter(InstructionSet::ALL.iter().filter(|set| set.is_supported()));
    let matcher = Matcher::builder()
        .algorithm(Algorithm::ALL.get(usize::from(algorithm % 16)).copied().unwrap_or_default())
        .instruction_set(*sets[usize::from(set) % sets.len()])
        .build(
            literals.iter().map(|&(bytes, is_caseless)| Pattern::new(bytes).caseless(is_caseless)),
        )
        .unwrap();
    let (mut whole, mut streamed, mut stream) = (Vec::new(), Vec::new(), Stream::default());
    matcher.for_each(haystack, |hit| whole.push((hit.pattern(), hit.start())));
    for piece in haystack.chunks(usize::from(cut) + 1) {
        matcher
            .feed(&mut stream, piece, |hit| streamed.push((hit.pattern(), hit.start() as usize)));
    }
    whole.sort_unstable();
    streamed.sort_unstable();
    assert!(whole == expected && streamed == expected, "{matcher:?}");
}
